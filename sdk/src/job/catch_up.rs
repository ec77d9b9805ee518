//! Anchors the days that are built, and builds those that are due.

use std::collections::BTreeSet;

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    primitives::{Count, Day, Error, Result},
};

use super::night::{Night, days_from};
use crate::publisher::{anchor::is_finished, input::Input};

impl Night<'_> {
    /// Halts at the first day that is not on chain and cannot be put there.
    pub fn catch_up(&mut self) -> Result<()> {
        self.repair(&self.days_in_doubt())?;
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
            self.look_up_attempts_of(day)?;
            if let Some(reason) = self.waiting.remove(&day) {
                self.note_due(day, reason);
                break;
            }
            if self.build(day)? && !self.is_dry && !self.anchor(day)? {
                break;
            }
        }
        if let Some(&day) = self
            .quiet
            .last()
            .filter(|_| self.inputs.is_empty() && self.history.is_empty())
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

    /// Says whether the day has records. A day cannot be added later, so a missing input is taken
    /// for an empty day only if the config says so.
    fn build(&mut self, day: Day) -> Result<bool> {
        let input = self.input_of(day)?;
        let shown = self.job.input.of(day);
        let shown = shown.display();
        if self.job.empty_days.contains(&day) {
            let sifted = self.with_builder(day, None, |builder| builder.sift(&input))?;
            ensure!(
                sifted.stage.is_empty(),
                Input,
                "{day} is in empty_days, but {shown} has rows"
            );
            self.quiet.insert(day);
            return Ok(false);
        }
        let warnings = match self.is_dry {
            true => self.check_rows(day, &input),
            false => self.sign_rows(day, &input),
        };
        match warnings.inspect_err(|error| self.advise_on(error, day))? {
            Some(warnings) => self.report.warnings.extend(warnings),
            // A day on which the recorder saw only unpaid attempts has its input, and no rows.
            None if self.job.skips_empty_days || input.is_recorded() => {
                self.report.warnings.extend(input.warnings);
                self.quiet.insert(day);
                return Ok(false);
            }
            None => fail!(
                Input,
                "{shown} is missing or has no rows; supply it, or add {day} to empty_days"
            ),
        }
        Ok(true)
    }

    fn advise_on(&mut self, error: &Error, day: Day) {
        if self.job.sets_aside && matches!(error, Error::Input(_) | Error::BadRows { .. }) {
            self.report.warnings.push(format!(
                "{day} cannot be built as it is; mend its input or, if none of its rows is sound, add {day} to empty_days"
            ));
        }
    }

    fn check_rows(&mut self, day: Day, input: &Input) -> Result<Option<Vec<String>>> {
        let Some((sifted, warnings)) =
            self.with_builder(day, None, |builder| builder.check(input))?
        else {
            return Ok(None);
        };
        self.report.unbuilt_days.push(day);
        self.unbuilt.push((day, sifted.payments));
        Ok(Some(warnings))
    }

    fn sign_rows(&mut self, day: Day, input: &Input) -> Result<Option<Vec<String>>> {
        let Some(built) = self.with_builder(day, None, |builder| builder.build(input))? else {
            return Ok(None);
        };
        self.connection.report(format_args!(
            "{day}: built {}",
            Count(built.summary.count, "record")
        ));
        self.history.insert(day, built.summary);
        self.built.insert(day);
        self.whole.insert(day);
        self.new_records += u64::from(built.summary.count);
        Ok(Some(built.warnings))
    }
}
