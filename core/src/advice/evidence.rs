//! Puts the testimonies together, so that each payment counts once.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    offer::Offer,
    rate::{Rate, age, weight},
    report::{Advice, Cited, Share},
    rule::{Run, SellerHistory},
    streak::Streak,
    testimony::{Bearing, Experience, Testimony},
};
use crate::{
    primitives::{Result, written_time},
    record::VerdictCode,
};

const MAX_CITED: usize = 20;
const MAX_CITED_IN_A_REASON: usize = 5;

/// Says whether to pay for `offer` at the Unix time `now`.
pub fn advise(offer: &Offer, testimonies: Vec<Testimony>, now: i64) -> Result<Advice> {
    let seller = offer.seller()?;
    Ok(Evidence::new(testimonies)
        .history_of(&seller, &[], now)
        .advise(offer, now))
}

pub(super) struct Evidence {
    /// They are without their purchases, and the buyer's own comes first.
    testimonies: Vec<Testimony>,
    by_seller: BTreeMap<String, Vec<(usize, Experience)>>,
}

/// An experience, with the position of its testimony.
type Witnessed<'a> = (usize, &'a Experience);

impl Evidence {
    pub fn new(mut testimonies: Vec<Testimony>) -> Self {
        testimonies.sort_by_key(|testimony| !testimony.is_own);
        let mut named = BTreeSet::new();
        testimonies.retain(|testimony| named.insert(testimony.history.clone()));
        let mut by_seller = BTreeMap::<_, Vec<_>>::new();
        for (position, testimony) in testimonies.iter_mut().enumerate() {
            for purchase in std::mem::take(&mut testimony.purchases) {
                by_seller
                    .entry(purchase.seller.clone())
                    .or_default()
                    .push((position, purchase));
            }
        }
        Self {
            testimonies,
            by_seller,
        }
    }

    /// `newer` are the buyer's newest calls. Each replaces the one in its testimony that was sent at the same instant.
    pub fn history_of(&self, seller: &str, newer: &[Experience], now: i64) -> SellerHistory {
        let replaced = BTreeSet::from_iter(newer.iter().map(|call| call.sent_at));
        let stated = self
            .by_seller
            .get(seller)
            .into_iter()
            .flatten()
            .map(|(position, call)| (*position, call))
            .filter(|(position, call)| *position > 0 || !replaced.contains(&call.sent_at));
        let mut calls = Vec::from_iter(stated.chain(newer.iter().map(|call| (0, call))));
        calls.retain(|(_, call)| weight(age(call.time(), now)) > 0.0);

        let mut history = SellerHistory {
            seller: seller.to_owned(),
            ..SellerHistory::default()
        };
        self.add_unseen(&mut history, now);
        for &(position, call) in &calls {
            history.shares[position].not_counted += 1;
            let is_own_and_paid = self.testimonies[position].is_own && call.payment_id.is_some();
            history.unclear += u64::from(is_own_and_paid && call.verdict == VerdictCode::Unclear);
        }
        let mut counted = Vec::new();
        calls.sort_by_key(|&(position, call)| (call.payment_id, position));
        for of_a_payment in calls.chunk_by(|(_, one), (_, other)| {
            one.payment_id.is_some() && one.payment_id == other.payment_id
        }) {
            counted.extend(self.count(of_a_payment, &mut history, now));
        }
        counted.sort_by_key(|(_, call)| Reverse((call.sent_at, call.record)));

        let cite = |bearing: Bearing| {
            self.cite(
                counted
                    .iter()
                    .copied()
                    .filter(|(_, call)| call.bearing == bearing),
                MAX_CITED_IN_A_REASON,
            )
        };
        history.deliveries = cite(Bearing::Delivered);
        history.failures = cite(Bearing::Failed);
        history.newest = self.cite(counted.iter().copied(), MAX_CITED);
        history.runs = self.runs(&counted);
        history
    }

