use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{Client, Error, Job, JobReport, read_keypair};

use super::{anchor, ledger, publish};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::{self, Report, Styled, hints},
};

/// The nightly job: sign, anchor and publish each day that has ended
#[derive(Args)]
#[command(after_help = "Example:\n  observation-roots run --config observation-roots.toml --send")]
pub struct Run {
    /// The job's TOML file, which names the deployment. --url and --keypair override it
    #[arg(long, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
    /// Sign, send and publish. Without this, it only checks and says what is due
    #[arg(long)]
    send: bool,
    /// Check every day of both folders, instead of a few
    #[arg(long)]
    deep: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Status,
    Dry,
    Send,
}

impl Run {
    pub fn run(self, context: &Context) -> Result<Report> {
        let extent = if self.send { Extent::Send } else { Extent::Dry };
        let result = run_job(&self.config, extent, self.deep, context);
        if let Some(failure) = result.as_ref().err().filter(|_| self.send) {
            let other = Error::Input(format!("{failure:#}"));
            // A config that cannot be read names no command to tell.
            let warning =
                Job::alert_failure(&self.config, failure.downcast_ref().unwrap_or(&other));
            output::warn(&Vec::from_iter(warning.ok().flatten()));
        }
        result
    }
}

pub fn run_job(config: &Path, extent: Extent, is_deep: bool, context: &Context) -> Result<Report> {
    let mut job = Job::read(config)?;
    if is_deep {
        job = job.with_deep_check();
    }
    let client = client_of(&job, config, context)?;
    let posting = context
        .keypair
        .as_ref()
        .or(job.keypair.as_ref())
        .map(read_keypair)
        .transpose()?;
    let memo = job.memo_keypair.as_ref().map(read_keypair).transpose()?;
    ensure!(
        extent != Extent::Send || posting.is_some() || memo.is_some(),
        "{} names no keypair",
        config.display()
    );
    let keys = anchor::keys(&posting, &memo);
    let result = match extent {
        Extent::Status => job.status(&client, keys)?,
        _ => job.run(&client, keys, extent == Extent::Send)?,
    };
    output::warn(&result.warnings);
    Ok(describe(&result, is_deep))
}

/// The client of the job that was read from `config`.
pub fn client_of(job: &Job, config: &Path, context: &Context) -> Result<Client> {
    ensure!(
        context
            .deployment_of_flag()?
            .is_none_or(|named| named.trusts_the_same(&job.deployment)),
        "--deployment differs from the one in {}",
        config.display()
    );
    // The build looks for the key in this URL, wherever it was named.
    let mut deployment = job.deployment.clone();
    deployment.rpc = Some(context.endpoint(deployment.rpc.as_ref())?);
    context.client(deployment)
}

fn describe(result: &JobReport, is_deep: bool) -> Report {
    let command = if is_deep {
        "run --deep --send"
    } else {
        "run --send"
    };
    let mut report = Report::new(result.status, result);
    report.set("days", anchor::days_as_json(&result.days));
    report.set("errors", result.errors.iter().map(hints::explain).collect());
    for day in &result.days {
        anchor::describe(&mut report, day);
    }
    for due in &result.due {
        let day = due.day.map(|day| format!("{day} ")).unwrap_or_default();
        report.line(format_args!("{day}due: {}; run `{command}`", due.work));
    }
    for day in &result.unbuilt_days {
        report.line(format_args!(
            "{day} due: `run --send` builds, anchors and publishes it"
        ));
    }
    match (
        &result.published,
        result.newest_day.zip(result.newest_day_age_seconds),
    ) {
        (Some(published), _) => publish::describe(&mut report, published),
        (None, Some((day, age))) => report.line(format_args!(
            "the newest public day is {day}, which ended {} ago",
            Count(age.max(0) as u64 / 3_600, "hour")
        )),
        (None, None) => {}
    }
    ledger::describe(&mut report, &result.ledger);
    for error in &result.errors {
        report.error(error, hints::explain(error));
    }
    report.styled_line([Styled::like(result.status, result.status)]);
    report
}
