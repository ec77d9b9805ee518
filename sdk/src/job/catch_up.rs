//! Anchors the days that are built, and builds those that are due from the entries of the ledger that are ready.

use std::collections::BTreeMap;

use jiff::Timestamp;
use observation_roots_core::{
    ensure,
    primitives::{Count, Day, Error, Result, Summary},
};

use super::job_run::JobRun;
use crate::{
    io::utc_today,
    publisher::{
        anchor::is_finished,
        sign::{Recipe, Sifted, refusal},
        store::HashedInput,
    },
};

/// A recipe whose every row has passed the full check, with the hashes of its input from before.
type Checked = (Recipe, Sifted, Vec<HashedInput>);

impl JobRun<'_> {
    /// Halts at the first day that is not on chain and cannot be put there.
    pub fn catch_up(&mut self) -> Result<()> {
        let mut in_doubt = self.days.in_doubt(utc_today(), self.is_thorough);
        in_doubt.extend(self.state.lost.keys());
        self.repair(&in_doubt)?;
        self.read_ledger()?;
        for day in self.days.unfinished() {
            if !self.finish(day)? && !self.days.on_chain.contains(&day) {
                return Ok(());
            }
        }
        let closed_by = Timestamp::now().as_second() - self.job.grace.as_secs() as i64;
        for day in self.days.to_build(closed_by) {
            if self.build(day)? && !self.is_dry && !self.anchor(day)? {
                break;
            }
        }
        if let Some(&day) = self
            .days
            .quiet
            .last()
            .filter(|_| self.ledger.shelf.inputs.is_empty() && self.days.history.is_empty())
        {
            let example = self.job.input.of(day);
            self.report.warnings.push(format!(
                "no day has any input yet; that of {day} would be {}",
                example.display()
            ));
        }
        Ok(())
    }

    /// Anchors a built day unless its folder says that it is, and says whether it is now.
    pub fn finish(&mut self, day: Day) -> Result<bool> {
        if self.days.broken.contains(&day) {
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

    /// Says whether the day has records. A missing input is taken for an empty day only if the
    /// config says so.
    pub fn build(&mut self, day: Day) -> Result<bool> {
        let (recipe, sifted, hashed) = self
            .check_rows(day)
            .inspect_err(|error| self.advise_on(error, day))?;
        let (bad, others) = self.ledger.bad_rows(day);
        let shown = self.job.input.of(day);
        let shown = shown.display();
        if self.job.empty_days.contains(&day) {
            let has_own = sifted.stage.len() > recipe.decision.late_keys().count();
            ensure!(
                !has_own,
                Input,
                "{day} is in empty_days, but {shown} has rows"
            );
            self.days.quiet.insert(day);
            return Ok(false);
        }
        // When every row is bad, the fault is more likely in the file or in the config.
        let goes_on_without = self.job.sets_aside && others > 0;
        if !(bad.is_empty() || goes_on_without) {
            let count = bad.len();
            let error = refusal(bad, count);
            self.advise_on(&error, day);
            return Err(error);
        }
        ensure!(
            others > 0 || self.job.skips_empty_days || self.ledger.is_recorded(day),
            Input,
            "{shown} is missing or has no rows; supply it, or add {day} to empty_days"
        );
        if sifted.stage.is_empty() {
            self.report.warnings.extend(recipe.input.warnings);
            self.days.quiet.insert(day);
            return Ok(false);
        }
        let warnings = match self.is_dry {
            true => {
                let warnings = self
                    .with_builder(day, None, |builder| builder.approve(&sifted, &recipe.input))?;
                self.report.unbuilt_days.push(day);
                warnings
            }
            false => self.sign_rows(sifted, &recipe, &hashed)?,
        };
        self.report.warnings.extend(warnings);
        self.ledger.enter(
            day,
            recipe
                .input
                .selected()
                .expect("the ledger has chosen the rows"),
        );
        Ok(true)
    }

    /// A row that fails here changes what the ledger has ready, so the choice is made again.
    fn check_rows(&mut self, day: Day) -> Result<Checked> {
        loop {
            let recipe = self.ledger.recipe_for(day)?;
            let hashed = HashedInput::hash_all(&recipe.input.named)?;
            let sifted = self.with_builder(day, None, |builder| builder.sift(&recipe))?;
            ensure!(
                Some(sifted.stage.len() + sifted.bad.len())
                    == recipe.input.selected().map(|keys| keys.len()),
                Input,
                "the input of {day} changed while it was being read; run again"
            );
            if sifted.bad.is_empty() {
                return Ok((recipe, sifted, hashed));
            }
            self.ledger.refuse(sifted.bad.into_values());
        }
    }

    /// How the job would build an anchored day now, if that day were new. A machine that died between
    /// sending a root and saving its files has left no other trace of its decision.
    pub fn recipe_as_if_new(&mut self, root: &Summary) -> Result<Recipe> {
        let mut ledger =
            self.job
                .open_ledger(self.connection, self.keys, self.state.ledger.clone(), true)?;
        let earlier = BTreeMap::from_iter(
            self.days
                .history
                .range(..root.day)
                .map(|(day, root)| (*day, *root)),
        );
        // A payment may have been sent again just after midnight.
        ledger
            .shelf
            .inputs
            .retain(|day, _| Some(*day) <= root.day.offset(1));
        ledger.anchored = earlier.keys().copied().collect();
        ledger.read(&earlier, self.is_thorough)?;
        ledger.look_up()?;
        let own = std::mem::replace(&mut self.ledger, ledger);
        let checked = self.check_rows(root.day);
        self.ledger = own;
        let (mut recipe, sifted, _) = checked?;
        // A rebuild might do without some of the rows, and the decision would then claim too many.
        ensure!(
            sifted.stage.len() == root.count as usize,
            Input,
            "it has other rows now"
        );
        recipe.decision.root = Some(root.root);
        Ok(recipe)
    }

    fn advise_on(&mut self, error: &Error, day: Day) {
        if self.job.sets_aside && matches!(error, Error::Input(_) | Error::BadRows { .. }) {
            self.report.warnings.push(format!(
                "{day} cannot be built as it is; mend its input or, if none of its rows is sound, add {day} to empty_days"
            ));
        }
    }

    fn sign_rows(
        &mut self,
        sifted: Sifted,
        recipe: &Recipe,
        hashed: &[HashedInput],
    ) -> Result<Vec<String>> {
        let day = recipe.decision.day;
        let signed = self.with_builder(day, None, |builder| builder.sign(sifted, recipe))?;
        let mut decision = recipe.decision.clone();
        decision.root = Some(signed.summary.root);
        // No root may exist that could not be built again.
        self.ledger.shelf.decisions.add(decision)?;
        let built = signed.install(hashed)?;
        self.connection.report(format_args!(
            "{day}: built {}",
            Count(built.summary.count, "record")
        ));
        self.days.history.insert(day, built.summary);
        self.days.built.insert(day);
        self.first_new_day.get_or_insert(day);
        self.days.whole.insert(day);
        self.new_records += u64::from(built.summary.count);
        Ok(built.warnings)
    }
}
