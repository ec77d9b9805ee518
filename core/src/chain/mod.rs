//! Solana and EVM nodes, as little of them as we need. Every read on Solana is at `finalized`.

mod answers;
mod control;
mod effects;
mod evm;
mod evm_queries;
mod formats;
pub mod memo;
mod memo_search;
mod program_bytes;
mod reader;
mod replies;
mod retractions;
mod rpc;
mod simulate;
mod solana;
mod tempo;

pub use self::{
    answers::*, control::*, effects::*, evm::*, evm_queries::*, formats::*, memo_search::*,
    program_bytes::*, reader::*, retractions::*, rpc::*, simulate::*, solana::*, tempo::*,
};
