//! The deployment file that `init`, `deploy` and `log create` write.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_sdk::{
    Client, Deployment, EthAddress, Pubkey, ReadFile, Status, Submitted, WriteFile, create_sandbox,
};

use crate::{context::Context, output::Report};

pub const UNSAVED_NODE: &str =
    "its URL may hold a key and was not saved; set OBSERVATION_ROOTS_URL to it";

#[derive(Args)]
pub struct Trusting {
    /// An observer for the new file to trust; can be repeated
    #[arg(long, value_name = "ADDRESS", requires = "out")]
    pub observer: Vec<EthAddress>,
    /// A memo signer for the new file to trust; can be repeated [default: the posting key]
    #[arg(long, value_name = "PUBKEY", requires = "out")]
    memo_signer: Vec<Pubkey>,
}

impl Trusting {
    /// The original roots of `program` on the cluster at --url. A sandbox is started if need be.
    pub fn roots(
        self,
        path: &Path,
        program: Pubkey,
        [upgrade_authority, posting_key]: [Pubkey; 2],
        context: &Context,
    ) -> Result<Deployment> {
        let endpoint = context.endpoint(None)?;
        if let Some(folder) = endpoint.sandbox() {
            create_sandbox(
                folder,
                upgrade_authority,
                &[&[posting_key], &self.memo_signer[..]].concat(),
            )?;
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let genesis_hash = Client::genesis_hash(context.node(&endpoint))?;
        let mut new = Deployment::new(&name, genesis_hash, program);
        new.rpc = Some(endpoint);
        new.memo_signers.push(posting_key);
        self.complete(new, path)
    }

    /// Adds the keys, and makes sure before anything is paid for that `path` can take the result.
    pub fn complete(self, mut new: Deployment, path: &Path) -> Result<Deployment> {
        if !self.memo_signer.is_empty() {
            new.memo_signers = self.memo_signer;
        }
        new.observers = self.observer.into_iter().map(Into::into).collect();
        let shown = path.display();
        ensure!(
            Path::new(".").join(path).parent().is_some_and(Path::is_dir),
            "{shown}: its folder does not exist"
        );
        ensure!(
            !path.exists() || Deployment::read(path)?.trusts_the_same(&new),
            "{shown} exists and describes another deployment"
        );
        Ok(new)
    }
}

/// Writes the file once what it describes is on chain.
pub fn save(
    deployment: &Deployment,
    path: &Path,
    result: &Submitted,
    report: &mut Report,
) -> Result<()> {
    if result.status == Status::Done {
        if !path.exists() {
            deployment.write(path)?;
        }
        report.field("deployment", path.display());
        if Deployment::read(path)?.rpc.is_none() {
            report.field("node", UNSAVED_NODE);
        }
    }
    Ok(())
}
