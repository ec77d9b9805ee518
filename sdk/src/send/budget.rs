//! A transaction's compute limit, and what it pays for that.

use observation_roots_core::{
    chain::MAX_COMPUTE_UNITS,
    ensure,
    primitives::{Pubkey, Result},
};
use solana_compute_budget_interface::ComputeBudgetInstruction;
use solana_instruction::Instruction;
use solana_transaction::versioned::VersionedTransaction;

use super::connection::Connection;

pub(super) const LAMPORTS_PER_SIGNATURE: u64 = 5_000;
const MICRO_LAMPORTS: u64 = 1_000_000;
/// Nodes report the lowest price of each block, which is often zero.
const MIN_PRICE: u64 = 10_000;

#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub limit: u32,
    /// In micro-lamports a compute unit.
    pub price: u64,
}

impl Budget {
    /// The budget of a simulation, which finds out what the real one has to be.
    pub const TRIAL: Self = Self {
        limit: MAX_COMPUTE_UNITS,
        price: 0,
    };

    /// The budget of a transaction that took `units` in simulation, for at most `max_priority_fee`.
    pub fn for_run(
        connection: &Connection,
        units: u64,
        writable: &[Pubkey],
        max_priority_fee: u64,
    ) -> Result<Self> {
        // Lamports sent to a new account's address in the meantime change the cost a little.
        let limit = (units.saturating_mul(6) / 5)
            .saturating_add(5_000)
            .min(MAX_COMPUTE_UNITS.into());
        let highest_price = max_priority_fee.saturating_mul(MICRO_LAMPORTS) / limit;
        Ok(Self {
            limit: limit as u32,
            price: going_price(connection, writable)?.min(highest_price),
        })
    }

    /// In lamports.
    pub fn priority_fee(self) -> u64 {
        (self.price * u64::from(self.limit)).div_ceil(MICRO_LAMPORTS)
    }

    /// How a transaction before version 1 states it.
    pub fn instructions(self) -> [Instruction; 2] {
        [
            ComputeBudgetInstruction::set_compute_unit_limit(self.limit),
            ComputeBudgetInstruction::set_compute_unit_price(self.price),
        ]
    }
}

/// The fee for a transaction's signatures, which has to be within `max_fee`.
pub(super) fn base_fee(transaction: &VersionedTransaction, max_fee: u64) -> Result<u64> {
    let fee = LAMPORTS_PER_SIGNATURE * transaction.signatures.len() as u64;
    ensure!(
        fee <= max_fee,
        Input,
        "the fee is at least {fee} lamports, over the cap of {max_fee}"
    );
    Ok(fee)
}

/// A price that got into three of every four recent blocks.
fn going_price(connection: &Connection, writable: &[Pubkey]) -> Result<u64> {
    let mut prices = connection.recent_prices(writable)?;
    prices.sort_unstable();
    Ok(prices
        .get(prices.len() * 3 / 4)
        .map_or(MIN_PRICE, |&price| price.max(MIN_PRICE)))
}
