use std::{fs::File, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_core::primitives::{AtPath, Count};
use observation_roots_sdk::{
    Claim, Disclosed, Location, Status, Subject, VerdictCode, Verification, Verifier,
};
use serde_json::json;

use super::checking::Checking;
use crate::{
    context::Context,
    output::{Report, Styled, hints},
};

const SHOWN_CHARACTERS: usize = 600;

/// Check that records are genuine, with no wallet
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots verify obs_2026-09-28_000001.json --expect DELIVERED
  observation-roots verify https://example.com/records/obs_2026-09-28_000001.json -u URL1 -u URL2
  observation-roots verify --offline - < record.json")]
pub struct Verify {
    /// Records or disclosures: files, https URLs, or - for standard input
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<String>,
    /// The proof of a JSON document or of any other file [default: NAME.proof.json beside NAME.json]
    #[arg(long, value_name = "FILE|URL")]
    proof: Option<String>,
    /// Also check that this file is the response that was received
    #[arg(long, value_name = "FILE", conflicts_with = "proof")]
    body: Option<PathBuf>,
    /// The index that names the Tempo anchors [default: the record's own]
    #[arg(long, value_name = "FILE|URL")]
    index: Option<String>,
    /// Exit 1 unless every record has this verdict
    #[arg(long, value_name = "VERDICT")]
    expect: Option<VerdictCode>,
    #[command(flatten)]
    checking: Checking,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Report> {
        ensure!(
            self.proof.is_none() || self.records.len() == 1,
            "--proof goes with one document"
        );
        ensure!(
            self.body.is_none() || self.records.len() == 1,
            "--body goes with one record"
        );
        let setup = self.checking.setup(context, self.index.as_deref())?;
        let verifier = setup.verifier()?;
        let subjects = self.records.iter().map(|input| {
            let subject = load(input, self.proof.as_deref(), &verifier)?;
            match &self.body {
                Some(path) => File::open(path)
                    .and_then(|body| subject.with_body(body))
                    .at(path),
                None => Ok(subject),
            }
        });
        let mut worst = Status::Verified;
        let mut results = Vec::new();
        let mut text = Report::new(Status::Done, ());
        let mut inputs = self.records.iter();
        verifier.verify_each(subjects, |verified| {
            let input = inputs
                .next()
                .expect("there is a result for each")
                .parse::<Location>()
                .map_or("(a URL)".to_owned(), |location| location.to_string());
            let (status, mut result) = match verified {
                Ok(mut found) => {
                    describe(&mut text, &input, &mut found, self.expect);
                    (found.status, json!(context.json.then_some(found)))
                }
                Err(error) => {
                    let message = hints::explain(&error);
                    text.result(error.status(), &message);
                    (
                        error.status(),
                        json!({ "status": error.status(), "error": message }),
                    )
                }
            };
            result["input"] = input.into();
            results.extend(context.json.then_some(result));
            worst = worst.max(status);
        });
        if self.records.len() > 1 {
            text.result(
                worst,
                format_args!("the worst of {} results", self.records.len()),
            );
        }
        Ok(text
            .with_result(worst, json!({ "results": results }))
            .trusting(&setup.trusted))
    }
}

pub fn load(
    input: &str,
    proof: Option<&str>,
    verifier: &Verifier,
) -> observation_roots_sdk::Result<Subject> {
    let proof: Option<Location> = proof.map(str::parse).transpose()?;
    match input {
        "-" => verifier.read(std::io::stdin(), proof.as_ref()),
        _ => verifier.load(&input.parse()?, proof.as_ref()),
    }
}

pub fn describe(
    report: &mut Report,
    input: &str,
    found: &mut Verification,
    expect: Option<VerdictCode>,
) {
    match &found.claim {
        Some(claim) => describe_claim(report, claim),
        None => report.line(input),
    }
    for check in found.checks.iter_mut().filter(|check| check.applies) {
        hints::append(&mut check.detail, check.remedy);
        let detail = Styled::plain(format_args!("  {}", check.detail));
        report.styled_line([Report::label(check.name), check.outcome.into(), detail]);
    }
    if let Some(disclosed) = &found.disclosed {
        describe_disclosed(report, disclosed);
    }
    for link in &found.links {
        report.field("link", format_args!("{}: {}", link.label, link.url));
    }
    let unexpected = found
        .claim
        .as_ref()
        .filter(|_| found.status != Status::Retracted)
        .and_then(|claim| expectation(expect, claim));
    let (status, meaning) = unexpected.unwrap_or_else(|| (found.status, meaning(found).to_owned()));
    found.status = status;
    report.result(status, meaning);
}

/// Long parts are cut here, and are whole in `--json`.
fn describe_disclosed(report: &mut Report, disclosed: &Disclosed) {
    let mut show = |name: &str, text: &str| match text.chars().count() {
        0 => {}
        1..=SHOWN_CHARACTERS => report.field(name, text),
        _ => report.field(name, format_args!("{text:.SHOWN_CHARACTERS$}…")),
    };
    if let Some(request) = &disclosed.request {
        show("url", request.url.as_deref().unwrap_or_default());
        show("query", &request.query);
        show("request body", &request.body);
    }
    for (name, part) in [
        ("offer", &disclosed.offer),
        ("receipt", &disclosed.seller_receipt),
    ] {
        part.iter()
            .for_each(|part| show(name, &part.original.to_string()));
    }
    if let Some(response) = &disclosed.response {
        match str::from_utf8(&response.body) {
            Ok(text) if !text.is_empty() => show("response", text),
            _ => show("response", &Count(response.body.len(), "byte").to_string()),
        }
    }
}

fn meaning(found: &Verification) -> &'static str {
    match found.status {
        Status::Invalid if found.fails_only_in_disclosure() => {
            "what was shown with this record does not belong to it"
        }
        Status::Verified => "the record is genuine and anchored, as far as the checks above go",
        Status::Consistent => {
            "the record holds together; no chain was asked whether its root is the day's"
        }
        Status::Pending => "sound so far, and not on chain yet",
        Status::Retracted => "the publisher has taken this record back, so do not rely on it",
        Status::Invalid => "do not rely on this record",
        _ => "not every check could be run, which is no evidence either way",
    }
}

/// The result, and why, when a record has another verdict than `--expect` asks for.
pub fn expectation(expect: Option<VerdictCode>, claim: &Claim) -> Option<(Status, String)> {
    let expected = expect.filter(|expected| Some(*expected) != claim.verdict)?;
    Some(match claim.verdict {
        Some(verdict) => (
            Status::Invalid,
            format!("expected {expected}, and the record says {verdict}"),
        ),
        None => (
            Status::Invalid,
            format!("expected {expected}, and a document has no verdict"),
        ),
    })
}

pub fn describe_claim(report: &mut Report, claim: &Claim) {
    match (claim.verdict, &claim.resource_url) {
        (Some(verdict), Some(url)) => {
            report.line(format_args!("{} claims {verdict} for {url}", claim.id))
        }
        _ => report.line(format_args!(
            "{} is a document with digest {}",
            claim.id, claim.digest
        )),
    }
    if let Some(payment) = &claim.payment {
        report.field(
            "paid",
            format_args!(
                "{} to {} on {}",
                payment.written_amount(),
                payment.pay_to,
                payment.network
            ),
        );
    }
    if let Some(day) = claim.late_from {
        report.field("late", format_args!("the purchase was made on {day}"));
    }
    for correction in &claim.corrections {
        let kind = &correction.kind;
        let by = &correction.by;
        let at = &correction.at;
        let text = &correction.text;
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
