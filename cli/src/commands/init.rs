use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{PROGRAM_ID, Pubkey};

use super::{
    deployment_file::{self, Trusting},
    signing::Signing,
};
use crate::{context::Context, output::Report};

/// Name a deployed program's first posting key, signing as its upgrade authority
#[derive(Args)]
#[command(after_help = "\
Example, which also starts a sandbox:
  observation-roots init -u sandbox:chain -k payer.json --observer 0x… --out deployment.json --send")]
pub struct Init {
    /// The posting key [default: the keypair]
    #[arg(long, value_name = "PUBKEY")]
    authority: Option<Pubkey>,
    /// Write a new deployment file for the cluster at --url, instead of reading --deployment
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    trusting: Trusting,
    /// The program's address, for the new file
    #[arg(long, value_name = "PUBKEY", requires = "out", default_value_t = PROGRAM_ID)]
    program: Pubkey,
    #[command(flatten)]
    signing: Signing,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Report> {
        let signer = self.signing.signer(context)?;
        let authority = self.authority.unwrap_or(signer.pubkey());
        let client = context.client(match &self.out {
            Some(path) => {
                self.trusting
                    .roots(path, self.program, [signer.pubkey(), authority], context)?
            }
            None => context.named_deployment()?,
        })?;
        let result = client.initialize(&*signer, authority, &self.signing.options())?;
        let mut report = self
            .signing
            .report(&result, &format!("the posting key is {authority}"));
        if let Some(path) = &self.out {
            deployment_file::save(client.deployment(), path, &result, &mut report)?;
        }
        Ok(report)
    }
}
