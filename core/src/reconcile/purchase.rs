//! What is asked of a chain, and what it answers.

use std::{
    ops::{Not, RangeInclusive},
    sync::LazyLock,
};

use alloy_primitives::U256;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    primitives::{Day, Hash32, Result, Signature},
    record::{
        Payment,
        claims::PaymentId,
        terms::{EvmTerms, Family, SolanaTerms, payment_times},
    },
    x402::Payload,
};

/// A payment that only its amount and its time tell apart is looked for this near to its purchase.
/// A wider search would give one purchase the payment of another.
pub(super) const SECONDS_BEFORE: i64 = 120;
const SECONDS_AFTER: i64 = 900;
/// A payment is more likely that of a call which began before it, give or take this.
const SECONDS_OF_SKEW: i64 = 5;
/// Nodes index events late, so a search that finds nothing is repeated for this long.
const SECONDS_OF_DOUBT: i64 = 2 * 86_400;

/// A call for which the buyer may have paid.
#[derive(Clone)]
pub struct Purchase {
    /// When the payment left the buyer, in Unix seconds.
    pub time: i64,
    pub day: Day,
    /// Its transaction is a hint, and may be any text.
    pub payment: Payment,
    /// Under `upto`, the most that may have been charged.
    pub ceiling: Option<String>,
    pub payload: Payload,
    /// The block at which an earlier search ran out of requests.
    pub searched_to: Option<u64>,
}

/// A payment that a chain shows, and that is final.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settlement {
    pub transaction: String,
    pub amount: String,
    /// Its Unix time, if the seller collected it over a day after the day of the purchase.
    pub collected_at: Option<i64>,
    /// Whether nothing but its terms and its time tie it to the purchase.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_inferred: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PaymentOutcome {
    Paid(Settlement),
    /// The only payment that fits is another purchase's.
    Taken(Settlement),
    /// Unless it `is_final`, it rests on a recent search, or the seller may still collect.
    Unpaid {
        reason: String,
        is_final: bool,
    },
    /// Money may have moved, and no record could show that it was for this purchase.
    Untied(String),
    Undecided {
        reason: String,
        searched_to: Option<u64>,
    },
}

/// What a token says of itself. One that states no decimals has none of this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssetFacts {
    pub decimals: u64,
    /// It is empty if the chain has none.
    pub symbol: String,
}

impl PaymentOutcome {
    pub fn undecided(reason: impl ToString) -> Self {
        Self::Undecided {
            reason: reason.to_string(),
            searched_to: None,
        }
    }

    pub(super) fn never_paid(reason: &str) -> Self {
        Self::Unpaid {
            reason: reason.to_owned(),
            is_final: true,
        }
    }
}

impl Purchase {
    /// What a record of this purchase would claim, if `settlement` paid it.
    pub fn claim_on(&self, settlement: &Settlement) -> PaymentId {
        self.paid_in(&settlement.transaction, &settlement.amount)
            .id()
    }

    /// Whether asking again at the Unix time `now` could change its `outcome`.
    pub fn may_change(&self, outcome: &PaymentOutcome, now: i64) -> bool {
        match outcome {
            PaymentOutcome::Undecided { .. } => true,
            PaymentOutcome::Unpaid { is_final, .. } => !is_final,
            PaymentOutcome::Taken(_) => self.payload.identity().is_none() && self.is_recent(now),
            PaymentOutcome::Paid(_) | PaymentOutcome::Untied(_) => false,
        }
    }

    fn is_recent(&self, now: i64) -> bool {
        now <= self.time + SECONDS_OF_DOUBT
    }

    /// Under a ceiling, the amount that the seller states is only a hint.
    pub(super) fn may_cost(&self, amount: U256) -> bool {
        match &self.ceiling {
            Some(ceiling) => {
                !amount.is_zero() && ceiling.parse().is_ok_and(|most: U256| amount <= most)
            }
            None => self.payment.amount.parse() == Ok(amount),
        }
    }

    /// Refuses terms that no chain could show, whatever the transaction is.
    pub fn check_terms(&self) -> Result<()> {
        static ANY: LazyLock<[String; 2]> = LazyLock::new(|| {
            [
                Hash32([1; 32]).to_string(),
                Signature::from([1; 64]).to_string(),
            ]
        });
        let any_transaction = match Family::of(&self.payment.network) {
            Some(Family::Evm) => &ANY[0],
            _ => &ANY[1],
        };
        self.paid_in(any_transaction, &self.payment.amount)
            .check(self.day)
    }

    fn paid_in(&self, transaction: &str, amount: &str) -> Payment {
        Payment {
            transaction: transaction.to_owned(),
            amount: amount.to_owned(),
            ..self.payment.clone()
        }
    }

    /// Its terms, with zeros for a transaction that is none.
    pub(super) fn evm_terms(&self) -> Result<EvmTerms> {
        let named = self.payment.transaction.parse().unwrap_or(Hash32([0; 32]));
        self.paid_in(&named.to_string(), &self.payment.amount)
            .evm_terms()
    }

    /// The same on Solana.
    pub(super) fn solana_terms(&self) -> Result<SolanaTerms> {
        let named: Signature = self.payment.transaction.parse().unwrap_or_default();
        self.paid_in(&named.to_string(), &self.payment.amount)
            .solana_terms()
    }

    pub(super) fn times_nearby(&self) -> RangeInclusive<i64> {
        self.time - SECONDS_BEFORE..=self.time + SECONDS_AFTER
    }

    /// How badly a payment at the Unix `time` fits it.
    pub(super) fn distance_to(&self, time: i64) -> u64 {
        let came_first = time < self.time - SECONDS_OF_SKEW;
        time.abs_diff(self.time) + u64::from(came_first) * SECONDS_AFTER as u64
    }

    /// The outcome of a payment that has not expired, on a chain whose final block has the time `now`.
    pub(super) fn not_yet(&self, now: i64) -> PaymentOutcome {
        match self.is_recent(now) {
            true => PaymentOutcome::undecided("its payment is not final, and has not expired"),
            false => PaymentOutcome::Unpaid {
                reason: "its seller has not collected the payment, and still may".to_owned(),
                is_final: false,
            },
        }
    }

    /// The outcome of a search that found nothing, on a chain whose final block has the time `now`.
    pub(super) fn not_found(&self, now: i64) -> PaymentOutcome {
        PaymentOutcome::Unpaid {
            reason: "the chain shows no such payment".to_owned(),
            is_final: !self.is_recent(now),
        }
    }

    /// The outcome of finding what the buyer signed, in a transaction that has the Unix `time`.
    pub(super) fn signed_and_paid(&self, mut settlement: Settlement, time: i64) -> PaymentOutcome {
        let usual = payment_times(self.day);
        if time < usual.start {
            let time = Timestamp::from_second(time).unwrap_or_default();
            return PaymentOutcome::Untied(format!(
                "it was paid at {time}, over a day before it was sent"
            ));
        }
        settlement.collected_at = (time >= usual.end).then_some(time);
        PaymentOutcome::Paid(settlement)
    }
}

impl Settlement {
    pub fn new(transaction: impl ToString, amount: impl ToString) -> Self {
        Self {
            transaction: transaction.to_string(),
            amount: amount.to_string(),
            collected_at: None,
            is_inferred: false,
        }
    }
}
