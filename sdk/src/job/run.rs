use std::path::PathBuf;

use observation_roots_core::{
    deployment::Deployment,
    fail,
    primitives::{Count, Day, Error, Pubkey, Result, Sol, Status},
};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};
use solana_signer::Signer;

use crate::{
    client::Client,
    io::{create_private_folder, durable},
    publisher::{
        anchor::{AnchorOptions, DayReport, Keys, Mode, anchor_locked},
        publish::{PublishOptions, Published, publish_locked},
        sign::{BuildOptions, JobFacts, RemoteObserver, build_locked, has_rows},
        store::built_days,
    },
    send::Connection,
};

/// What stands for the date in the name of an input.
pub(super) const DAY_PLACEHOLDER: &str = "{day}";
/// This is twice the week that an operator should be left to top up in.
const WARN_BELOW_DAYS: u64 = 14;

/// What a config file says.
#[derive(Debug)]
pub struct Job {
    /// The deployment that it names, with its `url` as the node.
    pub deployment: Deployment,
    /// The file of the posting key.
    pub keypair: Option<PathBuf>,
    /// The file of the memo signer, if that is another key.
    pub memo_keypair: Option<PathBuf>,
    pub(super) folder: PathBuf,
    pub(super) out: PathBuf,
    pub(super) base: PathBuf,
    pub(super) input: String,
    pub(super) first_day: Day,
    pub(super) empty_days: Vec<Day>,
    pub(super) build: BuildOptions,
    pub(super) anchor: AnchorOptions,
    pub(super) publish: PublishOptions,
}

/// What one run of the job did.
#[serde_as]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobReport {
    /// The worst status of any day or error.
    pub status: Status,
    /// The days that this run tried to anchor.
    pub days: Vec<DayReport>,
    /// The days that a run without `send` would have built.
    pub unbuilt_days: Vec<Day>,
    /// What the public folder holds now, if the run came to publish.
    pub published: Option<Published>,
    /// What the operator should know, such as a wallet that is running low.
    pub warnings: Vec<String>,
    /// What stopped building or publishing.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub errors: Vec<Error>,
}

impl Job {
    /// Has `observer` sign, in place of any key file that the config names.
    pub fn with_remote_observer(mut self, observer: RemoteObserver) -> Self {
        self.build.observer = None;
        self.build.remote_observer = Some(observer);
        self
    }

    /// Catches up in order, halts at the first day that it cannot finish, and publishes those
    /// before it. It can be killed and run again at any instant.
    ///
    /// Without `send` it signs, sends and publishes nothing.
    pub fn run(&self, client: &Client, keys: Keys, send: bool) -> Result<JobReport> {
        let connection = &client.0;
        create_private_folder(&self.folder)?;
        let _lock = durable::lock(&self.folder)?;
        let mut report = JobReport {
            status: Status::Done,
            days: Vec::new(),
            unbuilt_days: Vec::new(),
            published: None,
            warnings: Vec::new(),
            errors: Vec::new(),
        };
        if let Err(error) = self.catch_up(connection, keys, send, &mut report) {
            report.errors.push(error);
        }
        if send {
            match publish_locked(
                &self.folder,
                &self.out,
                connection.deployment(),
                &PublishOptions {
                    reporter: connection.reporter.clone(),
                    ..self.publish.clone()
                },
                &wallets(keys),
            ) {
                Ok(published) => {
                    report.warnings.extend_from_slice(&published.warnings);
                    report.published = Some(published);
                }
                Err(error) => report.errors.push(error),
            }
        }
        let low_balances = self
            .low_balances(connection, keys)
            .unwrap_or_else(|error| vec![format!("the balances could not be read: {error}")]);
        report.warnings.extend(low_balances);
        let statuses = report
            .days
            .iter()
            .map(|day| day.status)
            .chain(report.errors.iter().map(Error::status));
        let idle = if report.unbuilt_days.is_empty() {
            Status::Done
        } else {
            Status::Pending
        };
        report.status = statuses.fold(idle, Status::max);
        Ok(report)
    }

