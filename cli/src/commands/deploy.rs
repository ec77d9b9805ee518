use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{ProgramFile, Pubkey, Signer, read_keypair};

use super::{
    deployment_file::{self, Trusting},
    signing::submitted,
};
use crate::{
    context::{Context, Sending},
    output::Report,
};

/// Put a built program on a cluster and initialize it. Run it again to resume
#[derive(Args)]
#[command(after_help = "\
Example:
  observation-roots deploy target/deploy/observation_roots.so --program-keypair program.json \\
    -u devnet -k payer.json --out deployment.json --send")]
pub struct Deploy {
    /// The .so, built for the program's address
    file: PathBuf,
    /// The keypair of that address. --keypair pays, and becomes the upgrade authority
    #[arg(long, value_name = "FILE")]
    program_keypair: PathBuf,
    /// The posting key of the original roots [default: the keypair]
    #[arg(long, value_name = "PUBKEY")]
    authority: Option<Pubkey>,
    /// The deployment file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    trusting: Trusting,
    #[command(flatten)]
    sending: Sending,
}

impl Deploy {
    pub fn run(self, context: &Context) -> Result<Report> {
        let file = ProgramFile::read(&self.file)?;
        let program = read_keypair(&self.program_keypair)?;
        let payer = context.signer()?;
        let address = program.pubkey();
        let authority = self.authority.unwrap_or(payer.pubkey());
        let client = context.client(self.trusting.roots(
            &self.out,
            address,
            [payer.pubkey(), authority],
            context,
        )?)?;
        let result = client.deploy(&file, &program, &payer, authority, &self.sending.options())?;
        let mut report = submitted(
            &result,
            &format!("the program is at {address}, with posting key {authority}"),
            self.sending.send,
        );
        deployment_file::save(client.deployment(), &self.out, &result, &mut report)?;
        Ok(report)
    }
}
