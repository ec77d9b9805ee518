use std::{borrow::Cow, fmt};

use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::primitives::{Error, Result};

pub const MAX_BYTES: usize = 1_000_000;
const MAX_DEPTH: usize = 64;
/// Past this, a JavaScript number no longer holds every integer.
pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// Reads one JSON value of at most 1 MB and 64 levels.
///
/// Numbers are doubles, so `1.0` is `1`. Duplicate keys and lone surrogates are refused.
pub fn parse(bytes: &[u8]) -> Result<Value> {
    parse_within(bytes, MAX_BYTES)
}

pub(super) fn parse_within(bytes: &[u8], limit: usize) -> Result<Value> {
    let text = text(bytes, limit)?;
    let mut reader = serde_json::Deserializer::from_str(&text);
    Strict { depth: 0 }
        .deserialize(&mut reader)
        .and_then(|value| reader.end().map(|()| value))
        .map_err(explain)
}

/// Reads a text of any size straight into its type, which stops at the first value that is unfit.
pub fn direct<'a, T: de::Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(explain)
}

pub fn text(bytes: &[u8], limit: usize) -> Result<Cow<'_, str>> {
    ensure!(
        bytes.len() <= limit,
        Input,
        "larger than the limit of {} MB",
        limit / 1_000_000
    );
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!malformed, Input, "not UTF-8 text; save it as UTF-8");
    Ok(text)
}

/// A document as we keep it: byte for byte, unless it came as UTF-16.
pub fn kept_text(bytes: &[u8]) -> Result<String> {
    let decoded = text(bytes, MAX_BYTES)?;
    Ok(str::from_utf8(bytes).unwrap_or(&decoded).to_owned())
}

pub(super) fn explain(error: serde_json::Error) -> Error {
    let cause = error.to_string();
    let line = error.line();
    let column = error.column();
    Error::Input(if error.is_data() {
        cause
    } else if cause.contains("hex escape") {
        format!("lone surrogate in a \\u escape at line {line} column {column}")
    } else if error.is_eof() && (line, column) == (1, 0) {
        "not JSON: it is empty".to_owned()
    } else if error.is_eof() {
        format!("not JSON: it breaks off at line {line} column {column}")
    } else {
        format!("not JSON: {cause}")
    })
}

/// Reads one of our own files into its type. A small one is read as strictly as a record.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8], limit: usize) -> Result<T> {
    if bytes.len() <= MAX_BYTES {
        typed(&parse(bytes)?)
    } else {
        direct(&text(bytes, limit)?)
    }
}

/// Whether any key is one that serde_json takes for an instruction when it reads a `Value`.
pub fn has_reserved_key(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_reserved_key),
        Value::Object(members) => members
            .iter()
            .any(|(key, member)| key.starts_with("$serde_json::") || has_reserved_key(member)),
        _ => false,
    }
}

/// Converts a value, naming the field that does not fit.
pub fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| Error::Input(error.to_string()))
}

#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
}

impl Strict {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format!("nested past {MAX_DEPTH} levels")));
        }
        Ok(Self {
            depth: self.depth + 1,
        })
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        let is_integer = value.fract() == 0.0 && value.abs() <= MAX_SAFE_INTEGER as f64;
        Ok(if is_integer {
            (value as i64).into()
        } else {
            value.into()
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        // Room for four is reserved at the first, which `[[0],[0],…]` would multiply.
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(de::Error::custom(format!("duplicate key {key:?}")));
            }
            members.insert(key, access.next_value_seed(inner)?);
        }
        Ok(members.into())
    }
}
