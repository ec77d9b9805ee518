//! Sets the original roots up, and posts a day from its values alone.

use observation_roots_core::{
    ensure,
    primitives::{Pubkey, Result, Summary},
};
use observation_roots_interface::account::{Config, Layout};
use solana_signer::Signer;

use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

pub(crate) fn initialize(
    connection: &Connection,
    upgrade_authority: &dyn Signer,
    posting_key: Pubkey,
    options: &SendOptions,
) -> Result<Submitted> {
    let target = connection.target();
    let payer = upgrade_authority.pubkey();
    ensure!(
        target.log.is_none(),
        Input,
        "this deployment names a log, which needs no initializing"
    );
    let address = target.head_address();
    submit(connection, address, &[upgrade_authority], options, |slot| {
        let program = target.program;
        let accounts = connection.accounts(&[program, address], slot)?;
        ensure!(
            accounts[0].is_some(),
            Input,
            "no program is deployed at {program}"
        );
        let Some(Config { authority, .. }) = target.decode(accounts[1].as_ref())? else {
            return Ok(Some(Intent::creating(
                payer,
                target.initialize(payer, posting_key),
                Config::SIZE,
            )));
        };
        ensure!(
            authority == posting_key,
            Conflict,
            "the program is already initialized, with posting key {authority}"
        );
        Ok(None)
    })
}

pub(crate) fn post_root(
    connection: &Connection,
    summary: &Summary,
    posting_key: &dyn Signer,
    options: &SendOptions,
) -> Result<Submitted> {
    let target = connection.target();
    let authority = posting_key.pubkey();
    ensure!(
        summary.kind() == target.kind,
        Input,
        "this deployment holds {}: observations take an observer, and documents take none",
        target.kind
    );
    ensure!(
        summary.first() >= 1,
        Input,
        "sequence numbers start at 1, so no record could be proven against this root"
    );
    let address = target.day_address(summary.day);
    submit(connection, address, &[posting_key], options, |slot| {
        if connection.posted_as(summary, slot)?.is_some() {
            return Ok(None);
        }
        connection.require_posting_key(authority)?;
        Ok(Some(Intent::creating(
            authority,
            target.post(summary, authority),
            target.day_size(),
        )))
    })
}
