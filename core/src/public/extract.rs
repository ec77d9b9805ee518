//! Takes single records out of a working or a public folder, so that each verifies on its own.

use super::{
    accident::Accident,
    chunk::{Chunk, Lines},
    day_listing::DayListing,
    folder::Folder,
    index::MAX_INDEX_BYTES,
    item::Item,
};
use crate::{
    deployment::Deployment,
    document::MAX_PUBLISHED_FILE_BYTES,
    json,
    leaf::Leaf,
    primitives::{Day, Digest, Error, Hash32, RecordId, Result, Summary},
    record::{Anchor, Record},
    tree::Tree,
};

/// What a folder says of one day.
pub enum DayInFolder {
    Listed(Box<DayListing>),
    Unlisted,
    /// The folder has no index, so it is a working folder.
    NoIndex,
}

/// What it takes to give a record of a packed day its proof.
pub struct PackedDay {
    anchor: Anchor,
    chunks: Vec<Chunk>,
    tree: Tree,
}

impl Folder<'_> {
    /// Finds what is published of the day of `wanted`. A day's own listing that has them all
    /// spares the index, which grows with the history.
    pub async fn day(&self, day: Day, wanted: &[RecordId]) -> Result<DayInFolder> {
        if let Ok(Some(bytes)) = self
            .read_optional(&DayListing::file(day), MAX_INDEX_BYTES)
            .await
            && let Ok(listing) = DayListing::parse(&bytes, day)
            && wanted.iter().all(|&id| may_hold(&listing, id))
        {
            return Ok(DayInFolder::Listed(Box::new(listing)));
        }
        self.indexed_day(day).await
    }

    /// Finds what the index says is published of a day.
    pub async fn indexed_day(&self, day: Day) -> Result<DayInFolder> {
        let Some(index) = self.index().await? else {
            return Ok(DayInFolder::NoIndex);
        };
        let Some(entry) = index.day(day) else {
            return Ok(DayInFolder::Unlisted);
        };
        let listing = if index.is_split {
            let file = self.location.child(&DayListing::file(day));
            self.listing(entry)
                .await?
                .map_err(|fault| Error::Input(format!("{file} {}", fault.describe())))?
        } else {
            let records = index.records.iter().filter(|listed| listed.id.day == day);
            DayListing::new(entry.clone(), records.cloned().collect())
        };
        Ok(DayInFolder::Listed(Box::new(listing)))
    }

    /// Reads a record that has a file of its own. A working folder has no `listing`.
    pub async fn copy(&self, id: RecordId, listing: Option<&DayListing>) -> Result<Option<Item>> {
        let file = self.location.child(&id.public_file());
        let document_file = self.location.child(&id.document_file());
        let Some(bytes) = self.read(&id.public_file(), json::MAX_BYTES).await? else {
            return Ok(None);
        };
        let leaf = Leaf::parse(&bytes).map_err(|error| error.within(&file))?;
        ensure!(
            leaf.id() == id,
            Input,
            "{file}: {id} was asked for, and this is {}",
            leaf.id()
        );
        let is_json_document = leaf.document_file() == Some(id.document_file());
        let document = match listing {
            Some(DayListing { day, records, .. }) => {
                let Some(listed) = records.iter().find(|listed| listed.id == id) else {
                    return Ok(None);
                };
                // Other line ends or spacing are undone, since the record is written afresh.
                let as_listed = match Accident::of_record(listed, &bytes) {
                    Some(_) => leaf.to_bytes(),
                    None => bytes,
                };
                listed
                    .check(&as_listed, day)
                    .map_err(|error| error.within(&file))?;
                match listed.document.is_some() && is_json_document {
                    true => Some(self.files.require(&document_file, json::MAX_BYTES).await?),
                    false => None,
                }
            }
            None if !is_json_document => None,
            None => self.files.read(&document_file, json::MAX_BYTES).await?,
        };
        let document = document.map(|bytes| json::kept_text(&bytes)).transpose();
        Ok(Some(Item {
            leaf,
            document: document.map_err(|error| error.within(&document_file))?,
        }))
    }

    /// Reads the file that `leaf` is the proof of, if the folder has it.
    pub async fn attachment(&self, leaf: &Leaf) -> Result<Option<Vec<u8>>> {
        let Some(due) = leaf.file_sha256() else {
            return Ok(None);
        };
        let file = self.location.child(&leaf.id().attachment_file());
        let bytes = self.files.read(&file, MAX_PUBLISHED_FILE_BYTES).await?;
        ensure!(
            bytes.iter().all(|bytes| Hash32::sha256(bytes) == due),
            Input,
            "{file} is not the file that its proof names"
        );
        Ok(bytes)
    }

    /// Reads the digests of the packed day that has this `anchor` block and these chunks.
    pub async fn packed_day(&self, anchor: Anchor, chunks: Vec<Chunk>) -> Result<PackedDay> {
        let (_, tree) = self.packed_digests(&anchor.summary()).await?;
        Ok(PackedDay {
            anchor,
            chunks,
            tree,
        })
    }

    /// Reads the list that a packed day must have.
    pub async fn packed_digests(&self, day: &Summary) -> Result<(Vec<Digest>, Tree)> {
        self.digests(day, true)
            .await?
            .ok_or_else(|| Error::NotFound {
                location: self.digests_file(day.day, true).to_string(),
            })
    }

    /// Reads a chunk that must be whole.
    pub async fn lines(&self, day: &Summary, chunk: &Chunk) -> Result<Lines> {
        match self.chunk(day.day, chunk).await.check(day)? {
            Ok(lines) => Ok(lines),
            Err((name, accident)) => fail!(Input, "{} {accident}", self.location.child(&name)),
        }
    }

    /// Reads a record of a packed day, and gives it its proof.
    pub async fn cut(&self, day: &PackedDay, id: RecordId) -> Result<Option<Item>> {
        for chunk in day.chunks.iter().filter(|chunk| chunk.covers(id.sequence)) {
            if let Some(item) = self.cut_from(day, chunk, |other| other == id).await?.pop() {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    /// Reads the records of one chunk that are `wanted`, and gives each its proof.
    pub async fn cut_from(
        &self,
        day: &PackedDay,
        chunk: &Chunk,
        wanted: impl Fn(RecordId) -> bool,
    ) -> Result<Vec<Item>> {
        let summary = day.anchor.summary();
        let lines = self.lines(&summary, chunk).await?;
        let mut items = Vec::new();
        for line in lines.each() {
            let mut item = Item::from_line(summary.kind(), line)?;
            let id = item.leaf.id();
            if let Some(position) = summary.position(id).filter(|_| wanted(id)) {
                *item.leaf.anchor_mut() = Some(day.anchor.at(&day.tree, position));
                items.push(item);
            }
        }
        Ok(items)
    }
}

fn may_hold(listing: &DayListing, id: RecordId) -> bool {
    let mut chunks = listing.day.chunks().iter();
    listing.records.iter().any(|listed| listed.id == id)
        || chunks.any(|chunk| chunk.covers(id.sequence))
}

/// Checks a record's signature and proof and, if there is a `deployment`, that it trusts the
/// signer.
pub fn check_extracted(item: &Item, deployment: Option<&Deployment>) -> Result<()> {
    let leaf = &item.leaf;
    let digest = leaf.digest();
    leaf.check(digest)?;
    if let Some(document) = &item.document {
        ensure!(
            Digest::of_document(document.as_bytes())? == digest,
            Invalid,
            "the document is not the one that its proof names"
        );
    }
    let Some(deployment) = deployment else {
        return Ok(());
    };
    deployment.require_target_of(leaf)?;
    match leaf.record().and_then(Record::observer_address) {
        Some(observer) => deployment.require_observer(observer, leaf.id().day),
        None => Ok(()),
    }
}
