//! The program that this release was built with.

use observation_roots_core::primitives::Pubkey;

/// The program's address on mainnet, unless `OBSERVATION_ROOTS_ID` names another at compile time.
pub const PROGRAM_ID: Pubkey = observation_roots_interface::ID;

/// The program as SBPF v3, built for the address on mainnet.
pub const PROGRAM_BYTES: &[u8] = include_bytes!("../program/observation_roots.so");
