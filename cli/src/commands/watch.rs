use std::{path::PathBuf, thread, time::Duration};

use anyhow::Result;
use clap::Args;
use jiff::{Span, SpanRelativeTo};
use observation_roots_sdk::{Status, WatchOptions, WatchReport};

use super::{
    audit::{Depth, describe_finding, meaning},
    checking::Checking,
};
use crate::{
    context::Context,
    output::{self, Report, Styled, hints},
};

/// Follow a publisher: audit what is new, hold it to what it has published, and alert
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots watch https://example.com/records --state watched --seller news.example
  observation-roots watch public --state watched --once --notify 'curl -fsS --json @- \"$WEBHOOK_URL\"'")]
pub struct Watch {
    /// A public folder, or the URL of its index [default: the config's]
    #[arg(value_name = "FOLDER|URL")]
    source: Option<String>,
    /// The folder that keeps what has been seen, and any evidence
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Make one pass, and exit as an audit would
    #[arg(long)]
    once: bool,
    /// The time between passes, such as 10m or 1h
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration, conflicts_with = "once")]
    interval: Duration,
    /// Alert, and exit 3, if the newest day ended longer ago than this, such as 36h or 7d
    #[arg(long, value_name = "TIME", default_value = "3d", value_parser = duration)]
    max_silence: Duration,
    /// Alert on each new record of a purchase from these hosts; can be repeated
    #[arg(long, value_name = "HOST,…", value_delimiter = ',')]
    seller: Vec<String>,
    /// Alert on each new record of a purchase by these addresses; can be repeated
    #[arg(long, value_name = "ADDRESS,…", value_delimiter = ',')]
    payer: Vec<String>,
    /// Run this after each pass that has news, with the alerts as JSON on standard input
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
    #[command(flatten)]
    depth: Depth,
    #[command(flatten)]
    checking: Checking,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let signed = text
        .trim()
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = signed
        .ok()
        .and_then(|signed| Duration::try_from(signed).ok());
    duration
        .filter(|duration| duration.as_secs() > 0)
        .ok_or("expected a time with its unit, such as 90s, 10m, 36h or 3d")
}

impl Watch {
    pub fn run(self, context: &Context) -> Result<Report> {
        let source = context.public_source(self.source.as_deref())?;
        let mut options = WatchOptions::default();
        options.audit = self.depth.options()?;
        options.max_silence = self.max_silence;
        options.sellers = self.seller;
        options.payers = self.payer;
        options.notify = self.notify;
        let setup = self.checking.setup(context, None)?;
        // A verifier holds a sandbox's lock, so each pass has its own.
        let pass = || -> Result<Status> {
            let show = |found: &WatchReport| {
                describe(found).trusting(&setup.trusted).print(context.json);
            };
            let watched = setup
                .verifier()?
                .watch(&source, &self.state, &options, show)?;
            output::warn(watched.warning.as_slice());
            Ok(watched.report.status)
        };
        // What stops the first pass is a mistake in the command. Later, the watch outlasts it.
        let status = pass()?;
        if self.once {
            return Ok(Report::already_printed(status));
        }
        loop {
            thread::sleep(self.interval);
            if let Err(error) = pass() {
                Report::failure(&error).print(context.json);
            }
        }
    }
}

fn describe(found: &WatchReport) -> Report {
    let mut report = Report::new(found.status, found);
    report.set("errors", found.errors.iter().map(hints::explain).collect());
    for alert in &found.alerts {
        let text = format!("   {}: {}", alert.kind, alert.message);
        report.styled_line([Styled::like(Status::Pending, "alert"), Styled::plain(text)]);
    }
    let is_told = |text: &str| {
        found
            .alerts
            .iter()
            .any(|alert| alert.message.ends_with(text))
    };
    for finding in found
        .findings
        .iter()
        .filter(|finding| !is_told(&finding.detail))
    {
        let mut finding = finding.clone();
        hints::append(&mut finding.detail, finding.remedy);
        describe_finding(&mut report, &finding);
    }
    for error in &found.errors {
        report.error(error, hints::explain(error));
    }
    let result = match found.status {
        Status::Pending if found.is_silent => "the publisher is silent",
        status => meaning(status),
    };
    let newest = found
        .newest_day
        .map(|day| format!(", newest day: {day}"))
        .unwrap_or_default();
    report.result(
        found.status,
        format_args!(
            "{result}; at {}, days: {} ({} audited, {} read again){newest}, alerts: {}",
            found.time,
            found.days,
            found.days_checked,
            found.days_reread,
            found.alerts.len()
        ),
    );
    report
}
