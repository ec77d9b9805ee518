use serde::{Deserialize, Serialize};

use crate::{
    json,
    primitives::{Error, Result},
};

/// The observer's conclusion about one purchase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The conclusion, which must follow from `checks`.
    pub code: VerdictCode,
    /// The same, in a sentence.
    pub reason: String,
    /// What to try next, if the result is unclear.
    pub recheck: Option<String>,
    /// What the observer found.
    pub checks: VerdictChecks,
}

/// Whether the seller delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Verdict"))]
pub enum VerdictCode {
    /// The answer was a success with a body, and broke no promise that was checked.
    Delivered,
    /// The answer was a success, and not what the seller had declared.
    Mismatch,
    /// No answer came, or it was empty, a redirect, a server error or another demand to pay.
    NotDelivered,
    /// The answer was a client error, so the request may have been at fault.
    Unclear,
}

display_as_serialized!(VerdictCode);

impl VerdictCode {
    /// Whether it says that the seller failed. An unclear answer may be the buyer's own fault.
    #[doc(hidden)]
    pub fn blames_seller(self) -> bool {
        matches!(self, Self::Mismatch | Self::NotDelivered)
    }
}

impl std::str::FromStr for VerdictCode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        json::typed(&text.to_uppercase().replace('-', "_").into())
    }
}

impl From<VerdictCode> for observation_roots_interface::Verdict {
    fn from(code: VerdictCode) -> Self {
        match code {
            VerdictCode::Delivered => Self::Delivered,
            VerdictCode::Mismatch => Self::Mismatch,
            VerdictCode::NotDelivered => Self::NotDelivered,
            VerdictCode::Unclear => Self::Unclear,
        }
    }
}

/// What the observer found. `None` means not checked, and never counts against the seller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VerdictChecks {
    /// Whether the money moved.
    pub payment_settled: bool,
    /// The answer's status, or `None` if no answer came.
    pub http_status: Option<u64>,
    /// Whether the answer had a body.
    pub body_non_empty: Option<bool>,
    /// Whether the body had the format that the seller declared.
    pub declared_format_matched: Option<bool>,
    /// Whether the seller's receipt held.
    pub seller_receipt_valid: Option<bool>,
    /// Whether the body had the hash that the seller stated.
    pub response_hash_matches_seller: Option<bool>,
}

impl VerdictChecks {
    /// The verdict that follows from these findings. There is none without a payment.
    pub fn verdict(&self) -> Option<VerdictCode> {
        let promises = [
            self.seller_receipt_valid,
            self.response_hash_matches_seller,
            self.declared_format_matched,
        ];
        self.payment_settled.then_some(match self.http_status {
            None | Some(402 | 500..) => VerdictCode::NotDelivered,
            Some(200..=299) if self.body_non_empty == Some(false) => VerdictCode::NotDelivered,
            Some(200..=299) if promises.contains(&Some(false)) => VerdictCode::Mismatch,
            Some(200..=299) => VerdictCode::Delivered,
            Some(400..=499) => VerdictCode::Unclear,
            Some(_) => VerdictCode::NotDelivered,
        })
    }

    /// Whether `code` followed from these findings under the first rule, which called an interim
    /// answer or a redirect unclear. A record does not say which rule made it.
    pub(crate) fn gave_under_first_rule(&self, code: VerdictCode) -> bool {
        code == VerdictCode::Unclear && matches!(self.http_status, Some(..200 | 300..400))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_rule_gives_the_verdict() {
        use VerdictCode::*;
        let unchecked = VerdictChecks {
            payment_settled: true,
            http_status: None,
            body_non_empty: None,
            declared_format_matched: None,
            seller_receipt_valid: None,
            response_hash_matches_seller: None,
        };
        let verdict = |status, change: fn(&mut VerdictChecks)| {
            let mut checks = VerdictChecks {
                http_status: Some(status),
                ..unchecked.clone()
            };
            change(&mut checks);
            checks.verdict()
        };
        assert_eq!(unchecked.verdict(), Some(NotDelivered));
        for (status, expected) in [
            (199, NotDelivered),
            (200, Delivered),
            (299, Delivered),
            (300, NotDelivered),
            (400, Unclear),
            (402, NotDelivered),
            (499, Unclear),
            (500, NotDelivered),
        ] {
            assert_eq!(verdict(status, |_| ()), Some(expected), "{status}");
        }
        assert_eq!(verdict(200, |c| c.payment_settled = false), None);
        assert_eq!(
            verdict(200, |c| c.seller_receipt_valid = Some(false)),
            Some(Mismatch)
        );
        assert_eq!(
            verdict(200, |c| c.declared_format_matched = Some(false)),
            Some(Mismatch)
        );
        assert_eq!(
            verdict(200, |c| c.response_hash_matches_seller = Some(false)),
            Some(Mismatch)
        );
        assert_eq!(
            verdict(404, |c| c.seller_receipt_valid = Some(false)),
            Some(Unclear)
        );
        assert_eq!(
            verdict(200, |c| {
                c.body_non_empty = Some(false);
                c.seller_receipt_valid = Some(false);
            }),
            Some(NotDelivered)
        );
    }
}
