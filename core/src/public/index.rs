//! The index, which lists every day. While it is small, it lists every published record too.

use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};
use serde_json::value::RawValue;

use super::listing::{ListedDay, ListedRecord};
use crate::{
    host::Files,
    json,
    primitives::{Day, Error, Location, RecordId, Result},
};

pub const INDEX: &str = "index.json";
pub const MAX_INDEX_BYTES: usize = 200_000_000;
const KIND: &str = "vet402-observation-records";

/// An index that would be larger gives each day a listing of its own.
pub const MAX_FLAT_INDEX_BYTES: usize = 16_000_000;
/// vet402's tools read only this version, and must not take the other for an empty history.
const FLAT_VERSION: u32 = 0;
const SPLIT_VERSION: u32 = 1;

#[derive(Clone, Debug)]
pub struct Index {
    pub policy: String,
    pub notified_sellers: usize,
    /// The records that have a retraction's file, for a reader who asks no chain.
    pub retracted: Vec<RecordId>,
    pub days: Vec<ListedDay>,
    /// It is empty if the index is split.
    pub records: Vec<ListedRecord>,
    /// Whether the days name listings of their own.
    pub is_split: bool,
}

impl Serialize for Index {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let version = if self.is_split {
            SPLIT_VERSION
        } else {
            FLAT_VERSION
        };
        let mut fields = out.serialize_map(None)?;
        fields.serialize_entry("kind", KIND)?;
        fields.serialize_entry("version", &version)?;
        fields.serialize_entry("policy", &self.policy)?;
        fields.serialize_entry("notifiedSellers", &self.notified_sellers)?;
        if !self.retracted.is_empty() {
            fields.serialize_entry("retracted", &self.retracted)?;
        }
        fields.serialize_entry("days", &self.days)?;
        if !self.is_split {
            fields.serialize_entry("records", &self.records)?;
        }
        fields.end()
    }
}

impl Index {
    pub fn empty(policy: &str) -> Self {
        Self {
            policy: policy.to_owned(),
            notified_sellers: 0,
            retracted: Vec::new(),
            days: Vec::new(),
            records: Vec::new(),
            is_split: false,
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_within(bytes, MAX_INDEX_BYTES)
    }

    /// Takes another limit, for a publisher whose own index has outgrown the usual one.
    pub fn parse_within(bytes: &[u8], limit: usize) -> Result<Self> {
        /// The top level alone, so that the lists can be read an element at a time.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an index, as a JSON object")]
        struct Outline<'a> {
            #[serde(borrow)]
            kind: Option<&'a RawValue>,
            version: Option<&'a RawValue>,
            policy: Option<&'a RawValue>,
            notified_sellers: Option<&'a RawValue>,
            retracted: Option<&'a RawValue>,
            days: Option<&'a RawValue>,
            records: Option<&'a RawValue>,
        }

        let text = json::text(bytes, limit)?;
        let outline: Outline = json::direct(&text)?;
        ensure!(
            field::<String>("kind", outline.kind).is_ok_and(|kind| kind == KIND),
            Input,
            "not an index: its `kind` is not \"{KIND}\""
        );
        let version: u32 = field("version", outline.version)?;
        ensure!(
            version <= SPLIT_VERSION,
            Input,
            "version: this release reads versions {FLAT_VERSION} and {SPLIT_VERSION} of the format, not {version}"
        );
        let is_split = version == SPLIT_VERSION;
        let index = Self {
            policy: field("policy", outline.policy)?,
            notified_sellers: field("notifiedSellers", outline.notified_sellers)?,
            retracted: outline
                .retracted
                .map_or(Ok(Vec::new()), |ids| json::typed_elements("retracted", ids))?,
            days: json::typed_elements("days", present("days", outline.days)?)?,
            records: match outline.records {
                None if is_split => Vec::new(),
                records => json::typed_elements("records", present("records", records)?)?,
            },
            is_split,
        };
        let has_its_form = |day: &ListedDay| match is_split {
            true => day.listing.is_some() && day.chunks().is_empty() && index.records.is_empty(),
            false => day.listing.is_none(),
        };
        ensure!(
            index.days.iter().all(has_its_form),
            Input,
            "an index of version {FLAT_VERSION} lists records itself, and one of version {SPLIT_VERSION} names a listing for each day"
        );
        Ok(index)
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
