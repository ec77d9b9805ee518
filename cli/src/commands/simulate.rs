use anyhow::Result;
use clap::Subcommand;
use observation_roots_sdk::{Pubkey, Status, VerdictCode, Verifier, VerifyOptions};

use super::verify::{describe_claim, expectation, load};
use crate::{
    context::Context,
    output::{Report, hints},
};

#[derive(Subcommand)]
pub enum Simulate {
    /// Ask the program alone whether a record is in its day's root, and not retracted
    #[command(
        after_help = "Example:\n  observation-roots simulate verify obs_2026-09-28_000001.json"
    )]
    Verify {
        /// A file, an https URL, or - for standard input
        record: String,
        /// A document's proof [default: NAME.proof.json beside NAME.json]
        #[arg(long, value_name = "FILE|URL")]
        proof: Option<String>,
        /// Any funded wallet. It is not charged, and its key is not needed [default: the posting
        /// key, a memo signer or a validator]
        #[arg(long, value_name = "PUBKEY")]
        fee_payer: Option<Pubkey>,
        /// Print the program's logs
        #[arg(long)]
        logs: bool,
        /// Exit 1 unless the record has this verdict
        #[arg(long, value_name = "VERDICT")]
        expect: Option<VerdictCode>,
    },
}

impl Simulate {
    pub fn run(self, context: &Context) -> Result<Report> {
        let Self::Verify {
            record,
            proof,
            fee_payer,
            logs,
            expect,
        } = self;
        let deployment = context.deployment()?;
        let trusted = context.trust_in(&deployment)?;
        let mut offline = VerifyOptions::default();
        offline.offline = true;
        offline.deadline = context.deadline();
        let record = load(
            &record,
            proof.as_deref(),
            &Verifier::new(deployment.clone(), offline)?,
        )?;
        let mut result = context
            .client(deployment)?
            .simulate_verify(&record, fee_payer)?;
        hints::append(&mut result.detail, result.remedy);
        let unexpected =
            expectation(expect, &result.claim).filter(|_| result.status != Status::Retracted);
        if let Some((status, detail)) = unexpected {
            result.status = status;
            result.detail = format!("{detail}; {}", result.detail);
        }
        if !logs {
            result.logs.clear();
        }

        let mut report = Report::new(result.status, &result);
        describe_claim(&mut report, &result.claim);
        report.field("digest", result.claim.digest);
        report.field("account", result.account);
        if let Some((payer, units)) = result.fee_payer.zip(result.compute_units) {
            report.field("fee payer", format_args!("{payer} (not charged)"));
            report.field("compute units", units);
        }
        result
            .logs
            .iter()
            .for_each(|line| report.field("log", line));
        report.result(result.status, &result.detail);
        report.line(
            "Only the program was asked. The signature, the memo and the payment were not checked.",
        );
        Ok(report.trusting(&trusted))
    }
}
