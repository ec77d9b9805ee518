//! Keeps the ledger through a run, and tells the operator what it holds.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::primitives::{Count, Day, Result};

use super::{job_run::JobRun, settings::Job};
use crate::{
    alerts::{Alert, AlertKind},
    publisher::{
        anchor::Keys,
        ledger::{Ledger, PaymentNodes, Shelf, Tally},
        secrets::OwnKeys,
        sign::EarlierDays,
        store::Decisions,
    },
    send::Connection,
};

impl Job {
    pub(super) fn open_ledger<'a>(
        &'a self,
        connection: &'a Connection,
        keys: Keys,
        tallies: BTreeMap<Day, Tally>,
        is_dry: bool,
    ) -> Result<Ledger<'a>> {
        let deployment = connection.deployment();
        let observer = self
            .build
            .observer
            .as_ref()
            .and_then(|observer| observer.key.in_memory());
        let shelf = Shelf {
            inputs: self.input.find_all()?,
            decisions: Decisions::open(&self.decisions, &self.folder, is_dry)?,
            keys: OwnKeys::new(deployment, observer, &keys.wallets()),
            deployment,
        };
        let nodes = PaymentNodes::new(&self.deployment, &connection.cluster, &self.believed);
        let history = EarlierDays {
            folder: &self.folder,
            public_folder: Some(&self.out),
            is_dry,
        };
        Ok(Ledger::new(shelf, nodes, history, self.first_day, tallies))
    }
}

impl JobRun<'_> {
    /// The history must be known by now, or a row that has a record could be taken for a late one.
    pub fn read_ledger(&mut self) -> Result<()> {
        self.ledger.anchored = self.anchored_days();
        self.ledger.read(&self.days.history, self.is_thorough)?;
        self.has_read_ledger = true;
        self.ledger.look_up()
    }

    /// Saves the ledger, and puts it in the report.
    pub fn close_ledger(&mut self) {
        self.ledger.anchored = self.anchored_days();
        match self.ledger.save(self.job.is_deep) {
            Ok(report) => self.report.ledger = report,
            Err(error) => self.report.errors.push(error),
        }
        let anchored = self
            .ledger
            .anchored
            .iter()
            .filter_map(|day| self.days.history.get(day));
        self.report.ledger.anchored = anchored.map(|root| u64::from(root.count)).sum();
        for (day, error) in std::mem::take(&mut self.ledger.unreadable) {
            // It is read again, although its files may not change.
            self.ledger.tallies.remove(&day);
            self.report
                .warnings
                .push(format!("{day}: its input could not be read: {error}"));
        }
        self.report.warnings.extend(self.ledger.news_of_repeats());
        let edited = self
            .ledger
            .tallies
            .iter()
            .filter(|(_, tally)| tally.is_edited);
        self.report.warnings.extend(edited.map(|(day, _)| {
            format!("{day}: a row that is anchored has been changed or taken out; put it back, or the day cannot be rebuilt from its input")
        }));
        self.announce_unrecordable();
        self.state.ledger = std::mem::take(&mut self.ledger.tallies);
    }

    fn anchored_days(&self) -> BTreeSet<Day> {
        let is_anchored = |day: &Day| {
            self.days.listed.contains_key(day)
                || self.days.on_chain.contains(day)
                || self
                    .folder(*day)
                    .settled_memo()
                    .is_ok_and(|memo| memo.is_some())
        };
        self.days
            .history
            .keys()
            .copied()
            .filter(is_anchored)
            .collect()
    }

    /// A day is left until the job has passed it, since its rows may yet be mended in time.
    fn announce_unrecordable(&mut self) {
        let passed = self
            .days
            .history
            .keys()
            .chain(&self.days.quiet)
            .max()
            .copied();
        let passed = passed.max(self.job.first_day.offset(-1));
        for (&day, tally) in self
            .ledger
            .tallies
            .iter_mut()
            .filter(|(day, _)| Some(**day) <= passed)
        {
            if tally.unrecordable > tally.announced {
                let rows = Count(tally.unrecordable - tally.announced, "row");
                let message = format!(
                    "{day}: set {rows} aside as unrecordable; the status of the job says why"
                );
                self.state
                    .outbox
                    .add(Alert::new(AlertKind::SetAside, Some(day), &message));
                self.report.warnings.push(message);
                tally.announced = tally.unrecordable;
            }
        }
    }
}
