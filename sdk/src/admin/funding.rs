//! What a wallet must hold before a long series of transactions starts, and where that may come from.

use std::time::Duration;

use observation_roots_core::{
    fail,
    primitives::{Error, Pubkey, Result},
    record::networks::MAINNET,
};

use crate::send::{Connection, Cost};

/// An airdrop is final well within this time.
const SECONDS_TO_ARRIVE: u32 = 60;

/// Fails with [`Error::Funds`] unless `payer` can pay that, and still hold its own rent.
pub(crate) fn require_funds(connection: &Connection, payer: Pubkey, cost: Cost) -> Result<()> {
    let balance = connection.balance(payer, 0)?;
    let needed = cost
        .rent
        .saturating_add(cost.fee)
        .saturating_add(connection.rent(0)?);
    match balance < needed {
        true => Err(Error::Funds {
            payer,
            balance,
            needed,
        }),
        false => Ok(()),
    }
}

/// Waits until the lamports have come. It gives `false` on a cluster that has no faucet to ask.
pub(crate) fn airdrop(connection: &Connection, wallet: Pubkey, lamports: u64) -> Result<bool> {
    if connection.cluster.is_sandbox || connection.deployment().network() == MAINNET {
        return Ok(false);
    }
    let before = connection.balance(wallet, 0)?;
    connection.request_airdrop(wallet, lamports)?;
    for _ in 0..SECONDS_TO_ARRIVE {
        if connection.balance(wallet, 0)? > before {
            return Ok(true);
        }
        connection.pause(Duration::from_secs(1));
    }
    fail!(
        Unavailable,
        "the faucet took the request, and nothing has come"
    )
}
