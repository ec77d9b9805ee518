//! What the index says of one day and of one record.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::chunk::{Chunk, Packed};
use crate::{
    leaf::Leaf,
    primitives::{Day, Digest, Hash32, RecordId, Result, Root, Summary, sha256_hex},
    record::{Anchor, AnchorStatus, VerdictCode, seller},
};

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedDay {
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
    /// How many rows of the day's input were refused, and so are in no record.
    pub set_aside: Option<u32>,
    /// The SHA-256 of the day's own listing, which then holds its records or chunks.
    pub listing: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedMemo {
    pub status: AnchorStatus,
    pub network: String,
    pub tx: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramRoot {
    pub network: String,
    pub program: String,
    pub account: String,
    pub tx: String,
    pub slot: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TempoAnchor {
    pub tx: Hash32,
    pub memo: Root,
    pub block: u64,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedRecord {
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
    /// A proof names the file of its document here, unless only the digest was given.
    pub document: Option<String>,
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

    /// How many of its records are in the root and not public.
    pub fn withheld(&self) -> u32 {
        self.in_root.saturating_sub(self.published)
    }

    pub fn chunks(&self) -> &[Chunk] {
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
    pub fn of(leaf: &Leaf, bytes: &[u8], seller: Option<String>) -> Self {
        Self::hashed(leaf, sha256_hex(bytes), seller)
    }

    fn hashed(leaf: &Leaf, sha256: String, seller: Option<String>) -> Self {
        let id = leaf.id();
        let record = leaf.record();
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

    /// Checks a published file against its listed hash and its day's listing, and returns what it
    /// holds. A record that is sound but under another root is a `Conflict`.
    pub fn check(&self, bytes: &[u8], day: &ListedDay) -> Result<(Leaf, Digest)> {
        ensure!(
            sha256_hex(bytes) == self.sha256,
            Invalid,
            "its SHA-256 is not the one in the index"
        );
        let leaf = Leaf::parse(bytes)?;
        let digest = leaf.digest();
        let anchor = leaf.check(digest)?;
        let own = anchor.summary();
        let listed = day.summary();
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
        Ok((leaf, digest))
    }

    /// Checks what this listing says about the leaf that its file holds.
    pub fn check_description(&self, leaf: &Leaf) -> Result<()> {
        let due = Self {
            document: self.document.as_ref().and(leaf.document_file()),
            ..Self::hashed(leaf, self.sha256.clone(), self.seller.clone())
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
