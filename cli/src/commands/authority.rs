use anyhow::Result;
use clap::Subcommand;
use observation_roots_sdk::{Pubkey, Role, Status};

use super::signing::Signing;
use crate::{context::Context, output::Report};

#[derive(Subcommand)]
pub enum Authority {
    /// Offer the posting role to a key, signing as the log's owner or as the upgrade authority
    #[command(
        after_help = "Example:\n  observation-roots authority propose 9VaA… --deployment log.json -k owner.json --send"
    )]
    Propose {
        #[arg(value_name = "PUBKEY", required_unless_present = "cancel")]
        key: Option<Pubkey>,
        /// Withdraw the offer instead
        #[arg(long, conflicts_with = "key")]
        cancel: bool,
        /// The log's ownership, instead of the posting role
        #[arg(long)]
        owner: bool,
        #[command(flatten)]
        signing: Signing,
    },
    /// Take up the posting role, signing as the key that it was offered to
    #[command(
        after_help = "Example:\n  observation-roots authority accept --deployment log.json -k new.json --send"
    )]
    Accept {
        /// The log's ownership, instead of the posting role
        #[arg(long)]
        owner: bool,
        #[command(flatten)]
        signing: Signing,
    },
}

impl Authority {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (Self::Propose { owner, signing, .. } | Self::Accept { owner, signing }) = &self;
        let role = if *owner { Role::Owner } else { Role::Posting };
        let client = context.client(context.named_deployment()?)?;
        let signer = signing.signer(context)?;
        if let Self::Propose { key, .. } = self {
            let whom = key.map_or("nobody".to_owned(), |key| key.to_string());
            return Ok(signing.report(
                &client.propose(role, key, &*signer, &signing.options())?,
                &format!("{whom} is proposed as the {role}"),
            ));
        }
        let key = signer.pubkey();
        let result = client.accept(role, &*signer, &signing.options())?;
        let mut report = signing.report(&result, &format!("{key} is the {role}"));
        if !owner
            && result.status == Status::Done
            && !client.deployment().memo_signers.contains(&key)
        {
            report
                .line("To sign memos too, it must be added to the deployment file's memoSigners.");
        }
        Ok(report)
    }
}
