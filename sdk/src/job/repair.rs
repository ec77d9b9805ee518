//! Holds days of the working folder to the chain, and carries out what the diagnosis of each calls for.

use std::{collections::BTreeSet, time::Duration};

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Day, Error, Result},
};

use super::{
    anchored::{Anchored, find_anchored},
    context::Context,
    diagnosis::{Diagnosis, Examiner},
    plan::Days,
    rebuild::{evidence_for, rebuild},
    report::JobReport,
    state::{JobState, Loss},
};
use crate::publisher::{
    ledger::Ledger,
    store::{Journal, retire},
};

/// No transaction can land this long after it was signed.
const LONGEST_FLIGHT: Duration = Duration::from_secs(300);

pub(super) struct Repair<'r, 'a> {
    pub context: Context<'a>,
    pub days: &'r mut Days,
    pub ledger: &'r mut Ledger<'a>,
    pub state: &'r mut JobState,
    pub report: &'r mut JobReport,
}

impl Repair<'_, '_> {
    /// Afterwards each of these days is whole, or broken and reported, or not anchored.
    pub fn run(mut self, days: &BTreeSet<Day>) -> Result<()> {
        let job = self.context.job;
        let is_open = |day: &Day| !self.days.whole.contains(day) && !self.days.broken.contains(day);
        let days = Vec::from_iter(days.iter().copied().filter(is_open));
        let anchored = find_anchored(self.context, &days, &self.days.listed)?;
        for found in anchored.values() {
            self.days.found_on_chain(found.summary);
        }
        for day in days {
            let is_built = self.days.built.contains(&day);
            let outcome = match anchored.get(&day) {
                Some(anchored) if is_built || day >= job.first_day => self.anchored(*anchored),
                None if is_built => self.unanchored(day),
                _ => continue,
            };
            let Err(error) = outcome else { continue };
            self.days.broken.insert(day);
            match error {
                Error::DayLost { .. } if job.lost_days.contains(&day) => self.report.warn(error),
                _ => self.report.errors.push(error),
            }
        }
        Ok(())
    }

    fn examiner(&self) -> Examiner<'_> {
        Examiner {
            context: self.context,
            days: self.days,
            shelf: &self.ledger.shelf,
        }
    }

    fn anchored(&mut self, anchored: Anchored) -> Result<()> {
        let day = anchored.summary.day;
        if let Some(known) = self.state.lost.get(&day)
            && !self.context.job.is_deep
            && known.evidence
                == evidence_for(self.context.job, &self.ledger.shelf, &anchored.summary)
        {
            let cause = known.cause.clone();
            return Err(Error::DayLost { day, cause });
        }
        self.treat(day, self.examiner().anchored(anchored)?)
    }

    fn unanchored(&mut self, day: Day) -> Result<()> {
        if !self.context.is_dry {
            set_unreadable_journals_aside(self.context, day)?;
        }
        self.treat(day, self.examiner().unanchored(day)?)
    }

    fn treat(&mut self, day: Day, diagnosis: Diagnosis) -> Result<()> {
        let writes = !self.context.is_dry;
        match diagnosis {
            Diagnosis::Whole => {
                self.state.lost.remove(&day);
                self.days.whole.insert(day);
            }
            Diagnosis::Replace(damage) => {
                if writes {
                    retire(&self.context.job.folder, day)?;
                }
                self.report.warn(format_args!(
                    "{day} is not on chain yet, and is built again: {damage}"
                ));
                self.days.built.remove(&day);
                self.days.history.remove(&day);
            }
            Diagnosis::Landed(anchored) => {
                self.days.found_on_chain(anchored.summary);
                self.anchored(anchored)?;
            }
            Diagnosis::Rebuild(anchored, damage) => {
                let warnings = self.rebuild(&anchored)?;
                if !writes {
                    self.days.broken.insert(day);
                    self.report
                        .note_due(day, format_args!("to be rebuilt, since {damage}"));
                    return Ok(());
                }
                self.report.warn(format_args!(
                    "{day} was rebuilt, and gives the chain's root: {damage}"
                ));
                self.report.warnings.extend(warnings);
                self.report.rebuilt_days.push(day);
                self.ledger.tallies.remove(&day);
                self.days.built.insert(day);
                self.days.whole.insert(day);
                self.days.touched.insert(day);
            }
        }
        Ok(())
    }

    /// A day that is lost is remembered, so that the search for it is not repeated every night.
    fn rebuild(&mut self, anchored: &Anchored) -> Result<Vec<String>> {
        let root = &anchored.summary;
        let rebuilt = rebuild(
            self.context,
            self.days,
            self.ledger,
            &self.state.ledger,
            anchored,
        );
        self.state.lost.remove(&root.day);
        if let Err(Error::DayLost { cause, .. }) = &rebuilt {
            let evidence = evidence_for(self.context.job, &self.ledger.shelf, root);
            let cause = cause.clone();
            self.state.lost.insert(root.day, Loss { evidence, cause });
        }
        rebuilt
    }
}

/// The day's account lets only one transaction through, whatever such a journal held.
fn set_unreadable_journals_aside(context: Context, day: Day) -> Result<()> {
    let folder = context.folder(day);
    for journal in [Journal::Memo, Journal::Account] {
        if !matches!(folder.attempt(journal), Err(Error::Input(_))) || folder.has_newer_format() {
            continue;
        }
        let path = folder.file(&journal.file_name());
        let written = path.metadata().and_then(|file| file.modified()).at(&path)?;
        ensure!(
            !context.job.anchor.memo_only
                || written.elapsed().is_ok_and(|age| age > LONGEST_FLIGHT),
            Unavailable,
            "{} cannot be read; the job goes on in five minutes, when what it held has expired",
            path.display()
        );
        folder.set_aside(journal, "unreadable")?;
    }
    Ok(())
}
