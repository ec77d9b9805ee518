//! JSON-RPC over HTTP, with a deadline on every call.

use std::{
    sync::{Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use reqwest::{StatusCode, header, redirect::Policy};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    Miss, Wait,
    pace::{Pace, StatedLimit},
};
use crate::{Error, Result};

const MAX_REPLY_BYTES: usize = 32_000_000;
/// A value takes far more room in memory than in text, and no honest reply has this many.
const MAX_REPLY_VALUES: usize = 1_000_000;
const MAX_ERROR_BYTES: usize = 64_000;
/// Solana's public endpoints allow 100 calls in a window, and fewer of any one method.
const PUBLIC_RATE: usize = 30;
const RATE_LIMITED: i64 = 429;
/// Block not available yet (two codes), node unhealthy or rate-limited (two), node behind
/// `minContextSlot`, and long-term storage unreachable.
const PASSING_ERRORS: [i64; 6] = [-32004, -32014, -32005, RATE_LIMITED, -32016, -32019];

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

/// How a node turned a call down.
#[derive(Clone, Copy)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    /// The code of the JSON-RPC error in the body, if there is one.
    pub code: Option<i64>,
}

pub(crate) struct JsonRpc {
    client: reqwest::blocking::Client,
    url: Url,
    limits: Limits,
    state: Mutex<State>,
}

struct State {
    pace: Pace,
    /// Since when the node has been unusable, and why.
    outage: Option<(Instant, String)>,
    was_denied: bool,
}

#[derive(Default, Deserialize)]
struct Reply<'a> {
    /// Only an explicit null means "no such thing", so it is told apart from a missing result.
    #[serde(borrow, default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn present<'a, D: Deserializer<'a>>(field: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

#[derive(Deserialize)]
struct StatedError {
    code: i64,
    #[serde(default)]
    message: String,
}

