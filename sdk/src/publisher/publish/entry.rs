//! A day's entry in the index.

use observation_roots_core::{
    deployment::Deployment,
    ensure, json,
    primitives::{AtPath, Result, Signature},
    public::{ListedDay, ListedMemo, Packed, ProgramRoot, TempoAnchor},
    record::AnchorStatus,
};
use serde_json::Value;

use crate::{
    io::load_json_if_present, publisher::anchor::TEMPO_JOURNAL, publisher::store::DayFolder,
};

/// The day's entry as it was `before`, with whatever it has gained since.
pub(super) fn entry_of(
    folder: &DayFolder,
    memo: Signature,
    before: Option<&ListedDay>,
    deployment: &Deployment,
) -> Result<ListedDay> {
    let claim = folder.claim()?;
    let summary = claim.summary();
    deployment.require_network(&claim.network)?;
    if let Some(observer) = summary.observer {
        deployment.require_observer(observer, summary.day)?;
    }
    let packed = folder.manifest()?.map(|_| Packed {
        anchored_at: claim.anchored_at,
        ..Packed::default()
    });
    let anchor = ListedMemo {
        status: AnchorStatus::Anchored,
        network: claim.network,
        tx: Some(memo.to_string()),
    };
    if let Some(before) = before {
        ensure!(
            before.summary() == summary
                && before.packed.is_some() == packed.is_some()
                && (before.anchor.tx.is_none() || before.anchor == anchor),
            Conflict,
            "the day is published as `{}` with memo {}, and this folder differs",
            before.summary(),
            before.anchor.tx.as_deref().unwrap_or("pending")
        );
    }
    let program_root = program_root(folder, deployment)?;
    let set_aside = Some(folder.origin()?.set_aside).filter(|&rows| rows > 0);
    let tempo_anchor = tempo_anchor(folder)?;
    ensure!(
        tempo_anchor
            .as_ref()
            .is_none_or(|tempo| tempo.memo == summary.root && tempo.block > 0),
        Conflict,
        "its Tempo anchor is of another root"
    );
    Ok(ListedDay {
        day: summary.day,
        root: summary.root,
        in_root: summary.count,
        published: before.map_or(0, |before| before.published),
        sequence_range: summary.sequence_range,
        observer_address: summary.observer.map(|observer| observer.to_string()),
        anchor,
        program_root: before
            .and_then(|before| before.program_root.clone())
            .or(program_root),
        tempo_anchor: before
            .and_then(|before| before.tempo_anchor.clone())
            .or(tempo_anchor),
        packed: before.and_then(|before| before.packed.clone()).or(packed),
        set_aside: before.and_then(|before| before.set_aside).or(set_aside),
        listing: None,
    })
}

fn program_root(folder: &DayFolder, deployment: &Deployment) -> Result<Option<ProgramRoot>> {
    let Some(receipt) = folder.receipt()? else {
        return Ok(None);
    };
    ensure!(
        receipt.account == deployment.target().day_address(folder.day)
            && receipt.network == deployment.network()
            && receipt.root == folder.claim()?.root,
        Conflict,
        "anchor-program-sent.json is about another account or root"
    );
    Ok(Some(ProgramRoot {
        network: receipt.network,
        program: receipt.program.to_string(),
        account: receipt.account.to_string(),
        tx: receipt.tx.to_string(),
        slot: receipt.slot,
    }))
}

/// The second copy of the root on Tempo, once it has landed.
fn tempo_anchor(folder: &DayFolder) -> Result<Option<TempoAnchor>> {
    let path = folder.file(TEMPO_JOURNAL);
    let sent = load_json_if_present::<Value>(&path, json::MAX_BYTES)?
        .filter(|state| state["status"] == "sent");
    sent.map(|state| json::typed(&state)).transpose().at(&path)
}
