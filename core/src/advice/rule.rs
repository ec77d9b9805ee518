//! The answer that follows from a seller's history.
//!
//! Whatever `pay` needs can only be lost when a record is hidden, and never gained.

use std::collections::BTreeMap;

use super::{
    offer::{Offer, Resource},
    prices::Prices,
    rate::{FRESH_DAYS, Rate, age},
    report::{
        Advice, Cited, Range, Reason, ReasonCode,
        Recommendation::{self, *},
        Share,
    },
    testimony::DAYS_OF_EVIDENCE,
};
use crate::primitives::{Count, written_time};

/// All that is known of one seller, whatever it offers now.
#[derive(Default)]
pub(super) struct SellerHistory {
    pub seller: String,
    pub rate: Rate,
    pub own_rate: Rate,
    /// The weight of all that may be further failures.
    pub in_doubt: f64,
    /// The weight of the public records that could not be read, which may well be deliveries.
    pub unfetched: f64,
    pub unconfirmed: u64,
    /// How many of the buyer's own paid calls were unclear.
    pub unclear: u64,
    pub last_delivery: Option<i64>,
    pub prices: Prices,
    pub runs: BTreeMap<Option<String>, Run>,
    pub shares: Vec<Share>,
    /// The positions of the shares whose records could not be counted.
    pub uncounted: Vec<usize>,
    /// These three are the newest of their kind.
    pub deliveries: Vec<Cited>,
    pub failures: Vec<Cited>,
    pub newest: Vec<Cited>,
}

/// The buyer's own failures in a row.
pub(super) struct Run {
    pub length: usize,
    pub until: i64,
    pub records: Vec<Cited>,
}

/// A reason, with the best answer that it leaves.
type Finding = (Recommendation, Reason);

fn finding(
    at_best: Recommendation,
    code: ReasonCode,
    detail: String,
    records: &[Cited],
) -> Finding {
    (
        at_best,
        Reason {
            code,
            detail,
            records: records.to_vec(),
        },
    )
}

impl SellerHistory {
    pub fn advise(&self, offer: &Offer, now: i64) -> Advice {
        let path = Resource::at(&offer.url)
            .map(|resource| resource.path)
            .unwrap_or_default();
        let is_fresh = self
            .last_delivery
            .is_some_and(|time| age(time, now) <= FRESH_DAYS);
        let mut findings = self.of_rate(is_fresh);
        let is_avoided = findings.iter().any(|(at_best, _)| *at_best == Avoid);
        findings.extend(self.of_run(&path, now, is_avoided));
        for departure in self.prices.departures(offer, &path) {
            let at_best = if departure.breaks_habit && is_fresh {
                Avoid
            } else {
                Unknown
            };
            findings.push(finding(
                at_best,
                departure.code,
                departure.detail,
                &self.deliveries,
            ));
        }
        let worst_of = |findings: &[Finding]| {
            findings
                .iter()
                .map(|(at_best, _)| *at_best)
                .max()
                .unwrap_or(Unknown)
        };
        let best = worst_of(&findings);

        let mut at_worst = self.rate.clone();
        at_worst.failed += self.in_doubt;
        findings.extend(self.of_doubts(&at_worst, offer, &path));
        let answer = worst_of(&findings);
        findings.retain(|(_, reason)| answer != Avoid || reason.code != ReasonCode::TooFew);
        findings.sort_by_key(|(at_best, reason)| {
            (
                *at_best != answer,
                answer == Pay && reason.code != ReasonCode::Delivered,
                reason.code,
            )
        });
        Advice {
            answer,
            seller: self.seller.clone(),
            offer: offer.clone(),
            reasons: findings.into_iter().map(|(_, reason)| reason).collect(),
            delivered: self.total(|share| share.delivered),
            failed: self.total(|share| share.failed),
            withheld: self.total(|share| share.withheld),
            range: Range {
                low: if self.uncounted.is_empty() {
                    at_worst.bounds()[0]
                } else {
                    0.0
                },
                high: self.at_best().bounds()[1],
                worst: if at_worst.is_mostly_failure() && self.in_doubt > 0.0 {
                    Avoid
                } else {
                    answer
                },
                best,
            },
            publishers: self.shares.clone(),
            records: self.newest.clone(),
        }
    }

    /// A host that fails to serve deliveries must not make a sound seller look like a failing one.
    fn at_best(&self) -> Rate {
        Rate {
            delivered: self.rate.delivered + self.unfetched,
            ..self.rate.clone()
        }
    }

    fn total(&self, count: fn(&Share) -> u64) -> u64 {
        self.shares.iter().map(count).sum()
    }

