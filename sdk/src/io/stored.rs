//! The values that a user keeps in a file of their own. The core defines them, and has no disk.

use std::path::Path;

use alloy_primitives::hex;
use observation_roots_core::{
    deployment::Deployment,
    ensure, json,
    primitives::{AtPath, Endpoint, Result, parent_folder},
    record::{ObserverKey, Record},
};

use super::{
    disk::read_file,
    durable,
    keys::{key_variable, read_key_file, write_key_file},
};

/// A value that is read from a file.
pub trait ReadFile: Sized {
    /// Reads it. An error names the path.
    fn read(path: impl AsRef<Path>) -> Result<Self>;
}

/// A value that is written to a file.
pub trait WriteFile {
    /// Writes it whole, or not at all.
    fn write(&self, path: impl AsRef<Path>) -> Result<()>;
}

impl ReadFile for Record {
    /// Reads a file as [`Record::parse`] reads bytes.
    fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_file(path, json::MAX_BYTES)?).at(path)
    }
}

impl ReadFile for Deployment {
    /// Reads a deployment file. A sandbox that it names is relative to the file.
    fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut deployment = Self::parse(&read_file(path, json::MAX_BYTES)?).at(path)?;
        deployment.rpc = deployment.rpc.map(|rpc| rpc.under(parent_folder(path)));
        Ok(deployment)
    }
}

impl WriteFile for Deployment {
    /// Writes a deployment file, leaving out each node that is not known or declared to be public.
    fn write(&self, path: impl AsRef<Path>) -> Result<()> {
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

        durable::write(path, &json::pretty(&stored))
    }
}

impl ReadFile for ObserverKey {
    /// Reads a key file. Its group may be able to read it, as with a mounted secret, but nobody
    /// else. The path `env:NAME` reads that environment variable instead.
    fn read(path: impl AsRef<Path>) -> Result<Self> {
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
}

impl WriteFile for ObserverKey {
    /// Writes a key file of mode 600. It never replaces one.
    fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = hex::encode_prefixed(self.secret_bytes());
        write_key_file(path.as_ref(), &text)
    }
}

/// The form of an endpoint for a file in `folder`.
fn storable(endpoint: &Endpoint, folder: &Path) -> Option<Endpoint> {
    let Some(sandbox) = endpoint.sandbox() else {
        return Some(endpoint.clone());
    };
    let sandbox = sandbox.canonicalize().ok()?;
    let relative = sandbox.strip_prefix(folder).unwrap_or(&sandbox);
    Some(Endpoint::in_sandbox(Path::new(".").join(relative)))
}
