//! Reads the primitives from text. It stands apart from them because an error may name one.

use std::str::FromStr;

use serde::{
    Deserialize,
    de::{IntoDeserializer, value},
};

use super::{
    day::Day,
    error::{Error, Result},
    hash::{Digest, EthAddress, Hash32, Root, decode_hex},
    id::RecordId,
    kind::Kind,
};

impl FromStr for Day {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The parser would also take the date out of a time with an offset, which is another day.
        match text.parse().ok().and_then(Self::from_date) {
            Some(day) if text.len() == "YYYY-MM-DD".len() => Ok(day),
            _ => fail!(Input, "expected a date from 2000 to 2999, as YYYY-MM-DD"),
        }
    }
}

impl FromStr for RecordId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = || {
            let (day, sequence) = text.get(4..)?.split_once('_')?;
            let kind = if text.starts_with("doc_") {
                Kind::Documents
            } else {
                Kind::Observations
            };
            Some(Self {
                kind,
                day: day.parse().ok()?,
                sequence: sequence.parse().ok()?,
            })
        };
        match parsed() {
            Some(id) if id.to_string() == text => Ok(id),
            _ => fail!(Input, "expected an id such as obs_2026-09-28_000001"),
        }
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::deserialize(text.to_lowercase().into_deserializer())
            .map_err(|error: value::Error| Error::Input(error.to_string()))
    }
}

macro_rules! from_hex {
    ($($name:ident),*) => {$(
        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match decode_hex(text) {
                    Some(bytes) => Ok(Self(bytes)),
                    None => fail!(Input, "expected 0x and {} hex digits", size_of::<Self>() * 2),
                }
            }
        }
    )*};
}

from_hex!(Digest, Root, Hash32, EthAddress);
