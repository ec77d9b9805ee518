//! Looks for transactions in a node's history, and says how far the answer can be relied on.

use std::{collections::HashSet, sync::MutexGuard};

use super::{
    answers::{HistoryEntry, Landed},
    memo,
    reader::RootsReader,
    solana::{HISTORY_PAGE, SolanaNode},
};
use crate::{
    deployment::{PostedDay, Target},
    primitives::{Day, Error, Pubkey, Result, Signature, Summary},
};

const MAX_PAGES: usize = 200;

#[derive(Default)]
pub struct MemoSearch {
    /// Genuine memos, oldest first.
    pub memos: Vec<(Summary, Landed)>,
    /// Why there may be others.
    pub gap: Option<String>,
    /// Whether a memo is listed that the node would not show.
    pub saw_unfetched: bool,
    /// Whatever the gap, no memo after this time was missed.
    pub complete_after: i64,
    /// Every transaction that the node lists with the memo of any day.
    listed: HashSet<Signature>,
}

impl MemoSearch {
    /// A search that the node gave no answer to.
    pub fn failed(error: &Error) -> Self {
        Self {
            gap: Some(error.to_string()),
            complete_after: i64::MAX,
            ..Self::default()
        }
    }

    /// Why `day` may have a memo that was not seen. A node that leaves out the `known` one may
    /// leave out others, whatever it says of its history.
    ///
    /// Unless the day's account settles which root counts, that leaves the day unknown, to
    /// `verify` and to `audit` alike.
    pub fn doubt_about(&self, day: Day, known: Option<Signature>) -> Option<String> {
        let gap = self
            .gap
            .clone()
            .filter(|_| day.start() <= self.complete_after);
        let unlisted = known.filter(|memo| !self.listed.contains(memo));
        gap.or(unlisted.map(|memo| format!("the node does not list the memo in {memo}")))
    }

    /// What each memo states, with its transaction.
    pub fn signed(&self) -> Vec<(Summary, Signature)> {
        self.memos
            .iter()
            .map(|(stated, landed)| (*stated, landed.signature()))
            .collect()
    }
}

impl RootsReader {
    /// Finds the memo signers' memos that are `wanted`, back to the time `since`.
    pub async fn search_memos(
        &self,
        since: i64,
        min_slot: u64,
        wanted: impl Fn(&Summary) -> bool,
    ) -> Result<MemoSearch> {
        let target = self.target();
        let mut search = MemoSearch::default();
        let mut candidates = Vec::new();
        for wallet in &self.deployment().memo_signers {
            for entry in self
                .history_since(wallet, since, min_slot, &mut search)
                .await?
            {
                let hints = memo::hints(&target, entry.memo.as_deref().unwrap_or_default());
                if entry.succeeded && !hints.is_empty() {
                    search.listed.insert(entry.signature);
                }
                if entry.succeeded && hints.iter().any(&wanted) {
                    candidates.push((entry.slot, entry.signature));
                }
            }
        }
        // The oldest go first, since a lookalike is usually a copy of the genuine memo.
        candidates.sort_unstable();
        candidates.dedup();
        // Strangers can fill a history with lookalikes, so each is ruled out only once.
        candidates.retain(|(_, signature)| !self.lookalikes().contains(signature));
        for (_, signature) in candidates {
            let fetched = self.transaction(&signature).await;
            let Ok(Some(landed)) = fetched else {
                let cause = fetched
                    .err()
                    .map(|error| format!(": {error}"))
                    .unwrap_or_default();
                search.gap = Some(format!(
                    "the node lists {signature} but does not return it{cause}"
                ));
                search.saw_unfetched = true;
                search.complete_after = i64::MAX;
                break;
            };
            match memo::stated(self.deployment(), &landed) {
                Ok(stated) if wanted(&stated) => search.memos.push((stated, landed)),
                Ok(_) => {}
                Err(_) => drop(self.lookalikes().insert(signature)),
            }
        }
        Ok(search)
    }

    /// The transaction that created a day's account, if the node still has it.
    pub async fn find_creator(&self, posted: &PostedDay) -> Result<Option<Landed>> {
        let address = self.target().day_address(posted.summary.day);
        let is_earlier = |entry: &HistoryEntry| entry.slot < posted.slot;
        let (mut in_its_slot, _) = self
            .node()
            .await?
            .history_until(&address, posted.slot, is_earlier)
            .await?;
        in_its_slot.retain(|entry| entry.succeeded && entry.slot == posted.slot);
        for entry in in_its_slot.iter().rev() {
            // Where there is only one, it may also have posted by CPI, as a multisig does.
            if let Some(landed) = self.transaction(&entry.signature).await?
                && (in_its_slot.len() == 1 || landed.has_posted(posted, self.target()))
            {
                return Ok(Some(landed));
            }
        }
        Ok(None)
    }

