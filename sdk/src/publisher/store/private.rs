use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader},
};

use observation_roots_core::primitives::{AtPath, Hash32, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::day::DayFolder;
use crate::io::salvage_json_lines;

pub(super) const PRIVATE: &str = "private.jsonl";

/// What the publisher knows of a record and does not put in it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Private {
    pub sequence: u64,
    pub seller: Option<String>,
    /// The name that a file had in the input.
    pub name: Option<String>,
    /// The salt of the record's `params_hash`.
    pub salt: Option<Hash32>,
    /// The SHA-256 of the query alone, by which a file of sellers can name the request.
    pub query: Option<Hash32>,
    /// What tells the request from others, if it has more to it than the record shows.
    pub request: Option<Hash32>,
    /// The seller's text that the record leaves out, by the name of its field.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sealed: BTreeMap<String, Sealed>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sealed {
    /// The salt of the hash that the record holds instead, if it holds one.
    pub salt: Option<Hash32>,
    pub original: Value,
}

impl DayFolder {
    /// What is private about the records that are `wanted`, by sequence number, without their
    /// sealed text.
    pub fn privates(&self, wanted: impl Fn(&Private) -> bool) -> Result<BTreeMap<u64, Private>> {
        let path = self.file(PRIVATE);
        let mut found = BTreeMap::new();
        if !path.exists() {
            return Ok(found);
        }
        let reader = BufReader::new(File::open(&path).at(&path)?);
        for private in serde_json::Deserializer::from_reader(reader).into_iter::<Private>() {
            let mut private = private.map_err(io::Error::from).at(&path)?;
            if wanted(&private) {
                private.sealed.clear();
                found.insert(private.sequence, private);
            }
        }
        Ok(found)
    }

    /// Whatever can still be read of a damaged day's notes, with their sealed text.
    pub fn salvage_privates(&self) -> impl Iterator<Item = Private> + use<> {
        salvage_json_lines(&self.file(PRIVATE))
    }
}
