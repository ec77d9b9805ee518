//! The records that are kept private by name. The list outlives the command that named them, so
//! that a later run, which does not, cannot publish one by accident. The file of decisions holds it, and
//! so does the public folder, for a publisher who has lost all else.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::primitives::{AtPath, Error, RecordId, Result, Version, parent_folder};
use serde::{Deserialize, Serialize};

use super::{catalog::Catalog, planner::Site};
use crate::{
    io::{Loaded, StateFile, durable},
    publisher::store::{Choice, Choices, DayFolder, layout},
};

pub(crate) const WITHHELD: &str = "withheld.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: Version<1>,
    /// It rises with each change, and tells the newer copy from one that a backup brought back.
    revision: u64,
    withheld: BTreeSet<RecordId>,
}

impl StateFile for Stored {}

pub(crate) struct Withheld {
    stored: Stored,
    paths: [PathBuf; 2],
}

impl Withheld {
    /// Takes the working folder, where an earlier release kept the list, and the public one or that of
    /// the digests.
    pub fn load(folder: &Path, extras: &Path, choices: &Choices) -> Result<Self> {
        let paths = [layout::FORMER_WITHHELD.below(folder), extras.join(WITHHELD)];
        let mut copies = Vec::from_iter((choices.revision > 0).then(|| Stored {
            version: Version,
            revision: choices.revision,
            withheld: choices.withheld.clone(),
        }));
        let mut damage = None;
        for path in &paths {
            match Stored::load_from(path)? {
                Loaded::Sound(copy) => copies.push(copy),
                Loaded::Damaged { cause, .. } => damage = Some(cause),
                Loaded::Absent => {}
            }
        }
        let revision = match (copies.iter().map(|copy| copy.revision).max(), damage) {
            (None, Some(damage)) => {
                return Err(Error::Input(format!(
                    "{damage}; nothing is published until it is restored, or deleted and its records withheld again"
                )));
            }
            (newest, _) => newest.unwrap_or(0),
        };
        let newest = copies.into_iter().filter(|copy| copy.revision == revision);
        let withheld = newest.flat_map(|copy| copy.withheld).collect();
        Ok(Self {
            stored: Stored {
                version: Version,
                revision,
                withheld,
            },
            paths,
        })
    }

    pub fn ids(&self) -> &BTreeSet<RecordId> {
        &self.stored.withheld
    }

    /// Withholds and releases what the options name. A mistake in one id releases nothing, and
    /// does not forget the others that are to stay private.
    pub fn update(
        &mut self,
        site: Site,
        catalog: &Catalog,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let options = site.options;
        let withheld = &mut self.stored.withheld;
        let before = withheld.clone();
        let mut mistake = None;
        for &id in &options.withhold {
            if exists(id, site, catalog) {
                withheld.insert(id);
            } else {
                mistake.get_or_insert(format!("there is no record {id} to withhold"));
            }
        }
        for &id in &options.release {
            if options.withhold.contains(&id) {
                mistake.get_or_insert(format!(
                    "{id} is named both to withhold and to release; take it out of one"
                ));
            } else if !exists(id, site, catalog) {
                mistake.get_or_insert(format!("there is no record {id} to release"));
            }
        }
        for id in options.release.iter().filter(|_| mistake.is_none()) {
            if !withheld.remove(id) {
                warnings.push(format!(
                    "{id} is not withheld by name, so it needs no release any more"
                ));
            }
        }
        self.stored.revision += u64::from(*withheld != before);
        match mistake {
            Some(mistake) => Err(Error::Input(format!(
                "nothing was published, because {mistake}"
            ))),
            None => Ok(()),
        }
    }

    /// What the file of decisions lacks of the list.
    pub fn news_for(&self, choices: &Choices) -> Choice {
        let Stored {
            revision, withheld, ..
        } = &self.stored;
        let mut choice = Choice::now();
        choice.revision = (*withheld != choices.withheld).then_some(*revision);
        choice.withhold = withheld - &choices.withheld;
        choice.release = &choices.withheld - withheld;
        choice
    }

    /// Writes the public copy. The file of decisions has the list by now.
    pub fn save(&self) -> Result<()> {
        let [former, public] = &self.paths;
        if self.stored.revision > 0 {
            let folder = parent_folder(public);
            fs::create_dir_all(folder).at(folder)?;
            self.stored.save_to(public)?;
        }
        match former.exists() {
            true => durable::remove(former),
            false => Ok(()),
        }
    }
}

fn exists(id: RecordId, site: Site, catalog: &Catalog) -> bool {
    let listed = catalog.days().get(&id.day).map(|entry| entry.summary());
    let summary = listed.or_else(|| DayFolder::new(site.folder, id.day).summary().ok());
    summary.map_or(site.coming_days.contains(&id.day), |summary| {
        summary.position(id).is_some()
    })
}
