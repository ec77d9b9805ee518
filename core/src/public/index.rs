//! The index, which lists every day and every published record.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::listing::{ListedDay, ListedRecord};
use crate::{
    host::Files,
    json,
    primitives::{Day, Error, Location, Result, Version},
};

pub const INDEX: &str = "index.json";
pub const MAX_INDEX_BYTES: usize = 200_000_000;
const KIND: &str = "vet402-observation-records";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Index {
    kind: String,
    version: Version<0>,
    pub policy: String,
    pub notified_sellers: usize,
    pub days: Vec<ListedDay>,
    pub records: Vec<ListedRecord>,
}

impl Index {
    pub fn empty(policy: &str) -> Self {
        Self {
            kind: KIND.to_owned(),
            version: Version,
            policy: policy.to_owned(),
            notified_sellers: 0,
            days: Vec::new(),
            records: Vec::new(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        /// The top level alone, so that the lists can be read an element at a time.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an index, as a JSON object")]
        struct Outline<'a> {
            #[serde(borrow)]
            kind: Option<&'a RawValue>,
            version: Option<&'a RawValue>,
            policy: Option<&'a RawValue>,
            notified_sellers: Option<&'a RawValue>,
            days: Option<&'a RawValue>,
            records: Option<&'a RawValue>,
        }

        let text = json::text(bytes, MAX_INDEX_BYTES)?;
        let outline: Outline = json::direct(&text)?;
        ensure!(
            field::<String>("kind", outline.kind).is_ok_and(|kind| kind == KIND),
            Input,
            "not an index: its `kind` is not \"{KIND}\""
        );
        Ok(Self {
            kind: KIND.to_owned(),
            version: field("version", outline.version)?,
            policy: field("policy", outline.policy)?,
            notified_sellers: field("notifiedSellers", outline.notified_sellers)?,
            days: json::typed_elements("days", present("days", outline.days)?)?,
            records: json::typed_elements("records", present("records", outline.records)?)?,
        })
    }

    /// The folder and the index that a user means by naming either.
    pub fn locate(source: &Location) -> (Location, Location) {
        match source.name().ends_with(".json") {
            true => (source.parent(), source.clone()),
            false => (source.clone(), source.child(INDEX)),
        }
    }

    /// Reads the index in `file`, which has to be there.
    pub async fn load(file: &Location, files: &dyn Files) -> Result<Self> {
        let bytes = files.require(file, MAX_INDEX_BYTES).await?;
        Self::parse(&bytes).map_err(|error| error.within(file))
    }

    pub fn day(&self, day: Day) -> Option<&ListedDay> {
        self.days.iter().find(|listed| listed.day == day)
    }
}

fn present<'a>(name: &str, text: Option<&'a RawValue>) -> Result<&'a RawValue> {
    text.ok_or_else(|| Error::Input(format!("missing field `{name}`")))
}

fn field<T: serde::de::DeserializeOwned>(name: &str, text: Option<&RawValue>) -> Result<T> {
    json::parse(present(name, text)?.get().as_bytes())
        .and_then(|value| json::typed(&value))
        .map_err(|error| error.within(name))
}
