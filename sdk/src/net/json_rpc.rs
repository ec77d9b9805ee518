//! JSON-RPC over HTTP, with a deadline on every call.

use std::{
    collections::VecDeque,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use reqwest::{header, redirect::Policy};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::Miss;
use crate::{Error, Result};

const MAX_REPLY_BYTES: usize = 32_000_000;
const RATE_WINDOW: Duration = Duration::from_secs(10);
/// Solana's public endpoints allow 40 calls of one method in a window. The rest is for retries.
const PUBLIC_RATE: usize = 30;
/// Block not available yet (two codes), node unhealthy or rate-limited (two), node behind
/// `minContextSlot`, and long-term storage unreachable.
const PASSING_ERRORS: [i64; 6] = [-32004, -32014, -32005, 429, -32016, -32019];

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For one call, with its retries.
    pub deadline: Duration,
    /// Calls in ten seconds. `None` is the public endpoints' rate, or no limit on loopback.
    pub rate: Option<usize>,
    /// How long a server that gave no answer is left alone, with calls to it failing at once.
    pub rest: Duration,
}

impl Limits {
    pub fn within(deadline: Duration) -> Self {
        Self {
            deadline,
            rate: None,
            rest: Duration::ZERO,
        }
    }
}

pub(crate) struct JsonRpc {
    client: reqwest::blocking::Client,
    url: Url,
    limits: Limits,
    recent_calls: Mutex<VecDeque<Instant>>,
    outage: Mutex<Option<(Instant, String)>>,
}

impl JsonRpc {
    pub fn new(url: &Url, limits: Limits) -> Result<Self> {
        let client = reqwest::blocking::Client::builder()
            // A redirect would hand the question to a node that nobody chose.
            .redirect(Policy::none())
            .build()
            .map_err(|error| Error::Unavailable(format!("cannot set up HTTP: {error}")))?;
        Ok(Self {
            client,
            url: url.clone(),
            limits,
            recent_calls: Mutex::default(),
            outage: Mutex::default(),
        })
    }

    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let outage = || self.outage.lock().expect("no panic while it was held");
        if let Some((_, cause)) = outage()
            .as_ref()
            .filter(|(since, _)| since.elapsed() < self.limits.rest)
        {
            return Err(self.unusable(method, cause));
        }
        self.keep_pace();
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let cause = match super::retry(self.limits.deadline, |timeout| {
            self.try_once(&body, timeout)
        }) {
            Ok(result) => match T::deserialize(result) {
                Ok(result) => return Ok(result),
                Err(error) => format!("unexpected reply: {error}"),
            },
            Err(Miss::Final(cause)) => cause,
            Err(Miss::Passing(cause, _)) => {
                *outage() = Some((Instant::now(), cause.clone()));
                cause
            }
        };
        Err(self.unusable(method, &cause))
    }

    fn keep_pace(&self) {
        let public = (!super::is_loopback(&self.url)).then_some(PUBLIC_RATE);
        let Some(rate) = self.limits.rate.or(public) else {
            return;
        };
        let mut recent = self
            .recent_calls
            .lock()
            .expect("no panic while it was held");
        if recent.len() >= rate
            && let Some(oldest) = recent.pop_front()
        {
            thread::sleep(RATE_WINDOW.saturating_sub(oldest.elapsed()));
        }
        recent.push_back(Instant::now());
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
        let request = self
            .client
            .post(self.url.clone())
            .header(header::CONTENT_TYPE, "application/json");
        let response = super::send(request.body(body.to_string()), timeout)?;
        let wait = super::retry_after(&response);
        let bytes = super::body(response, MAX_REPLY_BYTES)?;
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
