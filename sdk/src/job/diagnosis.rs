//! Says what is wrong with a day of the working folder, and whether it may be built again. It writes
//! nothing but the stamp of a day that is whole.

use observation_roots_core::{
    ensure,
    primitives::{Day, Error, Result, Summary},
};

use super::{
    anchored::{Anchored, find_anchored},
    context::Context,
    plan::Days,
};
use crate::publisher::{
    ledger::Shelf,
    publish::Withheld,
    store::{DayFolder, Journal},
};

pub(super) enum Diagnosis {
    Whole,
    /// It is on chain, and its folder has this damage.
    Rebuild(Anchored, Error),
    /// It is not on chain, so its folder, which has this damage, can simply be replaced.
    Replace(Error),
    /// It has come onto the chain since that was asked.
    Landed(Anchored),
}

/// An error of any of these functions says why nothing can be done for the day.
#[derive(Clone, Copy)]
pub(super) struct Examiner<'a> {
    pub context: Context<'a>,
    pub days: &'a Days,
    pub shelf: &'a Shelf<'a>,
}

impl Examiner<'_> {
    pub fn anchored(self, anchored: Anchored) -> Result<Diagnosis> {
        let folder = self.context.folder(anchored.summary.day);
        let checked = match self.days.built.contains(&folder.day) {
            true => self.check(&folder, Some(&anchored.summary)),
            false => Err(Error::Input("the working folder lacks it".to_owned())),
        };
        match checked {
            Ok(()) => Ok(Diagnosis::Whole),
            Err(damage) if folder.has_newer_format() => Err(damage),
            Err(damage) => Ok(Diagnosis::Rebuild(anchored, damage)),
        }
    }

    /// The folder or the input of such a day may have changed since it was built.
    pub fn unanchored(self, day: Day) -> Result<Diagnosis> {
        let folder = self.context.folder(day);
        let checked = self
            .check(&folder, None)
            .and_then(|()| self.require_present_input(&folder))
            .and_then(|()| self.require_due_numbers(&folder));
        let damage = match checked {
            Ok(()) => return Ok(Diagnosis::Whole),
            Err(damage) if !self.is_replaceable(&folder) => return Err(damage),
            Err(damage) => damage,
        };
        let inputs = self.shelf.paths(day);
        ensure!(
            !self.withholds_from(day)? || folder.has_same_sources(inputs).unwrap_or(false),
            Input,
            "{damage}; other rows would give {day} other numbers, and some of its records are withheld by \
             name, so restore its input, or release those and withhold them again once it is built"
        );
        if let Ok(Some(attempt)) = folder.attempt(Journal::Memo) {
            let tip = self.context.connection.tip()?;
            ensure!(
                tip.is_past(attempt.last_valid_block_height),
                Unavailable,
                "{damage}; {day} is built again once its transaction can no longer land"
            );
            // It may have landed between the reading of the chain and that of the tip.
            if let Some(anchored) =
                find_anchored(self.context, &[day], &self.days.listed)?.get(&day)
            {
                return Ok(Diagnosis::Landed(*anchored));
            }
        }
        Ok(Diagnosis::Replace(damage))
    }

    /// Holds a day's folder to itself, to the index and to `due`, which is what the chain has.
    fn check(self, folder: &DayFolder, due: Option<&Summary>) -> Result<()> {
        let had_stamp = folder.has_stamp();
        let contents = folder.check(&self.context.connection.reporter)?;
        let summary = contents.summary;
        ensure!(
            due.is_none_or(|due| *due == summary),
            Conflict,
            "the working folder had another root"
        );
        // A proof is sound without its document, so only the stamp shows that one has gone.
        let may_lack_documents = had_stamp && !contents.is_stamped && !summary.kind().is_signed();
        ensure!(!may_lack_documents, Input, "its files had changed");
        folder.check_private(&summary)?;
        folder.check_bookkeeping()?;
        let entry = self.days.listed.get(&folder.day);
        if let Some(entry) = entry.filter(|entry| entry.anchor.tx.is_some()) {
            let has_receipt = folder.receipt()?.is_some() || entry.program_root.is_none();
            let is_finished =
                contents.all_marked && folder.settled_memo()? == contents.memo && has_receipt;
            ensure!(
                is_finished,
                Input,
                "its journal was missing or behind the index"
            );
        }
        // A folder that takes no stamp is damaged too.
        match self.context.is_dry {
            true => Ok(()),
            false => folder.stamp_if_new(&contents),
        }
    }

    /// Only the newest day can be replaced, since the numbers of later ones follow from it.
    fn is_replaceable(self, folder: &DayFolder) -> bool {
        let day = folder.day;
        let has_rows =
            !self.shelf.paths(day).is_empty() || self.shelf.decisions.has_late_rows_in(day);
        // Another tool's day may have a memo that no journal knows of.
        let is_foreign = !folder.is_ours() && folder.claim().is_ok();
        day >= self.context.job.first_day
            && self.days.built.last() == Some(&day)
            && has_rows
            && !self.context.has_memo(day)
            && !is_foreign
            && !folder.has_newer_format()
    }

    fn require_present_input(self, folder: &DayFolder) -> Result<()> {
        let inputs = self.shelf.paths(folder.day);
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
    fn require_due_numbers(self, folder: &DayFolder) -> Result<()> {
        if !folder.is_ours() || folder.has_journals() || self.withholds_from(folder.day)? {
            return Ok(());
        }
        let own = folder.summary()?;
        let due =
            self.context
                .with_builder(&self.days.history, own.day, Some(&own), |builder| {
                    let next = builder.sequence_after_earlier(own.observer);
                    Ok(next.or(builder.options.first_sequence))
                })?;
        ensure!(
            due.is_none_or(|due| due == own.first()),
            Conflict,
            "its numbers do not follow on"
        );
        Ok(())
    }

    /// Whether any record of the day is withheld by name, and so must keep its number.
    fn withholds_from(self, day: Day) -> Result<bool> {
        let job = self.context.job;
        let withheld = Withheld::load(&job.folder, job.extras(), &self.shelf.decisions.choices)?;
        let remembered = withheld
            .ids()
            .iter()
            .filter(|id| !job.publish.release.contains(id));
        Ok(remembered
            .chain(&job.publish.withhold)
            .any(|id| id.day == day))
    }
}
