use std::time::Duration;

use async_trait::async_trait;
use http::{HeaderMap, StatusCode};
use url::Url;

use crate::host::Shared;

/// A way to send one request and to wait. It never tries again, and follows no redirect.
#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
pub trait HttpClient: Shared {
    async fn send(&self, request: Request) -> Result<Response, Interruption>;

    async fn sleep(&self, duration: Duration);

    /// The time since any fixed moment, on a clock that is never set.
    fn uptime(&self) -> Duration;

    /// The Unix time, in seconds.
    fn unix_time(&self) -> i64;
}

pub struct Request {
    pub url: Url,
    /// The JSON to POST. Without it, the request is a GET.
    pub body: Option<String>,
    /// Whether a cache has to ask the host again.
    pub wants_fresh: bool,
    /// How much of the body to read if the status is 200.
    pub max_bytes: usize,
    /// How much of it to read otherwise.
    pub max_error_bytes: usize,
    /// The time for the whole exchange.
    pub timeout: Duration,
    /// The longest wait for the next byte.
    pub silence: Duration,
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Result<Vec<u8>, Interruption>,
}

/// Why a response, or the rest of its body, did not come.
pub enum Interruption {
    TimedOut,
    /// The connection failed, and another try may do better.
    Failed(String),
    /// The request will fail again, as when a browser hides where it is redirected to.
    Refused(String),
}
