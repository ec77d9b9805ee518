//! What one call says of its seller, alone and beside the others.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::received::{Received, Recorded};

/// The errors of `fetch` which say that the buyer could not get out, or had run out of something.
const OWN_NETWORK_ERRORS: [&str; 11] = [
    "EADDRNOTAVAIL",
    "EAI_AGAIN",
    "EHOSTUNREACH",
    "EMFILE",
    "ENETDOWN",
    "ENETUNREACH",
    "ENFILE",
    "ENOBUFS",
    "ENOMEM",
    "ENOTFOUND",
    "ETIMEDOUT",
];
/// This many sellers do not cut their connections within a second of each other by chance.
const SELLERS_OF_AN_OUTAGE: usize = 3;
/// Cuts are compared in tenths of a second.
const TICK_MS: i64 = 100;
const TICKS_OF_AN_OUTAGE: i64 = 10;

/// How a call ended. The times are Unix milliseconds.
#[derive(Clone, Copy)]
pub struct Answer {
    pub sent_at: i64,
    pub has_status: bool,
    pub is_success: bool,
    /// Whether a success came, and nothing was seen to be missing of it.
    pub is_delivery: bool,
    /// Whether the seller asked to be paid again, as it does when the wallet is empty.
    pub is_refusal: bool,
    /// When the connection broke, if that is why nothing was delivered.
    pub cut_at: Option<i64>,
    pub blames_own_network: bool,
    pub is_recorded: bool,
    /// How many events it has, if the recorder has yet to see its end.
    pub unended: Option<usize>,
}

impl Answer {
    /// It also has `response` say how the call really ended.
    pub fn weigh(time: Timestamp, response: &mut Received, recorded: Option<&Recorded>) -> Self {
        response.weigh(recorded, false);
        let sent_at = time.as_millisecond();
        let cause = recorded.and_then(|recorded| recorded.cause.as_deref());
        Self {
            sent_at,
            has_status: response.has_status(),
            is_success: response.is_success(),
            is_delivery: response.is_delivery(),
            is_refusal: response.is_refusal(),
            cut_at: response
                .cut_after()
                .map(|waited| sent_at.saturating_add_unsigned(waited)),
            blames_own_network: cause.is_some_and(|cause| OWN_NETWORK_ERRORS.contains(&cause)),
            is_recorded: recorded.is_some(),
            unended: recorded.and_then(|recorded| recorded.unended),
        }
    }

    /// Of the answers to one payment, that with the greatest merit counts: the last, except that a
    /// delivery is never undone.
    pub fn merit(&self) -> Merit {
        Merit {
            is_delivery: self.is_delivery,
            has_status: self.has_status,
            lateness: if self.is_delivery {
                -self.sent_at
            } else {
                self.sent_at
            },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    is_delivery: bool,
    has_status: bool,
    lateness: i64,
}

/// When each connection broke, with its origin and its payee.
#[derive(Default)]
pub struct Cuts(BTreeSet<(i64, [String; 2])>);

impl Cuts {
    pub fn note(&mut self, answer: &Answer, url: &str, payee: &str) {
        let origin = || Vec::from_iter(url.split('/').take(3)).join("/");
        self.0.extend(
            answer
                .cut_at
                .map(|time| (time / TICK_MS, [origin(), payee.to_owned()])),
        );
    }

    pub fn forget_before(&mut self, time_ms: i64) {
        self.0.retain(|(tick, _)| *tick >= time_ms / TICK_MS);
    }

    /// Whether it was the buyer's own network that broke the call off.
    pub fn was_offline(&self, answer: &Answer) -> bool {
        answer
            .cut_at
            .is_some_and(|time| answer.blames_own_network || self.was_outage(time))
    }

    fn was_outage(&self, time: i64) -> bool {
        let tick = time / TICK_MS;
        let around = (tick - TICKS_OF_AN_OUTAGE, Default::default())
            ..(tick + TICKS_OF_AN_OUTAGE + 1, Default::default());
        // One seller may have many hosts, and one host may sell for many.
        let (mut origins, mut payees) = (BTreeSet::new(), BTreeSet::new());
        self.0.range(around).any(|(_, [origin, payee])| {
            origins.insert(origin);
            payees.insert(payee);
            origins.len().min(payees.len()) >= SELLERS_OF_AN_OUTAGE
        })
    }
}
