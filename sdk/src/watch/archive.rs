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
    public::{DayListing, MAX_INDEX_BYTES, Witness},
};
use serde::{Serialize, de::IgnoredAny};

use crate::io::{durable, load_json};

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

    /// Whether a file that is `wanted` has been witnessed to differ from its copy.
    pub fn has_seen_a_change(&self, wanted: impl Fn(&str) -> bool) -> bool {
        let changes = self.changes.lock().expect(HELD);
        changes
            .values()
            .flatten()
            .any(|(name, change)| change.before.is_some() && wanted(name))
    }

    /// What the index said of a day when it was last accepted.
    pub fn entry(&self, day: Day) -> Option<DayListing> {
        load_json(&self.seen(day).join(ENTRY), MAX_INDEX_BYTES).ok()
    }

    /// Deletes the copies among `changes` that are not what was once saved, and has those files count as
    /// new. The publisher cannot be held to them.
    pub fn drop_damaged(&self, day: Day, changes: &mut Changes) -> Result<()> {
        let seen = self.seen(day);
        if changes.values().all(|change| change.before.is_none()) {
            return Ok(());
        }
        let hashes = self.listed_hashes(day);
        for (name, change) in changes {
            let (path, Some(before)) = (seen.join(name), change.before) else {
                continue;
            };
            let is_whole = match hashes.get(name) {
                Some(listed) => *listed == before.to_bare_hex(),
                None => {
                    !name.ends_with(".json")
                        || load_json::<IgnoredAny>(&path, MAX_INDEX_BYTES).is_ok()
                }
            };
            if !is_whole {
                durable::remove(&path)?;
                change.before = None;
            }
        }
        Ok(())
    }

    /// The hash that the publisher gave for each file of a day, by its name.
    fn listed_hashes(&self, day: Day) -> BTreeMap<String, String> {
        let own = load_json(&self.seen(day).join(DayListing::FILE_NAME), MAX_INDEX_BYTES).ok();
        let mut hashes = BTreeMap::new();
        for listing in [self.entry(day), own].into_iter().flatten() {
            hashes.extend(
                listing
                    .day
                    .chunks()
                    .iter()
                    .map(|chunk| (chunk.file_name(), chunk.sha256.clone())),
            );
            hashes.extend(
                listing
                    .records
                    .into_iter()
                    .map(|listed| (listed.id.file_name(), listed.sha256)),
            );
        }
        hashes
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

impl Witness for DiskArchive<'_> {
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
}

impl Archive for DiskArchive<'_> {
    fn keep_payments(&self, day: Day, bytes: &[u8]) {
        if self.payments(day).as_deref() != Some(bytes) {
            self.write(&self.payments_path(day), bytes);
        }
    }

    fn payments(&self, day: Day) -> Option<Vec<u8>> {
        fs::read(self.payments_path(day)).ok()
    }
}
