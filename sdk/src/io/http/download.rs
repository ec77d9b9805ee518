//! Fetches a file from a web host.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Mutex,
    time::Duration,
};

use observation_roots_core::{json, primitives::Result};
use reqwest::{Client, RequestBuilder, StatusCode, redirect::Policy};
use url::Url;

use super::retry::{Failed, Wait, client_builder, may_pass, read_body, send_request, with_retries};

const MAX_REDIRECTS: usize = 5;
/// A file larger than a record gets this many times the deadline, while its bytes keep coming.
const TIME_FOR_LARGE_FILES: u32 = 15;

/// Gives `None` if the host has no such file. A fenced download never leaves its origin.
pub(crate) async fn download(
    url: Url,
    is_fenced: bool,
    limit: usize,
    deadline: Duration,
) -> Result<Option<Vec<u8>>, String> {
    let client = shared_client(is_fenced, deadline / 2)
        .map_err(|error| format!("cannot set up HTTP: {error}"))?;
    with_retries(deadline, |timeout| {
        let request = client.get(url.clone());
        if limit > json::MAX_BYTES {
            try_once(request, limit, deadline * TIME_FOR_LARGE_FILES)
        } else {
            try_once(request.timeout(timeout), limit, timeout)
        }
    })
    .await
}

async fn try_once(
    request: RequestBuilder,
    limit: usize,
    time_allowed: Duration,
) -> Result<Option<Vec<u8>>, Failed<String>> {
    let response = send_request(request).await?;
    match response.status() {
        StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
        StatusCode::OK => read_body(response, limit, time_allowed).await.map(Some),
        // A 202, a 204 or a 206 is a success that does not bring the file.
        status => Err(Failed {
            cause: format!("HTTP {status}"),
            retry: may_pass(status).then(|| Wait::after(&response)),
        }),
    }
}

/// A client that gives up after `silence` without a byte. It is kept for its open connections.
fn shared_client(is_fenced: bool, silence: Duration) -> reqwest::Result<Client> {
    static CLIENTS: Mutex<BTreeMap<(bool, Duration), Client>> = Mutex::new(BTreeMap::new());
    const MAX_CLIENTS: usize = 8;

    let mut clients = CLIENTS.lock().expect("no panic while it was held");
    if clients.len() > MAX_CLIENTS {
        clients.clear();
    }
    Ok(match clients.entry((is_fenced, silence)) {
        Entry::Occupied(kept) => kept.get().clone(),
        Entry::Vacant(place) => {
            let client = client_builder()
                .redirect(redirects(is_fenced))
                .read_timeout(silence);
            place.insert(client.build()?).clone()
        }
    })
}

fn redirects(is_fenced: bool) -> Policy {
    Policy::custom(move |hop| {
        let stays = hop.previous().first().map(Url::origin) == Some(hop.url().origin());
        if hop.previous().len() > MAX_REDIRECTS {
            hop.error("too many redirects")
        } else if stays || (!is_fenced && hop.url().scheme() == "https") {
            hop.follow()
        } else {
            hop.error("it redirects to another origin")
        }
    })
}
