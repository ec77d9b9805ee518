use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_sdk::{Job, read_keypair};

use super::{anchor, publish};
use crate::{
    context::Context,
    output::{self, Report, Styled, hints},
};

/// The nightly job: build, anchor and publish every closed day. Safe to kill and start again
#[derive(Args)]
#[command(after_help = "Example:\n  observation-roots run --config observation-roots.toml --send")]
pub struct Run {
    /// The job's TOML file, which names the deployment. --url and --keypair override it
    #[arg(long, value_name = "FILE", default_value = "observation-roots.toml")]
    config: PathBuf,
    /// Sign, send and publish. Without this, it only says what is due
    #[arg(long)]
    send: bool,
}

impl Run {
    pub fn run(self, context: &Context) -> Result<Report> {
        let job = Job::read(&self.config)?;
        ensure!(
            context
                .named_deployment()
                .ok()
                .is_none_or(|named| named.trusts_the_same(&job.deployment)),
            "--deployment differs from the one in {}",
            self.config.display()
        );
        let posting = context
            .keypair
            .as_ref()
            .or(job.keypair.as_ref())
            .map(read_keypair)
            .transpose()?;
        let memo = job.memo_keypair.as_ref().map(read_keypair).transpose()?;
        ensure!(
            !self.send || posting.is_some() || memo.is_some(),
            "{} names no keypair",
            self.config.display()
        );
        // The build looks for the key in this URL, wherever it was named.
        let mut deployment = job.deployment.clone();
        deployment.rpc = Some(context.endpoint(deployment.rpc.as_ref())?);
        let client = context.client(deployment)?;
        let result = job.run(&client, anchor::keys(&posting, &memo), self.send)?;

        output::warn(&result.warnings);
        let mut report = Report::new(result.status, &result);
        report.set("days", anchor::days_as_json(&result.days));
        report.set("errors", result.errors.iter().map(hints::explain).collect());
        result
            .days
            .iter()
            .for_each(|day| anchor::describe(&mut report, day));
        for day in &result.unbuilt_days {
            report.line(format_args!(
                "{day} due: --send builds, anchors and publishes it"
            ));
        }
        result
            .published
            .iter()
            .for_each(|published| publish::describe(&mut report, published));
        for error in &result.errors {
            report.result(error.status(), hints::explain(error));
        }
        report.styled_line([Styled::like(result.status, result.status)]);
        Ok(report)
    }
}
