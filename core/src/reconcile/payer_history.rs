//! A Solana wallet's final transactions, from some time until one slot.

use solana_message::VersionedMessage;

use crate::{
    chain::{HistoryEntry, Reach, SolanaNode, memo::MEMO_PROGRAMS},
    primitives::{Pubkey, Result},
};

/// How far the buyer's clock may be from the chain's.
pub(super) const MAX_CLOCK_ERROR: i64 = 3_600;

pub(super) struct PayerHistory {
    pub since: i64,
    pub entries: Vec<HistoryEntry>,
    /// Whether the node has shown all that there are.
    pub is_complete: bool,
    pub slot: u64,
    /// The time of that slot, or 0 if the node gives none.
    pub time: i64,
}

impl PayerHistory {
    pub async fn read(node: &SolanaNode, payer: &Pubkey, since: i64) -> Result<Self> {
        let slot = node.tip().await?.slot;
        let is_older = |entry: &HistoryEntry| entry.time.is_some_and(|time| time < since);
        let (entries, reach) = node.history_until(payer, slot, is_older).await?;
        Ok(Self {
            is_complete: match reach {
                Reach::Enough => true,
                Reach::End => node
                    .history_start()
                    .await?
                    .is_some_and(|start| start < since),
                Reach::Limit => false,
            },
            time: node.block_time(slot).await?.unwrap_or(0),
            since,
            entries,
            slot,
        })
    }

    /// The transactions that may have this message, the likeliest first.
    pub fn candidates(&self, message: &VersionedMessage, sent_at: i64) -> Vec<&HistoryEntry> {
        let keys = message.static_account_keys();
        let mut instructions = message.instructions().iter();
        let memo =
            instructions.find(|instruction| MEMO_PROGRAMS.contains(instruction.program_id(keys)));
        let memo = memo.and_then(|instruction| str::from_utf8(&instruction.data).ok());
        let distance = |entry: &HistoryEntry| entry.time.map_or(0, |time| time.abs_diff(sent_at));
        let may_be_it = |entry: &&HistoryEntry| match memo.zip(entry.memo.as_deref()) {
            Some((ours, listed)) => listed.contains(ours),
            // Some nodes list no memos.
            None => distance(entry) <= MAX_CLOCK_ERROR as u64,
        };
        let mut candidates = Vec::from_iter(self.entries.iter().filter(may_be_it));
        candidates.sort_by_key(|entry| (entry.memo.is_none(), distance(entry)));
        candidates
    }
}
