//! The files of a public folder, other than the records.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use crate::{
    Day, Digest, Hash32, Location, RecordId, Result, Root, Summary, Tree, VerdictCode,
    entry::Entry,
    json,
    packed::Packed,
    record::{Anchor, AnchorStatus},
    seller,
    version::Version,
};

pub(crate) const INDEX: &str = "index.json";
pub(crate) const MAX_INDEX_BYTES: usize = 200_000_000;
const KIND: &str = "vet402-observation-records";

#[derive(Clone, Debug, Serialize)]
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
    pub packed: Option<Packed>,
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
    /// For a proof, the file of its document, unless only the digest was given.
    pub document: Option<String>,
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
    pub const FILE_NAME: &str = "digests.json";

    pub fn new(day: &Summary, digests: Vec<Digest>) -> Self {
        Self {
            version: Version,
            day: day.day,
            root: day.root,
            digests,
        }
    }

    pub fn file(day: Day) -> String {
        format!("{day}/{}", Self::FILE_NAME)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec_pretty(self).expect("a list of hashes is plain JSON");
        bytes.push(b'\n');
        bytes
    }

    /// Straight into its type: as a `Value`, a large day's list would take five times the memory.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_str(&json::text(bytes, MAX_INDEX_BYTES)?)
            .map_err(|error| crate::Error::Invalid(error.to_string()))
    }

    /// The tree, if these are `count` distinct digests that make the day's root.
    pub fn tree(&self, day: &Summary) -> Result<Tree> {
        let mut distinct = self.digests.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let (listed, count) = (self.digests.len(), day.count as usize);
        ensure!(
            listed == count,
            Invalid,
            "it has {listed} digests, and the day has {count} records"
        );
        ensure!(
            distinct.len() == count,
            Invalid,
            "it has the same digest twice"
        );
        drop(distinct);
        match Tree::of(day.kind(), day.first(), &self.digests) {
            Some(tree) if (self.day, self.root, tree.root()) == (day.day, day.root, day.root) => {
                Ok(tree)
            }
            _ => fail!(Invalid, "its digests do not make the root {}", day.root),
        }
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

    pub fn day(&self, day: Day) -> Option<&ListedDay> {
        self.days.iter().find(|listed| listed.day == day)
    }
}

fn present<'a>(name: &str, text: Option<&'a RawValue>) -> Result<&'a RawValue> {
    text.ok_or_else(|| crate::Error::Input(format!("missing field `{name}`")))
}

fn field<T: serde::de::DeserializeOwned>(name: &str, text: Option<&RawValue>) -> Result<T> {
    json::parse(present(name, text)?.get().as_bytes())
        .and_then(|value| json::typed(&value))
        .map_err(|error| error.within(name))
}

impl ListedDay {
    /// The block that its records share.
    pub fn anchor_block(&self) -> Anchor {
        let mut block = Anchor::pending(&self.summary(), &self.anchor.network);
        if let Some(memo) = &self.anchor.tx {
            block.mark(
                memo.clone(),
                self.packed
                    .as_ref()
                    .and_then(|packed| packed.anchored_at.clone()),
            );
        }
        block
    }

    pub fn chunks(&self) -> &[crate::packed::Chunk] {
        self.packed.as_ref().map_or(&[], |packed| &packed.chunks)
    }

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
    pub fn of(entry: &Entry, bytes: &[u8], seller: Option<String>) -> Self {
        Self::hashed(entry, sha256(bytes), seller)
    }

    fn hashed(entry: &Entry, sha256: String, seller: Option<String>) -> Self {
        let (id, record) = (entry.id(), entry.record());
        Self {
            id,
            day: id.day,
            file: id.public_file(),
            sha256,
            network: record.map(|record| record.payment.network.clone()),
            verdict: record.map(|record| record.verdict.code),
            resource_url: record.map(|record| record.resource_url.clone()),
            host: record.and_then(|record| seller::host(&record.resource_url)),
            seller,
            sequence: id.sequence,
            document: None,
        }
    }

    /// Checks a published file against its listed hash and its day's listing, and returns what it holds.
    /// A record that is sound but under another root is a `Conflict`.
    pub fn check(&self, bytes: &[u8], day: &ListedDay) -> Result<(Entry, Digest)> {
        ensure!(
            sha256(bytes) == self.sha256,
            Invalid,
            "its SHA-256 is not the one in the index"
        );
        let entry = Entry::parse(bytes)?;
        let digest = entry.digest();
        let anchor = entry.check(digest)?;
        let (own, listed) = (anchor.summary(), day.summary());
        ensure!(
            own == listed,
            Conflict,
            "it is under `{own}`, and the index has `{listed}`"
        );
        ensure!(
            anchor.network == day.anchor.network
                && (anchor.tx.is_none() || anchor.tx == day.anchor.tx),
            Invalid,
            "it names another memo than the index does"
        );
        Ok((entry, digest))
    }

    /// Checks what this listing says about the entry that its file holds.
    pub fn check_description(&self, entry: &Entry) -> Result<()> {
        let is_document = entry.record().is_none();
        let due = Self {
            document: self
                .document
                .as_ref()
                .filter(|_| is_document)
                .map(|_| self.id.document_file()),
            ..Self::hashed(entry, self.sha256.clone(), self.seller.clone())
        };
        ensure!(due == *self, Invalid, "the index describes it wrongly");
        if let Some(seller) = &self.seller {
            ensure!(
                seller.split('#').next() == due.host.as_deref(),
                Invalid,
                "the index lists it under the seller {seller:?}, which is not on its host"
            );
        }
        Ok(())
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    alloy_primitives::hex::encode(Hash32::sha256(bytes).0)
}

/// A file of ours as it was before its line ends were turned into CRLF, if they were.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr(b'\r', bytes)?;
    Some(
        bytes
            .iter()
            .copied()
            .filter(|&byte| byte != b'\r')
            .collect(),
    )
}
