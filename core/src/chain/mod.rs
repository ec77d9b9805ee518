//! Solana and EVM nodes, as little of them as we need. Every read on Solana is at `finalized`.

mod answers;
mod authorization;
mod control;
mod effects;
mod evm;
mod fate;
mod formats;
mod history;
pub mod memo;
mod payer_history;
mod payment_chain;
mod reader;
mod replies;
mod retractions;
mod rpc;
mod simulate;
mod solana;

pub use self::{
    answers::*, control::*, effects::*, evm::*, fate::*, formats::*, history::*, payment_chain::*,
    reader::*, retractions::*, rpc::*, simulate::*, solana::*,
};