    /// A wallet's history back to the time `since`. Where it falls short, `search` gets a gap.
    async fn history_since(
        &self,
        wallet: &Pubkey,
        since: i64,
        min_slot: u64,
        search: &mut MemoSearch,
    ) -> Result<Vec<HistoryEntry>> {
        let is_older = |entry: &HistoryEntry| entry.time.is_some_and(|time| time < since);
        let (entries, reach) = self
            .node()
            .await?
            .history_until(wallet, min_slot, is_older)
            .await?;
        match reach {
            Reach::Enough => {}
            // A short page may only mean that this node's memory ends there.
            Reach::End => {
                let start = self.node().await?.history_start().await?;
                if start.is_none_or(|start| start >= since) {
                    search.gap = Some("the node's history does not go back far enough".to_owned());
                }
            }
            Reach::Limit => {
                let limit = MAX_PAGES * HISTORY_PAGE;
                search.gap = Some(format!("{wallet} has over {limit} transactions to search"));
            }
        }
        if search.gap.is_some() {
            let oldest = entries.last().and_then(|entry| entry.time);
            search.complete_after = search.complete_after.max(oldest.unwrap_or(i64::MAX));
        }
        Ok(entries)
    }

    fn lookalikes(&self) -> MutexGuard<'_, HashSet<Signature>> {
        self.lookalikes.lock().expect("no panic while it was held")
    }
}

impl SolanaNode {
    /// Pages back through an address's history until an entry `is_enough`.
    pub(crate) async fn history_until(
        &self,
        address: &Pubkey,
        min_slot: u64,
        is_enough: impl Fn(&HistoryEntry) -> bool,
    ) -> Result<(Vec<HistoryEntry>, Reach)> {
        let mut entries: Vec<HistoryEntry> = Vec::new();
        for _ in 0..MAX_PAGES {
            let before = entries.last().map(|entry| entry.signature);
            let page = self.history(address, before, min_slot).await?;
            let is_short = page.len() < HISTORY_PAGE;
            entries.extend(page);
            if entries.last().is_some_and(&is_enough) {
                return Ok((entries, Reach::Enough));
            }
            if is_short {
                return Ok((entries, Reach::End));
            }
        }
        Ok((entries, Reach::Limit))
    }
}

impl Landed {
    /// Whether this is the transaction that created a day's account.
    pub fn has_posted(&self, posted: &PostedDay, target: Target) -> bool {
        // Any key gives the same data. The data does not name the log, so the day's account must.
        let post = target.post(&posted.summary, Pubkey::default());
        let message = &self.transaction.message;
        let key = |index: &u8| message.static_account_keys().get(usize::from(*index));
        self.succeeded
            && self.slot == posted.slot
            && message.instructions().iter().any(|found| {
                key(&found.program_id_index) == Some(&target.program)
                    && found.data == post.data
                    && found.accounts.get(1).and_then(key) == Some(&post.accounts[1].pubkey)
            })
    }
}

/// How far back a node's history was read.
pub(crate) enum Reach {
    Enough,
    End,
    Limit,
}

#[cfg(test)]
mod tests {
    use solana_transaction::Transaction;

    use super::*;
    use crate::{deployment::Deployment, primitives::Root};

    #[test]
    fn the_same_root_posted_to_another_log_did_not_create_our_day() {
        let [ours, theirs] = [1, 2].map(|n| Target {
            log: Some([n; 32].into()),
            ..Deployment::vet402().target()
        });
        let summary = Summary::new(
            "2026-09-28".parse().unwrap(),
            Root([7; 32]),
            1,
            [1, 1],
            None,
        );
        let posted = PostedDay {
            summary,
            slot: 9,
            time: 0,
            previous_day: None,
        };
        let payer = Pubkey::from([3; 32]);
        for target in [ours, theirs] {
            let mut post = target.post(&summary, payer);
            post.accounts
                .push(ours.post(&summary, payer).accounts.remove(1));
            let landed = Landed {
                transaction: Transaction::new_with_payer(&[post], Some(&payer)).into(),
                slot: 9,
                time: None,
                succeeded: true,
                effects: Default::default(),
            };
            assert_eq!(landed.has_posted(&posted, ours), target == ours);
        }
    }
}
