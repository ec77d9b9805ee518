//! What is left of a day in the working folder and in the public one.

use std::{collections::BTreeMap, ops::Range};

use jiff::Timestamp;
use observation_roots_core::{
    deployment::Deployment,
    primitives::{Digest, Result, Signature, Summary},
    public::Item,
    record::{Anchor, claims::PaymentId},
};

use crate::publisher::{
    sign::{SigningParams, Spool, identity_of},
    store::DayFolder,
};

/// A record that is genuine and, as far as can be told yet, in the day's root.
pub(super) struct Survivor {
    pub digest: Digest,
    pub identity: PaymentId,
    has_document: bool,
    line: Range<u64>,
}

pub(super) struct Survivors {
    spool: Spool,
    /// They are kept by their position in the day.
    pub records: BTreeMap<u32, Survivor>,
    /// Every digest of the day, if a list of them is left.
    pub digests: Option<Vec<Digest>>,
    pub params: Option<SigningParams>,
    /// The memo that the records name, and its time.
    pub memo: Option<(Signature, Timestamp)>,
    pub was_packed: bool,
}

/// A survivor on its way from the thread that checked it.
struct Found {
    position: u32,
    digest: Digest,
    item: Item,
}

impl Survivors {
    /// Where several `folders` have a record, the first one's copy is taken.
    pub fn gather(
        folders: &[DayFolder],
        due: &Summary,
        deployment: &Deployment,
        spool: Spool,
    ) -> Result<Self> {
        let digests = folders
            .iter()
            .find_map(|folder| folder.kept_digests(due).ok());
        let mut survivors = Self {
            spool,
            records: BTreeMap::new(),
            digests: None,
            params: None,
            memo: None,
            was_packed: false,
        };
        for folder in folders {
            // Nothing in a chunk's lines says which root they were built for.
            if matches!(folder.manifest(), Ok(Some(manifest)) if manifest.summary != *due) {
                continue;
            }
            let examine = |item| examine(item, due, digests.as_deref(), deployment);
            folder.salvage(due.kind(), examine, |found| survivors.add(found))?;
        }
        survivors.digests = digests;
        Ok(survivors)
    }

    fn add(
        &mut self,
        Found {
            position,
            digest,
            mut item,
        }: Found,
    ) -> Result<()> {
        let anchor = item.leaf.anchor_mut().take();
        self.was_packed |= anchor.is_none();
        self.memo = self.memo.or(anchor.as_ref().and_then(memo_of));
        let has_document = item.document.is_some();
        if self
            .records
            .get(&position)
            .is_some_and(|kept| kept.has_document || !has_document)
        {
            return Ok(());
        }
        if self.params.is_none() {
            self.params = item.leaf.record().map(SigningParams::of);
        }
        let survivor = Survivor {
            digest,
            identity: identity_of(&item.leaf),
            has_document,
            line: self.spool.add(&item.into_line(digest)?.bytes)?,
        };
        self.records.insert(position, survivor);
        Ok(())
    }

    pub fn item(&mut self, position: u32, due: &Summary) -> Result<Option<Item>> {
        let Some(survivor) = self.records.get(&position) else {
            return Ok(None);
        };
        Item::from_line(due.kind(), &self.spool.read(&survivor.line)?).map(Some)
    }
}

fn examine(
    item: Item,
    due: &Summary,
    digests: Option<&[Digest]>,
    deployment: &Deployment,
) -> Option<Found> {
    let position = due.position(item.leaf.id())?;
    let digest = item.check(due).ok()?;
    deployment.require_target_of(&item.leaf).ok()?;
    let is_listed = digests.is_none_or(|digests| digests[position as usize] == digest);
    let is_proven = item.leaf.anchor().is_none()
        || item
            .leaf
            .check_inclusion(digest)
            .is_ok_and(|anchor| anchor.summary() == *due);
    (is_listed && is_proven).then_some(Found {
        position,
        digest,
        item,
    })
}

pub(super) fn memo_of(anchor: &Anchor) -> Option<(Signature, Timestamp)> {
    let memo = anchor.tx.as_ref()?.parse().ok()?;
    Some((memo, anchor.anchored_at.as_ref()?.parse().ok()?))
}
