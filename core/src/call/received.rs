//! What a row says came back, and the verdict that follows from it.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_with::{base64::Base64, serde_as};

use crate::{
    json,
    primitives::{Count, Digest, Hash32, Result, iso_time},
    record::{Response, Verdict, VerdictChecks, VerdictCode},
};

/// The format calls every purchase without a status not delivered. So one that the buyer itself gave
/// up takes the status that proxies log for that, under which the verdict is unclear.
const CLIENT_CLOSED_REQUEST: u64 = 499;
/// The protocol promises no time for an answer, so a shorter wait shows nothing against a seller.
const LEAST_WAIT_MS: u64 = 60_000;

#[serde_as]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub struct Received {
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
    /// How long after the request the exchange ended.
    #[serde(default, deserialize_with = "whole_milliseconds")]
    waited_ms: Option<u64>,
    ending: Option<Ending>,
    redirected: Option<bool>,
    /// Whether the buyer has judged the body of a success to be of no use.
    junk: Option<bool>,
    /// Whether the status stands for the answer of an MCP tool.
    tool: Option<bool>,
    /// Whether the length of the wait counts, which it does not under the first two rules.
    #[serde(skip)]
    is_weighed: bool,
}

/// What only a row that was made from a recording says.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recorded {
    pub lacks_request_body: bool,
    /// How many events it has, if its end is not among them.
    pub unended: Option<usize>,
    pub was_cut: bool,
    /// The code of the error that ended the call.
    pub cause: Option<String>,
}

/// How the exchange ended.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Ending {
    Complete,
    /// The connection broke.
    Cut,
    /// The buyer waited out the time limit of the terms.
    Overdue,
    /// The buyer stopped waiting or reading, or its process ended.
    Abandoned,
    /// The buyer's own network failed.
    Offline,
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

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub struct StatedChecks {
    body_non_empty: Option<bool>,
    declared_format_matched: Option<bool>,
    pub seller_receipt_valid: Option<bool>,
    response_hash_matches_seller: Option<bool>,
}

impl Received {
    /// The body itself, if the row holds it.
    pub fn body(&self) -> Option<&[u8]> {
        self.body
            .as_ref()
            .map(String::as_bytes)
            .or(self.body_base64.as_deref())
    }

    /// Takes in what is known beside the row's own `ending`.
    pub fn weigh(&mut self, recorded: Option<&Recorded>, is_offline: bool) {
        self.is_weighed = true;
        if recorded.is_some_and(|recorded| recorded.was_cut) {
            self.ending = Some(Ending::Cut);
        }
        if is_offline {
            self.ending = Some(Ending::Offline);
        }
        let has_stopped_waiting = match self.ending {
            None => self.status.is_none(),
            Some(ending) => ending == Ending::Overdue && self.has_nothing(),
        };
        if has_stopped_waiting && self.waited_ms.is_some_and(|waited| waited < LEAST_WAIT_MS) {
            self.ending = Some(Ending::Abandoned);
        }
    }

