//! The records that are kept private by name. The list outlives the command that named them, so
//! that a later run, which does not, cannot publish one by accident.

use std::{collections::BTreeSet, fs, path::Path};

use observation_roots_core::{
    fail, json,
    primitives::{AtPath, RecordId, Result, Version, parent_folder},
    public::Index,
};
use serde::{Deserialize, Serialize};

use super::options::PublishOptions;
use crate::{
    io::{durable, load_json_if_present},
    publisher::store::DayFolder,
};

const FILE: &str = "private/withheld.json";
const MAX_FILE_BYTES: usize = 200_000_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: Version<1>,
    withheld: BTreeSet<RecordId>,
}

/// Saves what `options` withholds and releases, and returns all that is withheld now.
pub(super) fn update_withheld(
    folder: &Path,
    index: &Index,
    options: &PublishOptions,
    warnings: &mut Vec<String>,
) -> Result<BTreeSet<RecordId>> {
    let path = folder.join(FILE);
    let mut stored: Stored = load_json_if_present(&path, MAX_FILE_BYTES)?.unwrap_or_default();
    let before = stored.withheld.clone();

    let mut mistake = None;
    for &id in &options.withhold {
        if exists(id, folder, index)? {
            stored.withheld.insert(id);
        } else {
            mistake.get_or_insert(format!("there is no record {id} to withhold"));
        }
    }
    for &id in &options.release {
        if options.withhold.contains(&id) {
            mistake.get_or_insert(format!(
                "{id} is named both to withhold and to release; take it out of one"
            ));
        } else if !exists(id, folder, index)? {
            mistake.get_or_insert(format!("there is no record {id} to release"));
        }
    }
    // A mistake in one id must not forget the others that are to stay private.
    for id in options.release.iter().filter(|_| mistake.is_none()) {
        if !stored.withheld.remove(id) {
            warnings.push(format!(
                "{id} is not withheld by name, so it needs no release any more"
            ));
        }
    }
    if stored.withheld != before {
        let private = parent_folder(&path);
        fs::create_dir_all(private).at(private)?;
        durable::write(&path, &json::published(&stored))?;
    }
    match mistake {
        Some(mistake) => fail!(Input, "nothing was published, because {mistake}"),
        None => Ok(stored.withheld),
    }
}

fn exists(id: RecordId, folder: &Path, index: &Index) -> Result<bool> {
    let built = DayFolder::new(folder, id.day);
    let summary = match index.day(id.day) {
        Some(listed) => listed.summary(),
        None if built.path.exists() => built.claim()?.summary(),
        None => return Ok(false),
    };
    Ok(summary.position(id).is_some())
}
