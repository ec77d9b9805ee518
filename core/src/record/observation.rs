use serde::{Deserialize, Serialize};

use super::{
    anchor::Anchor,
    parts::{
        Artifact, Correction, Observer, ObserverSignature, Payment, Request, Response, Scope,
        Source,
    },
    verdict::Verdict,
};
use crate::{
    json,
    primitives::{Day, Kind, RecordId},
};

/// The `type` of every record.
#[doc(hidden)]
pub const RECORD_TYPE: &str = "x402-observation";

/// One paid call, as its buyer saw it. The fields are in the order of the published files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// This is always `x402-observation`.
    pub r#type: String,
    /// The version of the format, which is 0.
    pub version: u64,
    /// The record's name, made of its day and its sequence number.
    pub id: RecordId,
    /// Who signed.
    pub observer: Observer,
    /// When it was signed, in Unix seconds.
    pub issued_at: u64,
    /// Whether the seller delivered, and why the observer says so.
    pub verdict: Verdict,
    /// What was called, without the query.
    pub resource_url: String,
    /// What was paid.
    pub payment: Payment,
    /// What was asked.
    pub request: Request,
    /// What came back.
    pub response: Response,
    /// The seller's signed offer. The observer signs it as it stands, and the seller's own
    /// signature inside it is not checked.
    pub offer: Option<Artifact>,
    /// The seller's signed receipt, which is treated as `offer` is.
    pub seller_receipt: Option<Artifact>,
    /// What the record does and does not prove, in the observer's words.
    pub scope: Scope,
    /// The fields that are null because the observer did not measure them.
    pub not_recorded: Vec<String>,
    /// Where in the observer's own data the purchase came from.
    pub source: Source,
    /// Where a seller can dispute the record.
    pub contact: String,
    /// The record's place in its day's tree. It is not signed, since the tree comes later.
    pub anchor: Option<Anchor>,
    /// Later remarks. They are not signed, so anyone can add or remove one.
    pub corrections: Vec<Correction>,
    /// The observer's signature, which only a preview lacks.
    pub signature: Option<ObserverSignature>,
}

impl Record {
    /// The published byte form, which an index hashes.
    pub fn to_bytes(&self) -> Vec<u8> {
        // Only what a seller wrote can hold a fraction.
        match self.offer.is_some() || self.seller_receipt.is_some() {
            true => json::pretty(self),
            false => json::pretty_without_fractions(self),
        }
    }
}

/// What an observer knows of a purchase before its day is numbered and signed.
#[doc(hidden)]
pub struct RecordFacts {
    pub day: Day,
    pub observer: Observer,
    pub verdict: Verdict,
    pub resource_url: String,
    pub payment: Payment,
    pub request: Request,
    pub response: Response,
    pub scope: Scope,
    pub source: Source,
    pub contact: String,
}

#[doc(hidden)]
impl From<RecordFacts> for Record {
    fn from(purchase: RecordFacts) -> Self {
        Self {
            r#type: RECORD_TYPE.to_owned(),
            version: 0,
            id: RecordId {
                kind: Kind::Observations,
                day: purchase.day,
                sequence: purchase.observer.sequence,
            },
            observer: purchase.observer,
            issued_at: 0,
            verdict: purchase.verdict,
            resource_url: purchase.resource_url,
            payment: purchase.payment,
            request: purchase.request,
            response: purchase.response,
            offer: None,
            seller_receipt: None,
            scope: purchase.scope,
            not_recorded: Vec::new(),
            source: purchase.source,
            contact: purchase.contact,
            anchor: None,
            corrections: Vec::new(),
            signature: None,
        }
    }
}
