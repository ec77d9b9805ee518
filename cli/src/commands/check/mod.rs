pub mod guard;
mod recordings;
mod witnesses;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{Advice, Cited, Offer, Recommendation, Share, Status, advise};
use serde_json::json;

use self::witnesses::{Witnesses, stray_recordings};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::{Report, Styled},
};

const RECORDS_SHOWN: usize = 3;

/// Say whether to pay a seller: pay (exit 0), avoid (1) or unknown (4)
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots check https://news.example/headlines
  observation-roots check https://news.example/headlines --pay-to 0x2f…9c --amount 1000
  observation-roots check news.example --in https://example.com/records --deployment their-deployment.json")]
pub struct Check {
    /// What you are about to call, or just the seller's host. It is never called
    #[arg(value_name = "URL", required_unless_present = "evidence")]
    resource: Option<String>,
    /// The wallet that the seller asks you to pay
    #[arg(long, value_name = "ADDRESS")]
    pay_to: Option<String>,
    /// The price that it asks, in the asset's smallest unit
    #[arg(long, value_name = "DIGITS")]
    amount: Option<String>,
    /// The token that it asks for
    #[arg(long, value_name = "MINT|CONTRACT")]
    asset: Option<String>,
    /// The chain of that token, such as eip155:8453 or base
    #[arg(long)]
    network: Option<String>,
    /// The public folder of the publisher that --deployment names [default: its index]
    #[arg(long = "in", value_name = "FOLDER|URL")]
    folder: Option<String>,
    /// Remember other publishers' verified records in this folder [default: one in the job's working folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The TOML file of the job whose purchases count [default: observation-roots.toml, if it is here]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print all the evidence as JSON, for the guard of the same release
    #[arg(long, hide = true, requires = "json", conflicts_with = "resource")]
    evidence: bool,
    /// Where that guard's recorder writes
    #[arg(long, hide = true, requires = "evidence")]
    recordings: Option<PathBuf>,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut offer = Offer::at(self.resource.as_deref().unwrap_or_default());
        (offer.pay_to, offer.amount) = (self.pay_to, self.amount);
        (offer.asset, offer.network) = (self.asset, self.network);
        if !self.evidence {
            offer.seller()?;
        }
        let config = self
            .config
            .as_deref()
            .or(Some(Path::new(DEFAULT_CONFIG)).filter(|file| file.exists()));
        let folder = self.folder.as_deref().map(str::parse).transpose()?;
        let Witnesses {
            testimonies,
            trusted,
        } = Witnesses::hear(
            context,
            config,
            folder,
            self.cache.as_deref(),
            self.evidence,
        )?;
        if self.evidence {
            return Ok(Report::new(
                Status::Done,
                json!({ "testimonies": testimonies, "stray": stray_recordings(config, self.recordings.as_deref()) }),
            ));
        }
        let advice = advise(&offer, testimonies, Timestamp::now().as_second())?;
        let status = match advice.answer {
            Recommendation::Pay => Status::Verified,
            Recommendation::Avoid => Status::Invalid,
            Recommendation::Unknown => Status::Unknown,
        };
        let mut report = Report::new(status, &advice);
        // The status only gives the exit code and the colour, since no record is proven wrong by an `avoid`.
        report.set("status", json!(advice.answer));
        report.set("trusted", json!(trusted));
        describe(&mut report, &advice);
        trusted.iter().for_each(|publisher| report.line(publisher));
        report.styled_line([
            Styled::like(status, advice.answer),
            Styled::plain(format_args!(": {}", advice.summary())),
        ]);
        Ok(report)
    }
}

fn describe(report: &mut Report, advice: &Advice) {
    report.line(&advice.seller);
    let mut shown: Vec<&Cited> = Vec::new();
    for reason in &advice.reasons {
        report.styled_line([Styled::plain(format_args!(
            "  {:<19}{}",
            reason.code.to_string(),
            reason.detail
        ))]);
        for cited in reason.records.iter().take(RECORDS_SHOWN) {
            if !shown.contains(&cited) {
                let name = cited
                    .id
                    .map_or("no record yet".to_owned(), |id| id.to_string());
                report.line(format_args!(
                    "    {}  {:<13}  {name}, from {}",
                    cited.time,
                    cited.verdict.to_string(),
                    cited.publisher
                ));
                shown.push(cited);
            }
        }
    }
    let (range, percent) = (advice.range, |share: f64| (share * 100.0).round());
    if advice.delivered + advice.failed > 0 {
        let ends = match range.worst == range.best {
            true => String::new(),
            false => format!(": {} at worst, and {} at best", range.worst, range.best),
        };
        report.line(format_args!(
            "delivery rate: {}% to {}%{ends}",
            percent(range.low),
            percent(range.high)
        ));
    }
    for share in &advice.publishers {
        describe_share(report, share);
    }
}

fn describe_share(report: &mut Report, share: &Share) {
    let mut counts = format!("{} delivered, {} failed", share.delivered, share.failed);
    if share.not_counted > 0 {
        counts += &format!(", {} not counted", share.not_counted);
    }
    if share.withheld > 0 {
        counts += &format!(
            ", and {} withheld, of any seller",
            Count(share.withheld, "record")
        );
    }

    report.line(format_args!("from {}: {counts}", share.publisher));
    share
        .problems
        .iter()
        .for_each(|problem| report.line(format_args!("  problem: {problem}")));
}
