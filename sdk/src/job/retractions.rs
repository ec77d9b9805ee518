//! Takes up the retractions that the working folder does not know: those that a multisig has sent,
//! that were interrupted, that are lost, or that somebody else has made with the posting key. It
//! also has the program refuse those that it still passes.

use std::collections::BTreeMap;

use observation_roots_core::primitives::{Remedy, Result, Status};
use pollster::block_on;

use super::{context::Context, report::JobReport, state::JobState};
use crate::{
    alerts::{Alert, WithOutbox},
    publisher::{
        apply_retractions::apply_retractions, retract::recover_reason, store::Retractions,
    },
};

pub(super) fn take_up_retractions(
    context: Context,
    state: &mut JobState,
    report: &mut JobReport,
) -> Result<()> {
    learn(context, state, report)?;
    apply(context, report)
}

fn learn(context: Context, state: &mut JobState, report: &mut JobReport) -> Result<()> {
    let (job, connection) = (context.job, context.connection);
    let store = Retractions::of(&job.folder);
    let confirmed = store.confirmed()?;
    let has_reason = BTreeMap::from_iter(
        confirmed
            .iter()
            .map(|file| (file.digest, file.reason.is_some())),
    );
    // A reason that was not found is looked for again, since the node may only have been busy.
    let wanted = connection
        .reader
        .retractions(|digest| has_reason.get(digest) != Some(&true));
    for retraction in block_on(wanted)? {
        let id = retraction.id;
        let retraction = recover_reason(connection, &store, Some(&job.out), retraction);
        let is_news = !has_reason.contains_key(&retraction.digest);
        if !is_news && retraction.reason.is_none() {
            continue;
        }
        if context.is_dry {
            report.note_due(
                id.day,
                format_args!("the retraction of {id} is to be published"),
            );
            continue;
        }
        if is_news {
            let alert = Alert::of_retraction(&retraction);
            report.warn(&alert.message);
            // Once it is in the folder it is no news, so the alert is saved first.
            state.outbox.add(alert);
            state.save(&job.folder)?;
        }
        store.confirm(&retraction)?;
    }
    Ok(())
}

fn apply(context: Context, report: &mut JobReport) -> Result<()> {
    let Some(payer) = context.keys.posting.or(context.keys.memo) else {
        return Ok(());
    };
    let folder = &context.job.folder;
    let confirmed = Retractions::of(folder).confirmed()?;
    let retracted = confirmed.iter().map(|file| (file.id.day, file.digest));
    let mut options = context.job.anchor.sending.clone();
    options.send = !context.is_dry;
    match apply_retractions(
        context.connection,
        retracted.collect(),
        Some(folder),
        payer,
        &options,
    ) {
        Ok(applied) if applied.status == Status::Done => {}
        Ok(_) => report.note_due(
            None,
            "a retraction is to be applied, so that the program refuses its record",
        ),
        // The program may be somebody else's to upgrade.
        Err(outdated) if outdated.remedy() == Some(Remedy::Upgrade) => report.warn(outdated),
        Err(error) => return Err(error),
    }
    Ok(())
}
