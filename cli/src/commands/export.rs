use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{ExportOptions, RecordId, Status, export};
use serde_json::json;

use crate::{
    context::Context,
    output::{self, Report},
};

/// Write records as files that verify on their own, cutting their proofs if the day is packed
#[derive(Args)]
#[command(after_help = "Example:\n  observation-roots export obs_2026-09-28_000164 --dir work")]
pub struct Export {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<RecordId>,
    /// The working folder [default: the config's]
    #[arg(long, value_name = "DIR")]
    dir: Option<String>,
    /// The path or URL of a public folder or of its index, instead
    #[arg(long = "in", value_name = "FOLDER|URL", conflicts_with = "dir")]
    public: Option<String>,
    /// Where the files go. One that differs is never replaced
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut options = ExportOptions::default();
        options.deadline = context.deadline();
        options.deployment = context.deployment_if_any()?;
        let from = match self.dir.or(self.public) {
            Some(named) => named.parse()?,
            None => context.working_folder(None)?.as_path().into(),
        };
        let paths = export(&self.ids, &from, &self.out, &options)?;
        let files = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let is_retracted = |id: &&RecordId| paths.contains(&self.out.join(id.retraction_name()));
        let retracted = Vec::from_iter(self.ids.iter().filter(is_retracted));
        let status = if retracted.is_empty() {
            Status::Done
        } else {
            Status::Retracted
        };
        let mut report = Report::new(status, json!({ "files": files, "retracted": retracted }));
        files.iter().for_each(|file| report.line(file));
        for id in retracted {
            report.result(
                status,
                format_args!("the publisher has taken {id} back, so do not rely on it"),
            );
        }
        if options.deployment.is_none() {
            output::note("note: who signed was not checked; `verify` does that");
        }
        Ok(report)
    }
}
