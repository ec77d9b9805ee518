//! Sends a transaction that the program itself allows only once, and so needs no journal.

use observation_roots_core::primitives::{Pubkey, Result, Signature, Status};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};
use solana_signer::Signer;

use super::{
    connection::Connection,
    draft::{Cost, Intent, Signed},
    options::SendOptions,
    retry_policy::RetryPolicy,
    unsigned::Unsigned,
};

/// How a request to change one account ended.
#[serde_as]
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Submitted {
    /// It is `Done`, or `Pending` after a dry run or when time ran out.
    pub status: Status,
    /// The account that was to be made or changed.
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    /// The last transaction that was sent, unless it is known to have failed.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub signature: Option<Signature>,
    /// What it costs, unless there was nothing to do.
    pub cost: Option<Cost>,
    /// The transaction for someone else to sign, if that was asked for and there is something to
    /// do.
    pub unsigned: Option<Unsigned>,
}

/// Sends until the work is done. `remaining` reads the chain at a slot or later, and returns
/// what is left to do.
pub(crate) fn submit(
    connection: &Connection,
    account: Pubkey,
    keys: &[&dyn Signer],
    options: &SendOptions,
    remaining: impl Fn(u64) -> Result<Option<Intent>>,
) -> Result<Submitted> {
    let mut retries = RetryPolicy::new(connection, options);
    let mut attempt: Option<Signed> = None;
    let mut cost = None;
    let mut unsigned = None;
    let mut advance = |retries: &mut RetryPolicy| -> Result<Status> {
        let tip = connection.tip()?;
        let intent = remaining(tip.slot)?;
        if let Some(signed) = &attempt
            && connection
                .transaction(&signed.signature())?
                .is_some_and(|tx| !tx.succeeded)
        {
            attempt = None;
            retries.count_failure()?;
        }
        let Some(intent) = intent else {
            return Ok(Status::Done);
        };
        if options.unsigned {
            unsigned = Some(intent.unsigned(connection, tip.slot)?);
        } else if attempt
            .as_ref()
            .is_none_or(|signed| tip.is_past(signed.last_valid_height))
        {
            let draft = intent.draft(connection, options.max_fee, tip.slot)?;
            cost = Some(draft.cost);
            attempt = options
                .send
                .then(|| draft.sign(connection, keys))
                .transpose()?;
        }
        if let Some(signed) = &attempt {
            connection.send(&signed.transaction)?;
        }
        Ok(Status::Pending)
    };
    let status = loop {
        match advance(&mut retries) {
            Ok(Status::Pending) if !options.unsigned && retries.wait() => {}
            Ok(status) => break status,
            Err(error) => retries.endure(error)?,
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
