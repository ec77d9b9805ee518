use observation_roots_core::{
    deployment::NewLog,
    ensure,
    primitives::{Kind, Result},
};
use observation_roots_interface::account::{Layout, Log};
use solana_signer::Signer;

use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

pub(crate) fn create_log(
    connection: &Connection,
    log: &NewLog,
    creator: &dyn Signer,
    payer: &dyn Signer,
    options: &SendOptions,
) -> Result<Submitted> {
    let target = connection
        .deployment()
        .for_log(log, creator.pubkey())?
        .target();
    let address = target.head_address();
    let fee_payer = payer.pubkey();
    connection.require_logs(fee_payer)?;
    submit(connection, address, &[creator, payer], options, |slot| {
        let account = connection.account(address, slot)?;
        let Some(Log {
            owner,
            authority,
            kind,
            ..
        }) = target.decode(account.as_ref())?
        else {
            let instruction = target.create_log(log, creator.pubkey(), fee_payer);
            return Ok(Some(Intent::creating(fee_payer, instruction, Log::SIZE)));
        };
        let kind = Kind::from(kind);
        ensure!(
            owner == log.owner && authority == log.posting_key && kind == log.kind,
            Conflict,
            "log {address} exists already, for {kind}, with owner {owner} and posting key {authority}"
        );
        Ok(None)
    })
}
