//! Everything that a reader could make of some JSON, with its encodings taken off.

use std::collections::BTreeSet;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use super::runs::{HEX, base64_runs};

/// How many encodings may lie over one another, as a URL inside JSON inside a JWS does.
const MAX_LAYERS: usize = 4;
/// A shorter list of bytes is no key.
const SHORTEST_KEY: usize = 32;
const MAX_NAME_BYTES: usize = 40;
const SHORTEST_HEX_TEXT: usize = 16;
const SHORTEST_BASE64_TEXT: usize = 12;

#[derive(Default)]
pub(crate) struct Decoded {
    /// Every key and string, and every text that one of them decodes to.
    pub(super) texts: BTreeSet<String>,
    /// Every plain value that has a name.
    pub(super) fields: BTreeSet<(String, String)>,
}

impl Decoded {
    pub fn of_value(value: &Value) -> Self {
        let mut decoded = Self::default();
        decoded.add_value("", value, 0);
        decoded
    }

    pub fn of_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut decoded = Self::default();
        for text in texts {
            decoded.add_text(text, 0);
        }
        decoded
    }

    fn add_value(&mut self, name: &str, value: &Value, layer: usize) {
        match value {
            Value::String(text) => {
                self.add_field(name, text);
                self.add_text(text, layer);
            }
            Value::Number(number) => self.add_field(name, &number.to_string()),
            Value::Array(items) => {
                self.add_byte_list(items.iter());
                // Headers are often kept as pairs.
                if let [Value::String(name), Value::String(text)] = &items[..] {
                    self.add_field(name, text);
                }
                for item in items.iter().filter(|item| !item.is_number()) {
                    self.add_value(name, item, layer);
                }
            }
            Value::Object(members) => {
                // JavaScript writes a `Uint8Array` as an object.
                self.add_byte_list(members.values());
                if let Some((name, text)) = value["name"].as_str().zip(value["value"].as_str()) {
                    self.add_field(name, text);
                }
                for (key, member) in members {
                    self.add_text(key, layer);
                    self.add_value(if key == "value" { name } else { key }, member, layer);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn add_field(&mut self, name: &str, value: &str) {
        // Each item of a list has a copy of the name, whose end is all that tells.
        let end = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
        self.fields.insert((end.to_owned(), value.to_owned()));
    }

    fn add_byte_list<'a>(&mut self, items: impl Iterator<Item = &'a Value>) {
        let bytes: Option<Vec<u8>> = items.map(|item| item.as_u64()?.try_into().ok()).collect();
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() >= SHORTEST_KEY) {
            self.texts.insert(format!("{bytes:?}"));
        }
    }

    fn add_text(&mut self, text: &str, layer: usize) {
        if !self.texts.insert(text.to_owned()) || layer == MAX_LAYERS {
            return;
        }
        let below = layer + 1;
        if text.contains('%') {
            self.add_text(&percent_decode_str(text).decode_utf8_lossy(), below);
        }
        if text.trim_start().starts_with(['{', '[', '"'])
            && let Ok(value) = serde_json::from_str(text)
        {
            self.add_value("", &value, below);
        } else if text.contains('\\') {
            self.add_text(&without_escapes(text), below);
        }
        let base64 = base64_runs(text, SHORTEST_BASE64_TEXT).filter_map(from_base64);
        let whole_bytes = HEX
            .runs(text, SHORTEST_HEX_TEXT)
            .map(|run| &run[..run.len() / 2 * 2]);
        let encoded =
            base64.chain(whole_bytes.filter_map(|run| alloy_primitives::hex::decode(run).ok()));
        for inner in encoded.filter_map(readable) {
            self.add_text(&inner, below);
        }
    }
}

/// Undoes the escapes that would glue a key to a letter or hide a URL, in a scrap of JSON.
fn without_escapes(text: &str) -> String {
    [
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\t", "\t"),
        ("\\/", "/"),
        ("\\\"", "\""),
    ]
    .iter()
    .fold(text.to_owned(), |text, (escape, meant)| {
        text.replace(escape, meant)
    })
}

/// Reads either alphabet, with or without padding.
pub(super) fn from_base64(run: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const STANDARD: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, LENIENT);
    const URL_SAFE: GeneralPurpose = GeneralPurpose::new(&alphabet::URL_SAFE, LENIENT);
    STANDARD.decode(run).or_else(|_| URL_SAFE.decode(run)).ok()
}

/// Text with stray bytes in it is still read, as a person would read it.
pub(super) fn readable(bytes: Vec<u8>) -> Option<String> {
    let printable = bytes
        .iter()
        .filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let is_text = printable.count() * 4 >= bytes.len() * 3
        || bytes.starts_with(b"{")
        || str::from_utf8(&bytes).is_ok();
    is_text.then(|| String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
