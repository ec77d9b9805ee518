//! `private/job.json`, which spares a night the days that the last one left in order. Without it a
//! run only takes longer, and may repeat an alert.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Hash32, Result, Version, parent_folder},
};
use serde::{Deserialize, Serialize};

use crate::{
    alerts::{Outbox, WithOutbox},
    io::{create_private_folder, durable, is_newer_format, read_inside},
    publisher::ledger::Tally,
};

const MAX_FILE_BYTES: usize = 100_000_000;
const MAX_UNSENT: usize = 1_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JobState {
    version: Version<1>,
    /// The hash of the index that the last run left, if it looked at all that it had to.
    pub index: Option<Hash32>,
    /// The day from which that run knew the history.
    pub first_day: Option<Day>,
    /// The fingerprint of the policy that every day has been held to.
    pub policy: Option<Hash32>,
    /// The days that the last run could not put in order.
    pub unsettled: BTreeSet<Day>,
    pub lost: BTreeMap<Day, Loss>,
    #[serde(default)]
    pub ledger: BTreeMap<Day, Tally>,
    /// The newest day whose anchoring needs no further alert.
    pub announced: Option<Day>,
    pub outbox: Outbox<MAX_UNSENT>,
}

/// Why a day could not be rebuilt. It is tried again when its files change.
#[derive(Serialize, Deserialize)]
pub(super) struct Loss {
    pub evidence: Hash32,
    pub cause: String,
}

impl JobState {
    /// Gives `None` if the file is missing or damaged.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let path = path_in(folder);
        let bytes = read_inside(&path, None, MAX_FILE_BYTES)?.unwrap_or_default();
        match json::from_bytes(&bytes, MAX_FILE_BYTES).at(&path) {
            Err(newer) if is_newer_format(&bytes, 1) => Err(newer),
            read => Ok(read.ok()),
        }
    }
}

impl WithOutbox<MAX_UNSENT> for JobState {
    fn outbox(&mut self) -> &mut Outbox<MAX_UNSENT> {
        &mut self.outbox
    }

    fn save(&self, folder: &Path) -> Result<()> {
        let path = path_in(folder);
        create_private_folder(parent_folder(&path))?;
        durable::write_within(&path, &json::published(self), MAX_FILE_BYTES)
    }
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join("private/job.json")
}
