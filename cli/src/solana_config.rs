//! The Solana CLI's own config, from which `--url` and `--keypair` take their defaults.

use std::{fs, path::PathBuf};

use anyhow::{Context as _, Result, anyhow};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct SolanaConfig {
    pub json_rpc_url: String,
    keypair_path: PathBuf,
}

impl SolanaConfig {
    pub fn read() -> Result<Option<Self>> {
        let path = folder().join("cli/config.yml");
        if !path.exists() {
            return Ok(None);
        }
        let bytes = fs::read(&path).with_context(|| path.display().to_string())?;
        // The parser's own message could quote the URL, which may hold a key.
        serde_yaml::from_slice(&bytes)
            .map(Some)
            .map_err(|_| anyhow!("{} is not a valid Solana CLI config", path.display()))
    }

    pub fn keypair_path() -> Result<PathBuf> {
        Ok(Self::read()?.map_or_else(|| folder().join("id.json"), |config| config.keypair_path))
    }
}

fn folder() -> PathBuf {
    std::env::home_dir()
        .unwrap_or_default()
        .join(".config/solana")
}
