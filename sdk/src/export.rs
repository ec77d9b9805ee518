//! Single records out of a working or a public folder, each in files that verify on their own.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    Client, Day, Deployment, Digest, Location, Record, RecordId, Result, Tree,
    entry::Entry,
    error::AtPath,
    index::{DigestList, Index, MAX_INDEX_BYTES},
    json,
    mishap::Mishap,
    packed::{Chunk, Item, Lines, MAX_CHUNK_BYTES},
    record::Anchor,
    store::{DayFolder, durable},
};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExportOptions {
    /// For each download, with its retries.
    pub deadline: Duration,
    /// If there is one, a record that none of its observers signed is refused.
    pub deployment: Option<Deployment>,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            deadline: Client::DEADLINE,
            deployment: None,
        }
    }
}

/// Writes each record into `out`, and returns the files. A record of a packed day gets its proof
/// here. `from` is a working folder, or the path or URL of a public folder or of its index.
///
/// A record is written only if it is the one that was asked for, and its signature and its proof
/// hold. No chain is asked.
pub fn export(ids: &[RecordId], from: &Location, out: &Path) -> Result<Vec<PathBuf>> {
    export_with(ids, from, out, &ExportOptions::default())
}

/// As [`export`], with options.
pub fn export_with(
    ids: &[RecordId],
    from: &Location,
    out: &Path,
    options: &ExportOptions,
) -> Result<Vec<PathBuf>> {
    let source = Source::open(from, options.deadline)?;
    let ids = Vec::from_iter(BTreeSet::from_iter(ids.iter().copied()));
    let mut written = Vec::new();
    for ids in ids.chunk_by(|a, b| a.day == b.day) {
        let packed = source.packed_day(ids[0].day)?;
        for &id in ids {
            let item = match &packed {
                Some(day) => source.cut(day, id)?,
                None => source.copy(id)?,
            };
            let Some(item) = item else {
                let day = source.index.as_ref().and_then(|index| index.day(id.day));
                let is_in_root = day.is_some_and(|day| day.summary().position(id).is_some());
                let remark = if is_in_root {
                    ", which is in its day's root and may be withheld"
                } else {
                    ""
                };
                fail!(Input, "{from} does not hold {id}{remark}");
            };
            check(&item, options.deployment.as_ref()).map_err(|error| error.within(id))?;
            fs::create_dir_all(out).at(out)?;
            for (name, bytes) in item.files() {
                let path = out.join(name);
                if fs::read(&path).ok().as_ref() != Some(&bytes) {
                    durable::create(&path, &bytes)?;
                }
                written.push(path);
            }
        }
    }
    Ok(written)
}

fn check(item: &Item, deployment: Option<&Deployment>) -> Result<()> {
    let entry = &item.entry;
    let digest = entry.digest();
    entry.check(digest)?;
    if let Some(document) = &item.document {
        ensure!(
            Digest::of_document(document.as_bytes())? == digest,
            Invalid,
            "the document is not the one that its proof names"
        );
    }
    let Some(deployment) = deployment else {
        return Ok(());
    };
    deployment.require_target_of(entry)?;
    match entry.record().and_then(Record::observer_address) {
        Some(observer) => deployment.require_observer(observer, entry.id().day),
        None => Ok(()),
    }
}

struct Source {
    folder: Location,
    /// A working folder has none.
    index: Option<Index>,
    deadline: Duration,
}

struct PackedDay {
    anchor: Anchor,
    chunks: Vec<Chunk>,
    tree: Tree,
}

impl Source {
    fn open(from: &Location, deadline: Duration) -> Result<Self> {
        let (folder, listing) = Index::locate(from);
        let bytes = match listing == *from || folder.path().is_none() {
            true => Some(listing.require(MAX_INDEX_BYTES, deadline)?),
            false => listing.read(MAX_INDEX_BYTES, deadline)?,
        };
        let index = bytes.map(|bytes| Index::parse(&bytes)).transpose();
        Ok(Self {
            index: index.map_err(|error| error.within(&listing))?,
            folder,
            deadline,
        })
    }

