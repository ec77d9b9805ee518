//! Looks for transactions in a node's history, and says how far the answer can be relied on.

use std::collections::HashSet;

use crate::{
    Client, Day, Pubkey, Result, Signature, Summary,
    chain::{HISTORY_PAGE, HistoryEntry, Landed},
    memo,
    target::Posted,
};

const MAX_PAGES: usize = 200;

#[derive(Default)]
pub(crate) struct MemoSearch {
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
    pub fn failed(error: &crate::Error) -> Self {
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

    pub fn signed(&self) -> Vec<(Summary, Signature)> {
        self.memos
            .iter()
            .map(|(stated, landed)| (*stated, landed.signature()))
            .collect()
    }
}

impl Client {
    /// Finds the memo signers' memos that are `wanted`, back to the time `since`.
    pub(crate) fn search_memos(
        &self,
        since: i64,
        min_slot: u64,
        wanted: impl Fn(&Summary) -> bool,
    ) -> Result<MemoSearch> {
        let (chain, target) = (self.chain()?, self.target());
        let mut search = MemoSearch::default();
        let mut candidates = Vec::new();
        for wallet in &self.deployment().memo_signers {
            let is_older = |entry: &HistoryEntry| entry.time.is_some_and(|time| time < since);
            let (entries, reach) = self.history_until(wallet, min_slot, is_older)?;
            match reach {
                Reach::Enough => {}
                // A short page may only mean that this node's memory ends there.
                Reach::End if chain.history_start()?.is_some_and(|start| start < since) => {}
                Reach::End => {
                    search.gap = Some("the node's history does not go back far enough".to_owned())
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
            for entry in entries.iter().filter(|entry| entry.succeeded) {
                let hints = memo::hints(&target, entry.memo.as_deref().unwrap_or_default());
                if !hints.is_empty() {
                    search.listed.insert(entry.signature);
                }
                if hints.iter().any(&wanted) {
                    candidates.push((entry.slot, entry.signature));
                }
            }
        }
        // Oldest first: a lookalike is usually a copy of the genuine memo, and so comes later.
        candidates.sort_unstable();
        candidates.dedup();
        // Strangers can fill a history with lookalikes, so each is ruled out only once.
        candidates.retain(|(_, signature)| !self.lookalikes().contains(signature));
        for (_, signature) in candidates {
            let fetched = chain.transaction(&signature);
            let Ok(Some(landed)) = fetched else {
                let cause = fetched
                    .err()
                    .map(|error| format!(": {error}"))
                    .unwrap_or_default();
                search.gap = Some(format!(
                    "the node lists {signature} but does not return it{cause}"
                ));
                (search.saw_unfetched, search.complete_after) = (true, i64::MAX);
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
    pub(crate) fn find_creator(&self, posted: &Posted) -> Result<Option<Landed>> {
        let address = self.target().day_address(posted.summary.day);
        let (entries, _) =
            self.history_until(&address, posted.slot, |entry| entry.slot < posted.slot)?;
        let mut in_its_slot = entries;
        in_its_slot.retain(|entry| entry.succeeded && entry.slot == posted.slot);
        for entry in in_its_slot.iter().rev() {
            // Where there is only one, it may also have posted by CPI, as a multisig does.
            let is_creator = |landed: &Landed| {
                in_its_slot.len() == 1 || self.target().is_posted_by(posted, landed)
            };
            if let Some(landed) = self
                .chain()?
                .transaction(&entry.signature)?
                .filter(is_creator)
            {
                return Ok(Some(landed));
            }
        }
        Ok(None)
    }

    /// Pages back through an address's history until an entry `is_enough`.
    fn history_until(
        &self,
        address: &Pubkey,
        min_slot: u64,
        is_enough: impl Fn(&HistoryEntry) -> bool,
    ) -> Result<(Vec<HistoryEntry>, Reach)> {
        let mut entries: Vec<HistoryEntry> = Vec::new();
        for _ in 0..MAX_PAGES {
            let before = entries.last().map(|entry| entry.signature);
            let page = self.chain()?.history(address, before, min_slot)?;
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

enum Reach {
    Enough,
    End,
    Limit,
}
