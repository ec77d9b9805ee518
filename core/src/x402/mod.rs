//! The x402 protocol's own messages: terms, payments, settlements, and sellers' offers and receipts.

mod artifact;
mod eip712;
mod exchange;

mod mpp;
mod payload;
mod seal;
mod standing;

pub use self::{exchange::*, mpp::MPP_CHARGE, payload::*, seal::*, standing::*};
