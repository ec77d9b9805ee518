//! One row of input: the facts of a purchase. `docs/observation.schema.json` describes it.

use alloy_primitives::hex;
use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    primitives::{Day, Hash32, Result, iso_time},
    record::{
        Observer, Payment, Purchase, Record, Request, Response, Scope, Source, seller,
        url::{SplitUrl, params_hash},
    },
    x402::{Exchange, Judge, REDIRECT_TARGET},
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    observer::Signatory,
    paid::{Derived, Paid, derive_from},
    received::{Received, StatedChecks},
    seal::{Sealer, SellersText},
};
use crate::publisher::{
    secrets::{OwnKeys, PrivateRequest},
    store::Private,
};

#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "an observation, as a JSON object"
)]
pub(crate) struct Observation {
    pub time: Timestamp,
    pub url: String,
    method: Option<String>,
    pub request_body: Option<String>,
    payment: Option<Paid>,
    x402: Option<Exchange>,
    response: Received,
    checks: Option<StatedChecks>,
    offer: Option<Value>,
    seller_receipt: Option<Value>,
    seller_did_document: Option<Value>,
    seller: Option<String>,
    source: Option<Source>,
    /// Only a row that was made from a recording has this.
    recorded: Option<Recorded>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Recorded {
    lacks_request_body: bool,
}

impl Observation {
    /// Takes the payment out of the row, in the spelling that its record has.
    pub fn take_payment(&mut self) -> Result<Payment> {
        self.take_derived().map(|derived| derived.payment)
    }

    pub fn response_body(&self) -> Option<&[u8]> {
        self.response.body()
    }

    fn take_derived(&mut self) -> Result<Derived> {
        let mut derived = match (self.payment.take(), &self.x402) {
            (Some(paid), None) => paid.derive()?,
            (None, Some(exchange)) => derive_from(exchange, self.recorded.is_some())?,
            (None, None) => fail!(
                Input,
                "missing field `payment`, or `x402` to derive it from"
            ),
            (Some(_), Some(_)) => fail!(Input, "give `payment` or `x402`, not both"),
        };
        derived.payment.normalize();
        Ok(derived)
    }

