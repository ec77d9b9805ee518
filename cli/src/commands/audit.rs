use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use observation_roots_core::html::AuditReport;
use observation_roots_sdk::{
    self as sdk, AuditOptions, Finding, Issue, Location, Severity, Status,
};

use super::checking::Checking;
use crate::{
    context::Context,
    output::{Report, Styled, hints},
};

/// Notes of one kind past this many are only counted, except in JSON and in the page.
const NOTES_SHOWN: usize = 3;

/// Check a publisher's whole history, with no wallet
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots audit public --deployment deployment.json --report audit.html
  observation-roots audit https://example.com/records/index.json --cache audited")]
pub struct Audit {
    /// A public folder, or the URL of its index [default: the config's]
    #[arg(value_name = "FOLDER|URL")]
    source: Option<String>,
    #[command(flatten)]
    depth: Depth,
    /// Remember sound days in this folder, and ask the chains only about those that have changed
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Also write the result as one self-contained page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    checking: Checking,
}

/// The options that `audit` and `watch` share.
#[derive(Args)]
pub struct Depth {
    /// How many of each day's records to ask the program about
    #[arg(long, value_name = "N|all", default_value = "1", value_parser = sample_size)]
    simulate: usize,
    /// Also look up every record's payment
    #[arg(long, conflicts_with = "offline")]
    payments: bool,
    /// Where the lists of digests are [default: the public folder]
    #[arg(long, value_name = "FOLDER|URL")]
    digests: Option<String>,
}

impl Depth {
    pub fn options(&self) -> Result<AuditOptions> {
        let mut options = AuditOptions::default();
        options.simulate = self.simulate;
        options.payments = self.payments;
        options.digests = self.digests.as_deref().map(str::parse).transpose()?;
        if let Some(folder) = options.digests.as_ref().and_then(Location::path) {
            ensure!(
                folder.is_dir(),
                "--digests: there is no folder {}",
                folder.display()
            );
        }
        Ok(options)
    }
}

fn sample_size(text: &str) -> Result<usize, &'static str> {
    if text == "all" {
        Ok(usize::MAX)
    } else {
        text.parse().map_err(|_| "expected a number or `all`")
    }
}

impl Audit {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut options = self.depth.options()?;
        options.cache = self.cache;
        if let Some(path) = &self.report {
            // An audit can take a while, so a page that cannot be written is found out first.
            let folder = std::path::Path::new(".").join(path);
            tempfile::tempfile_in(folder.parent().unwrap_or(&folder))
                .context(path.display().to_string())?;
        }
        let source = context.public_source(self.source.as_deref())?;
        let setup = self.checking.setup(context, None)?;
        let mut audit = setup.verifier()?.audit(&source, &options)?;
        for finding in &mut audit.findings {
            hints::append(&mut finding.detail, finding.remedy);
        }
        if let Some(path) = &self.report {
            let page = AuditReport {
                audit: &audit,
                deployment: &setup.deployment,
                nodes: &setup.options.nodes,
                time: jiff::Timestamp::now(),
            };
            fs::write(path, page.document()).context(path.display().to_string())?;
        }

        let mut report = Report::new(audit.status, &audit);
        let mut notes = BTreeMap::new();
        for finding in &audit.findings {
            let seen = notes.entry(finding.issue).or_insert(0);
            // A retraction is the one note that changes what a record means.
            *seen += usize::from(
                finding.severity == Severity::Note && finding.issue != Issue::Retracted,
            );
            if *seen <= NOTES_SHOWN {
                describe_finding(&mut report, finding);
            }
        }
        for (issue, count) in notes.into_iter().filter(|(_, count)| *count > NOTES_SHOWN) {
            let text = format!(
                " {issue}: {} more, listed by --json and --report",
                count - NOTES_SHOWN
            );
            report.styled_line([Severity::Note.into(), Styled::plain(text)]);
        }
        audit.caveats.iter().for_each(|caveat| report.line(caveat));
        report.result(
            audit.status,
            format_args!("{}; {}", meaning(audit.status), totals(&audit)),
        );
        Ok(report.trusting(&setup.trusted))
    }
}

pub fn describe_finding(report: &mut Report, finding: &Finding) {
    let text = format!(
        " {} {}: {}",
        finding.subject(),
        finding.issue,
        finding.detail
    );
    report.styled_line([finding.severity.into(), Styled::plain(text)]);
}

pub fn meaning(status: Status) -> &'static str {
    match status {
        Status::Verified => "no fault was found, in the files or on chain",
        Status::Consistent => "no fault was found in the files",
        Status::Pending => {
            "no fault was found, and something is not on chain yet, or not published yet"
        }
        Status::Invalid => "the history has faults",
        _ => "not everything could be checked, which is no evidence either way",
    }
}

fn totals(audit: &sdk::Audit) -> String {
    let sum = |count: fn(&sdk::AuditedDay) -> u32| {
        audit
            .days
            .iter()
            .map(|day| u64::from(count(day)))
            .sum::<u64>()
    };
    let found = |severity| {
        audit
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    format!(
        "days: {} ({} from the cache), records: {} published of {}, asked of the program: {}, faults: {}, notes: {}",
        audit.days.len(),
        sum(|day| day.cached.into()),
        sum(|day| day.published),
        sum(|day| day.summary.count),
        sum(|day| day.simulated),
        found(Severity::Fault),
        found(Severity::Note)
    )
}
