use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{
    BuildOptions, Day, Job, Observer, ObserverKey, ReadFile, Status, build,
};

use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::{self, Report, progress},
};

/// Turn a day's observations into signed records, or its documents into proofs, under one root
#[derive(Args)]
#[command(after_help = "\
Example:
  observation-roots build 2026-09-28.jsonl --dir work --day 2026-09-28 \\
    --deployment deployment.json --observer-key observer.key --observer-id did:web:example.com#key-1")]
pub struct Build {
    /// JSON Lines, a JSON array or CSV, gzipped or not: observations, or records signed elsewhere. For
    /// a log of documents: JSON, any other file, or a folder of both
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The working folder [default: the config's]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The UTC day, as YYYY-MM-DD
    #[arg(long)]
    day: Day,
    /// The file that `keygen` wrote, or env:NAME for a key in the environment
    #[arg(long, value_name = "FILE", requires = "observer_id")]
    observer_key: Option<PathBuf>,
    /// That key's did:web
    #[arg(long, value_name = "DID", requires = "observer_key")]
    observer_id: Option<String>,
    /// Where sellers can dispute a record [default: the did:web's site]
    #[arg(long, requires = "observer_key")]
    contact: Option<String>,
    /// Build an unsigned copy in DIR/preview, which can be neither anchored nor published
    #[arg(long)]
    preview: bool,
    /// Store the day in chunks, as happens by itself past 20,000 records
    #[arg(long)]
    packed: bool,
    /// Have the files in a log of documents published, and not only their proofs
    #[arg(long)]
    publish_files: bool,
    /// Where to start, in a folder that lacks the earlier days
    #[arg(long, value_name = "NUMBER")]
    first_sequence: Option<u64>,
    /// The time of signing. The same input, key and time give the same root [default: now]
    #[arg(long, value_name = "UNIX_SECONDS")]
    issued_at: Option<u64>,
}

impl Build {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut options = BuildOptions::default();
        options.preview = self.preview;
        options.reporter = progress::reporter();
        options.packed = self.packed;
        options.publish_files = self.publish_files;

        options.first_sequence = self.first_sequence;
        options.issued_at = self.issued_at;
        if let Some((key, id)) = self.observer_key.zip(self.observer_id) {
            let mut observer = Observer::new(ObserverKey::read(key)?, &id)?;
            observer.contact = self.contact.unwrap_or(observer.contact);
            options.observer = Some(observer);
        } else if self.dir.is_none() && context.places()?.is_some() {
            options.observer = Job::read(DEFAULT_CONFIG)?.observer().cloned();
        }
        let built = build(
            &self.input[..],
            &context.working_folder(self.dir)?,
            self.day,
            &context.named_deployment()?,
            &options,
        )?;
        output::warn(&built.warnings);
        let mut report = Report::new(Status::Done, &built);
        report.result(Status::Done, format_args!("built {}", built.path.display()));
        report.field("summary", built.summary);
        Ok(report)
    }
}
