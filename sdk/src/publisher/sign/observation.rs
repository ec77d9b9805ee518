//! One row of input: the facts of a purchase. `docs/observation.schema.json` describes it.

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail, json,
    primitives::{Day, Digest, Hash32, Result, iso_time},
    record::{
        Observer, Payment, Purchase, Record, Request, Response, Scope, Source, Verdict,
        VerdictChecks, VerdictCode, seller,
        url::{SplitUrl, params_hash},
    },
};
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::Value;
use serde_with::{base64::Base64, serde_as};

use super::{
    observer::Signatory,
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
pub(super) struct Observation {
    pub time: Timestamp,
    url: String,
    method: Option<String>,
    request_body: Option<String>,
    payment: Paid,
    response: Received,
    checks: Option<StatedChecks>,
    offer: Option<Value>,
    seller_receipt: Option<Value>,
    seller: Option<String>,
    source: Option<Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
struct Paid {
    network: String,
    scheme: Option<String>,
    transaction: String,
    payer: String,
    pay_to: String,
    asset: String,
    amount: String,
    decimals: u64,
    asset_symbol: String,
    settled_at: Option<Timestamp>,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
struct Received {
    /// Null means that no answer came, which is too grave to infer from a missing key.
    #[serde(deserialize_with = "Option::deserialize")]
    status: Option<u64>,
    body: Option<String>,
    #[serde_as(as = "Option<Base64>")]
    body_base64: Option<Vec<u8>>,
    #[serde(default, deserialize_with = "hash_with_any_prefix")]
    body_sha256: Option<Hash32>,
    bytes: Option<u64>,
    content_type: Option<String>,
    received_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "whole_milliseconds")]
    latency_ms: Option<u64>,
}

fn hash_with_any_prefix<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Hash32>, D::Error> {
    let read = |text: String| match Digest::bare(text.as_bytes()) {
        Some(hash) => Ok(Hash32(hash.0)),
        None => Err(D::Error::custom("expected 64 hex digits")),
    };
    Option::deserialize(input)?.map(read).transpose()
}

/// Timers give fractions of a millisecond, and a record holds none.
fn whole_milliseconds<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    let round = |time: f64| match (0.0..=json::MAX_SAFE_INTEGER as f64).contains(&time) {
        true => Ok(time.round() as u64),
        false => Err(D::Error::custom(
            "expected a number of milliseconds, from 0",
        )),
    };
    Option::deserialize(input)?.map(round).transpose()
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
struct StatedChecks {
    body_non_empty: Option<bool>,
    declared_format_matched: Option<bool>,
    seller_receipt_valid: Option<bool>,
    response_hash_matches_seller: Option<bool>,
}

impl Observation {
    /// An unsigned record, numbered 1 for now, with what stays private and notes for the user.
    /// `index` counts the rows from 0.
    pub fn into_record(
        self,
        day: Day,
        index: usize,
        observer: &Signatory,
        keys: &OwnKeys,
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
        let mut payment = self.payment.into_payment();
        payment.normalize();
        let has_parameters = !query.is_empty() || self.request_body.is_some();
        let salt = has_parameters
            .then(|| observer.salt(&format!("salt {}", payment.transaction_key())))
            .transpose()?;
        let body = self.request_body.unwrap_or_default();
        let response = self.response.into_response()?;
        let verdict = self.checks.unwrap_or_default().into_verdict(&response)?;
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
            scope: scope(),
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
        let mut private = Private {
            seller: self.seller,
            salt,
            query: salt.map(|_| Hash32::sha256(&query)),
            ..Private::default()
        };
        let text = SellersText {
            offer: self.offer,
            receipt: self.seller_receipt,
        };
        let sealer = Sealer {
            keys,
            observer,
            request,
        };
        let notes = sealer.add(text, &mut record, &mut private)?;
        record.not_recorded = not_recorded(&record.payment, &record.response);
        Ok((record, private, notes))
    }
}

impl Paid {
    fn into_payment(self) -> Payment {
        Payment {
            network: self.network,
            scheme: self.scheme.unwrap_or_else(|| "x402-exact".to_owned()),
            transaction: self.transaction,
            payer: self.payer,
            pay_to: self.pay_to,
            asset: self.asset,
            amount: self.amount,
            decimals: self.decimals,
            asset_symbol: self.asset_symbol,
            settled_at: self.settled_at.map(iso_time),
        }
    }
}

impl Received {
    fn into_response(self) -> Result<Response> {
        ensure!(
            self.status
                .is_none_or(|status| (100..=999).contains(&status)),
            Input,
            "response.status: expected an HTTP status, or null if no answer came"
        );
        let measure = |body: &[u8]| (Some(Hash32::sha256(body)), Some(body.len() as u64));
        let (hash, bytes) = match (&self.body, &self.body_base64, self.body_sha256) {
            (Some(text), None, None) => measure(text.as_bytes()),
            (None, Some(binary), None) => measure(binary),
            (None, None, hash) => (hash, self.bytes),
            _ => fail!(
                Input,
                "response: give only one of body, bodyBase64 and bodySha256"
            ),
        };
        ensure!(
            self.bytes.is_none() || self.bytes == bytes,
            Input,
            "response.bytes: it differs from the length of the body"
        );
        let is_empty = hash.map(|hash| hash == Hash32::sha256([]));
        ensure!(
            is_empty
                .zip(bytes)
                .is_none_or(|(is_empty, bytes)| is_empty == (bytes == 0)),
            Input,
            "response.bytes: it contradicts bodySha256 on whether the body is empty"
        );
        let bytes = bytes.or((is_empty == Some(true)).then_some(0));
        Ok(Response {
            status: self.status,
            response_hash: hash.map(|hash| hash.to_string()),
            response_hash_alg: hash.map(|_| "sha256".to_owned()),
            response_hash_encoding: hash.map(|_| "raw".to_owned()),
            response_hash_note: hash.is_none().then(|| "hash not recorded".to_owned()),
            content_type: self.content_type,
            bytes,
            received_at: self.received_at.map(iso_time),
            latency_ms: self.latency_ms,
        })
    }
}

impl StatedChecks {
    fn into_verdict(self, response: &Response) -> Result<Verdict> {
        let measured = match response.bytes {
            Some(bytes) => Some(bytes > 0),
            // HTTP allows these two no body.
            None if matches!(response.status, Some(204 | 205)) => Some(false),
            None => None,
        };
        ensure!(
            measured
                .zip(self.body_non_empty)
                .is_none_or(|(measured, stated)| measured == stated),
            Input,
            "checks.bodyNonEmpty: it contradicts the length of the body"
        );
        let checks = VerdictChecks {
            payment_settled: true,
            http_status: response.status,
            body_non_empty: measured.or(self.body_non_empty),
            declared_format_matched: self.declared_format_matched,
            seller_receipt_valid: self.seller_receipt_valid,
            response_hash_matches_seller: self.response_hash_matches_seller,
        };
        let code = checks.verdict().expect("the payment settled");
        let answer = response
            .status
            .map_or("no answer".to_owned(), |status| format!("HTTP {status}"));
        let detail = match code {
            VerdictCode::Mismatch => ", but not what the seller declared",
            _ if checks.body_non_empty == Some(false) => ", with an empty body",
            _ => "",
        };
        Ok(Verdict {
            code,
            reason: format!("Paid, and received {answer}{detail}."),
            recheck: (code == VerdictCode::Unclear)
                .then(|| "The request may have been at fault: check it and buy again.".to_owned()),
            checks,
        })
    }
}

fn not_recorded(payment: &Payment, response: &Response) -> Vec<String> {
    let fields = [
        ("payment.settledAt", payment.settled_at.is_none()),
        ("response.responseHash", response.response_hash.is_none()),
        ("response.contentType", response.content_type.is_none()),
        ("response.bytes", response.bytes.is_none()),
        ("response.receivedAt", response.received_at.is_none()),
        ("response.latencyMs", response.latency_ms.is_none()),
    ];
    fields
        .into_iter()
        .filter(|(_, absent)| *absent)
        .map(|(name, _)| name.to_owned())
        .collect()
}

fn scope() -> Scope {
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
        text: text.to_owned(),
    }
}
