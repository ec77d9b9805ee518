//! The last look at a record before it becomes public for good.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};
use url::Url;

use crate::{Record, Result, json, packed::Item};

/// Matched against compact JSON.
const SIGNS: [(&str, &str); 7] = [
    ("a PEM key", r"-----BEGIN [A-Z ]*PRIVATE KEY"),
    (
        "an API key",
        r"\b(sk[-_](live_|test_|proj-|ant-)[\w-]{16,}|sk-[A-Za-z0-9]{20,}|AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,}|github_pat_\w{20,}|xox[abprs]-[\w-]{10,}|AIza[\w-]{30,})|(?i:api[-_]?key)=[\w-]{8,}",
    ),
    ("a JWT", r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+"),
    ("a bearer token", r"(?i)\bbearer +[\w.~+/-]{16,}"),
    ("a 64-number array", r"\[ *(\d{1,3}, *){63}\d{1,3} *\]"),
    (
        "a home folder",
        r#"[^\w.-]/(Users|home)/[\w.-]+|[A-Za-z]:\\\\Users\\\\\w"#,
    ),
    (
        "a field that holds secrets",
        r#"(?i)"(password|passwd|(client[-_]?)?secret|(set-)?cookie|authorization|body|(x-)?api[-_]?key|(private|secret)[-_]?key|access[-_]?token|mnemonic)":"#,
    ),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = SIGNS.map(|(_, pattern)| pattern);
    RegexSetBuilder::new(patterns)
        .unicode(false)
        .build()
        .expect("the patterns are valid")
});

/// Names the kind of secret, and never quotes it.
pub(super) fn check(item: &Item) -> Result<()> {
    match (item.entry.record(), &item.document) {
        (Some(record), _) => check_record(record),
        // A review has a `body`, so a document is not judged by the names of its fields.
        (None, Some(document)) => check_text(
            &json::compact(&json::parse(document.as_bytes())?),
            SIGNS.len() - 1,
        ),
        (None, None) => Ok(()),
    }
}

fn check_record(record: &Record) -> Result<()> {
    let url = Url::parse(&record.resource_url);
    ensure!(
        url.is_ok_and(|url| url.username().is_empty() && url.password().is_none()),
        Input,
        "its resourceUrl is malformed or holds credentials"
    );
    ensure!(
        record.request.params_hash.is_none() || record.request.params_salted,
        Input,
        "its params_hash is unsalted, so the parameters could be guessed"
    );
    let mut text = serde_json::to_string(record).expect("a record is plain JSON");
    // A seller's JWS has the form of a JWT, and is there to be shown.
    for artifact in record.offer.iter().chain(&record.seller_receipt) {
        if artifact["format"] == "jws" {
            text = text.replace(&format!("\"signature\":{}", artifact["signature"]), "");
        }
    }
    check_text(text.as_bytes(), SIGNS.len())
}

/// Looks for the first `signs` of `SIGNS`.
fn check_text(compact_json: &[u8], signs: usize) -> Result<()> {
    match PATTERNS
        .matches(compact_json)
        .iter()
        .find(|&index| index < signs)
    {
        Some(index) => fail!(Input, "it holds what looks like {}", SIGNS[index].0),
        None => Ok(()),
    }
}
