//! What a task and JavaScript say to each other, as JSON. `js/package/src/task.ts` is the other side.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::StatusCode;
use observation_roots_core::web::{Interruption, Request, Response};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Message {
    Fetch {
        id: u32,
        request: Fetch,
    },
    Sleep {
        id: u32,
        milliseconds: u128,
    },
    /// Asks for a helper's `vouch` on the lines that the task holds under this id.
    Errand {
        id: u32,
    },
    Progress {
        done: u64,
        total: u64,
    },
    /// What is known before any node is asked.
    Preview {
        result: Value,
    },
    Done {
        result: Value,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fetch {
    url: String,
    headers: Vec<(&'static str, String)>,
    body: Option<String>,
    max_bytes: usize,
    max_error_bytes: usize,
    timeout_ms: u128,
    silence_ms: u128,
}

impl From<Request> for Fetch {
    fn from(request: Request) -> Self {
        let mut url = request.url;
        let mut headers = Vec::new();
        if request.body.is_some() {
            headers.push(("content-type", "application/json".to_owned()));
        }
        // `fetch` refuses a URL that has a login, and quotes it in its error.
        if !url.username().is_empty() || url.password().is_some() {
            let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let login = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login)));
            headers.push(("authorization", format!("Basic {login}")));
            url.set_username("").ok();
            url.set_password(None).ok();
        }
        Self {
            url: url.into(),
            headers,
            body: request.body,
            max_bytes: request.max_bytes,
            max_error_bytes: request.max_error_bytes,
            timeout_ms: request.timeout.as_millis(),
            silence_ms: request.silence.as_millis(),
        }
    }
}

/// How a request went. The end of a sleep is an empty one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reply {
    status: Option<u16>,
    headers: Vec<(String, String)>,
    timed_out: bool,
    failure: Option<String>,
    #[serde(skip)]
    pub body: Vec<u8>,
}

impl Reply {
    pub fn into_response(self) -> Result<Response, Interruption> {
        let interruption = match self.timed_out {
            true => Some(Interruption::TimedOut),
            false => self.failure.map(Interruption::Failed),
        };
        let Some(status) = self.status else {
            return Err(interruption.unwrap_or(Interruption::TimedOut));
        };
        // A browser gives a redirect the status 0.
        let status = StatusCode::from_u16(status).map_err(|_| {
            Interruption::Refused("it redirects, and a browser does not say where to".to_owned())
        })?;
        let header =
            |(name, value): (String, String)| Some((name.parse().ok()?, value.parse().ok()?));
        let headers: Vec<(http::HeaderName, _)> =
            self.headers.into_iter().filter_map(header).collect();
        Ok(Response {
            status,
            headers: headers.into_iter().collect(),
            body: interruption.map_or(Ok(self.body), Err),
        })
    }
}
