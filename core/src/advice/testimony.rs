//! What one buyer has seen of all its sellers in the last 30 days.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::{hex::Hex, serde_as};

use super::offer::Resource;
use crate::{
    books::{Certainty, OwnPurchase},
    deployment::Deployment,
    primitives::{Day, Digest, RecordId, Root, Version},
    record::{Payment, VerdictCode, claims::PaymentId},
};

/// Older purchases do not count.
#[doc(hidden)]
pub const DAYS_OF_EVIDENCE: i32 = 30;
const OWN_NAME: &str = "you";

/// One publisher's purchases of the last 30 days, each of which has been verified, with a count of those
/// that it does not show. One serves any number of checks.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Testimony {
    pub(super) version: Version<1>,
    pub(super) publisher: String,
    /// Where its roots are, so that it counts once however often it is named.
    pub(super) history: String,
    pub(super) is_own: bool,
    pub(super) purchases: Vec<Experience>,
    /// The root that each day's purchases have been held to.
    pub(super) roots: BTreeMap<Day, Root>,
    /// How many records of each day stand, and could not be seen.
    pub(super) unseen: BTreeMap<Day, u64>,
    /// How many of those the index calls public.
    pub(super) unfetched: BTreeMap<Day, u64>,
    /// Whether it is known how many records there are, and which are retracted.
    pub(super) is_counted: bool,
    pub(super) problems: Vec<String>,
}

/// One paid call.
#[serde_as]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Experience {
    pub record: Option<RecordId>,
    pub digest: Option<Digest>,
    /// In Unix milliseconds.
    pub sent_at: i64,
    pub seller: String,
    pub path: String,
    pub verdict: VerdictCode,
    pub bearing: Bearing,
    pub payment: Payment,
    /// It has none while nobody has named its transaction.
    #[serde_as(as = "Option<Hex>")]
    pub payment_id: Option<PaymentId>,
}

/// What a call shows of its seller.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Bearing {
    Delivered,
    Failed,
    /// It failed, and the seller may not have taken the money.
    Unconfirmed,
    /// It is retracted, or may be the buyer's own fault.
    Nothing,
}

impl Experience {
    pub fn of(purchase: OwnPurchase) -> Self {
        let Resource { seller, path } = Resource::at(&purchase.url).unwrap_or(Resource {
            seller: String::new(),
            path: String::new(),
        });
        let is_claimed = matches!(purchase.certainty, Certainty::Paid | Certainty::Claimed(_));
        Self {
            record: purchase.record,
            digest: None,
            sent_at: purchase.sent_at,
            seller,
            path,
            verdict: purchase.verdict,
            bearing: match (purchase.verdict, &purchase.certainty) {
                _ if purchase.is_retracted => Bearing::Nothing,
                (VerdictCode::Delivered, _) => Bearing::Delivered,
                (VerdictCode::Unclear, _) | (_, Certainty::Refused(_)) => Bearing::Nothing,
                _ if is_claimed => Bearing::Failed,
                _ => Bearing::Unconfirmed,
            },
            payment_id: is_claimed.then(|| purchase.payment.id()),
            payment: purchase.payment,
        }
    }

    pub fn time(&self) -> i64 {
        self.sent_at.div_euclid(1_000)
    }
}

impl Testimony {
    pub(super) fn empty(deployment: &Deployment) -> Self {
        Self {
            publisher: deployment.name.clone(),
            history: history_of(deployment),
            ..Self::default()
        }
    }

    /// The buyer's own. `lost` counts each day's records that its folders no longer hold.
    #[doc(hidden)]
    pub fn own(
        deployment: &Deployment,
        purchases: Vec<OwnPurchase>,
        lost: BTreeMap<Day, u64>,
        problems: Vec<String>,
    ) -> Self {
        Self {
            publisher: OWN_NAME.to_owned(),
            is_own: true,
            purchases: purchases.into_iter().map(Experience::of).collect(),
            unseen: lost,
            is_counted: problems.is_empty(),
            problems,
            ..Self::empty(deployment)
        }
    }

    /// The buyer's own, where only the recorder's events are known.
    pub(super) fn recorded() -> Self {
        Self {
            publisher: OWN_NAME.to_owned(),
            is_own: true,
            is_counted: true,
            ..Self::default()
        }
    }

    /// That of a publisher who could not be asked at all. With it, no answer is `pay`.
    pub fn unheard(publisher: &str, cause: impl ToString) -> Self {
        Self {
            publisher: publisher.to_owned(),
            history: publisher.to_owned(),
            problems: vec![cause.to_string()],
            ..Self::default()
        }
    }

    /// What went wrong in reading it.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// Whether these are the records of that deployment.
    pub fn is_of(&self, deployment: &Deployment) -> bool {
        self.history == history_of(deployment)
    }
}

impl Deployment {
    /// Whether the two keep their roots in the same place, whatever keys they trust.
    #[doc(hidden)]
    pub fn has_roots_of(&self, other: &Self) -> bool {
        history_of(self) == history_of(other)
    }
}

fn history_of(deployment: &Deployment) -> String {
    format!(
        "{} {}",
        deployment.genesis_hash,
        deployment.target().head_address()
    )
}
