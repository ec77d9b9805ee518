//! What the steps of one run share.

use std::path::PathBuf;

use observation_roots_core::primitives::{Day, Remedy, Result, Status, Summary};

use super::{
    days::Days,
    report::{DueWork, JobReport},
    settings::Job,
    state::JobState,
};
use crate::{
    alerts::Problem,
    publisher::{
        anchor::{AnchorOptions, Keys, Mode, anchor_locked},
        ledger::Ledger,
        sign::{BuildContext, BuildOptions, Builder},
        store::DayFolder,
    },
    send::Connection,
};

pub(super) struct JobRun<'a> {
    pub job: &'a Job,
    pub connection: &'a Connection,
    pub keys: Keys<'a>,
    /// Whether nothing is to be sent or written.
    pub is_dry: bool,
    /// Whether the chain has answered so far.
    pub has_node: bool,
    pub state: JobState,
    /// Whether the last run's word is not taken for any day.
    pub is_thorough: bool,
    pub days: Days,
    pub ledger: Ledger<'a>,
    pub has_read_ledger: bool,
    /// How many records this run has signed.
    pub new_records: u64,
    /// The first day that this run has signed.
    pub first_new_day: Option<Day>,
    /// The later failures that wait to be published.
    pub accusations: Vec<Problem>,
    pub report: JobReport,
}

impl JobRun<'_> {
    pub fn folder(&self, day: Day) -> DayFolder {
        DayFolder::new(&self.job.folder, day)
    }

    pub fn inputs_of(&self, day: Day) -> &[PathBuf] {
        self.ledger.shelf.paths(day)
    }

    pub fn note_due(&mut self, day: impl Into<Option<Day>>, work: impl ToString) {
        let day = day.into();
        let work = work.to_string();
        self.report.due.push(DueWork { day, work });
    }

    /// Lends out the builder of `day`, with the key that `signed` it if it has been.
    pub fn with_builder<T>(
        &self,
        day: Day,
        signed: Option<&Summary>,
        work: impl FnOnce(&Builder) -> Result<T>,
    ) -> Result<T> {
        let earlier = Vec::from_iter(self.days.history.range(..day).map(|(_, summary)| *summary));
        let options = self
            .job
            .build_options(day, signed.and_then(|summary| summary.observer));
        let options = BuildOptions {
            reporter: self.connection.reporter.clone(),
            first_sequence: options
                .first_sequence
                .filter(|_| earlier.iter().all(|day| day.day < self.job.first_day)),
            ..options
        };
        let context = BuildContext {
            earlier: &earlier,
            wallets: &self.keys.wallets(),
            public_folder: Some(&self.job.out),
            is_dry: self.is_dry,
        };
        work(&Builder::new(
            &self.job.folder,
            day,
            self.connection.deployment(),
            &options,
            context,
        )?)
    }

    /// Takes a built day as far as it goes, and says whether that is to the end.
    pub fn anchor(&mut self, day: Day) -> Result<bool> {
        let mut options = AnchorOptions {
            day: Some(day),
            ..self.job.anchor.clone()
        };
        options.sending.send = !self.is_dry;
        let anchored = anchor_locked(
            self.connection,
            &self.job.folder,
            self.keys,
            &options,
            Mode::Anchor,
        )?;
        if anchored
            .days
            .iter()
            .filter_map(|day| day.error.as_ref()?.remedy())
            .any(|remedy| matches!(remedy, Remedy::Renumber { .. }))
        {
            self.report.warnings.push(format!(
                "the chain has days that the job does not know; set first_day to the first of them, or \
                 first_sequence to the number that is due, and it builds {day} again by itself"
            ));
        }
        self.report.days.extend(anchored.days);
        self.days.touched.insert(day);
        Ok(anchored.status == Status::Done)
    }
}
