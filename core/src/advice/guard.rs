//! Keeps the evidence in memory, for a client that asks before each payment.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    evidence::Evidence,
    offer::Offer,
    recorded::RecordedCalls,
    report::Advice,
    rule::SellerHistory,
    testimony::{DAYS_OF_EVIDENCE, Testimony},
};
use crate::{call::SECONDS_TO_END, primitives::Result};

/// A delivery only speaks for a seller, so it may wait this long to be counted.
const SECONDS_OF_REUSE: i64 = 10;
const MAX_HISTORIES: usize = 1_000;

#[doc(hidden)]
pub struct Guard {
    evidence: Evidence,
    recorded: RecordedCalls,
    /// The recorded calls count from this Unix time on, in place of the job's word on the same calls.
    recorded_since: i64,
    /// Each has the time at which it was worked out.
    histories: BTreeMap<String, (i64, SellerHistory)>,
}

impl Default for Guard {
    fn default() -> Self {
        Self {
            evidence: Evidence::new(vec![Testimony::recorded()]),
            recorded: RecordedCalls::default(),
            recorded_since: 0,
            histories: BTreeMap::new(),
        }
    }
}

impl Guard {
    /// Replaces the testimonies. If the buyer's own is among them, it was begun at the Unix time `asked_at`.
    pub fn hear(&mut self, mut testimonies: Vec<Testimony>, asked_at: i64) {
        self.recorded_since = asked_at - i64::from(DAYS_OF_EVIDENCE + 1) * 86_400;
        match testimonies.iter().any(|testimony| testimony.is_own) {
            // A call that was under way then may have ended otherwise.
            true => self.recorded_since = asked_at - SECONDS_TO_END,
            false => testimonies.push(Testimony::recorded()),
        }
        self.recorded
            .forget_before(self.recorded_since - SECONDS_TO_END);
        self.evidence = Evidence::new(testimonies);
        self.histories.clear();
    }

    /// Takes whole lines of a recording.
    pub fn read(&mut self, lines: &[u8]) {
        for line in lines.split(|&byte| byte == b'\n') {
            let Some(news) = self.recorded.add(line) else {
                continue;
            };
            let ends_a_run = self
                .histories
                .get(&news.seller)
                .is_some_and(|(_, history)| !history.runs.is_empty());
            if news.is_cut {
                self.histories.clear();
            } else if !news.is_delivery || ends_a_run {
                self.histories.remove(&news.seller);
            }
        }
    }

    /// The advice on each way to pay that a 402 offers, the worst first. `accepts` are its entries as the
    /// client reads them, since a stricter reader could be shown other terms than the client signs.
    pub fn advise_on_terms(
        &mut self,
        url: &str,
        accepts: &[Value],
        now: i64,
    ) -> Result<Vec<Advice>> {
        let offer_of = |entry: &Value| {
            let text = |name: &str| entry[name].as_str().map(str::to_owned);
            Offer {
                url: url.to_owned(),
                network: text("network"),
                asset: text("asset"),
                pay_to: text("payTo"),
                // A ceiling is no price.
                amount: text("amount")
                    .or(text("maxAmountRequired"))
                    .filter(|_| entry["scheme"] != "upto"),
            }
        };
        let mut seen = BTreeSet::new();
        let mut offers = Vec::from_iter(
            accepts
                .iter()
                .filter(|entry| seen.insert(entry.to_string()))
                .map(offer_of),
        );
        if offers.is_empty() {
            offers.push(Offer::at(url));
        }
        let history = self.history_of(Offer::at(url).seller()?, now);
        let mut advice = Vec::from_iter(offers.iter().map(|offer| history.advise(offer, now)));
        advice.sort_by_key(|advice| std::cmp::Reverse(advice.answer));
        Ok(advice)
    }

    pub fn advise(&mut self, offer: &Offer, now: i64) -> Result<Advice> {
        Ok(self.history_of(offer.seller()?, now).advise(offer, now))
    }

    fn history_of(&mut self, seller: String, now: i64) -> &SellerHistory {
        if self
            .histories
            .get(&seller)
            .is_none_or(|(time, _)| !(0..SECONDS_OF_REUSE).contains(&(now - time)))
        {
            if self.histories.len() >= MAX_HISTORIES {
                self.histories.clear();
            }
            let newer = self.recorded.with(&seller, self.recorded_since);
            self.histories.insert(
                seller.clone(),
                (now, self.evidence.history_of(&seller, &newer, now)),
            );
        }
        &self.histories[&seller].1
    }
}
