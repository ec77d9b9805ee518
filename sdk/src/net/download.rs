//! Fetches a file from a web host.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Mutex,
    time::Duration,
};

use reqwest::{StatusCode, blocking::Client, redirect::Policy};
use url::Url;

use super::{Miss, Wait};
use crate::json;

const MAX_REDIRECTS: usize = 5;
/// A file larger than a record gets this many times the deadline, while its bytes keep coming.
const TIME_FOR_LARGE_FILES: u32 = 15;

/// `None` if the host has no such file. A fenced download never leaves its origin.
pub(super) fn download(
    url: &Url,
    is_fenced: bool,
    limit: usize,
    deadline: Duration,
) -> Result<Option<Vec<u8>>, String> {
    let client = shared_client(is_fenced, deadline / 2)
        .map_err(|error| format!("cannot set up HTTP: {error}"))?;
    let tried = super::retry(deadline, |timeout| {
        let request = client.get(url.clone());
        let (request, time_allowed) = if limit > json::MAX_BYTES {
            (request, deadline * TIME_FOR_LARGE_FILES)
        } else {
            (request.timeout(timeout), timeout)
        };
        let response = super::send(request)?;
        let status = response.status();
        match status {
            StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
            StatusCode::OK => super::body(response, limit, time_allowed).map(Some),
            _ if super::may_pass(status) => Err(Miss::Passing(
                format!("HTTP {status}"),
                Wait::after(&response),
            )),
            // A 202, a 204 or a 206 is a success that does not bring the file.
            _ => Err(Miss::Final(format!("HTTP {status}"))),
        }
    });
    tried.map_err(|(Miss::Passing(cause, _) | Miss::Final(cause))| cause)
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
            let client = super::client()
                .redirect(redirects(is_fenced))
                .timeout(silence);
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