    fn of_rate(&self, is_fresh: bool) -> Vec<Finding> {
        let (delivered, failed) = (
            self.total(|share| share.delivered),
            self.total(|share| share.failed),
        );
        if delivered + failed == 0 {
            let detail = format!(
                "no purchase from it in the last {DAYS_OF_EVIDENCE} days is known to count"
            );
            return vec![finding(Unknown, ReasonCode::NeverBought, detail, &[])];
        }
        // The buyer need not wait for a second day to believe itself.
        let answer = match self.rate.answer() {
            _ if self.own_rate.is_mostly_failure() => Avoid,
            Avoid if !self.at_best().is_mostly_failure() => Unknown,
            by_rate => by_rate,
        };
        let seen = if self.total(|share| share.withheld) > 0 {
            " that can be seen"
        } else {
            ""
        };
        let calls = format!("{}{seen}", Count(delivered + failed, "paid call"));
        let days = Count(self.rate.days.len(), "day");
        let mut findings = Vec::new();
        if delivered > 0 {
            findings.push(finding(
                Pay,
                ReasonCode::Delivered,
                format!("it delivered {delivered} of {calls}, on {days}"),
                &self.deliveries,
            ));
        }
        if failed > 0 {
            let at_best = if answer == Avoid { Avoid } else { Pay };
            findings.push(finding(
                at_best,
                ReasonCode::PaidNotDelivered,
                format!("it failed {failed} of {calls}, on {days}"),
                &self.failures,
            ));
        }
        if answer == Unknown {
            let detail = match self.rate.days.len() {
                1 => "all its calls are of one day, and a rate takes two".to_owned(),
                _ => "its calls are too few, or too old, to show whether it delivers more often than not".to_owned(),
            };
            findings.push(finding(Unknown, ReasonCode::TooFew, detail, &[]));
        }
        if !is_fresh && (delivered > 0 || self.rate.days.first() > Some(&FRESH_DAYS)) {
            let detail = format!("no delivery of its is known from the last {FRESH_DAYS} days");
            findings.push(finding(
                Unknown,
                ReasonCode::Stale,
                detail,
                &self.newest[..1],
            ));
        }
        findings
    }

    /// A run that no delivery has ended keeps the answer from `pay`, even once its pause is over. The pause
    /// says nothing of a seller who `is_avoided` for its rate.
    fn of_run(&self, path: &str, now: i64, is_avoided: bool) -> Option<Finding> {
        let of_path = self
            .runs
            .get(&Some(path.to_owned()))
            .map(|run| (run, "this URL"));
        let (run, subject) = of_path
            .into_iter()
            .chain(self.runs.get(&None).map(|run| (run, "it")))
            .max_by_key(|(run, _)| run.until)?;
        let calls = format!("your last {} paid calls to {subject} failed", run.length);
        let (at_best, detail) = match now < run.until {
            _ if is_avoided => (Avoid, calls),
            true => (
                Avoid,
                format!(
                    "{calls}, so it is avoided until {}",
                    written_time(run.until)
                ),
            ),
            false => (Unknown, format!("{calls}, and it may now be tried again")),
        };
        Some(finding(
            at_best,
            ReasonCode::FailingNow,
            detail,
            &run.records,
        ))
    }

    fn of_doubts(&self, at_worst: &Rate, offer: &Offer, path: &str) -> Vec<Finding> {
        let withheld = self.total(|share| share.withheld);
        let by_rate = if at_worst.answer() == Pay || self.rate.answer() != Pay {
            Pay
        } else {
            Unknown
        };
        let mut findings = Vec::new();
        if withheld > 0 {
            // What is withheld could be all that shows this call to have been cheap.
            let may_hide_price = offer.amount.is_some()
                && self.last_delivery.is_some()
                && !self.prices.knows_price(offer, path);
            let price = if may_hide_price {
                ", or could show this call's usual price"
            } else {
                ""
            };
            let detail = format!(
                "{} could not be seen, and any could be one of its failures{price}",
                Count(withheld, "record")
            );
            findings.push(finding(
                if may_hide_price { Unknown } else { by_rate },
                ReasonCode::Withheld,
                detail,
                &[],
            ));
        }
        if self.unconfirmed > 0 {
            let detail = format!(
                "{} failed, and may or may not have been charged for",
                Count(self.unconfirmed, "more call")
            );
            findings.push(finding(by_rate, ReasonCode::Unconfirmed, detail, &[]));
        } else if withheld == 0 && by_rate == Unknown {
            let detail = "the publishers disagree on whether some calls were delivered".to_owned();
            findings.push(finding(Unknown, ReasonCode::Unconfirmed, detail, &[]));
        }
        if self.unclear > 0 {
            let detail = format!(
                "it charged you for {} that ended unclear, which may be your own fault and is left out of its rate",
                Count(self.unclear, "call")
            );
            findings.push(finding(Pay, ReasonCode::Unclear, detail, &[]));
        }
        for share in self
            .uncounted
            .iter()
            .map(|&position| &self.shares[position])
        {
            let cause = share.problems.first().map_or("", String::as_str);
            let detail = format!(
                "the records of {} could not be counted: {cause}",
                share.publisher
            );
            findings.push(finding(Unknown, ReasonCode::Unread, detail, &[]));
        }
        findings
    }
}
