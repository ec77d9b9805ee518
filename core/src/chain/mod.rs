//! Solana and EVM nodes, as little of them as we need. Every read on Solana is at `finalized`.

mod answers;
mod effects;
mod evm;
mod history;
pub mod memo;
mod reader;
mod replies;
mod rpc;
mod simulate;
mod solana;

pub use self::{
    answers::*, effects::*, evm::*, history::*, reader::*, rpc::*, simulate::*, solana::*,
};
