//! Key files, and the environment variables that stand in for them.

use std::{io::Write, path::Path};

use observation_roots_core::{
    ensure, fail,
    primitives::{AtPath, Error, Result, parent_folder},
};
use solana_keypair::Keypair;
use tempfile::NamedTempFile;

use super::{disk::read_file, durable};

const MAX_KEY_FILE_BYTES: usize = 10_000;
/// A longer name may be a key that was typed in its place, so it is never shown.
const LONGEST_SHOWN_VARIABLE: usize = 40;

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

/// The environment variable that a key's path of the form `env:NAME` stands for.
pub(crate) fn key_variable(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("env:")
}

/// Nothing of a key gets into an error, even when it was typed in place of the path.
pub(crate) fn read_key_file(path: &Path) -> Result<String> {
    if let Some(variable) = key_variable(path) {
        return match std::env::var(variable) {
            Ok(key) if !key.trim().is_empty() => Ok(key),
            _ if variable.len() > LONGEST_SHOWN_VARIABLE => {
                fail!(
                    Input,
                    "expected the name of a variable after env:, not the key itself"
                )
            }
            _ => fail!(
                Input,
                "the environment variable {variable} is not set, or is empty"
            ),
        };
    }
    let name = path.to_string_lossy();
    let may_be_a_key =
        name.trim().starts_with('[') || (name.len() >= 64 && !name.contains(['/', '.']));
    ensure!(
        path.exists() || !may_be_a_key,
        Input,
        "expected the path of a key file, not the key itself"
    );
    let bytes = read_file(path, MAX_KEY_FILE_BYTES)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Writes a key to a new file of mode 600.
pub(crate) fn write_key_file(path: &Path, key: &str) -> Result<()> {
    let folder = parent_folder(path);
    let mut file = NamedTempFile::new_in(folder).at(folder)?;
    writeln!(file, "{key}")
        .and_then(|()| file.as_file().sync_all())
        .at(path)?;
    file.persist_noclobber(path)
        .map_err(|failed| failed.error)
        .at(path)?;
    durable::sync_folder(folder)
}
