use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{Job, Status};

use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::Report,
};

/// Give the job a new observer key from today on. Earlier records go on verifying
#[derive(Args)]
pub struct Rotate {
    /// The job's TOML file, which is edited, as is its deployment file
    #[arg(long, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
}

impl Rotate {
    pub fn run(self, context: &Context) -> Result<Report> {
        let client = context.client(Job::read(&self.config)?.deployment)?;
        let rotation = Job::rotate_observer(&self.config, &client)?;
        let mut report = Report::new(Status::Done, &rotation);
        report.result(
            Status::Done,
            format_args!(
                "{} signs the days from {} on",
                rotation.address, rotation.from
            ),
        );
        report.field("id", &rotation.id);
        report.field(
            "key",
            format_args!("{}; back it up", rotation.key_file.display()),
        );
        if let Some(variable) = &rotation.variable {
            report.field(
                "variable",
                format_args!(
                    "put that file's text in {variable} before the next run, and delete the file"
                ),
            );
        }
        report.field(
            "retired",
            format_args!(
                "{}; keep its key, which rebuilds its days",
                rotation.retired
            ),
        );
        report.line("The next run publishes the new deployment file. Verifiers need it for the new records.");
        Ok(report)
    }
}
