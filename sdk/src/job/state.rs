//! `private/job.json`, which spares a night the days that the last one left in order. Without it a
//! run only takes longer, and may repeat an alert.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::primitives::{Day, Hash32, Result, Version};
use serde::{Deserialize, Serialize};

use crate::{
    alerts::{Outbox, WithOutbox},
    io::StateFile,
    publisher::{ledger::Tally, store::layout},
};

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

impl StateFile for JobState {}

impl JobState {
    /// A file that is missing or damaged says nothing.
    pub fn load(folder: &Path) -> Result<Self> {
        Ok(Self::load_from(&layout::JOB_STATE.below(folder))?
            .sound()
            .unwrap_or_default())
    }
}

impl WithOutbox<MAX_UNSENT> for JobState {
    fn outbox(&mut self) -> &mut Outbox<MAX_UNSENT> {
        &mut self.outbox
    }

    fn save(&self, folder: &Path) -> Result<()> {
        self.save_to(&layout::JOB_STATE.below(folder))
    }
}
