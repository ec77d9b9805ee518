//! Single records out of a working or a public folder, each in files that verify on their own.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Client, Day, Location, RecordId, Result, Tree,
    entry::Entry,
    error::AtPath,
    index::{DigestList, INDEX, Index, MAX_INDEX_BYTES},
    json,
    packed::{Chunk, Item},
    record::Anchor,
    store::{DayFolder, durable},
};

/// Writes each record into `out`, and returns the files. A record of a packed day gets its proof
/// here. `from` is a working folder, or the path or URL of a public one.
pub fn export(ids: &[RecordId], from: &Location, out: &Path) -> Result<Vec<PathBuf>> {
    let listing = from.child(INDEX);
    let index = listing
        .read(MAX_INDEX_BYTES, Client::DEADLINE)?
        .map(|bytes| Index::parse(&bytes))
        .transpose()
        .map_err(|error| error.within(&listing))?;
    let ids = Vec::from_iter(BTreeSet::from_iter(ids.iter().copied()));
    let mut written = Vec::new();
    for ids in ids.chunk_by(|a, b| a.day == b.day) {
        let packed = PackedDay::open(from, index.as_ref(), ids[0].day)?;
        for &id in ids {
            let files = match &packed {
                Some(day) => day.cut(id)?.map(|item| item.files()),
                None => copy(from, id)?,
            };
            let Some(files) = files else {
                fail!(Input, "{from} does not hold {id}");
            };
            fs::create_dir_all(out).at(out)?;
            for (name, bytes) in files {
                let path = out.join(name);
                if fs::read(&path).ok().as_ref() != Some(&bytes) {
                    durable::create(&path, &bytes)?;
                }
                written.push(path);
            }
        }
    }
    Ok(written)
}

type Files = Vec<(String, Vec<u8>)>;

fn copy(from: &Location, id: RecordId) -> Result<Option<Files>> {
    let read = |name: String| {
        Ok(from
            .child(&format!("{}/{name}", id.day))
            .read(json::MAX_BYTES, Client::DEADLINE)?
            .map(|bytes| (name, bytes)))
    };
    let Some(own): Option<(_, Vec<u8>)> = read(id.file_name())? else {
        return Ok(None);
    };
    Entry::parse(&own.1).map_err(|error| error.within(id))?;
    let document: Result<_> = if id.kind.is_signed() {
        Ok(None)
    } else {
        read(format!("{id}.json"))
    };
    Ok(Some(document?.into_iter().chain([own]).collect()))
}

struct PackedDay<'a> {
    folder: &'a Location,
    anchor: Anchor,
    chunks: Vec<Chunk>,
    tree: Tree,
}

impl<'a> PackedDay<'a> {
    /// `None` if the day is not packed.
    fn open(folder: &'a Location, index: Option<&Index>, day: Day) -> Result<Option<Self>> {
        let found = match (index, folder.path()) {
            (Some(index), _) => index
                .day(day)
                .filter(|listed| listed.packed.is_some())
                .map(|listed| (listed.anchor_block(), listed.chunks().to_vec())),
            (None, Some(path)) => {
                let built = DayFolder::new(path, day);
                built
                    .manifest()?
                    .map(|manifest| built.claim().map(|anchor| (anchor, manifest.chunks)))
                    .transpose()?
            }
            (None, None) => fail!(Input, "{folder} has no {INDEX}"),
        };
        let Some((anchor, chunks)) = found else {
            return Ok(None);
        };
        let file = folder.child(&DigestList::file(day));
        let list = DigestList::parse(&file.require(MAX_INDEX_BYTES, Client::DEADLINE)?);
        let tree = list
            .and_then(|list| list.tree(&anchor.summary()))
            .map_err(|error| error.within(&file))?;
        Ok(Some(Self {
            folder,
            anchor,
            chunks,
            tree,
        }))
    }

    fn cut(&self, id: RecordId) -> Result<Option<Item>> {
        let summary = self.anchor.summary();
        let Some(position) = summary.position(id) else {
            return Ok(None);
        };
        for chunk in self.chunks.iter().filter(|chunk| chunk.covers(id.sequence)) {
            for line in chunk
                .require(&self.folder.child(&chunk.file(id.day)))?
                .each()
            {
                let mut item = Item::from_line(id.kind, line)?;
                if item.entry.id() == id {
                    *item.entry.anchor_mut() = Some(self.anchor.at(&self.tree, position));
                    item.check(&summary)
                        .and_then(|digest| item.entry.check_inclusion(digest))
                        .map_err(|error| error.within(id))?;
                    return Ok(Some(item));
                }
            }
        }
        Ok(None)
    }
}
