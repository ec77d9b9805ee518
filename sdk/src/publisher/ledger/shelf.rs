//! Where the ledger finds the rows of each day.

use std::{collections::BTreeMap, fs, path::PathBuf, time::UNIX_EPOCH};

use observation_roots_core::{
    deployment::Deployment,
    primitives::{Day, Result},
};
use serde::{Deserialize, Serialize};

use super::entry::{Entry, read_entries};
use crate::publisher::{input::Input, secrets::OwnKeys, store::Decisions};

pub(crate) struct Shelf<'a> {
    pub inputs: BTreeMap<Day, Vec<PathBuf>>,
    pub decisions: Decisions,
    pub deployment: &'a Deployment,
    pub keys: OwnKeys,
}

/// What shows that a day's input has changed, without reading it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InputStamp {
    pub bytes: u64,
    /// The newest time of change, in Unix milliseconds.
    pub changed: u64,
}

impl Shelf<'_> {
    pub fn paths(&self, day: Day) -> &[PathBuf] {
        self.inputs.get(&day).map_or(&[], Vec::as_slice)
    }

    pub(super) fn open(&self, day: Day) -> Result<Input> {
        let mut input = Input::open(self.paths(day), self.deployment.kind)?;
        input.add_kept(
            self.decisions.path(),
            self.decisions.kept_rows(day).to_vec(),
        );
        Ok(input)
    }

    pub(super) fn entries(&self, input: &Input, day: Day) -> Result<Vec<Entry>> {
        read_entries(input, day, self.deployment, &self.keys)
    }

    /// A folder of documents counts with each of its files, even an empty one.
    pub(super) fn stamp(&self, day: Day) -> InputStamp {
        let files = self
            .paths(day)
            .iter()
            .flat_map(|path| match fs::read_dir(path) {
                Ok(inside) => Vec::from_iter(inside.flatten().flat_map(|file| file.metadata())),
                Err(_) => Vec::from_iter(path.metadata()),
            });
        files.fold(InputStamp::default(), |stamp, file| {
            let changed = file
                .modified()
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            InputStamp {
                bytes: stamp.bytes + 1 + file.len(),
                changed: stamp
                    .changed
                    .max(changed.unwrap_or_default().as_millis() as u64),
            }
        })
    }
}
