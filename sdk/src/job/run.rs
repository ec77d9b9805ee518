//! One run of the job, from its lock to its alerts.

use std::{collections::BTreeMap, path::Path};

use observation_roots_core::primitives::{Error, Result, Status, parent_folder};

use super::{
    config::Config, days::Days, job_run::JobRun, report::JobReport, settings::Job, state::JobState,
};
use crate::{
    alerts::{Problem, WithOutbox},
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
        self.run_once(client, keys, !send)
    }

    /// Reports as a run without `send` does, and takes no lock, so it can run beside the job.
    pub fn status(&self, client: &Client, keys: Keys) -> Result<JobReport> {
        self.run_once(client, keys, true)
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
        let mut state = JobState::load(&folder)?;
        state.outbox.add_problems(vec![Problem::stop(error, None)]);
        state.save_and_send(&folder, Some(&command))
    }

    fn run_once(&self, client: &Client, keys: Keys, is_dry: bool) -> Result<JobReport> {
        let catalog = Catalog::open(&self.out, true);
        let mut run = JobRun::start(self, client, keys, is_dry, catalog.as_ref().ok())?;
        run.report.errors.extend(self.unfinished_rotation());

        if let Err(error) = run.catch_up() {
            run.has_node = error.status() != Status::Unknown;
            run.report.errors.push(error);
        }
        let has_surveyed = run.has_node;
        if has_surveyed {
            run.learn_retractions();
        }
        let published = catalog.and_then(|catalog| run.publish(catalog));
        if published.is_err() || !has_surveyed {
            run.state.index = None;
        }
        run.report.errors.extend(published.err());
        run.close_ledger();
        Ok(run.end())
    }
}

impl<'a> JobRun<'a> {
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

        let mut state = JobState::load(&job.folder)?;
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
            days: Days::new(
                job.first_day,
                job.anchor.memo_only,
                listed,
                built.iter().map(|folder| folder.day).collect(),
                history,
            ),
            ledger,
            has_read_ledger: false,
            new_records: 0,
            first_new_day: None,
            accusations: Vec::new(),
            report,
        })
    }
}
