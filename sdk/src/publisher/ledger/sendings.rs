//! What calls say of each other: which of them sent the same payment, and which were cut together.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    call::{Answer, Cuts, Merit},
    primitives::Hash32,
};

use super::entry::{Entry, Subject};
use crate::publisher::input::Place;

/// Of two equal answers, one that has its record counts.
type Rank = (Merit, bool, Place);

#[derive(Clone, Copy)]
struct Group {
    best: Rank,
    first_sent_at: i64,
}

/// What is remembered of the calls that have their records, once their entries are dropped.
#[derive(Default)]
pub(super) struct Sendings {
    recorded: BTreeMap<Hash32, Group>,
    cuts: Cuts,
}

impl Sendings {
    pub fn note(&mut self, entry: &Entry) {
        let Some(call) = entry.call() else { return };
        self.cuts
            .note(&call.answer, &call.url, &call.purchase.payment.pay_to);
        if entry.root.is_some() {
            join(&mut self.recorded, entry);
        }
    }

    /// A long history need not stay in memory, since a payment is sent again soon or never.
    pub fn forget_before<'a>(&mut self, time: i64, open: impl Iterator<Item = &'a Entry>) {
        let wanted = BTreeSet::from_iter(open.filter_map(|entry| Some(sending_of(entry)?.0)));
        self.recorded.retain(|sending, group| {
            group.first_sent_at / 1_000 >= time || wanted.contains(sending)
        });
    }

    /// Marks the calls that another supersedes, and those that the buyer's own network broke off.
    pub fn compare(&self, entries: &mut [&mut Entry]) {
        let mut groups = self.recorded.clone();
        for entry in entries.iter().filter(|entry| is_known_sending(entry)) {
            join(&mut groups, entry);
        }
        for entry in entries.iter_mut().filter(|entry| entry.root.is_none()) {
            let Some((sending, answer)) = sending_of(entry) else {
                continue;
            };
            let group = groups.get(&sending).filter(|_| is_known_sending(entry));
            entry.is_superseded = entry.was_superseded
                || group.is_some_and(|group| group.best > rank_of(entry, &answer));
            entry.is_offline = self.cuts.was_offline(&answer);
            // The payment may have landed at its first sending.
            if let (Some(group), Subject::Call(call, _)) = (group, &mut entry.subject) {
                call.purchase.time = group.first_sent_at / 1_000;
            }
        }
    }
}

fn sending_of(entry: &Entry) -> Option<(Hash32, Answer)> {
    match &entry.subject {
        Subject::Call(call, sending) => Some((*sending, call.answer)),
        _ => None,
    }
}

/// Without what the buyer signed, two rows may name one transaction only because a seller has lied.
/// So those count as one purchase once the chain has shown no second payment.
fn is_known_sending(entry: &Entry) -> bool {
    let Some(call) = entry.call().filter(|_| entry.refusal.is_none()) else {
        return false;
    };
    let is_as_named =
        entry.has_seen_payment() && entry.identity() == Some(call.purchase.payment.id());
    call.purchase.payload.identity().is_some()
        || entry.is_at_its_word
        || entry.root.is_some()
        || is_as_named
}

fn join(groups: &mut BTreeMap<Hash32, Group>, entry: &Entry) {
    let Some((sending, answer)) = sending_of(entry) else {
        return;
    };
    let own = Group {
        best: rank_of(entry, &answer),
        first_sent_at: answer.sent_at,
    };
    let group = groups.entry(sending).or_insert(own);
    group.best = group.best.max(own.best);
    group.first_sent_at = group.first_sent_at.min(own.first_sent_at);
}

fn rank_of(entry: &Entry, answer: &Answer) -> Rank {
    (answer.merit(), entry.root.is_some(), entry.place)
}
