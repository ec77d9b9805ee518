use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{RecordId, Status};

use super::signing::Signing;
use crate::{context::Context, output::Report};

/// Take back an anchored record or document, on chain and for good. Safe to run again
#[derive(Args)]
#[command(after_help = "\
Example:
  observation-roots retract obs_2026-09-28_000164 --dir work --deployment deployment.json \\
    --reason 'Our proxy cut the answer off; the seller did deliver.' -k payer.json --send")]
pub struct Retract {
    /// The record's id
    id: RecordId,
    /// The working folder
    #[arg(long)]
    dir: PathBuf,
    /// Why, in up to 1,000 bytes. It becomes public, even if the record is withheld
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    #[command(flatten)]
    signing: Signing,
}

impl Retract {
    pub fn run(self, context: &Context) -> Result<Report> {
        // The reason is searched for the key in this URL, wherever it was named.
        let mut deployment = context.named_deployment()?;
        deployment.rpc = Some(context.endpoint(deployment.rpc.as_ref())?);
        let client = context.client(deployment)?;
        let signer = self.signing.signer(context)?;
        let result = client.retract(
            self.id,
            &self.dir,
            &self.reason,
            &*signer,
            &self.signing.options(),
        )?;
        let status = result.submitted.status;
        let mut report = self
            .signing
            .report(&result.submitted, &format!("{} is retracted", self.id));
        if status == Status::Done {
            report.line("The next `run --send` or `publish` puts the reason in the public folder.");
        }
        Ok(report.with_result(status, &result))
    }
}
