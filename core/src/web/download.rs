//! Fetches a file from a web host.

use std::time::Duration;

use http::{StatusCode, header};
use url::Url;

use super::{
    client::{HttpClient, Request, Response},
    retry::{Failed, Wait, is_transient, send_request, whole_body, with_retries},
};
use crate::{
    json,
    primitives::{Error, Location, Result},
};

const MAX_REDIRECTS: usize = 5;
/// A file larger than a record gets this many times the deadline, while its bytes keep coming.
const TIME_FOR_LARGE_FILES: u32 = 15;

/// Reads a file on the web as [`Files::read`](crate::host::Files::read) has to. With `max_age`, it
/// refuses an answer that a cache has kept for longer.
pub async fn download(
    client: &dyn HttpClient,
    file: &Location,
    limit: usize,
    deadline: Duration,
    max_age: Option<Duration>,
) -> Result<Option<Vec<u8>>> {
    let Some(url) = file.url() else {
        fail!(
            Input,
            "expected an https URL, since no file on disk is read here"
        );
    };
    let download = Download {
        client,
        url,
        is_fenced: file.stays_on_origin(),
        limit,
        silence: deadline / 2,
        max_age,
    };
    let try_once = |timeout| match limit > json::MAX_BYTES {
        true => download.try_once(deadline * TIME_FOR_LARGE_FILES),
        false => download.try_once(timeout),
    };
    with_retries(client, deadline, try_once)
        .await
        .map_err(|cause| Error::Unavailable(format!("{file}: {cause}")))
}

struct Download<'a> {
    client: &'a dyn HttpClient,
    url: &'a Url,
    /// A fenced download never leaves its origin.
    is_fenced: bool,
    limit: usize,
    silence: Duration,
    max_age: Option<Duration>,
}

impl Download<'_> {
    async fn try_once(&self, timeout: Duration) -> Result<Option<Vec<u8>>, Failed<String>> {
        let response = self.follow_redirects(timeout).await?;
        let age = response
            .headers
            .get(header::AGE)
            .and_then(|age| age.to_str().ok()?.trim().parse().ok());
        if let Some((age, max_age)) = age.zip(self.max_age)
            && Duration::from_secs(age) > max_age
        {
            return Err(Failed::for_good(format!(
                "a cache gives a copy from {age} seconds ago, before the last look"
            )));
        }
        match response.status {
            StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
            StatusCode::OK => whole_body(response).map(Some),
            // A 202, a 204 or a 206 is a success that does not bring the file.
            status => Err(Failed {
                cause: format!("HTTP {status}"),
                retry: is_transient(status).then(|| Wait::after(&response, self.client)),
            }),
        }
    }

    async fn follow_redirects(&self, timeout: Duration) -> Result<Response, Failed<String>> {
        let end = self.client.uptime() + timeout;
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let request = Request {
                url: url.clone(),
                body: None,
                wants_fresh: self.max_age.is_some(),
                max_bytes: self.limit + 1,
                max_error_bytes: 0,
                timeout: end.saturating_sub(self.client.uptime()),
                silence: self.silence,
            };
            let response = send_request(self.client, request).await?;
            match redirection(&response, &url) {
                Some(next) => url = self.admit(next)?,
                None => return Ok(response),
            }
        }
        Err(Failed::for_good("too many redirects".to_owned()))
    }

    fn admit(&self, mut next: Url) -> Result<Url, Failed<String>> {
        if next.origin() == self.url.origin() {
            // The login is for the whole origin. Only a URL with no host can refuse one.
            next.set_username(self.url.username()).ok();
            next.set_password(self.url.password()).ok();
        } else if self.is_fenced || next.scheme() != "https" {
            return Err(Failed::for_good(
                "it redirects to another origin".to_owned(),
            ));
        }
        Ok(next)
    }
}

fn redirection(response: &Response, from: &Url) -> Option<Url> {
    let location = response.headers.get(header::LOCATION)?;
    let next = from.join(str::from_utf8(location.as_bytes()).ok()?).ok()?;
    matches!(response.status.as_u16(), 301..=303 | 307 | 308).then_some(next)
}
