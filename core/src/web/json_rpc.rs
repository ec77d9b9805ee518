//! JSON-RPC over HTTP, with a deadline on every call.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use async_trait::async_trait;
use http::StatusCode;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    client::{HttpClient, Request},
    pace::{Pace, StatedLimit},
    retry::{Failed, Wait, is_transient, send_request, whole_body, with_retries},
};
use crate::{
    chain::NO_SUCH_BLOCK,
    host::{CallError, Transport},
    primitives::redact,
};

const MAX_REPLY_BYTES: usize = 32_000_000;
/// A value takes far more room in memory than in text, and no honest reply has this many.
const MAX_REPLY_VALUES: usize = 1_000_000;
const MAX_ERROR_BYTES: usize = 64_000;
const RATE_LIMITED: i64 = 429;
const LIMIT_EXCEEDED: i64 = -32005;
/// These may pass: block not available yet (two codes), node unhealthy or rate-limited (two), node
/// behind `minContextSlot`, and long-term storage unreachable.
const PASSING_ERRORS: [i64; 6] = [-32004, -32014, LIMIT_EXCEEDED, RATE_LIMITED, -32016, -32019];

/// A node at a URL. A redirect is a failure, since it would hand the question to a node that nobody
/// chose.
pub struct HttpTransport {
    pub client: Arc<dyn HttpClient>,
    pub url: Url,
    /// The time for one call, with its retries.
    pub deadline: Duration,
    /// Transports to the same node may share this.
    pub pace: Arc<Mutex<Pace>>,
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

#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
impl Transport for HttpTransport {
    fn name(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>, CallError> {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        self.wait_for_turn(method).await;
        let try_once = |timeout| self.try_once(method, &body, timeout);
        with_retries(&*self.client, self.deadline, try_once).await
    }

    fn redact(&self, text: &str) -> String {
        redact(text, &self.url)
    }
}

impl HttpTransport {
    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().expect("no panic while it was held")
    }

    async fn wait_for_turn(&self, method: &str) {
        let now = || self.client.uptime();
        // A turn that is lost to another of our calls does not count against the deadline.
        let take_turn = || self.pace().take_turn(method, now(), now() + self.deadline);
        while let Err(opens) = take_turn() {
            self.client.sleep(opens.saturating_sub(now())).await;
        }
    }

    async fn try_once(
        &self,
        method: &str,
        body: &str,
        timeout: Duration,
    ) -> Result<Box<RawValue>, Failed<CallError>> {
        let request = Request {
            url: self.url.clone(),
            body: Some(body.to_owned()),
            wants_fresh: false,
            max_bytes: MAX_REPLY_BYTES + 1,
            max_error_bytes: MAX_ERROR_BYTES,
            timeout,
            silence: timeout,
        };
        let response = send_request(&*self.client, request)
            .await
            .map_err(unanswered)?;
        let status = response.status;
        let wait = Wait::after(&response, &*self.client);
        let limit = StatedLimit::read(&response.headers);
        self.pace().learn(method, limit, self.client.uptime());

        let bytes = if status.is_success() {
            whole_body(response).map_err(unanswered)?
        } else {
            response.body.unwrap_or_default()
        };
        let reply = read_reply(&bytes)?;
        if status.is_success() && reply.error.is_none() {
            let result = reply.result.map(RawValue::to_owned);
            return result.ok_or_else(|| unusable("the reply is not JSON-RPC"));
        }
        let (code, reason) = read_refusal(status, &reply, &bytes);
        if limit.turns_method_off() {
            return Err(Failed::for_good(CallError::MethodOff(reason)));
        }
        Err(match retry_after_refusal(method, status, code, wait) {
            Some(wait) => Failed::for_now(CallError::Unanswered(reason), wait),
            None => Failed::for_good(CallError::Refused {
                code,
                http_status: Some(status.as_u16()),
                reason,
            }),
        })
    }
}

/// How long to wait before a refused call is tried again, if that is worth it.
fn retry_after_refusal(
    method: &str,
    status: StatusCode,
    code: Option<i64>,
    wait: Wait,
) -> Option<Wait> {
    match (status, code, wait) {
        (StatusCode::UNAUTHORIZED | StatusCode::PAYMENT_REQUIRED | StatusCode::FORBIDDEN, ..) => {
            None
        }
        // We ask for the time of a node's oldest block, which it will not get back.
        (_, Some(code), _) if method == "getBlockTime" && NO_SUCH_BLOCK.contains(&code) => None,
        // Some providers give this code to a search that is too wide, which no wait mends.
        (StatusCode::OK | StatusCode::BAD_REQUEST, Some(LIMIT_EXCEEDED), _)
            if method == "eth_getLogs" =>
        {
            None
        }
        (_, Some(RATE_LIMITED), Wait::Usual) => Some(Wait::RateWindow),
        (_, Some(code), _) if PASSING_ERRORS.contains(&code) => Some(wait),
        _ => is_transient(status).then_some(wait),
    }
}

fn unanswered(Failed { cause, retry }: Failed<String>) -> Failed<CallError> {
    Failed {
        cause: CallError::Unanswered(cause),
        retry,
    }
}

fn unusable(reason: &str) -> Failed<CallError> {
    Failed::for_good(CallError::Refused {
        code: None,
        http_status: None,
        reason: reason.to_owned(),
    })
}

fn read_reply(bytes: &[u8]) -> Result<Reply<'_>, Failed<CallError>> {
    let values = memchr::memchr_iter(b',', bytes).count();
    if bytes.len() > MAX_REPLY_BYTES || values > MAX_REPLY_VALUES {
        return Err(unusable("the reply is too large"));
    }
    Ok(serde_json::from_slice(bytes).unwrap_or_default())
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
