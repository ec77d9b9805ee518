//! One look at a publisher that is being watched: at its place on chain, and at its folder. Each
//! can fail without the other.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    audit::{Archive, AuditOptions, Follower, Memory, Pass, run_pass},
    chain::Control,
    deployment::Retraction,
    find::Criterion,
    host::{Files, async_trait},
    leaf::Leaf,
    primitives::{Digest, Location, Result},
    public::Index,
    verify::{CheckName, Session},
};

/// What a watcher knows, and whose records it wants to hear of.
pub struct Watcher<'a> {
    pub memory: &'a Memory,
    pub archive: &'a dyn Archive,
    /// What the chain held at the last look, and its slot then.
    pub control: Option<(u64, Control)>,
    pub retractions: &'a BTreeSet<Digest>,
    pub sellers: &'a [String],
    pub payers: &'a [String],
    /// If there is one, no file counts that a cache has kept for longer.
    pub max_age: Option<Duration>,
}

/// Reads only what is no older than `max_age`.
pub(crate) struct Fresh<'a> {
    pub files: &'a dyn Files,
    pub max_age: Duration,
}

#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
impl Files for Fresh<'_> {
    async fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        self.files.read_fresh(file, limit, self.max_age).await
    }
}

pub struct Look {
    /// The Unix time.
    pub time: i64,
    /// It is `None` offline.
    pub chain: Option<Result<ChainLook>>,
    pub folder: Result<Pass>,
}

pub struct ChainLook {
    pub slot: u64,
    pub control: Control,
    /// Those that the watcher did not know.
    pub retractions: Vec<Retraction>,
}

pub(crate) async fn look(
    session: &Session<'_>,
    source: &Location,
    options: &AuditOptions,
    watcher: Watcher<'_>,
) -> Result<Look> {
    let sellers = watcher.sellers.iter().map(|host| Criterion::seller(host));
    let payers = watcher
        .payers
        .iter()
        .map(|address| Ok(Criterion::payer(address)));
    let parties: Vec<_> = sellers.chain(payers).collect::<Result<_>>()?;
    ensure!(
        parties.is_empty() || session.deployment.kind.is_signed(),
        Input,
        "deployment {} holds documents, which have no seller or payer",
        session.deployment.name
    );
    let names_a_party = |leaf: &Leaf| parties.iter().any(|party| party.holds_for(leaf));

    let chain = match session.options.offline {
        true => None,
        false => Some(look_at_chain(session, source, &watcher).await),
    };
    let present = chain.iter().flatten().map(|chain| chain.control).next();
    let control = present.or(watcher.control.map(|(_, earlier)| earlier));
    let follower = Follower {
        memory: watcher.memory,
        archive: watcher.archive,
        wants_record: (!parties.is_empty()).then_some(&names_a_party),
        program: control.and_then(|control| control.program),
    };
    Ok(Look {
        time: session.setup.machine.now(),
        chain,
        folder: run_pass(session, source, options, follower).await,
    })
}

async fn look_at_chain(
    session: &Session<'_>,
    source: &Location,
    watcher: &Watcher<'_>,
) -> Result<ChainLook> {
    session.require_cluster().await?;
    // A node that is behind would show a key change being undone.
    let min_slot = watcher.control.map_or(0, |(slot, _)| slot);
    let (slot, control) = session
        .ask_all(|node| node.control(min_slot), |(_, control)| *control)
        .await?;
    let mut retractions = Vec::new();
    if session.runs(CheckName::Retraction) {
        let (folder, _) = Index::locate(source);
        for retraction in session
            .retractions(|digest| !watcher.retractions.contains(digest))
            .await?
        {
            let file = folder.child(&retraction.id.retraction_file());
            retractions.push(session.with_reason(retraction, Some(file)).await);
        }
    }
    Ok(ChainLook {
        slot,
        control,
        retractions,
    })
}
