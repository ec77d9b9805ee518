//! HTTP with a deadline and bounded retries, for nodes and for downloads.

mod download;
mod json_rpc;
mod location;
mod pace;

use std::{
    error::Error as _,
    io::Read,
    thread,
    time::{Duration, Instant},
};

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use percent_encoding::percent_decode_str;
use reqwest::{
    StatusCode,
    blocking::{Client, ClientBuilder, RequestBuilder, Response},
    header,
};
use url::{Host, Url};

pub(crate) use self::json_rpc::{JsonRpc, Limits, Refusal};
pub use self::location::Location;

/// Some hosts and nodes refuse a request that names no client.
const USER_AGENT: &str = concat!("observation-roots/", env!("CARGO_PKG_VERSION"));
/// The waits between tries, unless the server names its own.
const BACKOFF: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_millis(1_500),
    Duration::from_millis(4_500),
];

enum Miss {
    /// Worth another try, after a wait.
    Passing(String, Wait),
    Final(String),
}

#[derive(Clone, Copy)]
enum Wait {
    Usual,
    /// The server has said how long.
    Asked(Duration),
    /// A rate limit was hit, and an earlier try would only count against it.
    RateWindow,
}

impl Wait {
    fn after(response: &Response) -> Self {
        match retry_after(response) {
            Some(asked) => Self::Asked(asked),
            None if response.status() == StatusCode::TOO_MANY_REQUESTS => Self::RateWindow,
            None => Self::Usual,
        }
    }
}

fn client() -> ClientBuilder {
    Client::builder().user_agent(USER_AGENT).referer(false)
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
        let (Err(Miss::Passing(_, wait)), Some(usual)) = (&tried, backoff.next()) else {
            return tried;
        };
        let wait = match *wait {
            Wait::Asked(asked) => asked,
            Wait::RateWindow if pace::WINDOW < remaining() => pace::WINDOW,
            Wait::RateWindow | Wait::Usual => usual,
        };
        if wait >= remaining() {
            return tried;
        }
        thread::sleep(wait);
    }
}

fn send(request: RequestBuilder) -> Result<Response, Miss> {
    request.send().map_err(|error| match error.is_redirect() {
        true => Miss::Final(describe(&error)),
        false => Miss::Passing(describe(&error), Wait::Usual),
    })
}

fn may_pass(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

/// Reads just enough to tell that the body is over `limit`.
fn body(response: Response, limit: usize, time_allowed: Duration) -> Result<Vec<u8>, Miss> {
    let started = Instant::now();
    let mut response = response.take(limit as u64 + 1);
    let mut bytes = Vec::new();
    let mut piece = [0; 16 * 1024];
    while started.elapsed() <= time_allowed {
        match response.read(&mut piece) {
            Ok(0) => return Ok(bytes),
            Ok(length) => bytes.extend_from_slice(&piece[..length]),
            Err(_) => return Err(Miss::Passing("the reply broke off".to_owned(), Wait::Usual)),
        }
    }
    Err(Miss::Passing(
        "the reply did not end in time".to_owned(),
        Wait::Usual,
    ))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The parts of a URL that may be a credential, as written and decoded, the longest first.
pub(crate) fn private_parts(url: &Url) -> Vec<String> {
    let query = url.query().unwrap_or_default().split(['&', '=']);
    let login = [url.username(), url.password().unwrap_or_default()];
    let mut parts: Vec<String> = url
        .path()
        .split('/')
        .chain(query)
        .chain(login)
        .flat_map(|part| [part.into(), percent_decode_str(part).decode_utf8_lossy()])
        .chain(url.query_pairs().map(|(_, value)| value))
        .map(String::from)
        .collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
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
