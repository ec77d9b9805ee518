//! Puts each retraction's file beside its record, or where that would be if it is withheld.

use std::{collections::BTreeSet, fs, path::PathBuf};

use observation_roots_core::{
    json,
    primitives::{AtPath, RecordId, Result, parent_folder},
};

use super::{catalog::Catalog, planner::Site};
use crate::{io::durable, publisher::store::Retractions};

/// A file that the public folder lacks, or has otherwise.
pub(crate) struct DueRetraction {
    pub id: RecordId,
    path: PathBuf,
    bytes: Vec<u8>,
}

pub(super) fn due_retractions(site: Site, catalog: &Catalog) -> Result<Vec<DueRetraction>> {
    let confirmed = Retractions::of(site.folder).confirmed()?.into_iter();
    // Of two that name one record, the first keeps the file.
    let mut named = BTreeSet::new();
    let due = confirmed
        .filter(|file| named.insert(file.id))
        .filter(|file| catalog.days().contains_key(&file.id.day))
        .map(|file| DueRetraction {
            id: file.id,
            path: site.out.join(file.id.retraction_file()),
            bytes: json::pretty(&file),
        })
        .filter(|due| fs::read(&due.path).ok().as_ref() != Some(&due.bytes));
    Ok(due.collect())
}

impl DueRetraction {
    pub(super) fn publish(&self) -> Result<()> {
        let folder = parent_folder(&self.path);
        fs::create_dir_all(folder).at(folder)?;
        durable::write(&self.path, &self.bytes)
    }
}
