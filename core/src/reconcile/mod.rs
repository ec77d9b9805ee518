//! Finds the payment of each purchase on its chain. What a seller says is only a hint of where to look.

mod chain;

mod evm;
mod join;
mod payer_history;
mod purchase;
mod solana;
mod solana_statement;
mod statement;

pub use self::{chain::*, purchase::*, statement::*};
