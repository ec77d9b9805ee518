use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use observation_roots_sdk::{DiscloseOptions, Disclosure, Part, RecordId, Status, disclose};

use crate::{context::Context, output::Report};

/// Write one purchase's record, with the private parts that you choose
#[derive(Args)]
#[command(after_help = "\
Example:
  observation-roots disclose obs_2026-09-28_000164 --dir work --out complaint.json --with request,response")]
pub struct Disclose {
    id: RecordId,
    /// The working folder [default: the config's]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The file to write. One that differs is never replaced
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Show this file as the response, if the input has only its hash
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
    #[command(flatten)]
    showing: Showing,
}

#[derive(Args)]
pub struct Showing {
    /// The parts to show beside the record; `all` takes whichever can be had and seem to hold no secret [default: none]
    #[arg(long, value_name = "PART,…", value_delimiter = ',')]
    with: Vec<Choice>,
    /// Where the day's inputs are [default: where they were at the build]
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    Request,
    Offer,
    Receipt,
    Response,
    All,
}

impl Showing {
    pub fn options(self) -> DiscloseOptions {
        let mut options = DiscloseOptions::default();
        options.sources_dir = self.sources_dir;
        for choice in self.with {
            match choice {
                Choice::Request => options.parts.push(Part::Request),
                Choice::Offer => options.parts.push(Part::Offer),
                Choice::Receipt => options.parts.push(Part::Receipt),
                Choice::Response => options.parts.push(Part::Response),
                Choice::All => options.takes_all = true,
            }
        }
        options
    }
}

impl Disclose {
    pub fn run(self, context: &Context) -> Result<Report> {
        let folder = context.working_folder(self.dir)?;
        let mut options = self.showing.options();
        if let Some(places) = context.places_of(&folder)? {
            options.sources_dir = options.sources_dir.or(places.publish.sources_dir.clone());
        }
        options.body = self.body;
        let disclosure = disclose(self.id, &folder, &self.out, &options)?;
        let status = if disclosure.is_retracted {
            Status::Retracted
        } else {
            Status::Done
        };
        let mut report = Report::new(status, &disclosure);
        describe(&mut report, &disclosure);
        if disclosure.is_retracted {
            report.result(
                status,
                format_args!("{} has been taken back, and nobody can rely on it", self.id),
            );
        }
        Ok(report)
    }
}

pub fn describe(report: &mut Report, disclosure: &Disclosure) {
    let parts = String::from_iter(disclosure.parts.iter().map(|part| format!(", the {part}")));
    report.line(format_args!(
        "{} shows the record{parts}",
        disclosure.file.display()
    ));
    for (part, reason) in &disclosure.left_out {
        report.field("left out", format_args!("the {part}: {reason}"));
    }
}
