//! A request's URL, split into the part that a record shows and the query that it only hashes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::primitives::{Hash32, Result};

/// What JavaScript's `encodeURIComponent` escapes.
#[rustfmt::skip]
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-').remove(b'_').remove(b'.').remove(b'!').remove(b'~')
    .remove(b'*').remove(b'\'').remove(b'(').remove(b')');

/// In `notRecorded`, this says that the record's URL has a placeholder, and that the whole URL is under
/// its `params_hash`.
pub const CONCEALED_URL: &str = "request.url";

pub struct SplitUrl {
    /// It has no query, but may have a login or another secret.
    pub resource_url: String,
    /// It is sorted and escaped, so that any two spellings of a query are the same.
    pub query: String,
}

impl SplitUrl {
    /// Its errors leave the URL out, since its query is private.
    pub fn parse(text: &str) -> Result<Self> {
        let Some(mut url) = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        else {
            fail!(Input, "url: expected an http or https URL");
        };
        let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
        let utf16 = |text: &str| text.encode_utf16().collect::<Vec<_>>();
        pairs.sort_by_cached_key(|(key, value)| (utf16(key), utf16(value)));
        let escape = |text| utf8_percent_encode(text, URI_COMPONENT);
        let query: Vec<_> = pairs
            .iter()
            .map(|(key, value)| format!("{}={}", escape(key), escape(value)))
            .collect();
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self {
            resource_url: url.into(),
            query: query.join("&"),
        })
    }
}

pub fn params_hash(salt: Hash32, query: &str, body: &str) -> Hash32 {
    Hash32::sha256([&salt.0, query.as_bytes(), b"\n", body.as_bytes()].concat())
}

/// What `params_hash` takes as the query. An escaped query has no `?`, so the two cases never meet.
pub fn hashed_query(concealed_url: Option<&str>, query: &str) -> String {
    concealed_url.map_or(query.to_owned(), |url| format!("{url}?{query}"))
}
