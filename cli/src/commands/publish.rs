use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{PublishOptions, Published, RecordId, Status, publish};

use crate::{
    context::Context,
    output::{self, Report, progress},
};

/// Copy anchored days to the public folder, withholding failures whose seller has not been told
#[derive(Args)]
#[command(
    after_help = "Example:\n  observation-roots publish --dir work --out public --deployment deployment.json"
)]
pub struct Publish {
    /// The working folder
    #[arg(long)]
    dir: PathBuf,
    /// The public folder, which holds notified.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Seller keys by record id or URL, for records whose input had none
    #[arg(long, value_name = "FILE")]
    sellers: Option<PathBuf>,
    /// Where each day's list of digests goes [default: the public folder]
    #[arg(long, value_name = "DIR")]
    digests_dir: Option<PathBuf>,
    /// Where the inputs are [default: where they were at the build]
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,
    /// The file that remembers what is withheld and who has been told [default: DIR.decisions.jsonl]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    /// Keep these records private, whatever their verdict, until they are released
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    withhold: Vec<RecordId>,
    /// Let these withheld records follow the usual rules again
    #[arg(long, value_name = "ID,…", value_delimiter = ',')]
    release: Vec<RecordId>,
    /// Restore missing or altered public files from the working folder, and move strays out
    #[arg(long)]
    mend: bool,
    /// Give each day a listing of its own, as happens by itself once the index passes 16 MB
    #[arg(long)]
    listings: bool,
}

impl Publish {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut options = PublishOptions::default();
        options.reporter = progress::reporter();
        options.sellers = self.sellers;
        options.digests_dir = self.digests_dir;
        options.sources_dir = self.sources_dir;
        options.decisions = self.decisions;
        options.withhold = self.withhold;
        options.release = self.release;
        options.mend = self.mend;
        options.listings = self.listings;
        let published = publish(&self.dir, &self.out, &context.named_deployment()?, &options)?;
        output::warn(&published.warnings);
        let mut report = Report::new(published.status, &published);
        describe(&mut report, &published);
        Ok(report)
    }
}

pub fn describe(report: &mut Report, published: &Published) {
    report.line(format_args!(
        "published: {} of {}, {} new; {} withheld",
        Count(published.records, "record"),
        Count(published.days, "day"),
        published.added,
        published.withheld
    ));
    if published.retractions_added > 0 {
        report.line(format_args!(
            "published: {}",
            Count(published.retractions_added, "retraction")
        ));
    }
    for day in &published.unanchored_days {
        report.result(
            Status::Pending,
            format_args!("{day} is left out until it is anchored"),
        );
    }
}
