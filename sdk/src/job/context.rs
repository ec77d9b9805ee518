//! A run's fixed inputs, and the ways in which its stages reach the builder, the anchor and the ledger.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    primitives::{Day, Result, Summary},
    public::ListedDay,
};

use super::settings::Job;
use crate::{
    publisher::{
        anchor::{AnchorOptions, AnchorReport, Keys, Mode, anchor_locked, is_finished},
        ledger::{Ledger, PaymentNodes, Shelf, Tally},
        secrets::OwnKeys,
        sign::{BuildContext, BuildOptions, Builder, EarlierDays},
        store::{DayFolder, Decisions, built_days},
    },
    send::Connection,
};

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub job: &'a Job,
    pub connection: &'a Connection,
    pub keys: Keys<'a>,
    /// Whether nothing is to be sent or written.
    pub is_dry: bool,
}

impl<'a> Context<'a> {
    pub fn folder(self, day: Day) -> DayFolder {
        DayFolder::new(&self.job.folder, day)
    }

    /// The days of the working folder, and the roots of those and of the days that are `listed` in the index.
    pub fn history(
        self,
        listed: &BTreeMap<Day, ListedDay>,
    ) -> Result<(BTreeSet<Day>, BTreeMap<Day, Summary>)> {
        let built = match self.job.folder.exists() {
            true => built_days(&self.job.folder)?,
            false => Vec::new(),
        };
        let unlisted = built
            .iter()
            .filter(|folder| !listed.contains_key(&folder.day));
        let roots = listed.values().map(ListedDay::summary);
        let roots = roots.chain(unlisted.flat_map(|folder| folder.summary()));
        let history = roots.map(|root| (root.day, root)).collect();
        Ok((built.iter().map(|folder| folder.day).collect(), history))
    }

    /// Whether the day's folder names the memo that has landed for it.
    pub fn has_memo(self, day: Day) -> bool {
        matches!(self.folder(day).settled_memo(), Ok(Some(_)))
    }

    /// Whether the day's folder says that nothing is left to send for it.
    pub fn is_finished(self, day: Day) -> bool {
        is_finished(
            self.connection,
            &self.folder(day),
            self.job.anchor.memo_only,
        )
    }

    /// Lends out the builder of `day`, with the key that `signed` it if it has been.
    pub fn with_builder<T>(
        self,
        history: &BTreeMap<Day, Summary>,
        day: Day,
        signed: Option<&Summary>,
        work: impl FnOnce(&Builder) -> Result<T>,
    ) -> Result<T> {
        let job = self.job;
        let earlier = Vec::from_iter(history.range(..day).map(|(_, summary)| *summary));
        let is_first = earlier.iter().all(|day| day.day < job.first_day);
        let options = job.build_options(day, signed.and_then(|summary| summary.observer));
        let options = BuildOptions {
            reporter: self.connection.reporter.clone(),
            first_sequence: options.first_sequence.filter(|_| is_first),
            ..options
        };
        let context = BuildContext {
            earlier: &earlier,
            wallets: &self.keys.wallets(),
            public_folder: Some(&job.out),
            is_dry: self.is_dry,
        };
        let deployment = self.connection.deployment();
        work(&Builder::new(
            &job.folder,
            day,
            deployment,
            &options,
            context,
        )?)
    }

    /// Takes a built day as far as it goes.
    pub fn anchor(self, day: Day) -> Result<AnchorReport> {
        let mut options = AnchorOptions {
            day: Some(day),
            ..self.job.anchor.clone()
        };
        options.sending.send = !self.is_dry;
        anchor_locked(
            self.connection,
            &self.job.folder,
            self.keys,
            &options,
            Mode::Anchor,
        )
    }

    /// Opens the ledger, with what the last run knew of each day's purchases.
    pub fn open_ledger(self, tallies: BTreeMap<Day, Tally>) -> Result<Ledger<'a>> {
        let job = self.job;
        let deployment = self.connection.deployment();
        let observer = job.observer().and_then(|observer| observer.key.in_memory());
        let shelf = Shelf {
            inputs: job.input.find_all()?,
            decisions: Decisions::open(&job.decisions, &job.folder, self.is_dry)?,
            keys: OwnKeys::new(deployment, observer, &self.keys.wallets()),
            deployment,
        };
        let nodes = PaymentNodes::new(&job.deployment, &self.connection.cluster, &job.believed);
        let history = EarlierDays {
            folder: &job.folder,
            public_folder: Some(&job.out),
            is_dry: self.is_dry,
        };
        Ok(Ledger::new(shelf, nodes, history, job.first_day, tallies))
    }
}
