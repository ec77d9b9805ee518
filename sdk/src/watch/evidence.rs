//! Keeps both versions of a day that its publisher has contradicted.

use std::{
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Result, sha256_hex},
};

use super::archive::{Changes, DiskArchive};
use crate::io::{durable, sorted_names};

/// Gives a folder that is named for the `changes`, so a standing contradiction is kept once. Its
/// `before` has the whole day, and its `after` the files that are different or `new`.
pub(super) fn keep_evidence(
    archive: &DiskArchive,
    day: Day,
    changes: &Changes,
    new: &Changes,
) -> Result<PathBuf> {
    let name = format!("{day}-{:.12}", sha256_hex(&json::published(changes)));
    let folder = archive.folder.join("evidence").join(name);
    if folder.exists() {
        return Ok(folder);
    }
    let partial = durable::partial(&folder);
    fs::remove_dir_all(&partial).ok();
    let seen = archive.seen(day);
    link_all(
        &seen,
        sorted_names(&seen, |name| Some(name.to_owned()))?.iter(),
        &partial.join("before"),
    )?;
    let present = changes
        .iter()
        .chain(new)
        .filter(|(_, change)| change.now.is_some());
    link_all(
        &archive.incoming(day),
        present.map(|(name, _)| name),
        &partial.join("after"),
    )?;
    durable::rename(&partial, &folder)?;
    Ok(folder)
}

/// A file of the archive is only ever replaced as a whole, so a link to it keeps its bytes.
fn link_all<'n>(from: &Path, names: impl Iterator<Item = &'n String>, to: &Path) -> Result<()> {
    fs::create_dir_all(to).at(to)?;
    for name in names {
        fs::hard_link(from.join(name), to.join(name)).at(to)?;
    }
    durable::sync_folder(to)
}
