//! The nightly job: every closed day, from its input to the public folder.

mod config;

use std::path::PathBuf;

use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use crate::{
    AnchorOptions, BuildOptions, Client, Day, DayReport, Deployment, Error, Keys, Pubkey,
    PublishOptions, Published, Result, Status,
    anchoring::Mode,
    build::{JobFacts, build_locked, create_folder},
    publish::publish_locked,
    store::{self, durable},
};

/// Twice the week that an operator should be left to top up in.
const WARN_BELOW_DAYS: u64 = 14;

/// What a config file says.
#[derive(Debug)]
pub struct Job {
    pub deployment: Deployment,
    pub keypair: Option<PathBuf>,
    pub memo_keypair: Option<PathBuf>,
    folder: PathBuf,
    out: PathBuf,
    base: PathBuf,
    input: String,
    first_day: Day,
    empty_days: Vec<Day>,
    build: BuildOptions,
    anchor: AnchorOptions,
    publish: PublishOptions,
}

#[serde_as]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobReport {
    pub status: Status,
    /// The days that this run tried to anchor.
    pub days: Vec<DayReport>,
    /// Without `send`, the days that it would have built.
    pub unbuilt_days: Vec<Day>,
    pub published: Option<Published>,
    pub warnings: Vec<String>,
    /// What stopped building or publishing.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub errors: Vec<Error>,
}

impl Job {
    /// Catches up in order, halts at the first day that it cannot finish, and publishes those
    /// before it. It can be killed and run again at any instant.
    ///
    /// Without `send` it signs, sends and publishes nothing.
    pub fn run(&self, client: &Client, keys: Keys, send: bool) -> Result<JobReport> {
        create_folder(&self.folder)?;
        let _lock = durable::lock(&self.folder)?;
        let mut report = JobReport {
            status: Status::Done,
            days: Vec::new(),
            unbuilt_days: Vec::new(),
            published: None,
            warnings: Vec::new(),
            errors: Vec::new(),
        };
        if let Err(error) = self.catch_up(client, keys, send, &mut report) {
            report.errors.push(error);
        }
        if send {
            match publish_locked(
                &self.folder,
                &self.out,
                client.deployment(),
                &self.publish,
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
            .low_balances(client, keys)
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
        client: &Client,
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
            let anchored = client.anchor_locked(&self.folder, keys, &options, Mode::Anchor)?;
            report.days.extend(anchored.days);
            Ok::<_, Error>(anchored.status == Status::Done)
        };
        let last_built = store::built_days(&self.folder)?
            .pop()
            .map(|folder| folder.day);
        if last_built.is_some() && !anchor(None)? {
            return Ok(());
        }

        let facts = JobFacts {
            wallets: &wallets(keys),
            public_folder: Some(&self.out),
        };
        let mut build = self.build.clone();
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
                client.deployment(),
                &build,
                facts,
            )?;
            report.warnings.extend(built.warnings);
            client.report(format_args!("{day}: built {} records", built.summary.count));
            build.first_sequence = None;
            if !anchor(Some(day))? {
                break;
            }
        }
        Ok(())
    }

    /// `None` for a day that is declared empty. A day cannot be added later, so a missing input
    /// is never taken for one.
    fn input_of(&self, day: Day) -> Result<Option<PathBuf>> {
        let path = self.base.join(
            self.input
                .replace(config::DAY_PLACEHOLDER, &day.to_string()),
        );
        let (shown, has_rows) = (
            path.display(),
            path.exists() && crate::build::has_rows(&path)?,
        );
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

    fn low_balances(&self, client: &Client, keys: Keys) -> Result<Vec<String>> {
        let chain = client.chain()?;
        let fee_payer = keys.memo.or(keys.posting).map(|key| key.pubkey());
        let mut daily = std::collections::BTreeMap::new();
        daily.extend(fee_payer.map(|payer| (payer, self.anchor.sending.max_fee)));
        if !self.anchor.memo_only {
            let cost = daily.entry(client.posting_key()?).or_default();
            *cost = chain
                .rent(client.target().day_size())?
                .saturating_add(*cost);
        }
        let (minimum, mut warnings) = (chain.rent(0)?, Vec::new());
        for (payer, cost) in daily {
            let days = client.balance(payer, 0)?.saturating_sub(minimum) / cost.max(1);
            if days < WARN_BELOW_DAYS {
                warnings.push(format!(
                    "{payer} can pay for {days} more days at {cost} lamports a day; top it up"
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

#[cfg(test)]
mod tests;
