use serde::{Serialize, Serializer, ser::Error as _};
use serde_json::{Value, value::RawValue};

use super::read::parse;
use crate::primitives::Result;

const INFALLIBLE: &str = "a JSON value has only string keys and finite numbers";
/// A record with a deep proof fits in this.
const USUAL_FILE_BYTES: usize = 5_000;

/// The RFC 8785 form: the bytes that get hashed.
pub fn canonical(value: &Value) -> Vec<u8> {
    serde_json_canonicalizer::to_vec(value).expect(INFALLIBLE)
}

/// The RFC 8785 form of a JSON text of at most 1 MB and 64 levels.
///
/// Duplicate keys and lone surrogates are refused.
pub fn canonicalize(json: &[u8]) -> Result<Vec<u8>> {
    parse(json).map(|value| canonical(&value))
}

/// The form of every file we write: `JSON.stringify(value, null, 2)` and a newline.
pub fn pretty(value: &impl Serialize) -> Vec<u8> {
    let value = serde_json::to_value(value).expect(INFALLIBLE);
    let mut bytes = serde_json::to_vec_pretty(&JavaScript(&value)).expect(INFALLIBLE);
    bytes.push(b'\n');
    bytes
}

/// The same bytes as `pretty`, in far less time and memory, for a value that holds no fraction.
pub fn pretty_without_fractions(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(USUAL_FILE_BYTES);
    serde_json::to_writer_pretty(&mut bytes, value).expect(INFALLIBLE);
    bytes.push(b'\n');
    bytes
}

/// The form that `JSON.stringify(value)` gives.
pub fn compact(value: &Value) -> Vec<u8> {
    serde_json::to_vec(&JavaScript(value)).expect(INFALLIBLE)
}

/// Spells fractions and exponents as JavaScript does, and keeps the order of keys.
struct JavaScript<'a>(&'a Value);

impl Serialize for JavaScript<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(JavaScript)),
            Value::Object(members) => {
                out.collect_map(members.iter().map(|(key, value)| (key, JavaScript(value))))
            }
            Value::Number(number) if number.is_f64() => serde_json_canonicalizer::to_string(number)
                .and_then(RawValue::from_string)
                .map_err(S::Error::custom)?
                .serialize(out),
            other => other.serialize(out),
        }
    }
}

/// Writes a path into a report as text, since serde refuses one that is not UTF-8.
pub fn path<S: Serializer>(path: &std::path::Path, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}
