#![doc = include_str!("../README.md")]
#![deny(missing_docs)]

#[macro_use]
mod macros;

// These are the layers, lowest first. Each imports only from those above it in this list.
// The hidden ones hold nothing that the SDK exports.
pub mod primitives;

#[doc(hidden)]
pub mod json;

pub mod host;

pub mod tree;

pub mod record;

mod did;

#[doc(hidden)]
pub mod x402;

#[doc(hidden)]
pub mod call;

pub mod disclosure;

#[doc(hidden)]
pub mod document;

#[doc(hidden)]
pub mod leaf;

pub mod deployment;

#[doc(hidden)]
pub mod public;

#[doc(hidden)]
pub mod chain;

#[doc(hidden)]
pub mod web;

pub mod verify;

#[doc(hidden)]
pub mod reconcile;

pub mod books;

pub mod advice;

pub mod audit;

#[cfg(feature = "html")]
#[doc(hidden)]
pub mod html;

pub mod find;

#[doc(hidden)]
pub mod watch;

mod engine;

#[cfg(test)]
mod typescript;

pub use crate::{engine::Engine, json::canonicalize};
