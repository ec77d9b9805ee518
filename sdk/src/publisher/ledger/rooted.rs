//! Finds which rows of a day's input are in that day's own root.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use jiff::Timestamp;

use observation_roots_core::{
    leaf::Leaf,
    primitives::{Result, Summary},
    reconcile::{PaymentOutcome, Settlement},
    record::claims::PaymentId,
};

use super::entry::Entry;
use crate::publisher::{input::RowKey, secrets::ShownUrl, sign::EarlierDays, store::Decision};

/// Sets the `root` of each entry that has a record in `root`, which was built as `decision` says.
/// Returns what a rebuild must know beyond that, such as the rows that have been added since.
pub(super) fn find_rooted(
    entries: &mut [Entry],
    root: &Summary,
    decision: &Decision,
    history: EarlierDays,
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
    let (mut candidates, mut unmatched) = (Vec::new(), Vec::new());
    for entry in entries
        .iter_mut()
        .filter(|entry| !decision.left.contains(&entry.key))
    {
        let found = decision.found.get(&entry.key).or(attempts.get(&entry.key));
        entry.outcome = found.cloned().map(PaymentOutcome::Paid);
        let may_be_in =
            entry.root.is_none() && (found.is_some() || !asks_records || !is_recorded(entry));
        match entry.identity().filter(|_| may_be_in) {
            Some(identity) => candidates.push((identity, entry)),
            None => unmatched.push(entry),
        }
    }
    let mut claimed = BTreeSet::new();
    if candidates
        .iter()
        .any(|(identity, _)| identities.contains(identity) && !claimed.insert(*identity))
    {
        // A row that came later may name the same payment, and must not pass for the one that is in.
        let calls = BTreeMap::from_iter(
            history
                .examine(root, SignedCall::of)?
                .into_values()
                .flatten(),
        );
        candidates.sort_by_cached_key(|(identity, entry)| {
            Reverse(calls.get(identity).and_then(|call| call.likeness(entry)))
        });
    }
    let mut news = Decision::new(root.day);
    for (identity, entry) in candidates {
        // Each record accounts for one row.
        if !identities.remove(&identity) {
            unmatched.push(entry);
            continue;
        }
        entry.root = Some(root.day);
        let correction = entry
            .correction()
            .filter(|_| !decision.found.contains_key(&entry.key));
        news.found
            .extend(correction.map(|paid| (entry.key, paid.clone())));
    }
    if missing > 0 {
        unmatched.retain(|entry| entry.root.is_none() && entry.refusal.is_none());
        presume(unmatched, missing, root);
        return Ok(None);
    }
    news.root = Some(root.root);
    for entry in unmatched {
        entry.outcome = None;
        news.left.insert(entry.key);
    }
    Ok((!news.left.is_empty() || !news.found.is_empty()).then_some(news))
}

/// What tells the row of a record from others that name its payment.
struct SignedCall {
    attempt: RowKey,
    sent_at: Option<i64>,
    url: String,
    is_success: bool,
}

impl SignedCall {
    fn of(leaf: &Leaf) -> Option<(PaymentId, Self)> {
        let record = leaf.record()?;
        let time = record
            .request
            .ts
            .as_ref()
            .and_then(|time| time.parse().ok());
        let call = Self {
            attempt: RowKey::of_attempt(&record.source.row),
            sent_at: time.map(Timestamp::as_millisecond),
            url: record.resource_url.clone(),
            is_success: matches!(record.response.status, Some(200..300)),
        };
        Some((record.payment.id(), call))
    }

    fn likeness(&self, entry: &Entry) -> Option<[bool; 4]> {
        let call = entry.call()?;
        Some([
            self.attempt == entry.key,
            self.sent_at == Some(call.answer.sent_at),
            self.url == ShownUrl::of(&call.url).url,
            self.is_success == call.answer.is_success,
        ])
    }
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
