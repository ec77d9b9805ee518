//! One run of the job: the order of its stages, from its lock to its alerts.

use std::{collections::BTreeSet, path::Path};

use jiff::Timestamp;
use observation_roots_core::primitives::{Day, Error, Result, Status, parent_folder};

use super::{
    alerts::{
        announce_days, low_balances, overdue_purchases, stops, warn_of_hot_upgrade_authority,
    },
    config::Config,
    context::Context,
    new_day::build_day,
    plan::{Days, Step},
    publishing::Rounds,
    purchases::{close_ledger, read_ledger},
    repair::Repair,
    report::JobReport,
    retractions::take_up_retractions,
    settings::Job,
    state::JobState,
    tempo::copy_days,
};
use crate::{
    alerts::{AlertKind, Problem, WithOutbox},
    client::Client,
    io::{create_private_folder, durable, utc_today},
    publisher::{
        anchor::Keys,
        ledger::Ledger,
        publish::{Catalog, PublishOptions, Publishing, Site},
    },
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
        let context = Context {
            job: self,
            connection: &client.0,
            keys,
            is_dry,
        };
        let catalog = Catalog::open(&self.out, true);
        let mut run = JobRun::start(context, catalog.as_ref().ok())?;
        run.report.errors.extend(self.unfinished_rotation());

        let caught_up = run.catch_up();
        run.note_failure(caught_up);
        let has_surveyed = run.has_node;
        if has_surveyed {
            let taken_up = take_up_retractions(context, &mut run.state, &mut run.report);
            run.note_failure(taken_up);
        }
        let late_copy = copy_days(context, &mut run.days, &run.ledger.nodes, &mut run.report);
        run.problems.extend(late_copy);
        let published = catalog.and_then(|catalog| run.publish(catalog));
        if published.is_err() || !has_surveyed {
            run.state.index = None;
        }
        run.report.errors.extend(published.err());
        close_ledger(
            context,
            &run.days,
            &mut run.ledger,
            &mut run.state,
            &mut run.report,
        );
        Ok(run.end())
    }
}

struct JobRun<'a> {
    context: Context<'a>,
    days: Days,
    ledger: Ledger<'a>,
    state: JobState,
    report: JobReport,
    /// The copies on Tempo that are late, and the later failures that wait to be published.
    problems: Vec<Problem>,
    /// Whether the chain has answered so far.
    has_node: bool,
    has_read_ledger: bool,
}

impl<'a> JobRun<'a> {
    /// Reads what the two folders and the last run say.
    fn start(context: Context<'a>, catalog: Option<&Catalog>) -> Result<Self> {
        let job = context.job;
        let listed = catalog.map(Catalog::days).cloned().unwrap_or_default();
        let (built, history) = context.history(&listed)?;
        let mut state = JobState::load(&job.folder)?;
        let mut report = JobReport::new();
        report.newest_day = listed.keys().copied().max();
        if state.announced.is_none() {
            // The days that are public already are no news, and those of this run must stay so.
            state.announced = report.newest_day.or(job.first_day.offset(-1));
            if job.notify.is_some() && !context.is_dry {
                state.save(&job.folder)?;
            }
        }
        let index = catalog.and_then(|catalog| catalog.hash);
        let has_other_start = state.first_day.replace(job.first_day) != Some(job.first_day);
        state.index.take_if(|_| has_other_start);
        let mut days = Days::new(job.first_day, job.anchor.memo_only, listed, built, history);
        days.is_thorough = job.is_deep || index.is_none() || index != state.index;
        Ok(Self {
            context,
            days,
            ledger: context.open_ledger(state.ledger.clone())?,
            state,
            report,
            problems: Vec::new(),
            has_node: true,
            has_read_ledger: false,
        })
    }

