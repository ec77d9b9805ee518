//! Calls that compete for a node's allowance, on a clock that only moves while all of them wait.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::future::join_all;
use http::{HeaderMap, StatusCode};
use serde_json::json;

use super::{
    client::{HttpClient, Interruption, Request, Response},
    json_rpc::HttpTransport,
    pace::{Pace, WINDOW},
};
use crate::host::Transport;

const LIMIT: usize = 2;

#[derive(Default)]
struct StrictNode {
    now: Mutex<Duration>,
    calls: Mutex<Vec<Duration>>,
}

#[async_trait]
impl HttpClient for StrictNode {
    async fn send(&self, _: Request) -> Result<Response, Interruption> {
        self.calls.lock().unwrap().push(self.uptime());
        let limit = ("x-ratelimit-method-limit".parse().unwrap(), LIMIT.into());
        Ok(Response {
            status: StatusCode::OK,
            headers: HeaderMap::from_iter([limit]),
            body: Ok(br#"{"result": 1}"#.to_vec()),
        })
    }

    async fn sleep(&self, duration: Duration) {
        let end = self.uptime() + duration;
        poll_fn(|_| match self.uptime() < end {
            true => Poll::Pending,
            false => Poll::Ready(()),
        })
        .await;
    }

    fn uptime(&self) -> Duration {
        *self.now.lock().unwrap()
    }

    fn unix_time(&self) -> i64 {
        0
    }
}

#[test]
fn calls_that_wait_together_all_keep_to_the_stated_limit() {
    let node = Arc::new(StrictNode::default());
    let url = "http://127.0.0.1".parse().unwrap();
    let transport = HttpTransport {
        client: node.clone(),
        pace: Arc::new(Mutex::new(Pace::of_node(&url, None))),
        url,
        deadline: 2 * WINDOW,
    };
    let mut all = pin!(join_all(
        (0..12).map(|_| transport.call("getSlot", json!([])))
    ));
    while all
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
        .is_pending()
    {
        *node.now.lock().unwrap() += Duration::from_secs(1);
    }
    let calls = node.calls.lock().unwrap();
    assert_eq!(calls.len(), 12);
    for run in calls.windows(LIMIT + 1) {
        assert!(run[LIMIT] - run[0] >= WINDOW, "{calls:?}");
    }
}
