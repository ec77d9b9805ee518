//! Key files. Nothing of a key gets into an error, even when it was typed in place of a path.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, path::Path};

use solana_keypair::Keypair;

use super::durable;
use crate::{Error, ObserverKey, Result, error::AtPath, json};

const MAX_KEY_FILE_BYTES: usize = 10_000;

/// Reads a Solana CLI keypair file.
pub fn read_keypair(path: impl AsRef<Path>) -> Result<Keypair> {
    let path = path.as_ref();
    let numbers: Vec<u8> = serde_json::from_str(&read_text(path)?).unwrap_or_default();
    Keypair::try_from(&numbers[..])
        .map_err(|_| {
            Error::Input("not a Solana keypair: expected a JSON array of 64 numbers".to_owned())
        })
        .at(path)
}

/// Writes a Solana CLI keypair file of mode 600. It never replaces one.
pub fn write_keypair(path: impl AsRef<Path>, keypair: &Keypair) -> Result<()> {
    write_text(
        path.as_ref(),
        &serde_json::json!(keypair.to_bytes()[..]).to_string(),
    )
}

impl ObserverKey {
    /// Reads a key file. Its group may be able to read it, as with a mounted secret, but nobody else.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let key = read_text(path)?.parse::<Self>().at(path)?;
        let mode = fs::metadata(path).at(path)?.permissions().mode();
        ensure!(
            mode & 0o027 == 0,
            Input,
            "{}: others can read or change this key; `chmod 600` it",
            path.display()
        );
        Ok(key)
    }

    /// Writes a key file of mode 600. It never replaces one.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        write_text(path.as_ref(), &self.expose())
    }
}

fn write_text(path: &Path, key: &str) -> Result<()> {
    let folder = durable::parent(path);
    let mut file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    writeln!(file, "{key}").at(path)?;
    file.as_file().sync_all().at(path)?;
    file.persist_noclobber(path)
        .map_err(|failed| failed.error)
        .at(path)?;
    durable::sync_folder(folder)
}

fn read_text(path: &Path) -> Result<String> {
    let name = path.to_string_lossy();
    let may_be_a_key =
        name.trim().starts_with('[') || (name.len() >= 64 && !name.contains(['/', '.']));
    ensure!(
        path.exists() || !may_be_a_key,
        Input,
        "expected the path of a key file, not the key itself"
    );
    let bytes = json::read_file(path, MAX_KEY_FILE_BYTES)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