impl JsonRpc {
    pub fn new(url: &Url, limits: Limits) -> Result<Self> {
        let client = super::client()
            // A redirect would hand the question to a node that nobody chose.
            .redirect(Policy::none())
            .build()
            .map_err(|error| Error::Unavailable(format!("cannot set up HTTP: {error}")))?;
        let usual_rate = (!super::is_loopback(url)).then_some(PUBLIC_RATE);
        Ok(Self {
            client,
            url: url.clone(),
            limits,
            state: Mutex::new(State {
                pace: Pace::new(limits.rate.or(usual_rate)),
                outage: None,
                was_denied: false,
            }),
        })
    }

    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let result = self.call_expecting(method, params, |_| false)?;
        Ok(result.expect("no refusal was expected"))
    }

    /// As `call`, but a refusal that the caller has an answer to is `None`, and is not retried.
    pub fn call_expecting<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        is_expected: impl Fn(Refusal) -> bool,
    ) -> Result<Option<T>> {
        self.wait_for_turn(method)?;
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let tried = super::retry(self.limits.deadline, |timeout| {
            self.try_once(method, &body, timeout, &is_expected)
        });
        tried.map_err(|miss| match miss {
            Miss::Final(cause) => self.unusable(method, &cause),
            Miss::Passing(cause, _) => {
                self.state().outage = Some((Instant::now(), cause.clone()));
                self.unusable(method, &cause)
            }
        })
    }

    /// Whether the last call failed because this client may not make it, which no wait mends.
    pub fn was_denied(&self) -> bool {
        self.state().was_denied
    }

    pub fn unusable(&self, method: &str, cause: &str) -> Error {
        let origin = self.url.origin().ascii_serialization();
        Error::Unavailable(format!("{method} at {origin}: {:.300}", self.redact(cause)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic while it was held")
    }

    fn wait_for_turn(&self, method: &str) -> Result<()> {
        let mut state = self.state();
        if let Some((since, cause)) = &state.outage
            && since.elapsed() < self.limits.rest
        {
            return Err(self.unusable(method, cause));
        }
        state.was_denied = false;
        let now = Instant::now();
        let turn = state.pace.book(method, now, self.limits.deadline);
        drop(state);
        thread::sleep(turn - now);
        Ok(())
    }

    /// Servers quote the request in their errors, API key and all.
    fn redact(&self, text: &str) -> String {
        super::private_parts(&self.url)
            .iter()
            // Shorter parts, such as `v2`, would only garble the message.
            .filter(|part| part.len() >= 4)
            .fold(text.to_owned(), |text, part| text.replace(part, "***"))
    }

    fn try_once<T: DeserializeOwned>(
        &self,
        method: &str,
        body: &Value,
        timeout: Duration,
        is_expected: impl Fn(Refusal) -> bool,
    ) -> Result<Option<T>, Miss> {
        let request = self
            .client
            .post(self.url.clone())
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.to_string())
            .timeout(timeout);
        let response = super::send(request)?;
        let status = response.status();
        let wait = Wait::after(&response);
        let limit = StatedLimit::read(response.headers());
        self.state().pace.learn(method, limit, Instant::now());

        let bytes = if status.is_success() {
            super::body(response, MAX_REPLY_BYTES, timeout)?
        } else {
            super::body(response, MAX_ERROR_BYTES, timeout).unwrap_or_default()
        };
        let reply = read_reply(&bytes)?;
        if status.is_success() && reply.error.is_none() {
            return read_result(&reply).map(Some);
        }
        let (code, cause) = read_refusal(status, &reply, &bytes);
        let refusal = Refusal { status, code };
        if is_expected(refusal) {
            return Ok(None);
        }
        Err(self.judge(refusal, cause, limit, wait))
    }

    /// Decides whether a refused call is worth another try.
    fn judge(&self, refusal: Refusal, cause: String, limit: StatedLimit, wait: Wait) -> Miss {
        let mut state = self.state();
        if limit.turns_method_off() {
            state.was_denied = true;
            return Miss::Final(format!("the node has turned this method off ({cause})"));
        }
        match (refusal.status, refusal.code, wait) {
            (StatusCode::UNAUTHORIZED, ..) => {
                state.was_denied = true;
                state.outage = Some((Instant::now(), cause.clone()));
                Miss::Final(cause)
            }
            // These may concern one method or one parameter, so other calls are still made.
            (StatusCode::PAYMENT_REQUIRED | StatusCode::FORBIDDEN, ..) => {
                state.was_denied = true;
                Miss::Final(cause)
            }
            (_, Some(RATE_LIMITED), Wait::Usual) => Miss::Passing(cause, Wait::RateWindow),
            (_, Some(code), _) if PASSING_ERRORS.contains(&code) => Miss::Passing(cause, wait),
            (status, ..) if super::may_pass(status) => Miss::Passing(cause, wait),
            _ => Miss::Final(cause),
        }
    }
}

fn read_reply(bytes: &[u8]) -> Result<Reply<'_>, Miss> {
    if bytes.len() > MAX_REPLY_BYTES || memchr::memchr_iter(b',', bytes).count() > MAX_REPLY_VALUES
    {
        return Err(Miss::Final("the reply is too large".to_owned()));
    }
    Ok(serde_json::from_slice(bytes).unwrap_or_default())
}

fn read_result<T: DeserializeOwned>(reply: &Reply) -> Result<T, Miss> {
    let Some(result) = reply.result else {
        return Err(Miss::Final("the reply is not JSON-RPC".to_owned()));
    };
    serde_json::from_str(result.get())
        .map_err(|error| Miss::Final(format!("unexpected reply: {error}")))
}

/// The JSON-RPC code of a refusal, if it has one, and the node's own reason.
fn read_refusal(status: StatusCode, reply: &Reply, body: &[u8]) -> (Option<i64>, String) {
    let stated = reply
        .error
        .and_then(|error| serde_json::from_str::<StatedError>(error.get()).ok());
    let reason = match &stated {
        Some(StatedError { code, message }) => format!("error {code}: {message:?}"),
        None => String::from_utf8_lossy(body)
            .trim()
            .replace(['\r', '\n'], " "),
    };
    let cause = match (status.is_success(), reason.is_empty()) {
        (true, _) => reason,
        (false, true) => format!("HTTP {status}"),
        (false, false) => format!("HTTP {status}: {reason}"),
    };
    (stated.map(|error| error.code), cause)
}
