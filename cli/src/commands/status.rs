use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{AnchorOptions, Status};
use serde_json::json;

use super::{
    anchor::{days_as_json, headline},
    run::{Extent, run_job},
};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::Report,
};

/// Show where each purchase stands, and what the job would do now
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots status --json
  observation-roots status --dir work --deployment deployment.json")]
pub struct ShowStatus {
    /// The job's TOML file
    #[arg(long, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
    /// Look at this working folder alone, which needs no config and no key
    #[arg(long, conflicts_with = "config")]
    dir: Option<PathBuf>,
    /// Count a day that has its memo and no account as finished
    #[arg(long, requires = "dir")]
    memo_only: bool,
    /// Check the files of every day, instead of a few
    #[arg(long)]
    deep: bool,
}

impl ShowStatus {
    pub fn run(self, context: &Context) -> Result<Report> {
        let Some(folder) = &self.dir else {
            return run_job(&self.config, Extent::Status, self.deep, context);
        };
        let client = context.client(context.deployment()?)?;
        let mut options = AnchorOptions::default();
        options.memo_only = self.memo_only;
        options.checks_every_day = self.deep;
        let result = client.status(folder, &options)?;
        let mut report = Report::new(result.status, &result);
        report.set("days", days_as_json(&result.days));
        let newest = result
            .days
            .iter()
            .rfind(|day| day.status == Status::Done)
            .map(|day| day.day);
        let age = newest.map(|day| Timestamp::now().as_second() - day.end());
        report.set("newestDay", json!(newest));
        report.set("newestDayAgeSeconds", json!(age));
        for day in &result.days {
            report.styled_line(headline(day));
        }
        report.result(result.status, Count(result.days.len(), "day"));
        Ok(report)
    }
}
