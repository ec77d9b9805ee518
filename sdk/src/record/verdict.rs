use serde::{Deserialize, Serialize};

use crate::{Error, Result, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub code: VerdictCode,
    pub reason: String,
    pub recheck: Option<String>,
    pub checks: VerdictChecks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum VerdictCode {
    Delivered,
    Mismatch,
    NotDelivered,
    Unclear,
}

display_as_serialized!(VerdictCode);

impl std::str::FromStr for VerdictCode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        json::typed(&text.to_uppercase().replace('-', "_").into())
    }
}

impl From<VerdictCode> for observation_roots::Verdict {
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
    pub payment_settled: bool,
    pub http_status: Option<u64>,
    pub body_non_empty: Option<bool>,
    pub declared_format_matched: Option<bool>,
    pub seller_receipt_valid: Option<bool>,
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
