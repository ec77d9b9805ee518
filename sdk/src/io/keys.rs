//! The Solana CLI's keypair files.

use std::path::Path;

use observation_roots_core::{
    os::{read_key_file, write_key_file},
    primitives::{AtPath, Error, Result},
};
use solana_keypair::Keypair;

/// Reads a Solana CLI keypair file. The path `env:NAME` reads that environment variable instead.
pub fn read_keypair(path: impl AsRef<Path>) -> Result<Keypair> {
    let path = path.as_ref();
    let numbers: Vec<u8> = serde_json::from_str(&read_key_file(path)?).unwrap_or_default();
    Keypair::try_from(&numbers[..])
        .map_err(|_| {
            Error::Input("not a Solana keypair: expected a JSON array of 64 numbers".to_owned())
        })
        .at(path)
}

/// Writes a Solana CLI keypair file of mode 600. It never replaces one.
pub fn write_keypair(path: impl AsRef<Path>, keypair: &Keypair) -> Result<()> {
    write_key_file(
        path.as_ref(),
        &serde_json::json!(keypair.to_bytes()[..]).to_string(),
    )
}
