//! The words of a buyer's own request, which a record holds only as a salted hash.

use observation_roots_core::record::Record;
use percent_encoding::percent_decode_str;
use url::form_urlencoded;

use super::decoded::Decoded;

/// A shorter value says nothing without its name.
const SHORTEST_WORD: usize = 3;
/// A longer value does not turn up inside other text by chance.
const SHORTEST_PHRASE: usize = 8;
/// Past this many bytes of searching, text is taken to hold the request, which only seals it.
const MAX_SEARCH_BYTES: usize = 200_000_000;
/// What any offer or receipt says, whatever was asked.
const PROTOCOL_WORDS: &str = "format signature payload acceptindex eip712 jws alg kid version \
    resourceurl scheme exact upto network asset payto amount validuntil issuedat payer transaction \
    application/json text/plain text/html text/csv charset=utf-8";

/// All in lower case.
#[derive(Default)]
pub(crate) struct PrivateRequest {
    /// What is concealed of the URL, each `name=value` of the query, and the whole body.
    parts: Vec<String>,
    /// The values inside those, apart from what the record says anyway.
    values: Vec<String>,
}

impl PrivateRequest {
    /// `concealed` are the parts of the URL that the record does not show.
    pub fn new(query: &str, body: &str, concealed: &[String], record: &Record) -> Self {
        if query.is_empty() && body.is_empty() && concealed.is_empty() {
            return Self::default();
        }
        let decoded = concealed
            .iter()
            .map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        let mut parts = Vec::from_iter(decoded);
        let mut values = Vec::new();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            parts.push(format!("{name}={value}"));
            values.push(if value.is_empty() { name } else { value }.into_owned());
        }
        if body.trim().len() >= SHORTEST_PHRASE {
            parts.push(body.trim().to_owned());
        }
        match serde_json::from_str(body) {
            Ok(json) => values.extend(
                Decoded::of_value(&json)
                    .fields
                    .into_iter()
                    .map(|(_, value)| value),
            ),
            Err(_) => values.extend(
                form_urlencoded::parse(body.as_bytes())
                    .map(|(name, value)| if value.is_empty() { name } else { value }.into_owned()),
            ),
        }

        let payment = &record.payment;
        let public = [
            PROTOCOL_WORDS,
            &record.resource_url,
            &payment.network,
            &payment.payer,
            &payment.pay_to,
            &payment.asset,
            &payment.amount,
            &payment.asset_symbol,
        ];
        let public = folded(&public.join(" "));
        Self {
            parts: parts.iter().map(|part| folded(part)).collect(),
            values: values
                .iter()
                .map(|value| folded(value.trim()))
                .filter(|value| value.len() >= SHORTEST_WORD && !mentions(&public, value))
                .collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.values.is_empty()
    }

    /// Whether `decoded` quotes a part of the query or the whole body.
    pub(super) fn is_quoted_in(&self, decoded: &Decoded) -> bool {
        mentions_any(decoded, &self.parts)
    }

    /// Whether `text` holds any of the request's values that is long enough to be a key.
    pub fn has_a_key_in(&self, text: &[u8]) -> bool {
        let long = self
            .parts
            .iter()
            .chain(&self.values)
            .filter(|value| value.len() >= SHORTEST_PHRASE && !value.contains(' '));
        let keys = Vec::from_iter(
            long.filter(|value| value.contains(|c: char| c.is_ascii_digit() || c == '@'))
                .cloned(),
        );
        mentions_any(&Decoded::of_texts([&*String::from_utf8_lossy(text)]), &keys)
    }

    /// Whether the text quotes the request, or even one of its values alone.
    pub(super) fn is_echoed_in(&self, decoded: &Decoded) -> bool {
        self.is_quoted_in(decoded) || mentions_any(decoded, &self.values)
    }
}

fn mentions_any(decoded: &Decoded, needles: &[String]) -> bool {
    if needles.is_empty() {
        return false;
    }
    let values = decoded.fields.iter().map(|(_, value)| value);
    let texts: Vec<&str> = decoded
        .texts
        .iter()
        .chain(values)
        .map(String::as_str)
        .collect();
    let all = folded(&texts.join("\n"));
    needles.len().saturating_mul(all.len()) > MAX_SEARCH_BYTES
        || needles.iter().any(|needle| mentions(&all, needle))
}

/// A query may write a space as `+`.
fn folded(text: &str) -> String {
    text.to_lowercase().replace('+', " ")
}

fn mentions(text: &str, needle: &str) -> bool {
    text.match_indices(needle).any(|(start, _)| {
        let stands_alone = !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + needle.len()..].starts_with(char::is_alphanumeric);
        stands_alone || needle.len() >= SHORTEST_PHRASE
    })
}
