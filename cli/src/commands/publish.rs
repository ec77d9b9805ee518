use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{Published, RecordId, Status, publish, real_path};

use crate::{
    context::Context,
    output::{self, Report, progress},
};

/// Copy anchored days to the public folder, withholding failures whose seller has not been told
#[derive(Args)]
#[command(
    after_help = "Example:\n  observation-roots publish --dir work --in public --deployment deployment.json"
)]
pub struct Publish {
    /// The working folder [default: the config's]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The public folder, which holds notified.json [default: the config's]
    #[arg(long = "in", alias = "out", value_name = "DIR")]
    public: Option<PathBuf>,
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
        let folder = context.working_folder(self.dir)?;
        let public = context.public_folder(self.public)?;
        // What the job withholds must not go out by hand either.
        let places = context.places_of(&folder)?;
        let mut options = places
            .map(|places| places.publish.clone())
            .unwrap_or_default();
        // The job's layout is that of its own public folder, and of no other.
        if let Some(places) = places
            && real_path(&places.out)? != real_path(&public)?
        {
            (options.digests_dir, options.listings) = (None, false);
        }
        options.reporter = progress::reporter();
        options.sellers = self.sellers.or(options.sellers);
        options.digests_dir = self.digests_dir.or(options.digests_dir);
        options.sources_dir = self.sources_dir.or(options.sources_dir);
        options.decisions = self.decisions.or(options.decisions);
        options.withhold.extend(self.withhold);
        options.release.extend(self.release);
        options.mend = self.mend;
        options.listings |= self.listings;
        let published = publish(&folder, &public, &context.named_deployment()?, &options)?;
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
