//! Takes up what the releases without a ledger kept in the working folder.

use std::{collections::BTreeMap, path::Path};

use observation_roots_core::{
    primitives::{Day, Result},
    reconcile::{PaymentOutcome, Settlement},
};
use serde::Deserialize;

use super::{entry::Entry, shelf::Shelf};
use crate::{
    io::{load_json, salvage_json_lines, sorted_names},
    publisher::{
        input::RowKey,
        store::{DayFolder, Decision, layout, replaced},
    },
};

const MAX_FILE_BYTES: usize = 500_000_000;

/// A line of `late/<day>.jsonl` or of a day's `set-aside.jsonl`.
#[derive(Deserialize)]
struct LeftOutRow {
    row: String,
}

/// `attempts/<day>.json`, which has the transaction of each attempt that a chain showed to be paid.
#[derive(Default, Deserialize)]
struct Attempts {
    paid: BTreeMap<String, String>,
}

pub(super) fn days_with_late_rows(folder: &Path) -> Vec<Day> {
    let day_of = |name: &str| name.strip_suffix(".jsonl")?.parse().ok();
    sorted_names(&layout::FORMER_LATE_ROWS.below(folder), day_of).unwrap_or_default()
}

/// Moves the sound rows that were left out of `day`, and have since gone from its input, to the file
/// of decisions. A rebuild needs them there once they have records.
pub(super) fn keep_left_out_rows(shelf: &mut Shelf, folder: &Path, day: Day) -> Result<()> {
    let set_aside = [DayFolder::new(folder, day), replaced(folder, day)]
        .map(|built| built.file("set-aside.jsonl"));
    let files = set_aside.into_iter().chain([layout::FORMER_LATE_ROWS
        .below(folder)
        .join(format!("{day}.jsonl"))]);
    let rows = Vec::from_iter(
        files
            .flat_map(|file| salvage_json_lines(&file))
            .map(|LeftOutRow { row }| row),
    );
    if rows.is_empty() {
        return Ok(());
    }
    let mut input = shelf.open(day)?;
    let file = input.add_kept(folder, rows.clone());
    let entries = shelf.entries(&input, day)?;
    let gone = entries
        .iter()
        .filter(|entry| entry.place.file == file && entry.refusal.is_none());
    let mut decision = Decision::new(day);
    decision
        .kept
        .extend(gone.map(|entry| rows[entry.index].clone()));
    match decision.kept.is_empty() {
        true => Ok(()),
        false => shelf.decisions.add(decision),
    }
}

/// A node may no longer remember a payment that it once showed.
pub(super) fn recall_payments(entries: &mut [Entry], folder: &Path, day: Day) {
    let path = layout::FORMER_ATTEMPTS.of_day(folder, day);
    let attempts: Attempts = load_json(&path, MAX_FILE_BYTES).unwrap_or_default();
    let paid = BTreeMap::from_iter(
        attempts
            .paid
            .iter()
            .map(|(id, paid)| (RowKey::of_attempt(id), paid)),
    );
    for entry in entries.iter_mut().filter(|entry| entry.outcome.is_none()) {
        if let Some((transaction, call)) = paid.get(&entry.key).zip(entry.call()) {
            let settlement = Settlement::new(transaction, &call.purchase.payment.amount);
            entry.outcome = Some(PaymentOutcome::Paid(settlement));
        }
    }
}
