//! Whether an offer or a receipt is the seller's, and is for this purchase.
//!
//! A wrong receipt turns a delivery into a mismatch, so whatever has an honest explanation is untied.

use alloy_primitives::U256;
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::{
    artifact::{Signer, signer_of, stated_payload},
    eip712::{Kind, whole_number},
};
use crate::{
    did::{DidDocument, document_url},
    json,
    primitives::{Location, Result, is_loopback},
    record::{
        Record,
        networks::{is_same_id, network_id},
        seller,
        terms::Family,
        url::CONCEALED_URL,
    },
};

/// In a record's `notRecorded`, this says that the answer came from another URL than was called.
pub const REDIRECT_TARGET: &str = "response.url";
/// How far a receipt's time may be from its purchase's.
const MAX_SECONDS_APART: i64 = 3_600;
/// A larger time is in milliseconds, which is a slip and no other purchase.
const MAX_UNIX_SECONDS: u64 = 100_000_000_000;

/// Each holds a phrase that says why, and quotes nothing that the seller wrote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Valid(&'static str),
    /// It is proven wrong, or is for another purchase.
    Wrong(&'static str),
    /// It cannot be tied to the seller or to this purchase, which is neither a pass nor a forgery.
    Untied(&'static str),
}

use Standing::{Untied, Valid, Wrong};

impl Standing {
    /// What a record's `sellerReceiptValid` says of it.
    pub fn as_flag(self) -> Option<bool> {
        match self {
            Valid(_) => Some(true),
            Wrong(_) => Some(false),
            Untied(_) => None,
        }
    }

    pub fn reason(self) -> &'static str {
        let (Valid(reason) | Wrong(reason) | Untied(reason)) = self;
        reason
    }
}

/// A record's purchase, with the seller's DID document if one is at hand.
pub struct Judge<'a> {
    pub record: &'a Record,
    pub did_document: Option<&'a Value>,
}

