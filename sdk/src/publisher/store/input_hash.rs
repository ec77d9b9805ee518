//! The ways in which an input is hashed.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use alloy_primitives::hex;
use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Hash32, Result},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};

use crate::{
    io::{read_file, sha256_of_file},
    publisher::input::visible_names,
};

const MAX_LEDGER_BYTES: usize = 200_000_000;

/// An input, and its hash from before it was read.
pub(crate) struct HashedInput {
    pub(super) path: PathBuf,
    pub(super) sha256: String,
}

impl HashedInput {
    pub fn hash_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let hash = |path: &PathBuf| {
            Ok(Self {
                path: std::path::absolute(path).at(path)?,
                sha256: hash_input(path, |_| true)?,
            })
        };
        paths.iter().map(hash).collect()
    }
}

pub(super) fn hash_input(path: &Path, is_taken: fn(&str) -> bool) -> Result<String> {
    if !path.is_dir() {
        return hash_file(path);
    }
    let mut hasher = Sha256::new();
    for name in visible_names(path)? {
        let file = path.join(&name);
        if is_taken(&name) && file.is_file() {
            hasher.update(format!("{}  {name}\n", hash_file(&file)?));
        }
    }
    Ok(hex::encode(hasher.finalize()))
}

pub(super) fn hash_start(path: &Path, bytes: u64) -> Option<String> {
    let start = File::open(path).ok()?.take(bytes);
    Some(Hash32::sha256_of_stream(start).ok()?.to_bare_hex())
}

fn hash_file(path: &Path) -> Result<String> {
    Ok(sha256_of_file(path)?.to_bare_hex())
}

pub(super) fn hash_purchases(path: &Path, day: Day) -> Result<String> {
    #[derive(Deserialize)]
    struct Ledger<'a> {
        #[serde(borrow)]
        purchases: &'a RawValue,
    }
    let bytes = read_file(path, MAX_LEDGER_BYTES)?;
    let text = json::text(&bytes, MAX_LEDGER_BYTES).at(path)?;
    let ledger: Ledger = json::direct(&text).at(path)?;
    let prefix = format!("{day}|");
    let mut purchases = Vec::new();
    json::each_element(ledger.purchases.get().as_bytes(), |text| {
        let entry = json::parse(text.as_bytes())?;
        if entry["key"]
            .as_str()
            .is_some_and(|key| key.starts_with(&prefix))
        {
            purchases.push(entry);
        }
        Ok(())
    })
    .at(path)?;
    Ok(hex::encode(Sha256::digest(json::compact(
        &purchases.into(),
    ))))
}