    pub fn has_status(&self) -> bool {
        self.status.is_some()
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    pub fn is_refusal(&self) -> bool {
        self.status == Some(402)
    }

    /// Whether the verdict rests on the buyer's judgement of the body.
    pub fn is_junk(&self) -> bool {
        self.junk == Some(true) && self.has_come()
    }

    pub fn is_delivery(&self) -> bool {
        self.has_come() && !self.is_junk()
    }

    /// Whether a success came, and nothing was seen to be missing of it.
    fn has_come(&self) -> bool {
        let is_empty = self.bytes == Some(0) || self.body().is_some_and(<[u8]>::is_empty);
        self.is_success()
            && !is_empty
            && matches!(
                self.ending,
                None | Some(Ending::Complete | Ending::Abandoned)
            )
    }

    /// How many milliseconds after the request the connection broke, if the verdict rests on that.
    pub fn cut_after(&self) -> Option<u64> {
        let was_cut = match self.ending {
            None => self.status.is_none(),
            Some(ending) => ending == Ending::Cut && (self.status.is_none() || self.is_success()),
        };
        was_cut.then(|| self.waited_ms.unwrap_or(0))
    }

    /// Whether no answer came, or no byte of the body of a success.
    fn has_nothing(&self) -> bool {
        self.status.is_none() || (self.is_success() && self.bytes == Some(0))
    }

    /// Whether it is the buyer's doing that nothing is known of the answer. The record's status is
    /// then not one that was received.
    pub fn was_given_up(&self) -> bool {
        match self.ending {
            Some(Ending::Abandoned) => self.has_nothing(),
            Some(Ending::Offline) => self.status.is_none() || self.is_success(),
            _ => false,
        }
    }

    pub fn was_redirected(&self) -> bool {
        self.redirected == Some(true)
    }

    pub fn to_response(&self) -> Result<Response> {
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
            status: self
                .was_given_up()
                .then_some(CLIENT_CLOSED_REQUEST)
                .or(self.status),
            response_hash: hash.map(|hash| hash.to_string()),
            response_hash_alg: hash.map(|_| "sha256".to_owned()),
            response_hash_encoding: hash.map(|_| "raw".to_owned()),
            response_hash_note: hash.is_none().then(|| "hash not recorded".to_owned()),
            content_type: self.content_type.clone(),
            bytes,
            received_at: self.received_at.map(iso_time),
            latency_ms: self.latency_ms,
        })
    }

    /// `response` is what [`Received::to_response`] gave.
    pub fn verdict(&self, response: &Response, stated: StatedChecks) -> Result<Verdict> {
        let measured = match response.bytes {
            Some(bytes) => Some(bytes > 0),
            // HTTP allows these two no body.
            None if matches!(response.status, Some(204 | 205)) => Some(false),
            None => None,
        };
        ensure!(
            measured
                .zip(stated.body_non_empty)
                .is_none_or(|(measured, stated)| measured == stated),
            Input,
            "checks.bodyNonEmpty: it contradicts the length of the body"
        );
        let is_cut_short = self.status.is_some() && self.ending == Some(Ending::Cut);
        let checks = VerdictChecks {
            payment_settled: true,
            http_status: response.status,
            body_non_empty: measured.or(stated.body_non_empty),
            declared_format_matched: (is_cut_short || self.is_junk())
                .then_some(false)
                .or(stated.declared_format_matched),
            seller_receipt_valid: stated.seller_receipt_valid,
            response_hash_matches_seller: stated.response_hash_matches_seller,
        };
        let code = checks.verdict().expect("the payment settled");
        let recheck = match self.was_given_up() {
            true => "This says nothing against the seller.",
            false => "The request may have been at fault: check it and buy again.",
        };
        Ok(Verdict {
            code,
            reason: self.reason(code, &checks),
            recheck: (code == VerdictCode::Unclear).then(|| recheck.to_owned()),
            checks,
        })
    }

    /// How long the buyer waited, in words, if that is known and counts.
    fn wait(&self) -> Option<String> {
        let waited = self.waited_ms.filter(|_| self.is_weighed)?;
        Some(Count(waited / 1_000, "second").to_string())
    }

    fn reason_for_giving_up(&self) -> String {
        if !self.is_weighed {
            let awaited = self.status.map_or("any answer".to_owned(), |status| {
                format!("any body of an HTTP {status}")
            });
            return format!(
                "Paid, and the buyer itself stopped before {awaited} came. The status {CLIENT_CLOSED_REQUEST} stands for that, and was not received."
            );
        }
        let cause = match (self.ending, self.wait()) {
            (Some(Ending::Offline), _) => "the buyer's own network failed".to_owned(),
            (_, Some(wait)) => format!("the buyer stopped waiting after {wait}"),
            (_, None) => "the buyer stopped waiting".to_owned(),
        };
        match self.status {
            Some(status) => format!(
                "Paid, and HTTP {status} began. Then {cause}, so it is not known whether the seller delivered."
            ),
            None => format!("Paid, and {cause}, so it is not known whether the seller answered."),
        }
    }

    fn reason(&self, code: VerdictCode, checks: &VerdictChecks) -> String {
        if self.was_given_up() {
            return self.reason_for_giving_up();
        }
        let within = match self.wait() {
            Some(wait) => format!("within {wait}"),
            None if self.is_weighed => "before the buyer's time ran out".to_owned(),
            None => "within the time that the seller allows itself".to_owned(),
        };
        let answer = match (self.status, self.tool == Some(true)) {
            (None, _) => "no answer".to_owned(),
            (Some(status), false) => format!("HTTP {status}"),
            (Some(200), true) => "the result of an MCP tool (given here as status 200)".to_owned(),
            (Some(status), true) => {
                format!("an error of an MCP tool (given here as status {status})")
            }
        };
        let way = if self.was_redirected() {
            " after a redirect"
        } else {
            ""
        };
        let detail = match (self.ending, code) {
            (Some(Ending::Cut), _) if self.status.is_some() => {
                ", and its body could not be read to the end"
            }
            (Some(Ending::Cut), _) => ": the connection was cut",
            (Some(Ending::Overdue), _) if self.status.is_some() => {
                &format!(", but no body {within}")
            }
            (Some(Ending::Overdue), _) => &format!(" {within}"),
            (None, _) if self.status.is_none() && self.wait().is_some() => &format!(" {within}"),
            (_, VerdictCode::Mismatch) if self.is_junk() => {
                ", which in the buyer's own judgement was junk"
            }
            (_, VerdictCode::Mismatch) => ", but not what the seller declared",
            _ if checks.body_non_empty == Some(false) => ", with an empty body",
            (Some(Ending::Abandoned), _) => ", whose body the buyer did not read to its end",
            _ => "",
        };
        format!("Paid, and received {answer}{way}{detail}.")
    }
}
