use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{
    Books, Day, Job, JobPlaces, Notices, ReportOptions, Status, WaitingSeller, utc_today,
};
use serde_json::json;

use super::{
    disclose::{self, Showing},
    run::client_of,
};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::{self, Report},
};

const IDS_SHOWN: usize = 3;
/// This makes the period of a report.
const DAYS_OF_REMINDING: i32 = 29;

/// List the sellers who have failed, and write their letters
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots notify
  observation-roots notify --letters letters --with all
  observation-roots notify --told news.example")]
pub struct Notify {
    /// Only these sellers [default: all who are waiting or, for letters, still owe]
    #[arg(value_name = "SELLER", conflicts_with = "told")]
    only: Vec<String>,
    /// Write a folder for each seller here, with a letter, a disclosure of each purchase, and the page that checks them
    #[arg(long, value_name = "DIR")]
    letters: Option<PathBuf>,
    /// The first day whose failures a letter names again, although their seller has been told [default: 29 days ago]
    #[arg(long, value_name = "DAY", requires = "letters")]
    from: Option<Day>,
    /// Write the letters without looking for refunds
    #[arg(long, requires = "letters")]
    offline: bool,
    /// Record that you have told this seller today, so that the failures in its letter are published; can be repeated
    #[arg(long, value_name = "SELLER", conflicts_with = "letters")]
    told: Vec<String>,
    #[command(flatten)]
    showing: Showing,
    /// The job's TOML file
    #[arg(long, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
    /// The working folder, instead of the job's
    #[arg(long, conflicts_with = "config", requires = "public")]
    dir: Option<PathBuf>,
    /// The public folder that goes with --dir
    #[arg(long = "in", alias = "public", value_name = "DIR", requires = "dir")]
    public: Option<PathBuf>,
    /// The file of seller keys that goes with --dir
    #[arg(long, value_name = "FILE", requires = "dir")]
    sellers: Option<PathBuf>,
}

impl Notify {
    pub fn run(self, context: &Context) -> Result<Report> {
        let has_job = self.dir.is_none();
        let mut notices = match self.dir.zip(self.public) {
            Some((folder, public)) => {
                let mut notices = Notices::new(&folder, &public);
                notices.deployment = context.deployment_of_flag()?;
                notices
            }
            None => {
                let places = JobPlaces::read(&self.config)?;
                if self.letters.is_some() && places.deployment.sandbox().is_some() {
                    output::warn(&["this job is in a sandbox, so no seller can check these letters; `new --move` takes it to a cluster".to_owned()]);
                }
                places.notices()
            }
        };
        notices.sellers = self.sellers.or(notices.sellers);
        let mut report = Report::new(Status::Done, ());
        if !self.told.is_empty() {
            notices.record_as_told(&self.told)?;
            report.line(format_args!(
                "told today: {}; the next `run --send` or `publish` publishes the failures that they were told of",
                self.told.join(", ")
            ));
        }

        let since = self
            .from
            .or(utc_today().offset(-DAYS_OF_REMINDING))
            .filter(|_| self.letters.is_some());
        let mut waiting = match since {
            Some(since) => notices.waiting_or_owing(since)?,
            None => notices.waiting()?,
        };
        for name in &self.only {
            ensure!(
                waiting.iter().any(|seller| seller.seller == *name),
                "{name} is not among the sellers who are waiting"
            );
        }
        waiting.retain(|seller| self.only.is_empty() || self.only.contains(&seller.seller));
        let oldest = waiting
            .iter()
            .map(|seller| seller.since)
            .min()
            .filter(|_| self.letters.is_some());
        if let Some(oldest) = oldest {
            if has_job && !self.offline {
                notices.books = Some(books_since(oldest, &self.config, context)?);
            }
            if notices.link().is_none() {
                output::warn(&["the letters cannot link to your public folder; give its address as public_url in the config".to_owned()]);
            }
        }
        let written = match &self.letters {
            Some(letters) => notices.write_letters(&waiting, letters, &self.showing.options())?,
            None => Vec::new(),
        };
        waiting.retain(|seller| !seller.records.is_empty());
        for seller in &waiting {
            describe(&mut report, seller);
        }
        for disclosure in &written {
            disclose::describe(&mut report, disclosure);
        }
        let next = match (&self.letters, waiting.is_empty()) {
            (_, true) => "; a failure waits here once its day is anchored",
            (None, _) => "; --letters DIR writes their letters",
            (Some(_), _) => "; send each its folder, and then record that with --told SELLER",
        };
        report.result(
            Status::Done,
            format_args!("{} waiting{next}", Count(waiting.len(), "seller")),
        );
        Ok(report.with_result(
            Status::Done,
            json!({ "waiting": waiting, "disclosures": written, "told": self.told }),
        ))
    }
}

/// A chain that cannot be read must not keep a seller from being told, so its problem is only a warning.
fn books_since(from: Day, config: &Path, context: &Context) -> Result<Books> {
    let job = Job::read_without_keys(config)?;
    let mut options = ReportOptions::default();
    // A refund of these days may be for an earlier failure, which has to be known to take it.
    options.from = from.offset(-DAYS_OF_REMINDING);
    let books = job.report(&client_of(&job, config, context)?, &options)?;
    let missed = |problem| format!("a refund may be missed, and the letters say so: {problem}");
    output::warn(&Vec::from_iter(books.problems.iter().map(missed)));
    Ok(books)
}

fn describe(report: &mut Report, seller: &WaitingSeller) {
    report.line(format_args!(
        "{}: {}, the oldest from {} ago",
        seller.seller,
        Count(seller.records.len(), "failure"),
        Count(seller.age_days, "day")
    ));
    let ids = Vec::from_iter(
        seller
            .records
            .iter()
            .take(IDS_SHOWN)
            .map(ToString::to_string),
    );
    let more = if seller.records.len() > IDS_SHOWN {
        ", and more in --json"
    } else {
        ""
    };
    report.field("records", format_args!("{}{more}", ids.join(", ")));
    if seller.without_key > 0 {
        report.field(
            "no seller",
            format_args!(
                "the rows of {} name none, so telling does not publish them; map their URLs to it in the config's `sellers` file",
                seller.without_key
            ),
        );
    }
}
