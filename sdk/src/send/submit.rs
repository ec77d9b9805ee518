//! Sends a transaction that the program itself allows only once, and so needs no journal.

use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use super::{Cost, Intent, Patience, SendOptions, Signed, Unsigned};
use crate::{Client, Pubkey, Result, Signature, Signer, Status};

/// How a request to change one account ended.
#[serde_as]
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Submitted {
    /// `Done`, or `Pending` after a dry run or when time ran out.
    pub status: Status,
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    /// The last transaction that was sent, unless it is known to have failed.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub signature: Option<Signature>,
    /// `None` if there was nothing to do.
    pub cost: Option<Cost>,
    /// If it was asked for, and there is something to do.
    pub unsigned: Option<Unsigned>,
}

impl Client {
    /// Sends until the work is done. `remaining` reads the chain at a slot or later, and returns
    /// what is left to do.
    pub(crate) fn submit(
        &self,
        account: Pubkey,
        keys: &[&dyn Signer],
        options: &SendOptions,
        remaining: impl Fn(u64) -> Result<Option<Intent>>,
    ) -> Result<Submitted> {
        let mut patience = Patience::new(self, options);
        let mut attempt: Option<Signed> = None;
        let (mut cost, mut unsigned) = (None, None);
        let mut advance = |patience: &mut Patience| -> Result<Status> {
            let chain = self.chain()?;
            let tip = chain.tip()?;
            let intent = remaining(tip.slot)?;
            if let Some(signed) = &attempt
                && chain
                    .transaction(&signed.signature())?
                    .is_some_and(|tx| !tx.succeeded)
            {
                attempt = None;
                patience.count_failure()?;
            }
            let Some(intent) = intent else {
                return Ok(Status::Done);
            };
            if options.unsigned {
                unsigned = Some(intent.unsigned(self, tip.slot)?);
            } else if attempt
                .as_ref()
                .is_none_or(|signed| tip.is_past(signed.last_valid_height))
            {
                let draft = intent.draft(self, options.max_fee, tip.slot)?;
                cost = Some(draft.cost);
                attempt = options.send.then(|| draft.sign(self, keys)).transpose()?;
            }
            if let Some(signed) = &attempt {
                chain.send(&signed.transaction)?;
            }
            Ok(Status::Pending)
        };
        let status = loop {
            match advance(&mut patience) {
                Ok(Status::Pending) if !options.unsigned && patience.wait() => {}
                Ok(status) => break status,
                Err(error) => patience.endure(error)?,
            }
        };
        Ok(Submitted {
            status,
            account,
            signature: attempt.map(|signed| signed.signature()),
            cost,
            unsigned,
        })
    }
}
