//! `build.json`, which says that we built a day, and where its inputs were.

use std::path::{Path, PathBuf};

use observation_roots_core::primitives::{Result, Version};
use serde::{Deserialize, Serialize};

use super::day::DayFolder;
use crate::io::load_json_if_present;

pub(super) const BUILD: &str = "build.json";
/// This leaves room for a day that has an input file for each of its records.
pub(super) const MAX_LIST_BYTES: usize = 2_000_000_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Build {
    pub version: Version<1>,
    /// The folder of the first input.
    pub sources_dir: String,
    /// Where the working folder was, which shows where the inputs have moved with it.
    pub working_dir: Option<String>,
    /// One for each file in `sources.json`.
    #[serde(default)]
    pub inputs: Vec<InputPlace>,
    #[serde(flatten)]
    pub origin: Origin,
}

#[derive(Serialize, Deserialize)]
pub(super) struct InputPlace {
    pub folder: String,
    pub bytes: u64,
}

/// How a day relates to its input.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Origin {
    /// How many of its rows could have no record as they were.
    pub set_aside: u32,

    /// Whether the day was put together again after it had been anchored.
    pub is_rebuilt: bool,
}

impl Build {
    /// Where an input is now. If it has left its place, it may have moved with the working folder.
    pub fn locate(&self, number: usize, name: &str, working_dir: &Path) -> PathBuf {
        let folder = self
            .inputs
            .get(number)
            .map_or(&self.sources_dir, |place| &place.folder);
        let former = Path::new(folder).join(name);
        let former_working_dir = Path::new(self.working_dir.as_deref().unwrap_or_default());
        let mut above = former_working_dir.ancestors().zip(working_dir.ancestors());
        let moved = above.find_map(|(then, now)| Some(now.join(former.strip_prefix(then).ok()?)));
        moved
            .filter(|moved| !former.exists() && moved.exists())
            .unwrap_or(former)
    }
}

impl DayFolder {
    /// Whether we built the day before it was anchored, so that its journal knows of every memo.
    pub fn is_ours(&self) -> bool {
        self.file(BUILD).exists() && !self.origin().is_ok_and(|origin| origin.is_rebuilt)
    }

    pub fn origin(&self) -> Result<Origin> {
        Ok(self.build()?.map(|build| build.origin).unwrap_or_default())
    }

    pub(super) fn build(&self) -> Result<Option<Build>> {
        load_json_if_present(&self.file(BUILD), MAX_LIST_BYTES)
    }
}
