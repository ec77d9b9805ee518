//! Looks for payments on an EVM chain, in receipts and in the tokens' events.

mod blocks;
mod events;
mod search;
mod signed;
mod statement;

pub(super) use self::{
    search::{EvmSearch, asset_facts},
    statement::statement,
};
