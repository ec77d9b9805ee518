//! Keeps a restored or emptied folder from giving out sequence numbers a second time.

use observation_roots_core::{
    chain::MAX_ACCOUNTS_PER_READ,
    ensure, fail,
    primitives::{Error, Remedy, Result, Summary, parent_folder},
};

use super::{anchoring::Anchoring, step::Parts};
use crate::{io::utc_today, publisher::store::built_days};

/// How many days to each side are searched for an account.
const REACH: i32 = 500;

impl Anchoring<'_> {
    pub(super) fn check_continuity(&self, parts: Parts, slot: u64) -> Result<()> {
        let ours = &self.contents.summary;
        let is_in_log = self.connection.target().log.is_some();
        if is_in_log && parts != Parts::MemoAlone {
            return self.check_log_leads_here(slot);
        }
        let earlier = self.nearest(-1, slot)?;
        let later = self.nearest(1, slot)?;
        if let Some(other) = earlier
            .into_iter()
            .chain(later)
            .find(|other| self.clashes_with(other))
        {
            return Err(self.break_with(&other, "would be used twice or out of order"));
        }
        // A memo has fixed this day's numbers already, and the days around it may lack accounts.
        if parts == Parts::AccountAlone {
            return Ok(());
        }
        let Some(previous) = self.previous_without_account(earlier)?.or(earlier) else {
            return Ok(());
        };
        let restarts = !self.shares_sequence(&previous) && ours.first() == 1;
        let leads_to_ours = |other: &Summary| other.last().checked_add(1) == Some(ours.first());
        if restarts || leads_to_ours(&previous) {
            return Ok(());
        }
        // The days between may have only memos, and be lost from the folder.
        let bridges = |other: &Summary| {
            self.shares_sequence(other) && other.day < ours.day && leads_to_ours(other)
        };
        match self
            .connection
            .search_memos(previous.day.end(), slot, bridges)?
            .memos[..]
        {
            [] => Err(self.break_with(&previous, "do not follow on")),
            _ => Ok(()),
        }
    }

    /// Each observer has a sequence of its own, except in a log, which has one for all.
    fn shares_sequence(&self, other: &Summary) -> bool {
        self.connection.target().log.is_some() || other.observer == self.contents.summary.observer
    }

    /// Whether that day and ours share a sequence number, or have theirs out of order.
    pub(super) fn clashes_with(&self, other: &Summary) -> bool {
        let ours = &self.contents.summary;
        let (earlier, later) = if other.day <= ours.day {
            (other, ours)
        } else {
            (ours, other)
        };
        self.shares_sequence(other) && earlier.last() >= later.first()
    }

    /// The program would refuse the day too. This says why, and what to do.
    fn check_log_leads_here(&self, slot: u64) -> Result<()> {
        let ours = &self.contents.summary;
        let head = self.connection.head(slot)?;
        let Some(log) = head.log() else {
            return Ok(());
        };
        ensure!(
            log.last_day < ours.day.yyyymmdd(),
            Unavailable,
            "the log has moved on since the day's account was read"
        );
        let built = built_days(parent_folder(&self.folder.path))?;
        let due = log.last_sequence.saturating_add(1);
        match built
            .iter()
            .find(|folder| log.last_day < folder.day.yyyymmdd() && folder.day < ours.day)
        {
            _ if ours.first() == due => Ok(()),
            Some(folder) => fail!(Input, "{} is built and must be anchored first", folder.day),
            None => Err(sequence_break(
                Some(due),
                format!(
                    "the log goes on at number {due}, and this day starts at {}",
                    ours.first()
                ),
            )),
        }
    }

    /// The closest day on chain in one direction that shares our sequence or, failing that, any.
    fn nearest(&self, direction: i32, slot: u64) -> Result<Option<Summary>> {
        let ours = &self.contents.summary;
        let today = utc_today();
        let days: Vec<_> = (1..=REACH)
            .map_while(|distance| {
                ours.day
                    .offset(distance * direction)
                    .filter(|day| *day <= today)
            })
            .collect();
        let mut any = None;
        // The very next day usually settles it, so it is asked for alone.
        let (next, rest) = days.split_at(days.len().min(1));
        for days in std::iter::once(next).chain(rest.chunks(MAX_ACCOUNTS_PER_READ)) {
            for posted in self.connection.posted_among(days, slot)? {
                if self.shares_sequence(&posted.summary) {
                    return Ok(Some(posted.summary));
                }
                any.get_or_insert(posted.summary);
            }
        }
        Ok(any)
    }

    /// Our sequence's last day in the folder, where the chain shows no account as recent.
    fn previous_without_account(&self, on_chain: Option<Summary>) -> Result<Option<Summary>> {
        let ours = &self.contents.summary;
        let known_until = on_chain.filter(|s| self.shares_sequence(s)).map(|s| s.day);
        let built = built_days(parent_folder(&self.folder.path))?;
        for folder in built
            .iter()
            .rev()
            .filter(|f| f.day < ours.day && Some(f.day) > known_until)
        {
            let summary = folder.claim()?.summary();
            if self.shares_sequence(&summary) {
                let day = folder.day;
                ensure!(
                    folder.settled_memo()?.is_some(),
                    Input,
                    "{day} is built and must be anchored first"
                );
                return Ok(Some(summary));
            }
        }
        Ok(None)
    }

    pub(super) fn break_with(&self, other: &Summary, fault: &str) -> Error {
        let [first, last] = self.contents.summary.sequence_range;
        let [from, to] = other.sequence_range;
        let day = other.day;
        sequence_break(
            None,
            format!("numbers {first}-{last} {fault}: {day} is anchored with {from}-{to}"),
        )
    }
}

/// `due` is the number that the day must start at, where the chain says which.
fn sequence_break(due: Option<u64>, cause: String) -> Error {
    Error::Conflict(format!(
        "{cause}; restore the working folder, or delete this day and build it again"
    ))
    .with_remedy(Remedy::Renumber { first: due })
}
