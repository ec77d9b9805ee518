//! A sandbox for reading only. It takes no lock, so commands go on using the sandbox meanwhile.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::SystemTime,
};

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Result},
};
use serde_json::Value;

use super::cluster::Sandbox;

/// When a file was written, and its length.
type Stamp = (SystemTime, u64);

pub(crate) struct SandboxView {
    file: PathBuf,
    copy: Mutex<Option<(Stamp, Arc<Sandbox>)>>,
}

impl SandboxView {
    pub fn open(folder: &Path) -> Result<Self> {
        let view = Self {
            file: Sandbox::file_in(folder)?,
            copy: Mutex::default(),
        };
        view.newest()?;
        Ok(view)
    }

    /// The `result` that a node would give.
    pub fn answer(&self, method: &str, params: &Value) -> Result<Value> {
        ensure!(
            method != "sendTransaction",
            Input,
            "this view of the sandbox is read-only"
        );
        self.newest()?.answer(method, params)
    }

    fn newest(&self) -> Result<Arc<Sandbox>> {
        let found = fs::metadata(&self.file).at(&self.file)?;
        let stamp = (found.modified().at(&self.file)?, found.len());
        let mut copy = self.copy.lock().expect("no panic while it was held");
        if let Some((_, sandbox)) = copy.as_ref().filter(|(read, _)| *read == stamp) {
            return Ok(sandbox.clone());
        }
        let sandbox = Arc::new(Sandbox::copy_of(&self.file)?);
        *copy = Some((stamp, sandbox.clone()));
        Ok(sandbox)
    }
}
