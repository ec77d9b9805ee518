//! The built program and the built command, on LiteSVM and on Agave.
//!
//! Tests that need a validator or the published records are ignored by default. See
//! `docs/development.md`.

mod agave;
mod anchor_workspace;
mod cli;
mod compatibility;
mod embedding;
mod field_cases;
mod job;
mod layers;
mod ledger;
mod payments;
mod program;
mod real_answers;
mod real_data;
mod support;
mod x402;
