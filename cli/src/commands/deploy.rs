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

/// Put a built program on a cluster and initialize it, or upgrade one. Run it again to resume
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots deploy target/deploy/observation_roots.so --program-keypair program.json \\
    -u devnet -k payer.json --out deployment.json --send
  observation-roots deploy target/deploy/observation_roots.so --upgrade \\
    --deployment deployment.json -k payer.json --send")]
pub struct Deploy {
    /// The .so, built for the program's address
    file: PathBuf,
    /// The keypair of that address. --keypair pays, and becomes the upgrade authority
    #[arg(long, value_name = "FILE", required_unless_present = "upgrade")]
    program_keypair: Option<PathBuf>,
    /// Replace the program of --deployment instead, signing as its upgrade authority
    #[arg(long, conflicts_with_all = ["program_keypair", "authority", "out", "Trusting"])]
    upgrade: bool,
    /// The posting key of the original roots [default: the keypair]
    #[arg(long, value_name = "PUBKEY")]
    authority: Option<Pubkey>,
    /// The deployment file to write
    #[arg(long, value_name = "FILE", required_unless_present = "upgrade")]
    out: Option<PathBuf>,
    #[command(flatten)]
    trusting: Trusting,
    #[command(flatten)]
    sending: Sending,
}

impl Deploy {
    pub fn run(self, context: &Context) -> Result<Report> {
        let file = ProgramFile::read(&self.file)?;
        let Some((program, out)) = self.program_keypair.as_ref().zip(self.out.as_ref()) else {
            return self.upgrade(&file, context);
        };
        let program = read_keypair(program)?;
        let payer = context.operator()?;
        let address = program.pubkey();
        let authority = self.authority.unwrap_or(payer.pubkey());
        let client = context.client(self.trusting.roots(
            out,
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
        deployment_file::save(client.deployment(), out, &result, &mut report)?;
        Ok(report)
    }

    fn upgrade(&self, file: &ProgramFile, context: &Context) -> Result<Report> {
        let client = context.client(context.named_deployment()?)?;
        let result = client.upgrade(file, &context.operator()?, &self.sending.options())?;
        let effect = format!(
            "the program at {} has the bytes of the file",
            result.account
        );
        let mut report = submitted(&result, &effect, self.sending.send);
        if result.cost.is_some() {
            report.line("Most of that rent is the upload's, and comes back with the upgrade.");
        }
        Ok(report)
    }
}