    /// A record that has a file of its own.
    fn copy(&self, id: RecordId) -> Result<Option<Item>> {
        let file = self.folder.child(&id.public_file());
        let document_file = self.folder.child(&id.document_file());
        let Some(bytes) = file.read(json::MAX_BYTES, self.deadline)? else {
            return Ok(None);
        };
        let entry = Entry::parse(&bytes).map_err(|error| error.within(&file))?;
        ensure!(
            entry.id() == id,
            Input,
            "{file}: {id} was asked for, and this is {}",
            entry.id()
        );
        let document = match &self.index {
            Some(index) => {
                let listed = index.records.iter().find(|listed| listed.id == id);
                let Some((listed, day)) = listed.zip(index.day(id.day)) else {
                    return Ok(None);
                };
                // Other line ends or spacing are undone, since the record is written afresh.
                let as_listed = match Mishap::of_record(listed, &bytes) {
                    Some(_) => entry.to_bytes(),
                    None => bytes,
                };
                listed
                    .check(&as_listed, day)
                    .map_err(|error| error.within(&file))?;
                let has_document = listed.document.is_some() && !id.kind.is_signed();
                has_document
                    .then(|| document_file.require(json::MAX_BYTES, self.deadline))
                    .transpose()?
            }
            None if id.kind.is_signed() => None,
            None => document_file.read(json::MAX_BYTES, self.deadline)?,
        };
        let document = document.map(|bytes| json::kept_text(&bytes)).transpose();
        Ok(Some(Item {
            entry,
            document: document.map_err(|error| error.within(&document_file))?,
        }))
    }

    /// `None` if the day is not packed.
    fn packed_day(&self, day: Day) -> Result<Option<PackedDay>> {
        let found = match (&self.index, self.folder.path()) {
            (None, Some(path)) => {
                let built = DayFolder::new(path, day);
                let manifest = built.manifest()?;
                manifest
                    .map(|manifest| built.claim().map(|anchor| (anchor, manifest.chunks)))
                    .transpose()?
            }
            (index, _) => index
                .as_ref()
                .and_then(|index| index.day(day))
                .filter(|listed| listed.packed.is_some())
                .map(|listed| (listed.anchor_block(), listed.chunks().to_vec())),
        };
        let Some((anchor, chunks)) = found else {
            return Ok(None);
        };
        let file = self.folder.child(&DigestList::file(day));
        let list = DigestList::parse(&file.require(MAX_INDEX_BYTES, self.deadline)?);
        let tree = list
            .map_err(crate::Error::into_input)
            .and_then(|list| list.tree(&anchor.summary()))
            .map_err(|error| error.within(&file))?;
        Ok(Some(PackedDay {
            anchor,
            chunks,
            tree,
        }))
    }

    /// A record of a packed day, with its proof.
    fn cut(&self, day: &PackedDay, id: RecordId) -> Result<Option<Item>> {
        let summary = day.anchor.summary();
        let Some(position) = summary.position(id) else {
            return Ok(None);
        };
        for chunk in day.chunks.iter().filter(|chunk| chunk.covers(id.sequence)) {
            let file = self.folder.child(&chunk.file(id.day));
            let bytes = file.require(MAX_CHUNK_BYTES, self.deadline)?;
            if let Err(altered) = chunk.check(&bytes) {
                match Mishap::of_chunk(chunk, &summary, &bytes) {
                    Some(mishap) => fail!(Input, "{file} {mishap}"),
                    None => return Err(altered.within(&file)),
                }
            }
            for line in Lines::of(bytes).each() {
                let mut item = Item::from_line(id.kind, line)?;
                if item.entry.id() == id {
                    *item.entry.anchor_mut() = Some(day.anchor.at(&day.tree, position));
                    return Ok(Some(item));
                }
            }
        }
        Ok(None)
    }
}
