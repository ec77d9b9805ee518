#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "idl-build"), no_std)]
#![deny(missing_docs)]

extern crate alloc;

pub mod account;
pub mod address;
mod answer;
mod bytes;
#[cfg(feature = "client")]
pub mod client;
pub mod cpi;
mod day;
mod eip712;
mod error;
mod evidence;
pub mod guard;
pub mod instruction;
pub mod merkle;
mod observation;
mod serialize;
#[doc(hidden)]
pub mod wire;

pub use solana_address::Address;

pub use crate::{
    address::ID,
    day::Day,
    error::RootsError,
    evidence::{Evidence, Text},
    observation::{ObservationFields, StrField, Verdict},
};
