//! Chooses what a new root takes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use observation_roots_core::{
    primitives::{Count, Day},
    public::MAX_RECORDS,
    reconcile::AssetFacts,
};

use super::{
    entry::{Entry, Subject},
    page::Page,
    report::EntryState,
};
use crate::publisher::{
    input::{Input, RowKey},
    sign::Recipe,
    store::{Decision, Rules, asset_key},
};

/// What the chains have said of each asset that we do not know.
pub(super) type Assets = BTreeMap<String, Option<AssetFacts>>;

/// The root of `day` takes each entry that is ready, of that day or of an earlier one. `own` is the
/// day's input, and `believed` are the networks that the config has us take at their word.
pub(super) fn recipe_for(
    day: Day,
    own: &Page,
    pages: &BTreeMap<Day, Page>,
    assets: &Assets,
    believed: &BTreeSet<String>,
) -> Recipe {
    let taken = ready_for(day, own, pages);
    let keys = BTreeSet::from_iter(taken.iter().map(|entry| entry.key));
    let mut decision = Decision::new(day);
    decision.rules = Some(Rules::default());
    let now = Timestamp::now().as_second();
    for entry in own
        .entries
        .iter()
        .filter(|entry| !keys.contains(&entry.key))
    {
        decision.left.insert(entry.key);
        if !own.input.is_from_recorder(entry.place) {
            decision
                .left_at
                .entry(own.input.file_name(entry.place))
                .or_default()
                .insert(entry.index);
        }
        let is_unrecordable = matches!(entry.obstacle(now), Some((EntryState::Unrecordable, _)));
        if is_unrecordable && !entry.is_superseded {
            *decision.set_aside.get_or_insert(0) += 1;
        }
    }
    let taken_of_own = taken.iter().filter(|entry| entry.filed == day);
    decision.taken = Some(RowKey::of_all(taken_of_own.map(|entry| entry.key)));
    let mut unchecked = BTreeMap::<&str, usize>::new();
    for entry in &taken {
        if entry.day() < day {
            *decision.late_records.get_or_insert(0) += 1;
        }
        if entry.filed != day {
            decision
                .late
                .entry(entry.filed)
                .or_default()
                .insert(entry.key);
        }
        decision
            .found
            .extend(entry.correction().map(|paid| (entry.key, paid.clone())));
        decision
            .offline
            .extend(entry.is_offline.then_some(entry.key));
        let Some(call) = entry.call() else { continue };
        decision
            .unended
            .extend(call.answer.unended.map(|events| (entry.key, events)));
        let payment = &call.purchase.payment;
        if entry.is_at_its_word {
            *unchecked.entry(&payment.network).or_default() += 1;
            decision
                .at_their_word
                .extend(believed.get(&payment.network).cloned());
        } else if let Some((asset, facts)) = assets.get_key_value(&asset_key(payment)) {
            decision.assets.insert(asset.clone(), facts.clone());
        }
    }
    let others = decision.late.keys().map(|filed| pages[filed].input.clone());
    let mut input = joined(own.input.clone(), others).select(decision.selection(keys));
    input.warnings.extend(unchecked.iter().map(|(network, count)| {
        format!("{day}: no chain was asked about {} on {network:.60}, so the rows are taken at their word", Count(count, "payment"))
    }));
    Recipe {
        input,
        decision,
        rules: Rules::default(),
    }
}

fn ready_for<'a>(day: Day, own: &Page, pages: &'a BTreeMap<Day, Page>) -> Vec<&'a Entry> {
    let now = Timestamp::now().as_second();
    let is_signed = |entry: &Entry| matches!(entry.subject, Subject::Signed(_));
    // A record that was signed elsewhere has its day and its number, so nothing can join it.
    let is_sealed = own.entries.iter().any(is_signed);
    let is_ready = |entry: &&Entry| {
        let may_join = entry.filed == day || !(is_sealed || is_signed(entry));
        may_join && entry.is_pending() && entry.first_root() <= day && entry.obstacle(now).is_none()
    };
    let entries = pages.values().flat_map(|page| &page.entries);
    entries.filter(is_ready).take(MAX_RECORDS).collect()
}

/// A root reads its day's own files, and then those of its late rows, oldest first.
pub(super) fn joined(mut own: Input, others: impl IntoIterator<Item = Input>) -> Input {
    others.into_iter().for_each(|other| own.append(other));
    own
}
