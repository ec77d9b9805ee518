//! Finds out what became of a Solana payment. Its id is the fee payer's signature, which the buyer
//! never sees, so the buyer's history is searched for the very message that it signed.

use solana_message::VersionedMessage;
use solana_sdk_ids::system_program;

use super::{
    answers::HistoryEntry, fate::Fate, history::Reach, memo::MEMO_PROGRAMS, solana::SolanaNode,
};
use crate::primitives::{Pubkey, Result};

/// A blockhash lasts under two minutes.
const SECONDS_TO_EXPIRE: i64 = 600;
/// How far the buyer's clock may be from the chain's.
pub(super) const MAX_CLOCK_ERROR: i64 = 3_600;
const MAX_FETCHED: usize = 200;
const ADVANCE_NONCE: [u8; 4] = 4_u32.to_le_bytes();

/// A wallet's final transactions, from some time until one slot.
pub(super) struct PayerHistory {
    pub since: i64,
    entries: Vec<HistoryEntry>,
    is_complete: bool,
    slot: u64,
    /// The time of that slot.
    time: Option<i64>,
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
            time: node.block_time(slot).await?,
            since,
            entries,
            slot,
        })
    }

    pub async fn fate_of(
        &self,
        node: &SolanaNode,
        message: &VersionedMessage,
        sent_at: i64,
    ) -> Result<Fate> {
        let candidates = self.candidates(message, sent_at);
        let mut has_seen_all = self.is_complete && candidates.len() <= MAX_FETCHED;
        for entry in candidates.into_iter().take(MAX_FETCHED) {
            match node.transaction(&entry.signature).await? {
                Some(landed) if landed.transaction.message != *message => {}
                Some(landed) if landed.succeeded => {
                    return Ok(Fate::Paid(entry.signature.to_string()));
                }
                Some(_) => return Ok(Fate::Unpaid),
                None => has_seen_all = false,
            }
        }
        if uses_durable_nonce(message) {
            return Ok(Fate::Unknowable(
                "it has a durable nonce, and so does not expire",
            ));
        }
        // A blockhash that is too new is not valid either, and a halted chain lets none expire.
        let is_old = self
            .time
            .is_some_and(|time| time > sent_at + SECONDS_TO_EXPIRE);
        if !is_old
            || node
                .is_blockhash_valid(message.recent_blockhash(), self.slot)
                .await?
        {
            return Ok(Fate::Undecided);
        }
        Ok(match has_seen_all {
            true => Fate::Unpaid,
            false => Fate::Unknowable(
                "the node does not show all of the payer's transactions of that time",
            ),
        })
    }

    /// The transactions that may be this one, the likeliest first.
    fn candidates(&self, message: &VersionedMessage, sent_at: i64) -> Vec<&HistoryEntry> {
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

fn uses_durable_nonce(message: &VersionedMessage) -> bool {
    message.instructions().first().is_some_and(|first| {
        *first.program_id(message.static_account_keys()) == system_program::ID
            && first.data.starts_with(&ADVANCE_NONCE)
    })
}
