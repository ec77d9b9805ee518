//! Keeps both versions of a day that its publisher has contradicted.

use std::{
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Result, sha256_hex},
    public::{DayListing, INDEX, Index, MAX_INDEX_BYTES},
};

use super::archive::{Changes, DiskArchive, ENTRY};
use crate::io::{durable, load_json, sorted_names};

/// Gives a folder that is named for the `changes`, so a standing contradiction is kept once. Its
/// `before` has the whole day, and its `after` the files that are different or `new`. Each is laid out
/// as a public folder, so that records can be taken out of it.
pub(super) fn keep_evidence(
    archive: &DiskArchive,
    day: Day,
    changes: &Changes,
    new: &Changes,
) -> Result<PathBuf> {
    let name = format!("{day}-{:.12}", sha256_hex(&json::pretty(changes)));
    let folder = archive.folder.join("evidence").join(name);
    if folder.exists() {
        return Ok(folder);
    }
    let partial = durable::partial(&folder);
    fs::remove_dir_all(&partial).ok();
    let seen = archive.seen(day);
    link_all(
        day,
        &seen,
        sorted_names(&seen, |name| Some(name.to_owned()))?.iter(),
        &partial.join("before"),
    )?;
    let present = changes
        .iter()
        .chain(new)
        .filter(|(_, change)| change.now.is_some());
    link_all(
        day,
        &archive.incoming(day),
        present.map(|(name, _)| name),
        &partial.join("after"),
    )?;
    durable::rename(&partial, &folder)?;
    Ok(folder)
}

/// A file of the archive is only ever replaced as a whole, so a link to it keeps its bytes.
fn link_all<'n>(
    day: Day,
    from: &Path,
    names: impl Iterator<Item = &'n String>,
    to: &Path,
) -> Result<()> {
    let files = to.join(day.to_string());
    fs::create_dir_all(&files).at(&files)?;
    for name in names {
        match name == ENTRY {
            true => write_index(&from.join(name), to)?,
            false => fs::hard_link(from.join(name), files.join(name)).at(&files)?,
        }
    }
    durable::sync_folder(&files)
}

/// Writes an index that has only the day of `entry`.
fn write_index(entry: &Path, folder: &Path) -> Result<()> {
    let DayListing { day, records, .. } = load_json(entry, MAX_INDEX_BYTES)?;
    let index = Index {
        is_split: day.listing.is_some(),
        days: vec![day],
        records,
        ..Index::empty("A watch has kept this one day of a publisher's index.")
    };
    durable::write(&folder.join(INDEX), &json::pretty(&index))
}
