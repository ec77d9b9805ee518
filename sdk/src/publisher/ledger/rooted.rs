//! Finds which rows of a day's input are in that day's own root.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    leaf::Leaf,
    primitives::{Result, Summary},
    reconcile::{PaymentOutcome, Settlement},
};

use super::entry::Entry;
use crate::publisher::{input::RowKey, sign::History, store::Decision};

/// Sets the `root` of each entry that has a record in `root`, which was built as `decision` says.
/// Returns what a rebuild must know beyond that, such as the rows that have been added since.
pub(super) fn find_rooted(
    entries: &mut [Entry],
    root: &Summary,
    decision: &Decision,
    history: History,
) -> Result<Option<Decision>> {
    let mut identities = BTreeSet::from_iter(history.identities(root)?);
    let missing = (root.count as usize).saturating_sub(identities.len());
    let is_recorded = |entry: &Entry| entry.call().is_some_and(|call| call.answer.is_recorded);
    // Without the job's decision, only the records say which attempts they are of.
    let asks_records = decision.rules.is_none() && missing == 0 && entries.iter().any(is_recorded);
    let attempts = match asks_records {
        true => BTreeMap::from_iter(history.examine(root, attempt_of)?.into_values().flatten()),
        false => BTreeMap::new(),
    };
    let mut news = Decision::new(root.day);
    let mut unmatched = Vec::new();
    for entry in entries
        .iter_mut()
        .filter(|entry| !decision.left.contains(&entry.key))
    {
        let found = decision.found.get(&entry.key);
        entry.outcome = found
            .or(attempts.get(&entry.key))
            .cloned()
            .map(PaymentOutcome::Paid);
        let may_be_in = entry.root.is_none()
            && (entry.outcome.is_some() || !asks_records || !is_recorded(entry));
        // Each record accounts for one row.
        if may_be_in
            && entry
                .identity()
                .is_some_and(|identity| identities.remove(&identity))
        {
            entry.root = Some(root.day);
            let correction = entry.correction().filter(|_| found.is_none());
            news.found
                .extend(correction.map(|paid| (entry.key, paid.clone())));
        } else {
            entry.outcome = None;
            unmatched.push(entry);
        }
    }
    if missing > 0 {
        unmatched.retain(|entry| entry.root.is_none() && entry.refusal.is_none());
        presume(unmatched, missing, root);
        return Ok(None);
    }
    news.root = Some(root.root);
    news.left = unmatched.iter().map(|entry| entry.key).collect();
    Ok((!news.left.is_empty() || !news.found.is_empty()).then_some(news))
}

/// A row whose record may be among those that are lost must not get a second one.
fn presume(unmatched: Vec<&mut Entry>, missing: usize, root: &Summary) {
    let are_all_in = unmatched.len() <= missing;
    for entry in unmatched {
        match are_all_in {
            true => entry.root = Some(root.day),
            false => doubt(entry, root),
        }
    }
}

/// With its decision lost too, nothing says which rows of earlier days a lost `root` took.
pub(super) fn doubt_late_rows<'a>(entries: impl Iterator<Item = &'a mut Entry>, root: &Summary) {
    let may_be_in = |entry: &&mut Entry| entry.is_pending() && entry.day() <= root.day;
    entries
        .filter(may_be_in)
        .for_each(|entry| doubt(entry, root));
}

fn doubt(entry: &mut Entry, root: &Summary) {
    entry.doubt = Some(format!(
        "it may be among the lost records of {}; restore that day",
        root.day
    ));
}

fn attempt_of(leaf: &Leaf) -> Option<(RowKey, Settlement)> {
    let record = leaf.record()?;
    let payment = Settlement::new(&record.payment.transaction, &record.payment.amount);
    Some((RowKey::of_attempt(&record.source.row), payment))
}
