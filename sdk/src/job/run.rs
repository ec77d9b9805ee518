//! One run of the job, from its lock to its alerts.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use jiff::Timestamp;
use observation_roots_core::primitives::{Count, Error, Result, Status, parent_folder};

use super::{config::Config, night::Night, report::JobReport, settings::Job, state::JobState};
use crate::{
    alerts::{Alert, AlertKind, Problem, WithOutbox},
    client::Client,
    io::{create_private_folder, durable},
    publisher::{anchor::Keys, publish::Catalog, store::built_days},
};

impl Job {
    /// Rebuilds what is lost, catches up in order, halts at the first day that it cannot anchor,
    /// and publishes those before it. It can be killed and run again at any instant.
    ///
    /// Without `send` it finds the same things, and signs, sends and writes nothing.
    pub fn run(&self, client: &Client, keys: Keys, send: bool) -> Result<JobReport> {
        create_private_folder(&self.folder)?;
        let _lock = durable::lock(&self.folder)?;
        self.night(client, keys, !send)
    }

    /// Reports as a run without `send` does, and takes no lock, so it can run beside the job.
    pub fn status(&self, client: &Client, keys: Keys) -> Result<JobReport> {
        self.night(client, keys, true)
    }

    /// Tells the `notify` command of a config about an error that kept the job from running at all,
    /// such as a missing key. Returns a warning if the command failed.
    pub fn alert_failure(config: impl AsRef<Path>, error: &Error) -> Result<Option<String>> {
        let base = parent_folder(config.as_ref());
        let config = Config::read(config.as_ref())?;
        let Some(command) = config
            .notify_command(base)
            .filter(|_| !matches!(error, Error::Locked(_)))
        else {
            return Ok(None);
        };
        let folder = config.working_folder(base);
        // The alert goes out even if the folder is what has failed.
        let _lock = match create_private_folder(&folder).and_then(|()| durable::lock(&folder)) {
            Err(Error::Locked(_)) => return Ok(None),
            lock => lock.ok(),
        };
        let mut state = JobState::load(&folder)?.unwrap_or_default();
        state.outbox.add_problems(vec![Problem::stop(error, None)]);
        state.save_and_send(&folder, Some(&command))
    }

    fn night(&self, client: &Client, keys: Keys, is_dry: bool) -> Result<JobReport> {
        let catalog = Catalog::open(&self.out, true);
        let mut night = Night::start(self, client, keys, is_dry, catalog.as_ref().ok())?;
        night.report.errors.extend(self.unfinished_rotation());

        if let Err(error) = night.catch_up() {
            night.has_node = error.status() != Status::Unknown;
            night.report.errors.push(error);
        }
        let has_surveyed = night.has_node;
        if has_surveyed {
            night.learn_retractions();
        }
        let published = catalog.and_then(|catalog| night.publish(catalog));
        if published.is_err() || !has_surveyed {
            night.state.index = None;
        }
        night.report.errors.extend(published.err());
        night.close_ledger();
        Ok(night.end())
    }
}

