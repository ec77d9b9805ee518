//! Single records out of a working or a public folder, each in files that verify on their own.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use observation_roots_core::{
    deployment::Deployment,
    fail, json,
    leaf::Leaf,
    primitives::{AtPath, Day, Location, RecordId, Result},
    public::{
        DayInFolder, DayListing, Folder, MAX_RETRACTION_FILE_BYTES, PackedDay, RetractionFile,
        check_extracted,
    },
    record::Record,
    verify::DEFAULT_DEADLINE,
};
use pollster::block_on;

use super::store::{DayFolder, Retractions};
use crate::io::{DiskAndWeb, durable, require_private_place};

/// How records are fetched, and whom they are held to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExportOptions {
    /// The time allowed for each download, with its retries.
    pub deadline: Duration,
    /// If there is one, a record that none of its observers signed is refused.
    pub deployment: Option<Deployment>,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            deadline: DEFAULT_DEADLINE,
            deployment: None,
        }
    }
}

/// Writes each record into `out`, and returns the files. A record of a packed day gets its proof
/// here. `from` is a working folder, or the path or URL of a public folder or of its index.
///
/// A record is written only if it is the one that was asked for, and its signature and its proof
/// hold. No chain is asked. If the folder has the file of its retraction, that is written too.
pub fn export(
    ids: &[RecordId],
    from: &Location,
    out: &Path,
    options: &ExportOptions,
) -> Result<Vec<PathBuf>> {
    require_private_place(out)?;
    let web = DiskAndWeb {
        deadline: options.deadline,
    };
    let source = Folder::new(from, &web);
    let ids = Vec::from_iter(BTreeSet::from_iter(ids.iter().copied()));
    let mut written = Vec::new();
    for ids in ids.chunk_by(|a, b| a.day == b.day) {
        let listing = match block_on(source.day(ids[0].day, ids))? {
            DayInFolder::Listed(listing) => Some(*listing),
            DayInFolder::NoIndex => None,
            DayInFolder::Unlisted => fail!(Input, "{from} does not hold {}", ids[0]),
        };
        let listing = listing.as_ref();
        let packed = packed_day(&source, ids[0].day, listing)?;
        for &id in ids {
            let item = match &packed {
                Some(day) => block_on(source.cut(day, id))?,
                None => block_on(source.copy(id, listing))?,
            };
            let Some(item) = item else {
                let position = listing.and_then(|listing| listing.day.summary().position(id));
                let remark = match position {
                    Some(_) => ", which is in its day's root and may be withheld",
                    None => "",
                };
                fail!(Input, "{from} does not hold {id}{remark}");
            };
            check_extracted(&item, options.deployment.as_ref())
                .map_err(|error| error.within(id))?;
            let mut files = item.files();
            if may_have_attachment(listing, id) {
                let attachment = block_on(source.attachment(&item.leaf))?;
                files.extend(attachment.map(|bytes| (id.attachment_name(), bytes)));
            }
            let retraction = retraction_in(&source, &item.leaf);
            files.extend(retraction.map(|file| (id.retraction_name(), json::pretty(&file))));
            fs::create_dir_all(out).at(out)?;
            for (name, bytes) in files {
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

/// What a working or a public folder says of the retraction of a record.
fn retraction_in(folder: &Folder, leaf: &Leaf) -> Option<RetractionFile> {
    let kept = folder
        .location
        .path()
        .map(|path| Retractions::of(path).of_record(leaf.digest()));
    if let Some(kept) = kept.flatten() {
        return Some(kept);
    }
    let bytes =
        block_on(folder.read_optional(&leaf.id().retraction_file(), MAX_RETRACTION_FILE_BYTES))
            .ok()
            .flatten();
    RetractionFile::parse(&bytes?).ok()
}

/// Reads records of one day from a working folder, each with its proof.
pub(super) fn working_records(folder: &Path, ids: &[RecordId]) -> Result<Vec<Record>> {
    let as_record = |leaf: Leaf| match leaf {
        Leaf::Observation(record) => Ok(*record),
        Leaf::Document(proof) => fail!(
            Input,
            "{} is a document, and no record of a purchase",
            proof.id
        ),
    };
    working_leaves(folder, ids)?
        .into_iter()
        .map(as_record)
        .collect()
}

/// The same for records or the proofs of documents.
pub(super) fn working_leaves(folder: &Path, ids: &[RecordId]) -> Result<Vec<Leaf>> {
    let files = DiskAndWeb {
        deadline: DEFAULT_DEADLINE,
    };
    let source = Folder::new(&folder.into(), &files);
    let packed = ids
        .first()
        .map(|id| packed_day(&source, id.day, None))
        .transpose()?
        .flatten();
    let read = |&id: &RecordId| {
        let item = match &packed {
            Some(day) => block_on(source.cut(day, id))?,
            None => block_on(source.copy(id, None))?,
        };
        let Some(item) = item else {
            fail!(
                Input,
                "{} holds no record that is called {id}",
                folder.display()
            );
        };
        check_extracted(&item, None).map_err(|error| error.within(id))?;
        Ok(item.leaf)
    };
    ids.iter().map(read).collect()
}

fn may_have_attachment(listing: Option<&DayListing>, id: RecordId) -> bool {
    listing.is_none_or(|listing| {
        let mut records = listing.records.iter();
        records.any(|listed| listed.id == id && listed.document.is_some())
    })
}

/// Gives `None` if the day is not packed. A working folder says so in the day's manifest.
fn packed_day(
    source: &Folder,
    day: Day,
    listing: Option<&DayListing>,
) -> Result<Option<PackedDay>> {
    let (anchor, chunks) = match (listing, source.location.path()) {
        (None, Some(path)) => {
            let built = DayFolder::new(path, day);
            let Some(manifest) = built.manifest()? else {
                return Ok(None);
            };
            (built.claim()?, manifest.chunks)
        }
        _ => {
            let listed = listing.map(|listing| &listing.day);
            let Some(listed) = listed.filter(|listed| listed.packed.is_some()) else {
                return Ok(None);
            };
            (listed.anchor_block(), listed.chunks().to_vec())
        }
    };
    block_on(source.packed_day(anchor, chunks)).map(Some)
}
