//! Sees to a day that is built and not on chain, whose folder or input may have changed since.

use std::time::Duration;

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Day, Error, Result},
};

use super::job_run::JobRun;
use crate::publisher::{
    publish::Withheld,
    store::{DayFolder, Journal, retire},
};

/// No transaction can land this long after it was signed.
const LONGEST_FLIGHT: Duration = Duration::from_secs(300);

impl JobRun<'_> {
    /// A day that is not on chain is simply built again, unless its transaction may still land.
    pub fn repair_unanchored(&mut self, day: Day) -> Result<()> {
        let folder = self.folder(day);
        if !self.is_dry {
            self.set_unreadable_journals_aside(&folder)?;
        }
        let sound = self
            .check(&folder, None)
            .and_then(|()| self.require_present_input(&folder))
            .and_then(|()| self.require_due_numbers(&folder));
        let Err(damage) = sound else {
            self.days.whole.insert(day);
            return Ok(());
        };
        let has_landed = folder.settled_memo().is_ok_and(|memo| memo.is_some());
        let has_rows =
            !self.inputs_of(day).is_empty() || self.ledger.shelf.decisions.has_late_rows_in(day);
        let is_replaceable = day >= self.job.first_day && has_rows && !has_landed;
        // Another tool's day may have a memo that no journal knows of.
        let is_foreign = !folder.is_ours() && folder.claim().is_ok();
        if !is_replaceable
            || is_foreign
            || folder.has_newer_format()
            || self.days.built.last() != Some(&day)
        {
            return Err(damage);
        }
        ensure!(
            !self.withholds_from(day)?
                || folder
                    .has_same_sources(self.inputs_of(day))
                    .unwrap_or(false),
            Input,
            "{damage}; other rows would give {day} other numbers, and some of its records are withheld by \
             name, so restore its input, or release those and withhold them again once it is built"
        );
        if let Ok(Some(attempt)) = folder.attempt(Journal::Memo) {
            ensure!(
                self.connection
                    .tip()?
                    .is_past(attempt.last_valid_block_height),
                Unavailable,
                "{damage}; {day} is built again once its transaction can no longer land"
            );
            // It may have landed between the reading of the chain and that of the tip.
            if let Some(anchored) = self.find_anchored(&[day])?.get(&day) {
                self.days.history.insert(day, anchored.summary);
                self.days.on_chain.insert(day);
                return self.repair_anchored(anchored);
            }
        }
        if !self.is_dry {
            retire(&self.job.folder, day)?;
        }
        self.report.warnings.push(format!(
            "{day} is not on chain yet, and is built again: {damage}"
        ));
        self.days.built.remove(&day);
        self.days.history.remove(&day);
        Ok(())
    }

    fn require_present_input(&self, folder: &DayFolder) -> Result<()> {
        let inputs = self.inputs_of(folder.day);
        let may_be_stale = folder.is_ours()
            && !folder.has_journals()
            && self.days.built.last() == Some(&folder.day);
        ensure!(
            !may_be_stale
                || self.withholds_from(folder.day)?
                || !folder.names_any_of(inputs)?
                || folder.has_same_sources(inputs)?,
            Input,
            "its input has changed"
        );
        Ok(())
    }

    /// The day may have been built while the days before it were not known.
    fn require_due_numbers(&self, folder: &DayFolder) -> Result<()> {
        if !folder.is_ours() || folder.has_journals() || self.withholds_from(folder.day)? {
            return Ok(());
        }
        let own = folder.summary()?;
        let due = self.with_builder(own.day, Some(&own), |builder| {
            Ok(builder
                .sequence_after_earlier(own.observer)
                .or(builder.options.first_sequence))
        })?;
        ensure!(
            due.is_none_or(|due| due == own.first()),
            Conflict,
            "its numbers do not follow on"
        );
        Ok(())
    }

    /// Whether any record of the day is withheld by name, and so must keep its number.
    fn withholds_from(&self, day: Day) -> Result<bool> {
        let withheld = Withheld::load(
            &self.job.folder,
            self.job.extras(),
            &self.ledger.shelf.decisions.choices,
        )?;
        let options = &self.job.publish;
        let mut named = withheld
            .ids()
            .iter()
            .filter(|id| !options.release.contains(id))
            .chain(&options.withhold);
        Ok(named.any(|id| id.day == day))
    }

    /// The day's account lets only one transaction through, whatever such a journal held.
    fn set_unreadable_journals_aside(&self, folder: &DayFolder) -> Result<()> {
        for journal in [Journal::Memo, Journal::Account] {
            let path = folder.file(&journal.file_name());
            if !matches!(folder.attempt(journal), Err(Error::Input(_))) || folder.has_newer_format()
            {
                continue;
            }
            let age = path
                .metadata()
                .and_then(|file| file.modified())
                .at(&path)?
                .elapsed();
            ensure!(
                !self.job.anchor.memo_only || age.is_ok_and(|age| age > LONGEST_FLIGHT),
                Unavailable,
                "{} cannot be read; the job goes on in five minutes, when what it held has expired",
                path.display()
            );
            folder.set_aside(journal, "unreadable")?;
        }
        Ok(())
    }
}