    fn note_failure(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.has_node &= error.status() != Status::Unknown;
            self.report.errors.push(error);
        }
    }

    /// Learns the facts from the chains, and then takes the steps that follow from them.
    fn catch_up(&mut self) -> Result<()> {
        let job = self.context.job;
        let mut in_doubt = self.days.in_doubt(utc_today());
        in_doubt.extend(self.state.lost.keys());
        self.repair(&in_doubt)?;
        read_ledger(self.context, &self.days, &mut self.ledger)?;
        self.has_read_ledger = true;
        self.ledger.look_up()?;

        let closed_by = Timestamp::now().as_second() - job.grace.as_secs() as i64;
        for step in self.days.steps(closed_by) {
            if !self.take(step)? {
                return Ok(());
            }
        }
        let has_nothing = self.ledger.shelf.inputs.is_empty() && self.days.history.is_empty();
        if let Some(&day) = self.days.quiet.last().filter(|_| has_nothing) {
            let example = job.input.of(day);
            let example = example.display();
            self.report.warn(format_args!(
                "no day has any input yet; that of {day} would be {example}"
            ));
        }
        Ok(())
    }

    /// Says whether later days may follow.
    fn take(&mut self, step: Step) -> Result<bool> {
        let context = self.context;
        Ok(match step {
            Step::Finish(day) => {
                let is_whole = !self.days.broken.contains(&day);
                is_whole && (context.is_finished(day) || self.anchor(day)?)
                    || self.days.on_chain.contains(&day)
            }
            Step::Build(day) => {
                let has_records = build_day(
                    context,
                    day,
                    &mut self.days,
                    &mut self.ledger,
                    &mut self.report,
                )?;
                !has_records || context.is_dry || self.anchor(day)?
            }
        })
    }

    /// Says whether the day is finished now.
    fn anchor(&mut self, day: Day) -> Result<bool> {
        let anchored = self.context.anchor(day)?;
        let is_finished = anchored.status == Status::Done;
        self.report.add_anchoring(anchored);
        self.days.touched.insert(day);
        if is_finished && !self.context.is_dry {
            self.ledger.close(day);
        }
        Ok(is_finished)
    }

    fn repair(&mut self, days: &BTreeSet<Day>) -> Result<()> {
        let repair = Repair {
            context: self.context,
            days: &mut self.days,
            ledger: &mut self.ledger,
            state: &mut self.state,
            report: &mut self.report,
        };
        repair.run(days)
    }

    fn publish(&mut self, catalog: Catalog) -> Result<()> {
        let context = self.context;
        let job = context.job;
        let options = PublishOptions {
            reporter: context.connection.reporter.clone(),
            ..job.publish.clone()
        };
        let to_rebuild = self.report.due.iter().filter_map(|due| due.day);
        let mut unsent = self.state.outbox.unsent.iter();
        let site = Site {
            folder: &job.folder,
            out: &job.out,
            deployment: context.connection.deployment(),
            options: &options,
            checks_sources: false,
            coming_days: &Vec::from_iter(to_rebuild.chain(self.report.unbuilt_days.clone())),
            first_new_day: self.days.signed.first().map(|root| root.day),
            has_unsent_alert: unsent.any(|alert| alert.kind == AlertKind::Accusation),
        };
        let mut publishing =
            Publishing::start(site, catalog, &context.keys.wallets(), context.is_dry)?;
        self.report.errors.extend(publishing.take_mistake());
        let mut rounds = Rounds::start(context, publishing, &self.days, &mut self.state)?;
        while let Some(round) = rounds.next(&self.days) {
            // Without a node the days are not held to the chain, and those that are sound still go out.
            if self.has_node {
                self.hold_to_chain(&round);
            }
            rounds.visit(&round, &self.days, &mut self.state, &mut self.report);
        }
        self.problems.extend(rounds.accusations());
        rounds.finish(&self.days, &mut self.state, &mut self.report)
    }

    fn hold_to_chain(&mut self, days: &BTreeSet<Day>) {
        if let Err(error) = self.repair(days) {
            self.has_node = false;
            return self.report.errors.push(error);
        }
        // A day that was rebuilt with none of its records left has to ask the chain for its memo's time.
        for &day in days {
            if !self.context.is_dry
                && self.days.whole.contains(&day)
                && self.days.is_listed_in_full(day)
                && matches!(self.context.folder(day).settled_memo(), Ok(None))
            {
                let anchored = self.anchor(day);
                self.report.errors.extend(anchored.err());
            }
        }
    }

    /// Adds the warnings that concern the whole run, and sends the alerts.
    fn end(self) -> JobReport {
        let Self {
            context,
            mut state,
            mut report,
            ..
        } = self;
        let low = low_balances(context).inspect_err(|error| {
            report.warn(format_args!("the balances could not be read: {error}"))
        });
        // Without a node, a problem that does not show has not been seen to be gone.
        let has_seen_all = low.is_ok() && self.has_read_ledger;
        let (low, overdue) = (low.unwrap_or_default(), overdue_purchases(&self.ledger));
        for problem in low.iter().chain(&overdue) {
            report.warn(&problem.alert.message);
        }
        if context.is_dry {
            return report.conclude();
        }
        if self.has_node && !self.days.signed.is_empty() {
            warn_of_hot_upgrade_authority(context, &mut report);
        }
        announce_days(
            context,
            &self.days.history,
            &self.ledger.shelf.decisions,
            &mut state,
        );
        let problems = [stops(&report), overdue, self.problems, low];
        let problems = problems.into_iter().flatten().collect();
        match has_seen_all {
            true => state.outbox.replace_problems(problems),
            false => state.outbox.add_problems(problems),
        }
        match state.save_and_send(&context.job.folder, context.job.notify.as_ref()) {
            Ok(warning) => report.warnings.extend(warning),
            Err(error) => report.errors.push(error),
        }
        report.conclude()
    }
}