    /// An unsigned record, numbered 1 for now, with what stays private and notes for the user.
    /// `index` counts the rows from 0.
    pub(super) fn into_record(
        mut self,
        day: Day,
        index: usize,
        observer: &Signatory,
        keys: &OwnKeys,
        checks_receipts: bool,
    ) -> Result<(Record, Private, Vec<String>)> {
        ensure!(
            Day::containing(self.time) == Some(day),
            Input,
            "time: {} is not in the UTC day {day}",
            self.time
        );
        let SplitUrl {
            resource_url,
            query,
        } = SplitUrl::parse(&self.url)?;
        let Derived {
            payment,
            remark,
            lacks_decimals,
            signed,
        } = self.take_derived()?;
        let has_parameters = !query.is_empty() || self.request_body.is_some();
        // Purchases in one EVM transaction should not share a salt. Rows with a `payment` have always
        // had that of their transaction, and their days must still be rebuilt.
        let purpose = match self.x402 {
            Some(_) => format!("salt {}", hex::encode(payment.id())),
            None => format!("salt {}", payment.transaction_key()),
        };
        let salt = has_parameters
            .then(|| observer.salt(&purpose))
            .transpose()?;
        let body = self.request_body.unwrap_or_default();
        let response = self.response.to_response()?;
        let mut checks = self.checks.unwrap_or_default();
        let verdict = self.response.verdict(&response, checks)?;
        let mut record = Record::from(Purchase {
            day,
            observer: Observer {
                id: observer.id.to_owned(),
                address: observer.address.clone(),
                sequence: 1,
            },
            verdict,
            request: Request {
                method: self.method,
                url_hash: Hash32::sha256(&resource_url),
                params_hash: salt.map(|salt| params_hash(salt, &query, &body)),
                params_salted: salt.is_some(),
                ts: Some(iso_time(self.time)),
            },
            resource_url,
            payment,
            response,
            scope: scope(remark),
            source: self.source.unwrap_or_else(|| Source {
                dataset: format!("observations-{day}"),
                row: format!("rows[{index}]"),
            }),
            contact: observer.contact.to_owned(),
        });
        record.check_schema()?;
        record.payment.check(day)?;

        let request = &PrivateRequest::new(&query, &body, &record);
        keys.check_own_fields(&record, request)?;
        if let Some(key) = &self.seller {
            seller::check(key, &record.resource_url).map_err(|error| error.within("seller"))?;
        }
        let host =
            || seller::host(&record.resource_url).filter(|host| seller::check_form(host).is_ok());
        let mut private = Private {
            seller: self.seller.or_else(|| self.x402.and_then(|_| host())),
            salt,
            query: salt.map(|_| Hash32::sha256(&query)),
            ..Private::default()
        };
        let text = SellersText {
            offer: self.offer.or(signed.offer),
            receipt: self.seller_receipt.or(signed.receipt),
        };
        let unknown = absent([
            ("payment.decimals", lacks_decimals),
            (
                "request.body",
                self.recorded
                    .is_some_and(|recorded| recorded.lacks_request_body),
            ),
            ("response.status", self.response.was_given_up()),
            (REDIRECT_TARGET, self.response.was_redirected()),
        ]);
        // The receipt's judge reads these.
        record.not_recorded.clone_from(&unknown);
        let mut notes = Vec::new();
        if let Some(receipt) = text.receipt.as_ref().filter(|_| checks_receipts) {
            let judge = Judge {
                record: &record,
                did_document: self.seller_did_document.as_ref(),
            };
            let standing = judge.receipt(receipt);
            if checks
                .seller_receipt_valid
                .is_some_and(|stated| Some(stated) != standing.as_flag())
            {
                notes.push(format!(
                    "checks.sellerReceiptValid gives way to our own check of the receipt: {}",
                    standing.reason()
                ));
            }
            checks.seller_receipt_valid = standing.as_flag();
            record.verdict = self.response.verdict(&record.response, checks)?;
        }
        let sealer = Sealer {
            keys,
            observer,
            request,
        };
        notes.extend(sealer.add(text, &mut record, &mut private)?);
        record.not_recorded = [not_recorded(&record.payment, &record.response), unknown].concat();
        notes.extend(lacks_decimals.then(|| {
            "its asset is not known, so the amount is shown in the smallest unit".to_owned()
        }));
        Ok((record, private, notes))
    }
}

fn not_recorded(payment: &Payment, response: &Response) -> Vec<String> {
    absent([
        ("payment.settledAt", payment.settled_at.is_none()),
        ("response.responseHash", response.response_hash.is_none()),
        ("response.contentType", response.content_type.is_none()),
        ("response.bytes", response.bytes.is_none()),
        ("response.receivedAt", response.received_at.is_none()),
        ("response.latencyMs", response.latency_ms.is_none()),
    ])
}

fn absent<const N: usize>(fields: [(&str, bool); N]) -> Vec<String> {
    fields
        .into_iter()
        .filter(|(_, absent)| *absent)
        .map(|(name, _)| name.to_owned())
        .collect()
}

fn scope(remark: Option<String>) -> Scope {
    let list = |items: [&str; 4]| items.map(str::to_owned).to_vec();
    let text = "The observer states that it paid, and which answer came back. Whether that answer \
                was right is not examined.";
    Scope {
        proves: list([
            "observer-signed-at-time",
            "payment-on-chain",
            "response-status-at-time",
            "existed-by-anchor-time",
        ]),
        does_not_prove: list([
            "content-correctness",
            "seller-trustworthiness",
            "seller-availability-now",
            "refund-entitlement",
        ]),
        vantage: "One request, from the observer's own network.".to_owned(),
        text: remark.map_or(text.to_owned(), |remark| format!("{text} {remark}")),
    }
}
