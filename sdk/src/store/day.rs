use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{durable, sorted_names};
use crate::{
    Day, Digest, RecordId, Result, Signature, Summary, Tree,
    day::iso_time,
    entry::Entry,
    error::AtPath,
    json,
    record::{Anchor, AnchorStatus},
};

/// One day's folder. Its records are read one at a time.
#[derive(Clone, Debug)]
pub(crate) struct DayFolder {
    pub day: Day,
    pub path: PathBuf,
}

/// A day whose every record has been checked.
pub(crate) struct Contents {
    pub summary: Summary,
    pub network: String,
    pub digests: Vec<Digest>,
    /// The memo that the records name, if any does.
    pub memo: Option<Signature>,
    pub all_marked: bool,
}

impl DayFolder {
    pub fn new(folder: &Path, day: Day) -> Self {
        let path = folder.join(day.to_string());
        Self { day, path }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn record_path(&self, id: RecordId) -> PathBuf {
        self.file(&id.file_name())
    }

    /// In sequence order.
    pub fn entries(&self) -> Result<impl Iterator<Item = Result<Entry>>> {
        let ids = sorted_names(&self.path, RecordId::from_file_name)?;
        Ok(ids.into_iter().map(|id| self.entry(id)))
    }

    pub fn entry(&self, id: RecordId) -> Result<Entry> {
        let path = self.record_path(id);
        let entry = Entry::parse(&json::read_file(&path, json::MAX_BYTES)?).at(&path)?;
        ensure!(
            entry.id() == id,
            Invalid,
            "{} holds record {}",
            path.display(),
            entry.id()
        );
        Ok(entry)
    }

    /// What the day's first record claims, unchecked.
    pub fn claim(&self) -> Result<Anchor> {
        match self
            .entries()?
            .next()
            .transpose()?
            .and_then(|mut entry| entry.anchor_mut().take())
        {
            Some(anchor) => Ok(anchor),
            None => fail!(Input, "{} holds no records in a tree", self.path.display()),
        }
    }

    /// Checks every signature and proof, and rebuilds the root.
    pub fn check(&self) -> Result<Contents> {
        self.refuse_preview()?;
        let claim = self.claim()?;
        let mut contents = Contents {
            summary: claim.summary(),
            network: claim.network,
            digests: Vec::new(),
            memo: None,
            all_marked: true,
        };
        for entry in self.entries()? {
            let entry = entry?;
            contents
                .add(self.day, &entry)
                .at(&self.record_path(entry.id()))?;
        }
        let (summary, found) = (contents.summary, contents.digests.len());
        let root =
            Tree::of(summary.kind(), summary.first(), &contents.digests).map(|tree| tree.root());
        ensure!(
            root == Some(summary.root) && found == summary.count as usize,
            Invalid,
            "{}: its {found} records do not make the root of {} that they name",
            self.path.display(),
            summary.count
        );
        Ok(contents)
    }

    /// Writes the memo into every record. It can be interrupted and repeated.
    pub fn mark(&self, memo: Signature, time: Timestamp) -> Result<()> {
        for entry in self.entries()? {
            let mut entry = entry?;
            if let Some(anchor) = entry.anchor_mut()
                && anchor.status == AnchorStatus::Pending
            {
                anchor.status = AnchorStatus::Anchored;
                anchor.tx = Some(memo.to_string());
                anchor.anchored_at = Some(iso_time(time));
                durable::replace(&self.record_path(entry.id()), &entry.to_bytes())?;
            }
        }
        durable::sync_folder(&self.path)
    }
}

impl Contents {
    fn add(&mut self, day: Day, entry: &Entry) -> Result<()> {
        let (id, digest) = (entry.id(), entry.digest());
        let anchor = entry.check(digest)?;
        let due = self.summary.first() + self.digests.len() as u64;
        ensure!(id.day == day, Invalid, "it belongs to another day");
        ensure!(
            id.sequence == due,
            Invalid,
            "record number {due} is missing before it"
        );
        self.digests.push(digest);

        ensure!(
            anchor.summary() == self.summary && anchor.network == self.network,
            Invalid,
            "its anchor block differs from that of the day's first record"
        );
        let Some(named) = &anchor.tx else {
            self.all_marked = false;
            return Ok(());
        };
        let Ok(named) = named.parse() else {
            fail!(Invalid, "anchor.tx is not a transaction signature");
        };
        let first = *self.memo.get_or_insert(named);
        ensure!(
            first == named,
            Conflict,
            "it names memo {named}, and others name {first}"
        );
        Ok(())
    }
}
