//! Takes the days of a working folder in order.

use std::path::Path;

use observation_roots_core::{
    ensure,
    host::Step,
    primitives::{Result, Status},
};

use super::{
    anchoring::{AnchorOptions, Anchoring, Keys, Mode},
    report::{AnchorReport, DayReport, State},
};
use crate::{
    io::durable,
    publisher::store::{DayFolder, built_days, sample_of},
    send::Connection,
};

/// Takes the folder's lock, and anchors its unfinished days.
pub(crate) fn anchor_folder(
    connection: &Connection,
    folder: &Path,
    keys: Keys,
    options: &AnchorOptions,
    mode: Mode,
) -> Result<AnchorReport> {
    let _lock = durable::lock(folder)?;
    anchor_locked(connection, folder, keys, options, mode)
}

/// Where every day of the folder stands. It only reads, so it can run beside the job.
pub(crate) fn folder_status(
    connection: &Connection,
    folder: &Path,
    options: &AnchorOptions,
) -> Result<AnchorReport> {
    let folders = built_days(folder)?;
    let days: Vec<_> = folders.iter().map(|folder| folder.day).collect();
    let posted = connection.posted_among(&days, 0)?;
    let on_chain = Vec::from_iter(posted.iter().map(|posted| posted.summary));
    let sample = sample_of(&on_chain, 0);
    // A finished day whose account agrees needs no further calls.
    let confirmed = |folder: &DayFolder| {
        let summary = match options.checks_every_day || sample.contains(&folder.day) {
            true => folder.check(&connection.reporter).ok()?.summary,
            false => folder.summary().ok()?,
        };
        let memo = folder.settled_memo().ok()??;
        posted
            .iter()
            .any(|posted| posted.summary == summary)
            .then(|| DayReport {
                summary: Some(summary),
                memo_tx: Some(memo),
                ..DayReport::new(
                    folder.day,
                    connection.target().day_address(folder.day),
                    Ok(State::Anchored),
                )
            })
    };
    let report = |folder| {
        confirmed(folder).unwrap_or_else(|| {
            anchor_day(
                connection,
                folder,
                Keys::default(),
                options,
                Mode::Status,
                &mut 0,
            )
        })
    };
    Ok(AnchorReport::new(folders.iter().map(report).collect()))
}

pub(crate) fn anchor_locked(
    connection: &Connection,
    folder: &Path,
    keys: Keys,
    options: &AnchorOptions,
    mode: Mode,
) -> Result<AnchorReport> {
    let mut folders = built_days(folder)?;
    if let Some(day) = options.day {
        folders.retain(|folder| folder.day == day);
        ensure!(
            !folders.is_empty(),
            Input,
            "{day} is not built in {}",
            folder.display()
        );
    } else {
        ensure!(
            !folders.is_empty(),
            Input,
            "no day is built in {}",
            folder.display()
        );
        ensure!(
            options.memo_tx.is_none(),
            Input,
            "a named memo needs its day to be named too"
        );
        folders.retain(|folder| !is_finished(connection, folder, options.memo_only));
    }
    let mut days = Vec::new();
    let mut seen_slot = 0;
    for folder in &folders {
        connection
            .reporter
            .count(Step::AnchorDays, days.len(), folders.len());
        let report = anchor_day(connection, folder, keys, options, mode, &mut seen_slot);
        let halts = report.status != Status::Done;
        days.push(report);
        if halts {
            return Ok(AnchorReport::new(days));
        }
    }
    connection
        .reporter
        .count(Step::AnchorDays, days.len(), folders.len());
    Ok(AnchorReport::new(days))
}

/// Whether a day is finished, by the folder's own word. Anything odd is left for the full check to
/// explain.
pub(crate) fn is_finished(connection: &Connection, folder: &DayFolder, memo_only: bool) -> bool {
    let account = connection.target().day_address(folder.day);
    matches!(folder.settled_memo(), Ok(Some(_)))
        && (memo_only
            || matches!(folder.receipt(), Ok(Some(receipt)) if receipt.account == account))
        && folder
            .claim()
            .is_ok_and(|claim| claim.network == connection.deployment().network())
}

fn anchor_day(
    connection: &Connection,
    folder: &DayFolder,
    keys: Keys,
    options: &AnchorOptions,
    mode: Mode,
    seen_slot: &mut u64,
) -> DayReport {
    let report = |outcome| {
        DayReport::new(
            folder.day,
            connection.target().day_address(folder.day),
            outcome,
        )
    };
    let checked = folder.check(&connection.reporter).and_then(|contents| {
        connection.deployment().require_network(&contents.network)?;
        connection
            .deployment()
            .require_target_of(&folder.first_leaf()?)?;
        if options.sending.send {
            folder.stamp_if_new(&contents)?;
        }
        Ok(contents)
    });
    let contents = match checked {
        Ok(contents) => contents,
        Err(error) => return report(Err(error)),
    };
    let mut anchoring = Anchoring {
        connection,
        options,
        keys,
        mode,
        folder,
        contents,
        seen_slot: *seen_slot,
        cost: None,
        sent: Vec::new(),
    };
    let outcome = anchoring.drive();
    *seen_slot = anchoring.seen_slot;
    DayReport {
        summary: Some(anchoring.contents.summary),
        memo_tx: anchoring.contents.memo,
        cost: anchoring.cost,
        sent_txs: anchoring.sent,
        ..report(outcome)
    }
}
