use serde_json::Value;

use super::{
    observation::{RECORD_TYPE, Record},
    parts::Artifact,
};
use crate::{
    json,
    primitives::{Digest, Error, Result},
};

impl Record {
    /// Reads a record, without checking that it is genuine.
    ///
    /// Anything but a version 0 observation is [`Error::Input`]. One that has a key too many or
    /// too few, or a value of the wrong type, is [`Error::Invalid`].
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        match Self::parse_as_written(bytes) {
            Some(record) => Ok(record),
            None => Self::from_value(&json::parse_exact(bytes)?),
        }
    }

    /// Reads a file or a line that we wrote, several times as fast as any other: one that comes back
    /// byte for byte has no key too many, too few or twice.
    pub(crate) fn parse_as_written(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() <= json::MAX_BYTES)?;
        let record = serde_json::from_str(text).ok().filter(Self::is_plain)?;
        let written = match text.starts_with("{\n") {
            true => json::pretty_without_fractions(&record),
            false => record.to_compact(),
        };
        (written.trim_ascii_end() == bytes.trim_ascii_end()).then_some(record)
    }

    /// Reads a line that we wrote, if its record holds by itself, and gives its digest too.
    pub(crate) fn parse_sound_line(line: &[u8]) -> Option<(Self, Digest)> {
        let compact = str::from_utf8(line)
            .ok()
            .filter(|text| text.starts_with("{\""))?;
        let record = Self::parse_as_written(line)?;
        let digest = record.digest_by_text(compact.trim_ascii_end());
        record
            .check_content(digest)
            .is_ok()
            .then_some((record, digest))
    }

    /// Whether it holds nothing that JavaScript, and so `parse`, would read otherwise than serde.
    fn is_plain(&self) -> bool {
        let Self {
            observer,
            payment,
            response,
            verdict,
            ..
        } = self;
        let numbers = [
            Some(observer.sequence),
            Some(self.issued_at),
            Some(payment.decimals),
            response.status,
            response.bytes,
            response.latency_ms,
            verdict.checks.http_status,
            self.anchor.as_ref().map(|anchor| {
                anchor
                    .sequence_range
                    .into_iter()
                    .fold(anchor.leaf_index, u64::max)
            }),
        ];
        let is_exact = |artifact: &Artifact| {
            let given = Value::from(artifact.clone());
            // The brackets make it as deep as it is in the record.
            !json::has_reserved_key(&given)
                && json::parse(format!("[{given}]").as_bytes()).is_ok_and(|read| read[0] == given)
        };
        (&*self.r#type, self.version) == (RECORD_TYPE, 0)
            && numbers
                .iter()
                .all(|number| *number <= Some(json::MAX_SAFE_INTEGER))
            && self.offer.iter().chain(&self.seller_receipt).all(is_exact)
    }

    #[doc(hidden)]
    pub fn from_value(value: &Value) -> Result<Self> {
        ensure!(
            value["type"] == RECORD_TYPE,
            Input,
            "not a record: expected a JSON object whose `type` is \"{RECORD_TYPE}\""
        );
        if let Some(version @ 1..) = value["version"].as_u64() {
            fail!(Input, "record version {version} is not supported, only 0");
        }
        ensure!(
            !json::has_reserved_key(value),
            Input,
            "a key that starts with $serde_json:: cannot be read"
        );
        let record: Self = json::typed(value).map_err(|error| Error::Invalid(error.to_string()))?;
        // We hash what we parsed, so parsing must have lost and added nothing.
        match difference(value, &record.to_value()) {
            Some((path, fault)) => fail!(Invalid, "{} {fault}", path.trim_start_matches('.')),
            None => Ok(record),
        }
    }

    pub(super) fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("a record is plain JSON")
    }
}

/// The first place where `given` departs from `kept`, and how.
fn difference(given: &Value, kept: &Value) -> Option<(String, &'static str)> {
    let under = |step: String, (path, fault): (String, _)| (step + &path, fault);
    match (given, kept) {
        (Value::Object(given), Value::Object(kept)) => {
            let absent = kept.keys().filter(|key| !given.contains_key(*key));
            given.keys().chain(absent).find_map(|key| {
                let found = match (given.get(key), kept.get(key)) {
                    (Some(given), Some(kept)) => difference(given, kept)?,
                    (Some(_), None) => (String::new(), "is not a key of this format"),
                    (None, _) => (String::new(), "is missing; write null for no value"),
                };
                Some(under(format!(".{key}"), found))
            })
        }
        (Value::Array(given), Value::Array(kept)) => {
            given.iter().zip(kept).enumerate().find_map(|(n, (a, b))| {
                difference(a, b).map(|found| under(format!("[{n}]"), found))
            })
        }
        _ if given == kept => None,
        (Value::String(_), Value::String(_)) => Some((String::new(), "must be in lower case")),
        _ => Some((String::new(), "has the wrong type")),
    }
}