impl Judge<'_> {
    pub fn receipt(&self, receipt: &Value) -> Standing {
        self.judge(receipt, Kind::Receipt, Self::receipt_fault)
    }

    pub fn offer(&self, offer: &Value) -> Standing {
        self.judge(offer, Kind::Offer, Self::offer_fault)
    }

    /// Where the document of the `did:web` that signed is, if that could tie it to the seller.
    pub fn document_of(&self, artifact: &Value) -> Option<Location> {
        let Signer::Web(key_id, _) = signer_of(artifact, Kind::Receipt) else {
            return None;
        };
        let mut url = document_url(key_id.split('#').next()?).ok()?.url()?.clone();
        if is_loopback(&url) {
            url.set_scheme("http").ok()?;
        }
        let is_sellers = url.host_str() == seller::host(&self.record.resource_url).as_deref();
        let is_plain = url.username().is_empty() && url.query().is_none();
        (is_sellers && is_plain).then(|| Location::fenced(url))
    }

    fn judge(
        &self,
        artifact: &Value,
        kind: Kind,
        fault: fn(&Self, &Value) -> Option<Standing>,
    ) -> Standing {
        let Some(payload) = stated_payload(artifact) else {
            return Untied("it cannot be read");
        };
        if whole_number(&payload["version"]) != Some(1) {
            return Untied("it is of a version that cannot be checked");
        }
        if kind.digest(&payload).is_none() {
            return match kind == Kind::Receipt && Kind::Offer.digest(&payload).is_some() {
                true => Wrong("it is an offer, and no receipt"),
                false => Untied("it lacks a field, or has one of the wrong type"),
            };
        }
        match (fault(self, &payload), self.tie(artifact, kind)) {
            (_, forged @ Wrong(_)) => forged,
            (fault, tie) => fault.unwrap_or(tie),
        }
    }

    fn tie(&self, artifact: &Value, kind: Kind) -> Standing {
        match signer_of(artifact, kind) {
            Signer::Key(key) if key.owns(&self.record.payment.pay_to) => {
                Valid("the wallet that was paid signed it")
            }
            Signer::Key(_) => Untied("its key is not that of the wallet that was paid"),
            Signer::Forged => Wrong("the key that it names did not sign it"),
            Signer::Unknown(reason) => Untied(reason),
            Signer::Web(..) if self.document_of(artifact).is_none() => {
                Untied("its did:web is not on the seller's host")
            }
            Signer::Web(key_id, jws) => {
                let Some(document) = self.did_document else {
                    return Untied("its did:web was not fetched");
                };
                let document = json::typed::<DidDocument>(document).ok();
                let document =
                    document.filter(|document| Some(&*document.id) == key_id.split('#').next());
                // A document may have changed since, so another key in it proves nothing.
                let mut keys = document.iter().flat_map(|document| document.keys(&key_id));
                match keys.any(|key| jws.is_signed_by(&key) == Some(true)) {
                    true => Valid("a key in the did:web document on the seller's host signed it"),
                    false => Untied("its did:web document has no key that signed it"),
                }
            }
        }
    }

    fn receipt_fault(&self, receipt: &Value) -> Option<Standing> {
        let payment = &self.record.payment;
        let text = |field: &str| receipt[field].as_str().unwrap_or_default();
        let is_pinned = !text("transaction").is_empty();
        if network_id(text("network")) != payment.network {
            return Some(Wrong("it is for another network"));
        }
        if is_pinned && !is_same_id(&payment.transaction, text("transaction")) {
            return Some(Wrong("it is for another transaction"));
        }
        let of_payer = match Family::of(&payment.network) {
            _ if is_same_id(&payment.payer, text("payer")) => None,
            Some(Family::Solana) => {
                Some(Untied("it names another payer, who may be the fee payer"))
            }
            _ => Some(Wrong("it is for another payer")),
        };
        let of_url = self
            .url_fault(text("resourceUrl"))
            .map(|fault| match is_pinned {
                true => Untied("it names this transaction and another URL"),
                false => fault,
            });
        let of_time = self.time_fault(&receipt["issuedAt"]).filter(|_| !is_pinned);
        let faults = [of_payer, of_url, of_time].into_iter().flatten();
        faults.min_by_key(|fault| !matches!(fault, Wrong(_)))
    }

    fn offer_fault(&self, offer: &Value) -> Option<Standing> {
        let payment = &self.record.payment;
        let text = |field: &str| offer[field].as_str().unwrap_or_default();
        let amounts = text("amount")
            .parse::<U256>()
            .ok()
            .zip(payment.amount.parse::<U256>().ok());
        let is_price = amounts.is_some_and(|(offered, paid)| {
            offered == paid || (text("scheme") == "upto" && offered > paid)
        });
        let fits = is_price
            && network_id(text("network")) == payment.network
            && is_same_id(&payment.asset, text("asset"))
            && is_same_id(&payment.pay_to, text("payTo"));
        match fits {
            // A route may set any `resource`, so another URL shows nothing.
            true => self
                .url_fault(text("resourceUrl"))
                .map(|_| Untied("it names another URL")),
            false => Some(Wrong("it is for other terms than were paid")),
        }
    }

    /// Behind a proxy a server sees another host and scheme, and perhaps a longer or a shorter path.
    fn url_fault(&self, named: &str) -> Option<Standing> {
        let path = |url: &str| {
            let url = Url::parse(url).ok()?;
            let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
            Some(path.trim_end_matches('/').to_owned())
        };
        match path(named).zip(path(&self.record.resource_url)) {
            Some((theirs, ours)) if theirs == ours => None,
            _ if self
                .record
                .not_recorded
                .iter()
                .any(|field| field == CONCEALED_URL) =>
            {
                Some(Untied("the record does not show the whole URL"))
            }
            _ if self
                .record
                .not_recorded
                .iter()
                .any(|field| field == REDIRECT_TARGET) =>
            {
                Some(Untied(
                    "it names another URL, to which the call may have been redirected",
                ))
            }
            Some((theirs, ours)) if !theirs.ends_with(&ours) && !ours.ends_with(&theirs) => {
                Some(Wrong("it is for another URL"))
            }
            _ => Some(Untied("its URL may or may not be the one that was called")),
        }
    }

    fn time_fault(&self, issued_at: &Value) -> Option<Standing> {
        let Some(issued_at) = whole_number(issued_at).filter(|time| *time < MAX_UNIX_SECONDS)
        else {
            return Some(Untied("its time is not in seconds"));
        };
        let record = self.record;
        let seconds =
            |time: &Option<String>| Some(time.as_ref()?.parse::<Timestamp>().ok()?.as_second());
        let asked = seconds(&record.request.ts);
        let first = asked.unwrap_or(record.id.day.start());
        let last = seconds(&record.response.received_at)
            .max(asked)
            .unwrap_or(record.id.day.end());
        let is_near =
            (first - MAX_SECONDS_APART..=last + MAX_SECONDS_APART).contains(&(issued_at as i64));
        (!is_near).then_some(Wrong("it was issued over an hour away from this purchase"))
    }
}

impl Record {
    /// Fails if the record calls its receipt valid, and the receipt is proven wrong.
    #[doc(hidden)]
    pub fn check_receipt_claim(&self) -> Result<()> {
        let called_valid = self.verdict.checks.seller_receipt_valid == Some(true);
        let Some(receipt) = self.seller_receipt.clone().filter(|_| called_valid) else {
            return Ok(());
        };
        let judge = Judge {
            record: self,
            did_document: None,
        };
        self.require_flag_fits(judge.receipt(&receipt.into()))
    }

    pub(crate) fn require_flag_fits(&self, receipt: Standing) -> Result<()> {
        match (self.verdict.checks.seller_receipt_valid, receipt) {
            (Some(true), Wrong(reason)) => {
                fail!(Invalid, "the record calls its receipt valid, and {reason}")
            }
            _ => Ok(()),
        }
    }
}
