//! Takes single records out of a working or a public folder, so that each verifies on its own.

use super::{
    accident::Accident,
    chunk::{Chunk, Lines, MAX_CHUNK_BYTES},
    digests::DigestList,
    index::{Index, MAX_INDEX_BYTES},
    item::Item,
};
use crate::{
    deployment::Deployment,
    host::Files,
    json,
    leaf::Leaf,
    primitives::{Digest, Error, Location, RecordId, Result},
    record::{Anchor, Record},
    tree::Tree,
};

/// A folder to take records from.
pub struct Extractor<'a> {
    files: &'a dyn Files,
    pub folder: Location,
    /// A working folder has no index.
    pub index: Option<Index>,
}

/// What it takes to give a record of a packed day its proof.
pub struct PackedDay {
    anchor: Anchor,
    chunks: Vec<Chunk>,
    tree: Tree,
}

impl<'a> Extractor<'a> {
    /// `from` is a working folder, or the path or URL of a public folder or of its index.
    pub async fn open(from: &Location, files: &'a dyn Files) -> Result<Self> {
        let (folder, index_file) = Index::locate(from);
        let must_have_index = index_file == *from || folder.path().is_none();
        let index = match Index::load(&index_file, files).await {
            Err(Error::NotFound { .. }) if !must_have_index => None,
            loaded => Some(loaded?),
        };
        Ok(Self {
            files,
            folder,
            index,
        })
    }

    /// Reads a record that has a file of its own.
    pub async fn copy(&self, id: RecordId) -> Result<Option<Item>> {
        let file = self.folder.child(&id.public_file());
        let document_file = self.folder.child(&id.document_file());
        let Some(bytes) = self.files.read(&file, json::MAX_BYTES).await? else {
            return Ok(None);
        };
        let leaf = Leaf::parse(&bytes).map_err(|error| error.within(&file))?;
        ensure!(
            leaf.id() == id,
            Input,
            "{file}: {id} was asked for, and this is {}",
            leaf.id()
        );
        let document = match &self.index {
            Some(index) => {
                let listed = index.records.iter().find(|listed| listed.id == id);
                let Some((listed, day)) = listed.zip(index.day(id.day)) else {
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
                let has_document = listed.document.is_some() && !id.kind.is_signed();
                match has_document {
                    true => Some(self.files.require(&document_file, json::MAX_BYTES).await?),
                    false => None,
                }
            }
            None if id.kind.is_signed() => None,
            None => self.files.read(&document_file, json::MAX_BYTES).await?,
        };
        let document = document.map(|bytes| json::kept_text(&bytes)).transpose();
        Ok(Some(Item {
            leaf,
            document: document.map_err(|error| error.within(&document_file))?,
        }))
    }

    /// Reads the digests of the packed day that has this `anchor` block and these chunks.
    pub async fn packed_day(&self, anchor: Anchor, chunks: Vec<Chunk>) -> Result<PackedDay> {
        let file = self.folder.child(&DigestList::file(anchor.day));
        let list = DigestList::parse(&self.files.require(&file, MAX_INDEX_BYTES).await?);
        let tree = list
            .map_err(Error::into_input)
            .and_then(|list| list.tree(&anchor.summary()))
            .map_err(|error| error.within(&file))?;
        Ok(PackedDay {
            anchor,
            chunks,
            tree,
        })
    }

    /// Reads a record of a packed day, and gives it its proof.
    pub async fn cut(&self, day: &PackedDay, id: RecordId) -> Result<Option<Item>> {
        let summary = day.anchor.summary();
        let Some(position) = summary.position(id) else {
            return Ok(None);
        };
        for chunk in &day.chunks {
            if !chunk.covers(id.sequence) {
                continue;
            }
            let file = self.folder.child(&chunk.file(id.day));
            let bytes = self.files.require(&file, MAX_CHUNK_BYTES).await?;
            if let Err(altered) = chunk.check(&bytes) {
                match Accident::of_chunk(chunk, &summary, &bytes) {
                    Some(accident) => fail!(Input, "{file} {accident}"),
                    None => return Err(altered.within(&file)),
                }
            }
            for line in Lines::of(bytes).each() {
                let mut item = Item::from_line(id.kind, line)?;
                if item.leaf.id() == id {
                    *item.leaf.anchor_mut() = Some(day.anchor.at(&day.tree, position));
                    return Ok(Some(item));
                }
            }
        }
        Ok(None)
    }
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
