//! Anchors the days that are built, and builds those that are due.

use std::collections::BTreeSet;

use jiff::Timestamp;
use observation_roots_core::primitives::{Day, Result};

use super::night::{Night, days_from};
use crate::publisher::anchor::is_finished;

impl Night<'_> {
    /// Halts at the first day that is not on chain and cannot be put there.
    pub fn catch_up(&mut self) -> Result<()> {
        self.repair(&self.days_in_doubt())?;
        self.read_ledger()?;
        let unfinished = self
            .built
            .iter()
            .filter(|&&day| !self.is_listed_in_full(day));
        for day in Vec::from_iter(unfinished.copied()) {
            if !self.finish(day)? && !self.on_chain.contains(&day) {
                return Ok(());
            }
        }
        let newest = self.history.keys().chain(&self.built).max();
        let start = newest
            .and_then(|day| day.offset(1))
            .max(Some(self.job.first_day));
        let closed_by = Timestamp::now().as_second() - self.job.grace.as_secs() as i64;
        for day in start
            .into_iter()
            .flat_map(days_from)
            .take_while(|day| day.end() <= closed_by)
        {
            if self.build(day)? && !self.is_dry && !self.anchor(day)? {
                break;
            }
        }
        if let Some(&day) = self
            .quiet
            .last()
            .filter(|_| self.ledger.shelf.inputs.is_empty() && self.history.is_empty())
        {
            let example = self.job.input.of(day);
            self.report.warnings.push(format!(
                "no day has any input yet; that of {day} would be {}",
                example.display()
            ));
        }
        Ok(())
    }

    /// The days on which the two folders and the chain may not agree.
    fn days_in_doubt(&self) -> BTreeSet<Day> {
        let first_day = self.job.first_day;
        let newest = self.listed.keys().chain(&self.built).max();
        let unseen_from = match newest.and_then(|day| day.offset(1)) {
            Some(next) if !self.is_thorough => next.max(first_day),
            _ => first_day,
        };
        let today = Day::today();
        let unseen = days_from(unseen_from).take_while(|day| *day < today);
        let listed = self.listed.range(first_day..).map(|(day, _)| *day);
        let unbuilt = unseen.chain(listed).filter(|day| !self.built.contains(day));
        let unfinished = self
            .built
            .iter()
            .copied()
            .filter(|&day| !self.is_listed_in_full(day));
        unbuilt
            .chain(unfinished)
            .chain(self.state.lost.keys().copied())
            .collect()
    }

    /// Anchors a built day unless its folder says that it is, and says whether it is now.
    pub fn finish(&mut self, day: Day) -> Result<bool> {
        if self.broken.contains(&day) {
            return Ok(false);
        }
        if is_finished(
            self.connection,
            &self.folder(day),
            self.job.anchor.memo_only,
        ) {
            return Ok(true);
        }
        self.anchor(day)
    }
}
