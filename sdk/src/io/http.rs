//! Sends the core's HTTP requests with reqwest.

use std::{
    error::Error as _,
    sync::{Arc, LazyLock, Mutex},
    time::{Duration, Instant},
};

use observation_roots_core::{
    host::{Machine, async_trait},
    web::{HttpClient, HttpTransport, Interruption, Pace, Request, Response},
};
use reqwest::{Client, StatusCode, header, redirect::Policy};
use url::Url;

use super::{machine::ThisMachine, runtime::in_background};

/// Some hosts and nodes refuse a request that names no client.
const USER_AGENT: &str = concat!("observation-roots/", env!("CARGO_PKG_VERSION"));

/// It is shared for its open connections.
static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    Client::builder()
        .user_agent(USER_AGENT)
        .redirect(Policy::none())
        .build()
});
static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The time for one call, with its retries.
    pub deadline: Duration,
    /// The most calls in ten seconds. `None` is the public endpoints' rate, or no limit on
    /// loopback.
    pub rate: Option<usize>,
}

impl Limits {
    pub fn within(deadline: Duration) -> Self {
        Self {
            deadline,
            rate: None,
        }
    }

    pub fn transport_to(self, url: &Url) -> HttpTransport {
        HttpTransport {
            client: Arc::new(Reqwest),
            url: url.clone(),
            deadline: self.deadline,
            pace: Arc::new(Mutex::new(Pace::of_node(url, self.rate))),
        }
    }
}

pub(super) struct Reqwest;

#[async_trait]
impl HttpClient for Reqwest {
    async fn send(&self, request: Request) -> Result<Response, Interruption> {
        in_background(exchange(request)).await
    }

    async fn sleep(&self, duration: Duration) {
        in_background(async move { tokio::time::sleep(duration).await }).await;
    }

    fn uptime(&self) -> Duration {
        STARTED.elapsed()
    }

    fn unix_time(&self) -> i64 {
        ThisMachine.now()
    }
}

async fn exchange(request: Request) -> Result<Response, Interruption> {
    let client = CLIENT
        .as_ref()
        .map_err(|error| Interruption::Refused(format!("cannot set up HTTP: {error}")))?;
    let outgoing = match request.body {
        Some(json) => client
            .post(request.url)
            .header(header::CONTENT_TYPE, "application/json")
            .body(json),
        None if request.wants_fresh => client
            .get(request.url)
            .header(header::CACHE_CONTROL, "no-cache"),
        None => client.get(request.url),
    };
    let response = within(request.silence, outgoing.timeout(request.timeout).send()).await?;
    let max_bytes = match response.status() {
        StatusCode::OK => request.max_bytes,
        _ => request.max_error_bytes,
    };
    Ok(Response {
        status: response.status(),
        headers: response.headers().clone(),
        body: read_body(response, max_bytes, request.silence).await,
    })
}

async fn read_body(
    mut response: reqwest::Response,
    max_bytes: usize,
    silence: Duration,
) -> Result<Vec<u8>, Interruption> {
    let mut bytes = Vec::new();
    while bytes.len() < max_bytes
        && let Some(piece) = within(silence, response.chunk()).await?
    {
        bytes.extend_from_slice(&piece[..piece.len().min(max_bytes - bytes.len())]);
    }
    Ok(bytes)
}

async fn within<T>(
    time: Duration,
    step: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Interruption> {
    let ended = tokio::time::timeout(time, step).await;
    ended.map_err(|_| Interruption::TimedOut)?.map_err(|error| {
        // The outer causes quote the URL.
        match std::iter::successors(error.source(), |&cause| cause.source()).last() {
            Some(innermost) if !error.is_timeout() => Interruption::Failed(innermost.to_string()),
            _ => Interruption::TimedOut,
        }
    })
}
