//! A watch's copy of the publisher's days. `seen` has each file as it was first published, and
//! `.incoming` has what a pass has found to be new or different, until the pass has judged it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use observation_roots_core::{
    audit::Archive,
    primitives::{AtPath, Day, Error, Hash32, Result, parent_folder},
};
use serde::Serialize;

use crate::io::durable;

/// The file that holds what the index has said of a day, in the format of a listing.
pub(super) const ENTRY: &str = "index-entry.json";
const INCOMING: &str = ".incoming";

/// How a file differs from the copy in `seen`, by its hash there and now.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Change {
    /// It is `None` for a new file.
    pub before: Option<Hash32>,
    /// It is `None` for one that is gone.
    pub now: Option<Hash32>,
}

/// The changes to one day, by the file's name.
pub(super) type Changes = BTreeMap<String, Change>;

pub(super) struct DiskArchive<'a> {
    pub folder: &'a Path,
    changes: Mutex<BTreeMap<Day, Changes>>,
    /// The first write that failed. It ends the pass before anything is remembered.
    failure: Mutex<Option<Error>>,
}

impl<'a> DiskArchive<'a> {
    pub fn open(folder: &'a Path) -> Result<Self> {
        let archive = Self {
            folder,
            changes: Mutex::default(),
            failure: Mutex::default(),
        };
        archive.clear_incoming()?;
        Ok(archive)
    }

    pub fn seen(&self, day: Day) -> PathBuf {
        self.folder.join(format!("seen/{day}"))
    }

    pub fn incoming(&self, day: Day) -> PathBuf {
        self.folder.join(INCOMING).join(day.to_string())
    }

    /// All that has been witnessed to be new or different.
    pub fn take_changes(&self) -> Result<BTreeMap<Day, Changes>> {
        match self.failure.lock().expect(HELD).take() {
            Some(failure) => Err(failure),
            None => Ok(std::mem::take(&mut self.changes.lock().expect(HELD))),
        }
    }

    /// Makes these incoming files the ones that the publisher is held to.
    pub fn accept<'n>(&self, day: Day, names: impl IntoIterator<Item = &'n String>) -> Result<()> {
        let seen = self.seen(day);
        let mut names = names.into_iter().peekable();
        if names.peek().is_none() {
            return Ok(());
        }
        fs::create_dir_all(&seen).at(&seen)?;
        for name in names {
            let incoming = self.incoming(day).join(name);
            match incoming.exists() {
                true => fs::rename(&incoming, seen.join(name)).at(&incoming)?,
                false => durable::remove(&seen.join(name))?,
            }
        }
        durable::sync_folder(&seen)
    }

    pub fn clear_incoming(&self) -> Result<()> {
        let incoming = self.folder.join(INCOMING);
        match incoming.exists() {
            true => fs::remove_dir_all(&incoming).at(&incoming),
            false => Ok(()),
        }
    }

    fn payments_path(&self, day: Day) -> PathBuf {
        self.folder.join(format!("payments/{day}.bin"))
    }

    fn write(&self, path: &Path, bytes: &[u8]) {
        let folder = parent_folder(path);
        if let Err(failure) = fs::create_dir_all(folder)
            .at(folder)
            .and_then(|()| durable::replace(path, bytes))
        {
            self.failure.lock().expect(HELD).get_or_insert(failure);
        }
    }
}

const HELD: &str = "no panic while it was held";

impl Archive for DiskArchive<'_> {
    fn witness(&self, day: Day, name: &str, bytes: Option<&[u8]>) {
        let before = fs::read(self.seen(day).join(name)).ok();
        // A file may be read twice in a pass, and a difference that has shown once is kept.
        if before.as_deref() == bytes {
            return;
        }
        if let Some(bytes) = bytes {
            self.write(&self.incoming(day).join(name), bytes);
        }
        let change = Change {
            before: before.map(Hash32::sha256),
            now: bytes.map(Hash32::sha256),
        };
        self.changes
            .lock()
            .expect(HELD)
            .entry(day)
            .or_default()
            .insert(name.to_owned(), change);
    }

    fn keep_payments(&self, day: Day, bytes: &[u8]) {
        if self.payments(day).as_deref() != Some(bytes) {
            self.write(&self.payments_path(day), bytes);
        }
    }

    fn payments(&self, day: Day) -> Option<Vec<u8>> {
        fs::read(self.payments_path(day)).ok()
    }
}
