//! A body that was cut in the middle of an emoji ends in half a surrogate pair. Such a half is read
//! as U+FFFD, which is what it becomes when JavaScript writes the text as UTF-8.

use std::{collections::BTreeMap, sync::LazyLock};

use observation_roots_core::json;
use regex::{Captures, Regex};
use serde_json::value::RawValue;

/// An escaped backslash, a whole pair, or else half a pair, which is captured.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The row with its two bodies mended, if it is an object and one of them needed it.
pub(super) fn with_bodies_mended(row: &[u8]) -> Option<String> {
    let text = json::text(row, json::MAX_BYTES).ok()?;
    let members: BTreeMap<String, &RawValue> = json::direct(&text).ok()?;
    let response: BTreeMap<String, &RawValue> =
        json::direct(members.get("response")?.get()).ok()?;
    let mut mended = text.to_string();
    for body in [members.get("requestBody"), response.get("body")]
        .into_iter()
        .flatten()
    {
        let whole = ESCAPES.replace_all(body.get(), |escape: &Captures| match escape.get(1) {
            Some(_) => "\\ufffd".to_owned(),
            None => escape[0].to_owned(),
        });
        // The replacement is as long as what it replaces, so both bodies keep their places.
        let start = body.get().as_ptr().addr() - text.as_ptr().addr();
        mended.replace_range(start..start + body.get().len(), &whole);
    }
    (mended != text).then_some(mended)
}
