use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{Applied, RecordId, Status};

use super::signing::Signing;
use crate::{
    context::Context,
    output::{self, Report},
};

/// Take a wrong record back, on chain and for good
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots retract obs_2026-09-28_000164 --dir work --deployment deployment.json \\
    --reason 'Our proxy cut the answer off; the seller did deliver.' -k payer.json --send
  observation-roots retract --apply --deployment deployment.json -k any-wallet.json --send")]
pub struct Retract {
    /// The record's id
    #[arg(required_unless_present = "apply", requires = "reason")]
    id: Option<RecordId>,
    /// The working folder [default: the config's]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Why, in up to 1,000 bytes. It becomes public, even if the record is withheld
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Instead, have an upgraded program refuse what was retracted before. Anybody can
    #[arg(long, conflicts_with_all = ["id", "reason", "unsigned"])]
    apply: bool,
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
        let options = self.signing.options();
        let (Some(id), Some(reason)) = (self.id, &self.reason) else {
            let folder = match self.dir {
                None => context.places()?.map(|places| places.folder.clone()),
                named => named,
            };
            return Ok(describe(
                &client.apply_retractions(folder.as_deref(), &*signer, &options)?,
                options.send,
            ));
        };
        let result = client.retract(
            id,
            &context.working_folder(self.dir)?,
            reason,
            &*signer,
            &options,
        )?;
        output::warn(result.warning.as_slice());
        let status = result.submitted.status;
        let mut report = self
            .signing
            .report(&result.submitted, &format!("{id} is retracted"));
        if status == Status::Done {
            report.line("The next `run --send` or `publish` puts the reason in the public folder.");
        }
        Ok(report.with_result(status, &result))
    }
}

fn describe(applied: &Applied, was_sent: bool) -> Report {
    let mut report = Report::new(applied.status, applied);
    let count = Count(applied.transactions.len(), "retraction");
    let meaning = match applied.status {
        Status::Done => format!("applied {count}; each retracted record is refused by its day"),
        _ if was_sent => "not finalized yet; running this again is safe".to_owned(),
        _ => format!("nothing was sent; --send applies {count}"),
    };
    report.result(applied.status, meaning);
    report
}