    fn add_unseen(&self, history: &mut SellerHistory, now: i64) {
        for testimony in &self.testimonies {
            let mut share = Share {
                publisher: testimony.publisher.clone(),
                is_own: testimony.is_own,
                problems: testimony.problems.clone(),
                ..Share::default()
            };
            for (day, &count) in &testimony.unseen {
                let weight = weight(age(day.start(), now));
                share.withheld += if weight > 0.0 { count } else { 0 };
                history.in_doubt += weight * count as f64;
            }
            for (day, &count) in &testimony.unfetched {
                history.unfetched += weight(age(day.start(), now)) * count as f64;
            }
            if !testimony.is_counted {
                history.uncounted.push(history.shares.len());
            }
            history.shares.push(share);
        }
    }

    /// Counts one payment, and returns the word on it that counts. The buyer's own word settles it. Where two
    /// others disagree, the delivery counts and the failure stays in doubt, so that to withhold either gains nothing.
    fn count<'a>(
        &self,
        calls: &[Witnessed<'a>],
        history: &mut SellerHistory,
        now: i64,
    ) -> Option<Witnessed<'a>> {
        let is_own = self.testimonies[calls[0].0].is_own;
        let heard = || {
            calls
                .iter()
                .copied()
                .filter(|&(position, _)| self.testimonies[position].is_own == is_own)
        };
        let newest = |bearing| {
            heard()
                .filter(|(_, call)| call.bearing == bearing)
                .min_by_key(|(_, call)| Reverse(call.sent_at))
        };
        let weight_of = |(_, call): Witnessed| weight(age(call.time(), now));
        for (_, call) in
            heard().filter(|(_, call)| matches!(call.bearing, Bearing::Delivered | Bearing::Failed))
        {
            history.rate.days.insert(age(call.time(), now));
            if call.bearing == Bearing::Delivered {
                history.prices.add(call);
                history.last_delivery = history.last_delivery.max(Some(call.time()));
            }
        }

        let (delivery, failure) = (newest(Bearing::Delivered), newest(Bearing::Failed));
        let Some(call) = delivery.or(failure) else {
            let unconfirmed = newest(Bearing::Unconfirmed)?;
            history.unconfirmed += 1;
            history.in_doubt += weight_of(unconfirmed);
            return Some(unconfirmed);
        };
        history.in_doubt += delivery
            .and(failure)
            .filter(|_| !is_own)
            .map_or(0.0, weight_of);
        let add = |rate: &mut Rate| {
            *(if delivery.is_some() {
                &mut rate.delivered
            } else {
                &mut rate.failed
            }) += weight_of(call)
        };
        add(&mut history.rate);
        if is_own {
            add(&mut history.own_rate);
        }
        let share = &mut history.shares[call.0];
        share.not_counted -= 1;
        *(if delivery.is_some() {
            &mut share.delivered
        } else {
            &mut share.failed
        }) += 1;
        Some(call)
    }

    /// The seller's run of failures is under `None`, and that of each path under the path.
    fn runs(&self, newest_first: &[Witnessed]) -> BTreeMap<Option<String>, Run> {
        let mut own = BTreeMap::<_, Vec<_>>::new();
        for &(_, call) in newest_first
            .iter()
            .filter(|(position, _)| self.testimonies[*position].is_own)
        {
            own.entry(None).or_default().push(call);
            own.entry(Some(&*call.path)).or_default().push(call);
        }
        let run = |(path, calls): (&Option<&str>, &Vec<&Experience>)| {
            let Streak { failures, until } = Streak::of(calls)?;
            let records = self.cite(
                failures.iter().map(|&call| (0, call)),
                MAX_CITED_IN_A_REASON,
            );
            Some((
                path.map(str::to_owned),
                Run {
                    length: failures.len(),
                    until,
                    records,
                },
            ))
        };
        own.iter().filter_map(run).collect()
    }

    fn cite<'a>(&self, calls: impl Iterator<Item = Witnessed<'a>>, limit: usize) -> Vec<Cited> {
        let cited = |(position, call): Witnessed| Cited {
            publisher: self.testimonies[position].publisher.clone(),
            id: call.record,
            time: written_time(call.time()),
            verdict: call.verdict,
            paid: call.payment.written_amount(),
            transaction: call
                .payment_id
                .map_or(String::new(), |_| call.payment.transaction.clone()),
        };
        calls.take(limit).map(cited).collect()
    }
}
