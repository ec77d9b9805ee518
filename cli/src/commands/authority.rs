use anyhow::Result;
use clap::Subcommand;
use observation_roots_sdk::{Pubkey, Role, Status};

use super::{
    signing::{Signing, submitted},
    upgrade_keys::{Named, Signers},
};
use crate::{
    context::{Context, Sending},
    output::Report,
};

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
    /// Hand the power to replace the program to a key or a multisig, or give it up. It takes one step, and cannot be undone
    #[command(
        after_help = "Examples:\n  observation-roots authority program 9VaA… --send\n  observation-roots authority program none --send"
    )]
    Program {
        /// A keypair file, an address, or none
        #[arg(value_name = "KEY")]
        new: Named,
        /// Who holds it now: a keypair file, or an address that gets the transaction to sign [default: upgrade-authority.json beside the deployment file, or else --keypair, which pays]
        #[arg(long, alias = "unsigned", value_name = "KEY")]
        upgrade_authority: Option<Named>,
        #[command(flatten)]
        sending: Sending,
    },
}

impl Authority {
    pub fn run(self, context: &Context) -> Result<Report> {
        let client = context.client(context.named_deployment()?)?;
        let role_of = |is_owner| if is_owner { Role::Owner } else { Role::Posting };
        match self {
            Self::Propose {
                key,
                owner,
                signing,
                ..
            } => {
                let role = role_of(owner);
                let whom = key.map_or("nobody".to_owned(), |key| key.to_string());
                let result =
                    client.propose(role, key, &*signing.signer(context)?, &signing.options())?;
                Ok(signing.report(&result, &format!("{whom} is proposed as the {role}")))
            }
            Self::Accept { owner, signing } => {
                let (role, signer) = (role_of(owner), signing.signer(context)?);
                let key = signer.pubkey();
                let result = client.accept(role, &*signer, &signing.options())?;
                let mut report = signing.report(&result, &format!("{key} is the {role}"));
                if !owner
                    && result.status == Status::Done
                    && !client.deployment().memo_signers.contains(&key)
                {
                    report.line(
                        "To sign memos too, it must be added to the deployment file's memoSigners.",
                    );
                }
                Ok(report)
            }
            Self::Program {
                new,
                upgrade_authority,
                sending,
            } => {
                let new = new.address()?;
                // Once the role has gone to the new key, the old one has nothing left to sign.
                let is_done = client
                    .program()?
                    .is_some_and(|program| program.upgrade_authority == new);
                let present = new
                    .filter(|_| is_done)
                    .map(Named::Address)
                    .or(upgrade_authority);
                let signers = Signers::find(present.as_ref(), &client, context)?;
                let result = client.set_upgrade_authority(
                    new,
                    signers.keys(),
                    &signers.options(sending.options()),
                )?;
                let whom = new.map_or("nobody".to_owned(), |key| format!("only {key}"));
                let mut report = submitted(
                    &result,
                    &format!("{whom} can replace the program"),
                    sending.send,
                );
                if new.is_none() && client.deployment().log.is_none() {
                    report.line(
                        "The posting key of the original roots can then never be changed either.",
                    );
                }
                Ok(report)
            }
        }
    }
}