    fn catch_up(
        &self,
        connection: &Connection,
        keys: Keys,
        send: bool,
        report: &mut JobReport,
    ) -> Result<()> {
        let mut options = self.anchor.clone();
        options.sending.send = send;
        let mut anchor = |day| {
            let options = AnchorOptions {
                day,
                ..options.clone()
            };
            let anchored = anchor_locked(connection, &self.folder, keys, &options, Mode::Anchor)?;
            report.days.extend(anchored.days);
            Ok::<_, Error>(anchored.status == Status::Done)
        };
        let last_built = built_days(&self.folder)?.pop().map(|folder| folder.day);
        if last_built.is_some() && !anchor(None)? {
            return Ok(());
        }

        let facts = JobFacts {
            wallets: &wallets(keys),
            public_folder: Some(&self.out),
        };
        let mut build = self.build.clone();
        build.reporter = connection.reporter.clone();
        build.first_sequence.take_if(|_| last_built.is_some());
        let start = last_built
            .and_then(|day| day.offset(1))
            .unwrap_or(self.first_day)
            .max(self.first_day);
        let today = Day::today();
        for day in
            std::iter::successors(Some(start), |day| day.offset(1)).take_while(|day| *day < today)
        {
            let Some(input) = self.input_of(day)? else {
                continue;
            };
            if !send {
                report.unbuilt_days.push(day);
                continue;
            }
            let built = build_locked(
                &input,
                &self.folder,
                day,
                connection.deployment(),
                &build,
                facts,
            )?;
            report.warnings.extend(built.warnings);
            connection.report(format_args!(
                "{day}: built {}",
                Count(built.summary.count, "record")
            ));
            build.first_sequence = None;
            if !anchor(Some(day))? {
                break;
            }
        }
        Ok(())
    }

    /// Gives `None` for a day that is declared empty. A day cannot be added later, so a missing
    /// input is never taken for one.
    fn input_of(&self, day: Day) -> Result<Option<PathBuf>> {
        let path = self
            .base
            .join(self.input.replace(DAY_PLACEHOLDER, &day.to_string()));
        let shown = path.display();
        let has_rows = path.exists() && has_rows(&path)?;
        match (self.empty_days.contains(&day), has_rows) {
            (false, true) => Ok(Some(path)),
            (true, false) => Ok(None),
            (true, true) => fail!(Input, "{day} is in empty_days, but {shown} has rows"),
            (false, false) => fail!(
                Input,
                "{shown} is missing or has no rows; supply it, or add {day} to empty_days"
            ),
        }
    }

    fn low_balances(&self, connection: &Connection, keys: Keys) -> Result<Vec<String>> {
        let fee_payer = keys.memo.or(keys.posting).map(|key| key.pubkey());
        let mut daily = std::collections::BTreeMap::new();
        daily.extend(fee_payer.map(|payer| (payer, self.anchor.sending.max_fee)));
        if !self.anchor.memo_only {
            let cost = daily.entry(connection.posting_key()?).or_default();
            *cost = connection
                .rent(connection.target().day_size())?
                .saturating_add(*cost);
        }
        let minimum = connection.rent(0)?;
        let mut warnings = Vec::new();
        for (payer, cost) in daily {
            let days = connection.balance(payer, 0)?.saturating_sub(minimum) / cost.max(1);
            if days < WARN_BELOW_DAYS {
                warnings.push(format!(
                    "{payer} can pay for {} at {} a day; top it up",
                    Count(days, "more day"),
                    Sol(cost)
                ));
            }
        }
        Ok(warnings)
    }
}

fn wallets(keys: Keys) -> Vec<Pubkey> {
    keys.posting
        .iter()
        .chain(&keys.memo)
        .map(|key| key.pubkey())
        .collect()
}
