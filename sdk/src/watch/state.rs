//! `watch.json`, which holds all that a watch knows and the alerts that it has yet to send.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    audit::Memory,
    chain::Control,
    deployment::Deployment,
    ensure,
    primitives::{Day, Digest, Hash32, Result, Version},
};
use serde::{Deserialize, Serialize};

use crate::{
    alerts::{Alert, AlertKind, Outbox, WithOutbox},
    io::{Loaded, StateFile, durable},
};

const FILE: &str = "watch.json";
const DAMAGED_FILE: &str = "watch.damaged.json";
const MAX_UNSENT: usize = 100_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WatchState {
    version: Version<1>,
    /// The cluster and the account that say whose history this is.
    publisher: String,
    /// The Unix time of the first pass, of the last that reached the index and the nodes, and of the
    /// last that could check everything.
    pub started_at: Option<i64>,
    pub reached_at: Option<i64>,
    pub checked_at: Option<i64>,
    /// What the chain held at the last look, and its slot then.
    pub control: Option<(u64, Control)>,
    pub retractions: BTreeSet<Digest>,
    /// The day of each fault that stands.
    pub faults: BTreeMap<Hash32, Option<Day>>,
    /// The name of the folder of evidence of each day whose contradiction stands.
    pub evidence: BTreeMap<Day, String>,
    pub outbox: Outbox<MAX_UNSENT>,
    pub memory: Memory,
}

impl StateFile for WatchState {}

impl WatchState {
    /// A damaged file is set aside with an alert, since a watch that stops tells nobody anything.
    pub fn load(folder: &Path, deployment: &Deployment) -> Result<Self> {
        let publisher = format!(
            "{} {}",
            deployment.network(),
            deployment.target().head_address()
        );
        let path = folder.join(FILE);
        let mut fresh = Self {
            publisher,
            ..Self::default()
        };
        match Self::load_from(&path)? {
            Loaded::Absent => Ok(fresh),
            // A watch that was started with the wrong deployment has seen nothing to hold it to.
            Loaded::Sound(state)
                if state.publisher != fresh.publisher
                    && state.memory.is_empty()
                    && state.outbox.unsent.is_empty() =>
            {
                Ok(fresh)
            }
            Loaded::Sound(state) => {
                ensure!(
                    state.publisher == fresh.publisher,
                    Input,
                    "{} is the state of another publisher than {}, and each needs a folder of its own",
                    folder.display(),
                    deployment.name
                );
                Ok(state)
            }
            Loaded::Damaged { bytes, cause } => {
                durable::write(&folder.join(DAMAGED_FILE), &bytes)?;
                let message = format!(
                    "the watch starts afresh, since its state was damaged and is kept as {DAMAGED_FILE}: {cause}"
                );
                fresh
                    .outbox
                    .add(Alert::quoting(AlertKind::StateLost, None, None, message));
                Ok(fresh)
            }
        }
    }
}

impl WithOutbox<MAX_UNSENT> for WatchState {
    fn outbox(&mut self) -> &mut Outbox<MAX_UNSENT> {
        &mut self.outbox
    }

    fn save(&self, folder: &Path) -> Result<()> {
        self.save_to(&folder.join(FILE))
    }
}
