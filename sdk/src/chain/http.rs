//! JSON-RPC over HTTP, with a deadline on every call.

use std::{
    error::Error as _,
    io::Read,
    thread,
    time::{Duration, Instant},
};

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{StatusCode, blocking::Response, header, redirect::Policy};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::{Error, Result};

/// The waits between tries, unless the node names its own.
const BACKOFF: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_millis(1_500),
    Duration::from_millis(4_500),
];
const MAX_REPLY_BYTES: u64 = 32_000_000;
/// Block not available yet (two codes), node unhealthy or rate-limited (two), node behind
/// `minContextSlot`, and long-term storage unreachable.
const PASSING_ERRORS: [i64; 6] = [-32004, -32014, -32005, 429, -32016, -32019];

pub(crate) struct JsonRpc {
    client: reqwest::blocking::Client,
    url: Url,
    deadline: Duration,
}

enum Miss {
    Passing(String, Option<Duration>),
    Final(String),
}

impl JsonRpc {
    pub fn new(url: &Url, deadline: Duration) -> Result<Self> {
        let client = reqwest::blocking::Client::builder()
            // A redirect would hand the question to a node that nobody chose.
            .redirect(Policy::none())
            .build()
            .map_err(|error| Error::Unavailable(format!("cannot set up HTTP: {error}")))?;
        Ok(Self {
            client,
            url: url.clone(),
            deadline,
        })
    }

    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let started = Instant::now();
        let remaining = || self.deadline.saturating_sub(started.elapsed());
        let mut backoff = BACKOFF.into_iter();
        let cause = loop {
            // One silent node must leave time to try another behind the same URL.
            match self.try_once(&body, remaining().min(self.deadline / 2)) {
                Ok(result) => match T::deserialize(result) {
                    Ok(result) => return Ok(result),
                    Err(error) => break format!("unexpected reply: {error}"),
                },
                Err(Miss::Final(cause)) => break cause,
                Err(Miss::Passing(cause, asked)) => {
                    match backoff.next().map(|usual| asked.unwrap_or(usual)) {
                        Some(wait) if wait < remaining() => thread::sleep(wait),
                        _ => break cause,
                    }
                }
            }
        };
        Err(self.unusable(method, &cause))
    }

    pub fn unusable(&self, method: &str, cause: &str) -> Error {
        let origin = self.url.origin().ascii_serialization();
        Error::Unavailable(format!("{method} at {origin}: {:.300}", self.redact(cause)))
    }

    /// Servers quote the request in their errors, API key and all.
    fn redact(&self, text: &str) -> String {
        let url = &self.url;
        let raw_query = url.query().unwrap_or_default().split(['&', '=']);
        let mut secrets: Vec<String> = (url.path().split('/').chain(raw_query))
            .chain([url.username(), url.password().unwrap_or_default()])
            .map(str::to_owned)
            .chain(url.query_pairs().map(|(_, value)| value.into_owned()))
            // Shorter parts, such as `v2`, would only garble the message.
            .filter(|part| part.len() >= 4)
            .collect();
        secrets.sort_by_key(|part| std::cmp::Reverse(part.len()));
        (secrets.iter()).fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }

    fn try_once(&self, body: &Value, timeout: Duration) -> Result<Value, Miss> {
        let response = (self.client.post(self.url.clone()))
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.to_string())
            .timeout(timeout)
            .send()
            .map_err(|error| Miss::Passing(describe(&error), None))?;
        let (status, wait) = (response.status(), retry_after(&response));
        if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() {
            return Err(Miss::Passing(format!("HTTP {status}"), wait));
        }
        if !status.is_success() {
            return Err(Miss::Final(format!("HTTP {status}")));
        }
        let mut bytes = Vec::new();
        (response.take(MAX_REPLY_BYTES).read_to_end(&mut bytes))
            .map_err(|_| Miss::Passing("the reply broke off".to_owned(), None))?;
        let mut reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if let Some(error) = reply.get("error").filter(|error| !error.is_null()) {
            let cause = format!("error {}: {}", error["code"], error["message"]);
            let passing = PASSING_ERRORS.iter().any(|&code| error["code"] == code);
            return Err(if passing {
                Miss::Passing(cause, wait)
            } else {
                Miss::Final(cause)
            });
        }
        // Only an explicit null means "no such thing".
        (reply.get_mut("result").map(Value::take))
            .ok_or_else(|| Miss::Final("the reply is not JSON-RPC".to_owned()))
    }
}

/// The innermost cause. The outer ones quote the URL.
pub(crate) fn describe(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    match innermost {
        Some(cause) if !error.is_timeout() => cause.to_string(),
        _ => "no answer in time".to_owned(),
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let time = DateTimeParser::new().parse_timestamp(value).ok()?;
        Timestamp::now().duration_until(time).try_into().ok()
    })
}
