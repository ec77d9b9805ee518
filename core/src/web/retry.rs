//! What nodes and downloads share: one request, and when to try it again.

use std::time::Duration;

use http::{StatusCode, header};
use jiff::fmt::rfc2822::DateTimeParser;

use super::{
    client::{HttpClient, Interruption, Request, Response},
    pace::WINDOW,
};
use crate::primitives::redact;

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
    pub fn after(response: &Response, client: &dyn HttpClient) -> Self {
        match retry_after(response, client.unix_time()) {
            Some(asked) => Self::Asked(asked),
            None if response.status == StatusCode::TOO_MANY_REQUESTS => Self::RateWindow,
            None => Self::Usual,
        }
    }
}

/// Gives each try its share of the deadline, and ends with the last one's failure.
pub(super) async fn with_retries<T, Cause, Try: Future<Output = Result<T, Failed<Cause>>>>(
    client: &dyn HttpClient,
    deadline: Duration,
    try_once: impl Fn(Duration) -> Try,
) -> Result<T, Cause> {
    let started = client.uptime();
    let remaining = || deadline.saturating_sub(client.uptime() - started);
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
        client.sleep(wait).await;
    }
}

pub(super) async fn send_request(
    client: &dyn HttpClient,
    request: Request,
) -> Result<Response, Failed<String>> {
    let url = request.url.clone();
    client
        .send(request)
        .await
        .map_err(|interruption| match interruption {
            Interruption::TimedOut => Failed::for_now("no answer in time".to_owned(), Wait::Usual),
            Interruption::Failed(cause) => Failed::for_now(redact(&cause, &url), Wait::Usual),
            Interruption::Refused(cause) => Failed::for_good(redact(&cause, &url)),
        })
}

/// Whether a later try may get another status.
pub fn is_transient(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

pub(super) fn whole_body(response: Response) -> Result<Vec<u8>, Failed<String>> {
    response.body.map_err(|interruption| {
        let cause = match interruption {
            Interruption::TimedOut => "the reply did not end in time",
            _ => "the reply broke off",
        };
        Failed::for_now(cause.to_owned(), Wait::Usual)
    })
}

fn retry_after(response: &Response, now: i64) -> Option<Duration> {
    let value = response.headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    let seconds = value.parse().ok().or_else(|| {
        let time = DateTimeParser::new().parse_timestamp(value).ok()?;
        (time.as_second() - now).try_into().ok()
    });
    seconds.map(Duration::from_secs)
}
