//! Gives each anchored day its copy on Tempo. Whatever goes wrong here is a warning, and is made up later.

use std::time::{Duration, Instant};

use observation_roots_core::{
    chain::{EvmNode, TEMPO, TEMPO_CHAIN_ID, TempoCopy},
    ensure, fail,
    primitives::{Count, Day, Hash32, Result, Summary},
    record::ObserverKey,
};

use super::{context::Context, plan::Days, report::JobReport};
use crate::{
    alerts::{Alert, AlertKind, Problem},
    io::{ReadFile, utc_today},
    publisher::{
        anchor::copy_to_tempo,
        ledger::{PaymentNodes, lacks_node},
    },
};

/// Publishing waits for this, so a long backlog is made up over several runs.
const LONGEST_CATCH_UP: Duration = Duration::from_secs(60);

/// Returns an alert if a copy is over a day late.
pub(super) fn copy_days(
    context: Context,
    days: &mut Days,
    nodes: &PaymentNodes,
    report: &mut JobReport,
) -> Option<Problem> {
    context.job.tempo_key.as_ref()?;
    let lacks_copy = |root: &&Summary| {
        let is_listed = days
            .listed
            .get(&root.day)
            .is_some_and(|entry| entry.tempo_anchor.is_some());
        !is_listed && !days.broken.contains(&root.day) && context.has_memo(root.day)
    };
    let mut due = Vec::from_iter(
        days.history
            .range(context.job.first_day..)
            .map(|(_, root)| root)
            .filter(lacks_copy)
            .copied(),
    );
    let cause = copy_newest_first(context, &mut due, days, nodes, report).err()?;
    let Some(oldest) = due.first().map(|root| root.day) else {
        report.warn(format_args!("tempo_key: {cause}"));
        return None;
    };
    let message = format!(
        "the copy on Tempo is still due for {}, from {oldest} on: {cause}",
        Count(due.len(), "day")
    );
    report.warn(&message);
    (Some(oldest) < utc_today().offset(-1)).then(|| late(oldest, message))
}

/// Takes each day out of `due` that is done. A day that is stuck holds no other back.
fn copy_newest_first(
    context: Context,
    due: &mut Vec<Summary>,
    days: &mut Days,
    nodes: &PaymentNodes,
    report: &mut JobReport,
) -> Result<()> {
    let sender = sender(context)?;
    let Some(rpc) = nodes.rpc(TEMPO)? else {
        fail!(Input, "{}", lacks_node(TEMPO));
    };
    let (node, started) = (EvmNode::new(rpc, TEMPO_CHAIN_ID), Instant::now());
    let mut outcome = Ok(());
    for root in due.clone().into_iter().rev() {
        let Some(observer) = root.observer else {
            fail!(
                Input,
                "a copy is sent to the observer, and a log of documents has none"
            );
        };
        let Some(time_left) = LONGEST_CATCH_UP.checked_sub(started.elapsed()) else {
            outcome?;
            fail!(Unavailable, "the next run goes on");
        };
        let copy = TempoCopy {
            node: &node,
            sender: &sender,
            observer,
            root: root.root,
        };
        let patience = time_left.min(context.connection.cluster.deadline);
        if context.is_dry {
            report.note_due(root.day, "its copy on Tempo is to be sent");
        } else if let Err(stuck) = copy_to_tempo(&context.folder(root.day), &copy, patience) {
            outcome = outcome.and(Err(stuck));
            continue;
        } else {
            days.touched.insert(root.day);
        }
        due.retain(|other| other.day != root.day);
    }
    outcome
}

/// Nobody would believe a copy from a key that the deployment does not name.
fn sender(context: Context) -> Result<ObserverKey> {
    let job = context.job;
    let key = ObserverKey::read(job.tempo_key.as_ref().expect("the stage has begun"))?;
    let address = key.address();
    ensure!(
        job.trusted.tempo_sender == Some(address),
        Input,
        "the deployment file has to name the key's address, as \"tempoSender\": \"{address}\""
    );
    Ok(key)
}

fn late(oldest: Day, message: String) -> Problem {
    Problem {
        key: Hash32::sha256(format!("Tempo since {oldest}")),
        alert: Alert::quoting(AlertKind::Waiting, Some(oldest), None, message),
    }
}
