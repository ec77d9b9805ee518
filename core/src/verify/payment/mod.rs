//! The `payment` check: the chain shows the payer's money reaching the payee, around that day.
//!
//! It fails only on proof that the money did not. A transaction that may hold the payment, in a
//! shape that cannot be tied to one purchase, leaves it unknown.

mod check;
mod conclusion;
mod evm;
mod solana;
mod solana_transfers;

pub(crate) use self::{
    evm::{UPTO_PROXY, judge_on_evm},
    solana::{charged_by_escrow, judge_on_solana},
    solana_transfers::Movements,
};
