//! What nodes and downloads share: one request, and when to try it again.

use std::{
    error::Error as _,
    time::{Duration, Instant},
};

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use observation_roots_core::primitives::Result;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, StatusCode, header};

use super::pace::WINDOW;

/// Some hosts and nodes refuse a request that names no client.
const USER_AGENT: &str = concat!("observation-roots/", env!("CARGO_PKG_VERSION"));
/// The waits between tries, unless the server names its own.
const BACKOFF: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_millis(1_500),
    Duration::from_millis(4_500),
];

/// Why one try came to nothing.
pub(super) struct Failed<Cause> {
    pub cause: Cause,
    /// How long to wait, if another try is worth making.
    pub retry: Option<Wait>,
}

#[derive(Clone, Copy)]
pub(super) enum Wait {
    Usual,
    /// The server has said how long.
    Asked(Duration),
    /// A rate limit was hit, and an earlier try would only count against it.
    RateWindow,
}

impl<Cause> Failed<Cause> {
    pub fn for_good(cause: Cause) -> Self {
        Self { cause, retry: None }
    }

    pub fn for_now(cause: Cause, wait: Wait) -> Self {
        Self {
            cause,
            retry: Some(wait),
        }
    }
}

impl Wait {
    pub fn after(response: &Response) -> Self {
        match retry_after(response) {
            Some(asked) => Self::Asked(asked),
            None if response.status() == StatusCode::TOO_MANY_REQUESTS => Self::RateWindow,
            None => Self::Usual,
        }
    }
}

pub(super) fn client_builder() -> ClientBuilder {
    Client::builder().user_agent(USER_AGENT).referer(false)
}

/// Gives each try its share of the deadline, and ends with the last one's failure.
pub(super) async fn with_retries<T, Cause, Try: Future<Output = Result<T, Failed<Cause>>>>(
    deadline: Duration,
    try_once: impl Fn(Duration) -> Try,
) -> Result<T, Cause> {
    let started = Instant::now();
    let remaining = || deadline.saturating_sub(started.elapsed());
    let mut backoff = BACKOFF.into_iter();
    loop {
        // One silent server must leave time to try another behind the same URL.
        let failed = match try_once(remaining().min(deadline / 2)).await {
            Ok(value) => return Ok(value),
            Err(failed) => failed,
        };
        let wait = match failed.retry.zip(backoff.next()) {
            None => return Err(failed.cause),
            Some((Wait::Asked(asked), _)) => asked,
            Some((Wait::RateWindow, _)) if WINDOW < remaining() => WINDOW,
            Some((Wait::RateWindow | Wait::Usual, usual)) => usual,
        };
        if wait >= remaining() {
            return Err(failed.cause);
        }
        tokio::time::sleep(wait).await;
    }
}

pub(super) async fn send_request(request: RequestBuilder) -> Result<Response, Failed<String>> {
    request.send().await.map_err(|error| Failed {
        cause: describe(&error),
        retry: (!error.is_redirect()).then_some(Wait::Usual),
    })
}

pub(crate) fn may_pass(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

/// Reads just enough to tell that the body is over `limit`.
pub(super) async fn read_body(
    mut response: Response,
    limit: usize,
    time_allowed: Duration,
) -> Result<Vec<u8>, Failed<String>> {
    let read = async {
        let mut bytes = Vec::new();
        while bytes.len() <= limit
            && let Some(piece) = response.chunk().await?
        {
            let room = limit + 1 - bytes.len();
            bytes.extend_from_slice(&piece[..piece.len().min(room)]);
        }
        Ok::<_, reqwest::Error>(bytes)
    };
    let cause = match tokio::time::timeout(time_allowed, read).await {
        Ok(Ok(bytes)) => return Ok(bytes),
        Ok(Err(_)) => "the reply broke off",
        Err(_) => "the reply did not end in time",
    };
    Err(Failed::for_now(cause.to_owned(), Wait::Usual))
}

/// Gives the innermost cause, because the outer ones quote the URL.
fn describe(error: &reqwest::Error) -> String {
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
