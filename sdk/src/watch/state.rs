//! `watch.json`, which holds all that a watch knows and the alerts that it has yet to send.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    audit::Memory,
    chain::Control,
    deployment::Deployment,
    ensure, fail, json,
    primitives::{Day, Digest, Hash32, Result, Version},
};
use serde::{Deserialize, Serialize};

use crate::{
    alerts::{Alert, AlertKind, Outbox, WithOutbox},
    io::{durable, is_newer_format, read_inside},
};

const FILE: &str = "watch.json";
const DAMAGED_FILE: &str = "watch.damaged.json";
const MAX_FILE_BYTES: usize = 2_000_000_000;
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
        let Some(bytes) = read_inside(&path, None, MAX_FILE_BYTES)? else {
            return Ok(fresh);
        };
        let read = json::text(&bytes, MAX_FILE_BYTES).and_then(|text| json::direct::<Self>(&text));
        match read {
            // A watch that was started with the wrong deployment has seen nothing to hold it to.
            Ok(state)
                if state.publisher != fresh.publisher
                    && state.memory.is_empty()
                    && state.outbox.unsent.is_empty() =>
            {
                Ok(fresh)
            }
            Ok(state) => {
                ensure!(
                    state.publisher == fresh.publisher,
                    Input,
                    "{} is the state of another publisher than {}, and each needs a folder of its own",
                    folder.display(),
                    deployment.name
                );
                Ok(state)
            }
            Err(newer) if is_newer_format(&bytes, 1) => fail!(Input, "{}: {newer}", path.display()),
            Err(damage) => {
                durable::write(&folder.join(DAMAGED_FILE), &bytes)?;
                let message = format!(
                    "{} was damaged, so the watch starts afresh and has kept it as {DAMAGED_FILE}: {damage}",
                    path.display()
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
        let bytes = serde_json::to_vec(self).expect("it is plain JSON");
        durable::write_within(&folder.join(FILE), &bytes, MAX_FILE_BYTES)
    }
}
