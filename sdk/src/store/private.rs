use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader},
};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::DayFolder;
use crate::{Hash32, Result, error::AtPath};

pub(super) const PRIVATE: &str = "private.jsonl";

/// What the publisher knows of a record and does not put in it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Private {
    pub sequence: u64,
    pub seller: Option<String>,
    pub salt: Option<Hash32>,
}

impl DayFolder {
    /// The seller keys that came with the input, by sequence number.
    pub fn sellers(&self) -> Result<BTreeMap<u64, String>> {
        let (path, mut sellers) = (self.file(PRIVATE), BTreeMap::new());
        if path.exists() {
            for private in
                serde_json::Deserializer::from_reader(BufReader::new(File::open(&path).at(&path)?))
                    .into_iter::<Private>()
            {
                let private = private.map_err(io::Error::from).at(&path)?;
                sellers.extend(private.seller.map(|seller| (private.sequence, seller)));
            }
        }
        Ok(sellers)
    }
}
