//! What the commands that send one transaction share.

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{NullSigner, Pubkey, SendOptions, Signer, Status, Submitted};

use crate::{
    context::{Context, Sending},
    output::Report,
};

#[derive(Args)]
pub struct Signing {
    /// Print the transaction for this key, such as a multisig's vault, to sign. No keypair is read
    #[arg(long, value_name = "PUBKEY", conflicts_with = "send")]
    unsigned: Option<Pubkey>,
    #[command(flatten)]
    sending: Sending,
}

impl Signing {
    pub fn signer(&self, context: &Context) -> Result<Box<dyn Signer>> {
        Ok(match &self.unsigned {
            Some(address) => Box::new(NullSigner::new(address)),
            None => Box::new(context.signer()?),
        })
    }

    pub fn options(&self) -> SendOptions {
        let mut options = self.sending.options();
        options.unsigned = self.unsigned.is_some();
        options
    }

    pub fn report(&self, result: &Submitted, effect: &str) -> Report {
        submitted(result, effect, self.sending.send)
    }
}

/// `effect` says what holds once the work is done.
pub fn submitted(result: &Submitted, effect: &str, was_sent: bool) -> Report {
    let mut report = Report::new(result.status, result);
    let meaning = match (result.status, result.cost) {
        (Status::Done, None) => format!("{effect} already"),
        (Status::Done, _) => effect.to_owned(),
        _ if result.unsigned.is_some() => {
            format!("once this is signed and sent, {effect}; then run this again to confirm it")
        }
        _ if was_sent => "not finalized yet; running this again is safe".to_owned(),
        _ => format!("nothing was sent; with --send, {effect}"),
    };
    report.result(result.status, meaning);
    report.field("account", result.account);
    if let Some(signature) = result.signature {
        report.field("transaction", signature);
    }
    if let Some(unsigned) = &result.unsigned {
        report.field("base64", &unsigned.transaction_base64);
        report.field("base58 message", &unsigned.message_base58);
    }
    report.cost(result.cost);
    report
}
