use std::{io::Read, path::PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use observation_roots_sdk::{Claim, Outcome, Status, VerdictCode, Verification, verify_offline};
use serde_json::json;

use crate::{context::Context, output::Report};

/// Check that records are genuine
#[derive(Args)]
#[command(after_help = "Example:\n  observation-roots verify --offline obs_2026-09-28_000001.json")]
pub struct Verify {
    /// Record files
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// Ask no chain. The best result is then `consistent`
    #[arg(long)]
    offline: bool,
    /// Exit 1 unless every record has this verdict
    #[arg(long, value_name = "VERDICT")]
    expect: Option<VerdictCode>,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Report> {
        ensure!(
            self.offline,
            "give --offline, or ask the chain with `simulate verify`"
        );
        let deployment = context.deployment()?;
        let verify = |path: &PathBuf| -> Result<Verification> {
            let mut bytes = Vec::new();
            std::fs::File::open(path)?
                .take(1_000_001)
                .read_to_end(&mut bytes)?;
            Ok(verify_offline(&bytes, &deployment)?)
        };
        let (mut worst, mut results, mut text) = (
            Status::Consistent,
            Vec::new(),
            Report::new(Status::Done, ()),
        );
        for path in &self.records {
            let input = path.display().to_string();
            let (status, mut result) = match verify(path).context(input.clone()) {
                Ok(mut found) => {
                    describe(&mut text, &input, &mut found, self.expect);
                    (found.status, json!(found))
                }
                Err(error) => {
                    text.line(format_args!("error: {error:#}"));
                    (
                        Status::Error,
                        json!({ "status": Status::Error, "error": format!("{error:#}") }),
                    )
                }
            };
            result["input"] = input.into();
            results.push(result);
            worst = worst.max(status);
        }
        Ok(text.with_result(worst, json!({ "results": results })))
    }
}

fn describe(
    report: &mut Report,
    input: &str,
    found: &mut Verification,
    expect: Option<VerdictCode>,
) {
    match &found.claim {
        Some(claim) => describe_claim(report, claim),
        None => report.line(input),
    }
    for check in &found.checks {
        let outcome = match check.outcome {
            Outcome::Passed => "passed ",
            Outcome::Failed => "FAILED ",
            _ => "not run",
        };
        report.field(
            &check.name.to_string(),
            format_args!("{outcome}  {}", check.detail),
        );
    }
    let unexpected = found
        .claim
        .as_ref()
        .and_then(|claim| expectation(expect, claim));
    let (status, meaning) =
        unexpected.unwrap_or_else(|| (found.status, meaning(found.status).to_owned()));
    found.status = status;
    report.line(format_args!("{status}: {meaning}"));
}

fn meaning(status: Status) -> &'static str {
    match status {
        Status::Consistent => {
            "the record holds together; no chain was asked whether its root is the day's"
        }
        Status::Pending => "sound so far, and not on chain yet",
        Status::Invalid => "do not rely on this record",
        _ => "not every check could be run, which is no evidence either way",
    }
}

/// The result, and why, when a record has another verdict than `--expect` asks for.
pub fn expectation(expect: Option<VerdictCode>, claim: &Claim) -> Option<(Status, String)> {
    let expected = expect.filter(|expected| *expected != claim.verdict)?;
    Some((
        Status::Invalid,
        format!("expected {expected}, and the record says {}", claim.verdict),
    ))
}

pub fn describe_claim(report: &mut Report, claim: &Claim) {
    let payment = &claim.payment;
    report.line(format_args!(
        "{} claims {} for {}",
        claim.id, claim.verdict, claim.resource_url
    ));
    report.field(
        "paid",
        format_args!(
            "{} units of {} ({} decimals) to {} on {}",
            payment.amount, payment.asset_symbol, payment.decimals, payment.pay_to, payment.network
        ),
    );
    for correction in &claim.corrections {
        let (kind, by, at, text) = (
            &correction.kind,
            &correction.by,
            &correction.at,
            &correction.text,
        );
        report.field("correction", format_args!("{kind} by {by} at {at}: {text}"));
    }
    if let Some(time) = &claim.anchored_at {
        report.field("anchoredAt", time);
    }
    if !claim.corrections.is_empty() || claim.anchored_at.is_some() {
        report.field(
            "unsigned",
            "nothing vouches for corrections or anchoredAt: anyone can add, change or remove them",
        );
    }
}
