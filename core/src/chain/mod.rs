//! Solana and EVM nodes, as little of them as we need. Every read on Solana is at `finalized`.

mod answers;
mod authorization;
mod effects;
mod evm;
mod fate;
mod history;
pub mod memo;
mod payer_history;
mod payment_chain;
mod reader;
mod replies;
mod rpc;
mod simulate;
mod solana;

pub use self::{
    answers::*, effects::*, evm::*, fate::*, history::*, payment_chain::*, reader::*, rpc::*,
    simulate::*, solana::*,
};