impl<'a> Night<'a> {
    fn start(
        job: &'a Job,
        client: &'a Client,
        keys: Keys<'a>,
        is_dry: bool,
        catalog: Option<&Catalog>,
    ) -> Result<Self> {
        let listed = catalog.map(Catalog::days).cloned().unwrap_or_default();
        let built = if job.folder.exists() {
            built_days(&job.folder)?
        } else {
            Vec::new()
        };
        let unlisted = built
            .iter()
            .filter(|folder| !listed.contains_key(&folder.day));
        let summaries = listed
            .values()
            .map(|entry| entry.summary())
            .chain(unlisted.flat_map(|folder| folder.summary()));
        let history = BTreeMap::from_iter(summaries.map(|summary| (summary.day, summary)));

        let mut state = JobState::load(&job.folder)?.unwrap_or_default();
        let mut report = JobReport::new();
        report.newest_day = listed.keys().copied().max();
        if state.announced.is_none() {
            // The days that are public already are no news, and those of this run must stay so.
            state.announced = report.newest_day.or(job.first_day.offset(-1));
            if job.notify.is_some() && !is_dry {
                state.save(&job.folder)?;
            }
        }
        let index = catalog.and_then(|catalog| catalog.hash);
        let has_other_start = state.first_day.replace(job.first_day) != Some(job.first_day);
        state.index.take_if(|_| has_other_start);
        let ledger = job.open_ledger(&client.0, keys, state.ledger.clone(), is_dry)?;
        Ok(Self {
            job,
            connection: &client.0,
            keys,
            is_dry,
            has_node: true,
            is_thorough: job.is_deep || index.is_none() || index != state.index,
            state,
            listed,
            built: built.iter().map(|folder| folder.day).collect(),
            history,
            on_chain: BTreeSet::new(),
            ledger,
            has_read_ledger: false,
            whole: BTreeSet::new(),
            broken: BTreeSet::new(),
            touched: BTreeSet::new(),
            quiet: BTreeSet::new(),
            new_records: 0,
            first_new_day: None,
            accusations: Vec::new(),
            report,
        })
    }

    fn end(mut self) -> JobReport {
        let low_balances = self.low_balances();
        match &low_balances {
            Ok(low) => self
                .report
                .warnings
                .extend(low.iter().map(|problem| problem.alert.message.clone())),
            Err(error) => self
                .report
                .warnings
                .push(format!("the balances could not be read: {error}")),
        }
        let overdue = self.overdue_purchases();
        self.report
            .warnings
            .extend(overdue.iter().map(|problem| problem.alert.message.clone()));
        if !self.is_dry {
            self.announce_days();
            let of_days = self
                .report
                .days
                .iter()
                .filter_map(|day| Some(Problem::stop(day.error.as_ref()?, Some(day.day))));
            let stops = self
                .report
                .errors
                .iter()
                .map(|error| Problem::stop(error, None))
                .chain(of_days)
                .chain(overdue)
                .chain(std::mem::take(&mut self.accusations));
            // Without a node, a problem that does not show has not been seen to be gone.
            match low_balances {
                Ok(low) if self.has_read_ledger => self
                    .state
                    .outbox
                    .replace_problems(stops.chain(low).collect()),
                low => self
                    .state
                    .outbox
                    .add_problems(stops.chain(low.into_iter().flatten()).collect()),
            }
            match self
                .state
                .save_and_send(&self.job.folder, self.job.notify.as_ref())
            {
                Ok(warning) => self.report.warnings.extend(warning),
                Err(error) => self.report.errors.push(error),
            }
        }
        let now = Timestamp::now().as_second();
        self.report.newest_day_age_seconds = self.report.newest_day.map(|day| now - day.end());
        self.report.conclude()
    }

    /// These alerts follow from the folder and not from this run, so that a killed run loses none.
    fn announce_days(&mut self) {
        let announced = self.state.announced;
        for (&day, summary) in self
            .history
            .iter()
            .filter(|(day, _)| Some(**day) > announced)
        {
            let folder = self.folder(day);
            let Ok(Some(memo)) = folder.settled_memo() else {
                continue;
            };
            let outbox = &mut self.state.outbox;
            let records = Count(summary.count, "record");
            outbox.add(Alert::new(
                AlertKind::Anchored,
                Some(day),
                format_args!("{day} is anchored with {records}, in {memo}"),
            ));
            let decision = self.ledger.shelf.decisions.of(summary);
            if let Some(late) = decision.and_then(|decision| decision.late_records) {
                let message = format!(
                    "{day} has taken {} of earlier days",
                    Count(late, "late row")
                );
                outbox.add(Alert::new(AlertKind::LateRows, Some(day), message));
            }
            self.state.announced = Some(day);
        }
    }
}
