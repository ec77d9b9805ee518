use observation_roots_interface::merkle;
use serde::{Deserialize, Serialize};

use crate::{
    primitives::{Count, Day, Hash32, Result, Root, Summary},
    tree::Tree,
};

/// A record's claim of where it sits in its day's tree. Only the chain can confirm it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Anchor {
    /// Whether the memo had landed when this copy was written.
    pub status: AnchorStatus,
    /// The day whose root covers the record.
    pub day: Day,
    /// The CAIP-2 id of the cluster that the memo is on.
    pub network: String,
    /// The memo's transaction.
    pub tx: Option<String>,
    /// The root that the proof leads to.
    pub root: Root,
    /// The record's place in its day, counted from 0.
    pub leaf_index: u64,
    /// The siblings on the way from the record's leaf up to the root.
    pub proof: Vec<Hash32>,
    /// How many records the root covers.
    pub count: u32,
    /// The day's first and last sequence numbers.
    pub sequence_range: [u64; 2],
    /// The key that signed the day's records. It is empty for a document.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub observer_address: String,
    /// When the memo landed. Nothing vouches for this.
    pub anchored_at: Option<String>,
    /// One revision of the format allows this. It is kept where found, and never added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) also_anchored: Option<Vec<AlsoAnchored>>,
}

/// What an `anchor` block says about its memo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AnchorStatus {
    /// The memo had not landed.
    Pending,
    /// The memo has landed, in the transaction that the block names.
    Anchored,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AlsoAnchored {
    network: String,
    method: String,
    tx: String,
    anchored_at: String,
}

impl Anchor {
    /// The block that a day's records share, which has no place in the tree yet.
    #[doc(hidden)]
    pub fn pending(day: &Summary, network: &str) -> Self {
        Self {
            status: AnchorStatus::Pending,
            day: day.day,
            network: network.to_owned(),
            tx: None,
            root: day.root,
            leaf_index: 0,
            proof: Vec::new(),
            count: day.count,
            sequence_range: day.sequence_range,
            observer_address: day.observer.map(|o| o.to_string()).unwrap_or_default(),
            anchored_at: None,
            also_anchored: None,
        }
    }

    /// This block, for leaf `index` of the day's tree.
    #[doc(hidden)]
    pub fn at(&self, tree: &Tree, index: u32) -> Self {
        Self {
            leaf_index: index.into(),
            proof: tree.proof(index as usize).unwrap_or_default(),
            ..self.clone()
        }
    }

    #[doc(hidden)]
    pub fn mark(&mut self, memo: String, time: Option<String>) {
        self.status = AnchorStatus::Anchored;
        self.tx = Some(memo);
        self.anchored_at = time;
    }

    /// What the day's memo and account must say.
    pub fn summary(&self) -> Summary {
        let observer = self.observer_address.parse().ok();
        Summary::new(
            self.day,
            self.root,
            self.count,
            self.sequence_range,
            observer,
        )
    }

    #[doc(hidden)]
    pub fn steps(&self) -> Vec<[u8; 32]> {
        self.proof.iter().map(|step| step.0).collect()
    }

    /// Checks that `leaf` is number `sequence` under this block's own root.
    pub(crate) fn check_leaf(&self, leaf: [u8; 32], sequence: u64) -> Result<()> {
        let [first, last] = self.sequence_range;
        let count = u64::from(self.count);
        ensure!(
            first > 0 && count > 0 && last.checked_sub(first) == Some(count - 1),
            Invalid,
            "anchor.count is {count}, which does not fit the range {first}-{last}"
        );
        ensure!(
            (first..=last).contains(&sequence),
            Invalid,
            "sequence {sequence} is outside the range {first}-{last}"
        );
        let index = sequence - first;
        ensure!(
            self.leaf_index == index,
            Invalid,
            "anchor.leafIndex is {}, but sequence {sequence} is leaf {index}",
            self.leaf_index
        );
        let steps = merkle::proof_len(index, count);
        ensure!(
            self.proof.len() == steps,
            Invalid,
            "the proof has {}, but leaf {index} of {count} takes {steps}",
            Count(self.proof.len(), "step")
        );
        ensure!(
            merkle::climb(leaf, &self.steps()) == self.root.0,
            Invalid,
            "the proof does not lead to anchor.root"
        );
        Ok(())
    }
}
