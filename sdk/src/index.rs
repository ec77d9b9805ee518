//! The files of a public folder, other than the records.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    Day, Digest, Hash32, Record, RecordId, Result, Root, Summary, VerdictCode, json,
    record::AnchorStatus, seller, version::Version,
};

pub(crate) const INDEX: &str = "index.json";
pub(crate) const MAX_INDEX_BYTES: usize = 200_000_000;
const KIND: &str = "vet402-observation-records";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Index {
    kind: String,
    version: Version<0>,
    pub policy: String,
    pub notified_sellers: usize,
    pub days: Vec<ListedDay>,
    pub records: Vec<ListedRecord>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedDay {
    pub day: Day,
    pub root: Root,
    pub in_root: u32,
    pub published: u32,
    pub sequence_range: [u64; 2],
    pub observer_address: Option<String>,
    pub anchor: ListedMemo,
    pub program_root: Option<ProgramRoot>,
    pub tempo_anchor: Option<TempoAnchor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ListedMemo {
    pub status: AnchorStatus,
    pub network: String,
    pub tx: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProgramRoot {
    pub network: String,
    pub program: String,
    pub account: String,
    pub tx: String,
    pub slot: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TempoAnchor {
    pub tx: Hash32,
    pub memo: Root,
    pub block: u64,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedRecord {
    pub id: RecordId,
    pub day: Day,
    pub file: String,
    pub sha256: String,
    pub network: Option<String>,
    pub verdict: Option<VerdictCode>,
    pub resource_url: Option<String>,
    pub host: Option<String>,
    pub seller: Option<String>,
    pub sequence: u64,
}

/// Every digest of a day, withheld records' too, in sequence order.
#[derive(Serialize, Deserialize)]
pub(crate) struct DigestList {
    pub version: Version<1>,
    pub day: Day,
    pub root: Root,
    pub digests: Vec<Digest>,
}

impl DigestList {
    pub fn file(day: Day) -> String {
        format!("{day}/digests.json")
    }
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
        let value = json::parse_within(bytes, MAX_INDEX_BYTES)?;
        ensure!(
            value["kind"] == KIND,
            Input,
            "not an index: its `kind` is not \"{KIND}\""
        );
        json::typed(&value)
    }

    pub fn day(&self, day: Day) -> Option<&ListedDay> {
        self.days.iter().find(|listed| listed.day == day)
    }
}

impl ListedDay {
    pub fn summary(&self) -> Summary {
        let observer = self
            .observer_address
            .as_ref()
            .and_then(|address| address.parse().ok());
        Summary::new(
            self.day,
            self.root,
            self.in_root,
            self.sequence_range,
            observer,
        )
    }
}

impl ListedRecord {
    pub fn of(record: &Record, bytes: &[u8], seller: Option<String>) -> Self {
        Self {
            id: record.id,
            day: record.id.day,
            file: record.id.public_file(),
            sha256: sha256(bytes),
            network: Some(record.payment.network.clone()),
            verdict: Some(record.verdict.code),
            resource_url: Some(record.resource_url.clone()),
            host: seller::host(&record.resource_url),
            seller,
            sequence: record.id.sequence,
        }
    }

    /// Checks a published file against this entry and its day's, and returns what it holds.
    pub fn check(&self, bytes: &[u8], day: &ListedDay) -> Result<(Record, Digest)> {
        ensure!(
            sha256(bytes) == self.sha256,
            Invalid,
            "its SHA-256 is not the one in the index"
        );
        let record = Record::parse(bytes)?;
        let digest = record.digest();
        day.check_record(&record, digest)?;
        let due = Self {
            sha256: self.sha256.clone(),
            ..Self::of(&record, &[], self.seller.clone())
        };
        ensure!(due == *self, Invalid, "the index describes it wrongly");
        Ok((record, digest))
    }
}

impl ListedDay {
    /// Runs a record's offline checks, and holds it to this day's root.
    pub fn check_record(&self, record: &Record, digest: Digest) -> Result<()> {
        record.check(digest)?;
        let anchor = record.anchor.as_ref().expect("`check` requires the block");
        let (own, listed) = (anchor.summary(), self.summary());
        ensure!(
            own == listed,
            Invalid,
            "it is under `{own}`, and the index has `{listed}`"
        );
        ensure!(
            anchor.network == self.anchor.network
                && (anchor.tx.is_none() || anchor.tx == self.anchor.tx),
            Invalid,
            "it names another memo than the index does"
        );
        Ok(())
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    alloy_primitives::hex::encode(Hash32::sha256(bytes).0)
}
