//! HTTP with a deadline and bounded retries, for nodes and for downloads.

mod json_rpc;
mod location;

use std::{
    error::Error as _,
    io::Read,
    thread,
    time::{Duration, Instant},
};

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{
    StatusCode,
    blocking::{RequestBuilder, Response},
    header,
};
use url::{Host, Url};

pub(crate) use self::json_rpc::{JsonRpc, Limits};
pub use self::location::Location;

/// The waits between tries, unless the server names its own.
const BACKOFF: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_millis(1_500),
    Duration::from_millis(4_500),
];

enum Miss {
    /// Worth another try, after the wait that the server asks for, if any.
    Passing(String, Option<Duration>),
    Final(String),
}

/// Gives each try its share of the deadline, and ends with the last one's miss.
fn retry<T>(
    deadline: Duration,
    mut try_once: impl FnMut(Duration) -> Result<T, Miss>,
) -> Result<T, Miss> {
    let started = Instant::now();
    let remaining = || deadline.saturating_sub(started.elapsed());
    let mut backoff = BACKOFF.into_iter();
    loop {
        // One silent server must leave time to try another behind the same URL.
        let tried = try_once(remaining().min(deadline / 2));
        let Err(Miss::Passing(_, asked)) = &tried else {
            return tried;
        };
        match backoff.next().map(|usual| asked.unwrap_or(usual)) {
            Some(wait) if wait < remaining() => thread::sleep(wait),
            _ => return tried,
        }
    }
}

fn send(request: RequestBuilder, timeout: Duration) -> Result<Response, Miss> {
    let response = request
        .timeout(timeout)
        .send()
        .map_err(|error| match error.is_redirect() {
            true => Miss::Final(describe(&error)),
            false => Miss::Passing(describe(&error), None),
        })?;
    let status = response.status();
    if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() {
        return Err(Miss::Passing(
            format!("HTTP {status}"),
            retry_after(&response),
        ));
    }
    Ok(response)
}

/// Reads just enough to tell that the body is over `limit`.
fn body(response: Response, limit: usize) -> Result<Vec<u8>, Miss> {
    if !response.status().is_success() {
        return Err(Miss::Final(format!("HTTP {}", response.status())));
    }
    let mut bytes = Vec::new();
    match response.take(limit as u64 + 1).read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(_) => Err(Miss::Passing("the reply broke off".to_owned(), None)),
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The innermost cause. The outer ones quote the URL.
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
