//! The one exception to "no file and no clock", behind the feature `os`, which the SDK turns on.
//!
//! The SDK has released methods such as `Record::read` and `Day::today`, and Rust lets only the
//! crate that defines a type give it methods. Nothing in the core calls these.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

use std::{
    fs::File,
    io::{Read, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::{
    deployment::Deployment,
    json,
    primitives::{AtPath, Day, Endpoint, Result, parent_folder},
    record::{ObserverKey, Record},
};

const MAX_KEY_FILE_BYTES: usize = 10_000;
/// A longer name may be a key that was typed in its place, so it is never shown.
const LONGEST_SHOWN_VARIABLE: usize = 40;

impl Day {
    /// The UTC day that it is, by the system's clock.
    pub fn today() -> Self {
        Self::containing(jiff::Timestamp::now()).expect("the clock is set to this millennium")
    }
}

impl Record {
    /// Reads a file as [`Record::parse`] reads bytes.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_file(path, json::MAX_BYTES)?).at(path)
    }
}

impl Deployment {
    /// Reads a deployment file. A sandbox that it names is relative to the file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut deployment = Self::parse(&read_file(path, json::MAX_BYTES)?).at(path)?;
        deployment.rpc = deployment.rpc.map(|rpc| rpc.under(parent_folder(path)));
        Ok(deployment)
    }

    /// Writes a deployment file, leaving out each node that is not known or declared to be public.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let folder = parent_folder(path);
        let folder = folder.canonicalize().at(folder)?;
        let mut stored =
            self.keeping_nodes(|_, node| node.sandbox().is_some() || self.may_show(node));
        stored.rpc = stored.rpc.as_ref().and_then(|rpc| storable(rpc, &folder));
        stored.payment_rpcs = stored
            .payment_rpcs
            .iter()
            .filter_map(|(network, rpc)| Some((network.clone(), storable(rpc, &folder)?)))
            .collect();

        // Unlike a key, it gets the usual permissions of a new file.
        let file = tempfile::Builder::new()
            .make_in(&folder, |path| File::create_new(path))
            .at(path)?;
        fill(&file, &json::published(&stored)).at(path)?;
        file.persist(path).map_err(|failed| failed.error).at(path)?;
        sync_folder(&folder).at(&folder)
    }
}

impl ObserverKey {
    /// Makes a key from the system's randomness.
    pub fn generate() -> Self {
        loop {
            if let Some(key) = Self::from_secret(random_bytes()) {
                return key;
            }
        }
    }

    /// Reads a key file. Its group may be able to read it, as with a mounted secret, but nobody
    /// else. The path `env:NAME` reads that environment variable instead.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let key = read_key_file(path)?.parse::<Self>().at(path)?;
        #[cfg(unix)]
        ensure!(
            key_variable(path).is_some()
                || std::os::unix::fs::MetadataExt::mode(&path.metadata().at(path)?) & 0o027 == 0,
            Input,
            "{}: others can read or change this key; `chmod 600` it",
            path.display()
        );
        Ok(key)
    }

    /// Writes a key file of mode 600. It never replaces one.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = alloy_primitives::hex::encode_prefixed(self.secret_bytes());
        write_key_file(path.as_ref(), &text)
    }
}

pub fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system supplies randomness");
    bytes
}

/// Reads just enough of a file to tell that it is over `limit`.
pub fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .at(path)?;
    Ok(bytes)
}

/// The environment variable that a key's path of the form `env:NAME` stands for.
pub fn key_variable(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("env:")
}

/// Nothing of a key gets into an error, even when it was typed in place of the path.
pub fn read_key_file(path: &Path) -> Result<String> {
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
pub fn write_key_file(path: &Path, key: &str) -> Result<()> {
    let folder = parent_folder(path);
    let file = NamedTempFile::new_in(folder).at(folder)?;
    fill(&file, format!("{key}\n").as_bytes()).at(path)?;
    file.persist_noclobber(path)
        .map_err(|failed| failed.error)
        .at(path)?;
    sync_folder(folder).at(folder)
}

/// Puts a folder's list of names on disk. Only Unix lets a folder be opened for that.
pub fn sync_folder(folder: &Path) -> std::io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}

fn fill(file: &NamedTempFile, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = file.as_file();
    file.write_all(bytes)?;
    file.sync_all()
}

/// The form of an endpoint for a file in `folder`. A URL that is more than an origin has none.
fn storable(endpoint: &Endpoint, folder: &Path) -> Option<Endpoint> {
    let Some(sandbox) = endpoint.sandbox() else {
        return Some(endpoint.clone());
    };
    let sandbox = sandbox.canonicalize().ok()?;
    let relative = sandbox.strip_prefix(folder).unwrap_or(&sandbox);
    Some(Endpoint::in_sandbox(Path::new(".").join(relative)))
}
