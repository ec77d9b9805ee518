use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_sdk::{
    Client, Deployment, EthAddress, PROGRAM_ID, Pubkey, Signer, Status, create_sandbox,
};

use super::submitted;
use crate::{
    context::{Context, Sending},
    output::Report,
};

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
    #[arg(long, value_name = "FILE", requires = "observer")]
    out: Option<PathBuf>,
    /// An observer for the new file to trust; can be repeated
    #[arg(long, value_name = "ADDRESS", requires = "out")]
    observer: Vec<EthAddress>,
    /// A memo signer for the new file to trust; can be repeated [default: the posting key]
    #[arg(long, value_name = "PUBKEY", requires = "out")]
    memo_signer: Vec<Pubkey>,
    /// The program's address, for the new file
    #[arg(long, value_name = "PUBKEY", requires = "out", default_value_t = PROGRAM_ID)]
    program: Pubkey,
    #[command(flatten)]
    sending: Sending,
}

impl Init {
    pub fn run(mut self, context: &Context) -> Result<Report> {
        let signer = context.signer()?;
        let authority = self.authority.unwrap_or(signer.pubkey());
        if self.memo_signer.is_empty() {
            self.memo_signer.push(authority);
        }
        let deployment = match &self.out {
            None => context.named_deployment()?,
            Some(path) => {
                let endpoint = context.endpoint(None)?;
                if let Some(folder) = endpoint.sandbox() {
                    create_sandbox(
                        folder,
                        signer.pubkey(),
                        &[&[authority], &self.memo_signer[..]].concat(),
                    )?;
                }
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let mut new =
                    Deployment::new(&name, Client::genesis_hash(&endpoint)?, self.program);
                new.rpc = Some(endpoint);
                new.memo_signers = self.memo_signer;
                new.observers = self.observer.into_iter().map(Into::into).collect();
                ensure!(
                    !path.exists() || Deployment::read(path)?.trusts_the_same(&new),
                    "{} exists and describes another deployment",
                    path.display()
                );
                new
            }
        };
        let client = context.client(deployment)?;
        let result = client.initialize(&signer, authority, &self.sending.options())?;
        let mut report = submitted(
            &result,
            &format!("the posting key is {authority}"),
            self.sending.send,
        );
        if let Some(path) = self.out.filter(|_| result.status == Status::Done) {
            if !path.exists() {
                client.deployment().write(&path)?;
            }
            report.field("deployment", path.display());
        }
        Ok(report)
    }
}
