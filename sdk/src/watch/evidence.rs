//! Judges what has changed in a publisher's files, and keeps both versions where they contradict.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    audit::{Archive, Pass, Severity},
    json,
    primitives::{AtPath, Count, Day, Result, sha256_hex},
    public::{DayListing, MAX_INDEX_BYTES},
};

use super::archive::{Change, Changes, DiskArchive};
use crate::{
    alerts::{Alert, AlertKind},
    io::{durable, load_json, sorted_names},
};

/// What the index has said of a day, in the format of a listing.
const ENTRY: &str = "index-entry.json";
/// These change whenever a day gains a record.
const LISTS: [&str; 2] = [ENTRY, DayListing::FILE_NAME];

/// A day whose files are not as they were.
pub(super) struct ChangedDay {
    pub day: Day,
    /// The files that differ or are gone.
    changes: Changes,
    has_fault: bool,
    /// The folder that holds both versions, if the change is more than a day's usual growth.
    pub evidence: Option<PathBuf>,
}

/// Keeps the files that are new, and the evidence of any contradiction. A day that could not be read
/// in full is left for later, since a host's error page is not the publisher's word.
pub(super) fn judge_changes(archive: &DiskArchive, pass: &Pass) -> Result<Vec<ChangedDay>> {
    for (&day, entry) in &pass.entries {
        archive.witness(day, ENTRY, entry.as_ref().map(json::published).as_deref());
    }
    let mut changed = Vec::new();
    for (day, changes) in archive.take_changes()? {
        let has_fault = pass
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Fault && finding.day == Some(day));
        if pass.unread.contains(&day) && !has_fault {
            continue;
        }
        let (new, changes): (Changes, Changes) = changes
            .into_iter()
            .partition(|(_, change)| *change == Change::New);
        let mut found = ChangedDay {
            day,
            changes,
            has_fault,
            evidence: None,
        };
        if found.is_contradiction(archive, pass) {
            found.evidence = Some(found.keep_evidence(archive, &new)?);
        }
        // What is new under another root or beside an error page must not pass for what was seen.
        if !has_fault || (found.changes.is_empty() && !pass.unread.contains(&day)) {
            archive.accept(day, new.keys())?;
        }
        changed.push(found);
    }
    Ok(changed)
}

impl ChangedDay {
    fn is_contradiction(&self, archive: &DiskArchive, pass: &Pass) -> bool {
        if self.has_fault {
            return !self.changes.is_empty();
        }
        let has_rewritten_a_file = self
            .changes
            .keys()
            .any(|name| !LISTS.contains(&name.as_str()));
        has_rewritten_a_file && !self.has_just_been_anchored(archive, pass)
    }

    /// Records that were published before their memo come to name it.
    fn has_just_been_anchored(&self, archive: &DiskArchive, pass: &Pass) -> bool {
        let before =
            load_json::<DayListing>(&archive.seen(self.day).join(ENTRY), MAX_INDEX_BYTES).ok();
        let now = pass.entries.get(&self.day).and_then(Option::as_ref);
        before.zip(now).is_some_and(|(before, now)| {
            before.day.root == now.day.root
                && before.day.anchor.tx.is_none()
                && now.day.anchor.tx.is_some()
        })
    }

    /// The folder is named for the changes, so a standing contradiction is kept once. `before` gets
    /// the whole day, and `after` the files that are different or `new`.
    fn keep_evidence(&self, archive: &DiskArchive, new: &Changes) -> Result<PathBuf> {
        let described =
            BTreeMap::from_iter(self.changes.iter().map(|(name, change)| match change {
                Change::Other(hash) => (name, Some(hash)),
                _ => (name, None),
            }));
        let name = format!(
            "{}-{:.12}",
            self.day,
            sha256_hex(&json::published(&described))
        );
        let folder = archive.folder.join("evidence").join(name);
        if folder.exists() {
            return Ok(folder);
        }
        let partial = durable::partial(&folder);
        fs::remove_dir_all(&partial).ok();
        let seen = archive.seen(self.day);
        link_all(
            &seen,
            sorted_names(&seen, |name| Some(name.to_owned()))?.iter(),
            &partial.join("before"),
        )?;
        let present = self
            .changes
            .iter()
            .chain(new)
            .filter(|(_, change)| **change != Change::Gone);
        link_all(
            &archive.incoming(self.day),
            present.map(|(name, _)| name),
            &partial.join("after"),
        )?;
        durable::rename(&partial, &folder)?;
        Ok(folder)
    }

    pub fn alert(&self, evidence: &Path) -> Alert {
        let mut names = self.changes.keys();
        let first = names
            .clone()
            .find(|name| !LISTS.contains(&name.as_str()))
            .or(names.next());
        let message = format!(
            "{} is not as it was published before, in {} such as {}; both versions are in {}",
            self.day,
            Count(self.changes.len(), "file"),
            first.map_or("", String::as_str),
            evidence.display()
        );
        Alert::new(AlertKind::Contradiction, Some(self.day), message)
    }

    /// Holds the publisher to the new version from now on, unless that has a fault.
    pub fn accept(&self, archive: &DiskArchive) -> Result<()> {
        archive.accept(self.day, self.changes.keys().filter(|_| !self.has_fault))
    }
}

/// A file of the archive is only ever replaced as a whole, so a link to it keeps its bytes.
fn link_all<'n>(from: &Path, names: impl Iterator<Item = &'n String>, to: &Path) -> Result<()> {
    fs::create_dir_all(to).at(to)?;
    for name in names {
        fs::hard_link(from.join(name), to.join(name)).at(to)?;
    }
    durable::sync_folder(to)
}
