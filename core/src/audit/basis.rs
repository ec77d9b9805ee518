//! What a sound day's result rests on, apart from its files and the chain. While that is the same, the
//! cache and a watch need not ask the chains about the day again.

use serde_json::json;

use super::{index::Listed, options::AuditOptions};
use crate::{primitives::Hash32, verify::Session};

/// This is raised whenever an audit comes to check more, so that no older result is taken for a pass.
const RULES: u32 = 5;

/// Whom an audit trusts, whom it asks and how deep it goes.
#[derive(Clone, Copy)]
pub(super) struct Basis(Hash32);

impl Basis {
    pub async fn of(session: &Session<'_>, options: &AuditOptions) -> Self {
        let (deployment, checks) = (session.deployment, session.options);
        let did = session.did_fingerprint().await;
        let trust = json!([
            deployment.fingerprint(),
            deployment.observers,
            deployment.tempo_sender,
            checks.signers,
            checks.did,
            did
        ]);
        let nodes = session.node_names(options.payments || deployment.tempo_sender.is_some());
        let depth = json!([
            checks.offline,
            checks.skip,
            options.simulate,
            options.payments
        ]);
        Self(Hash32::sha256(
            json!([env!("CARGO_PKG_VERSION"), RULES, trust, nodes, depth]).to_string(),
        ))
    }

    /// Adds what the index says of a day.
    pub fn of_day(self, listed: &Listed) -> Hash32 {
        let parts = (self.0, listed.day, Vec::from_iter(listed.records.values()));
        Hash32::sha256(serde_json::to_vec(&parts).expect("a listing is plain JSON"))
    }
}
