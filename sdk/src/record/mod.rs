//! An x402-observation/v0 record: one paid call, as its buyer saw it.

mod anchor;
pub(crate) mod checks;
pub(crate) mod claims;
mod fields;
mod id;
mod parse;
mod parts;
mod signing;
pub(crate) mod terms;
pub(crate) mod url;
mod verdict;

use serde::{Deserialize, Serialize};

pub use self::{anchor::*, fields::Encoding, id::RecordId, parts::*, signing::*, verdict::*};
use crate::json;

pub(crate) const TYPE: &str = "x402-observation";

/// The fields are in the order of the published files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    pub r#type: String,
    pub version: u64,
    pub id: RecordId,
    pub observer: Observer,
    pub issued_at: u64,
    pub verdict: Verdict,
    pub resource_url: String,
    pub payment: Payment,
    pub request: Request,
    pub response: Response,
    /// Signed as it stands. The seller's own signature inside it is not checked.
    pub offer: Option<Artifact>,
    /// As `offer`.
    pub seller_receipt: Option<Artifact>,
    pub scope: Scope,
    pub not_recorded: Vec<String>,
    pub source: Source,
    pub contact: String,
    /// Not signed.
    pub anchor: Option<Anchor>,
    /// Not signed: anyone can add or remove one.
    pub corrections: Vec<Correction>,
    pub signature: Option<ObserverSignature>,
}

impl Record {
    /// The published byte form, which an index hashes.
    pub fn to_bytes(&self) -> Vec<u8> {
        json::published(self)
    }
}

#[cfg(test)]
mod tests;
