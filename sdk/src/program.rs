//! The program that this release was built with.

use observation_roots_core::primitives::Pubkey;

/// The program's address on mainnet, and in a sandbox.
pub const PROGRAM_ID: Pubkey = observation_roots_interface::ID;

/// The program as SBPF v3. It runs at any address.
pub const PROGRAM_BYTES: &[u8] = include_bytes!("../program/observation_roots.so");
