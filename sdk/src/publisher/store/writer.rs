//! Puts a day together out of sight, so that it appears whole or not at all. Records stream into
//! chunks, and those of a small day are then spread into files.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    document::MAX_PUBLISHED_FILE_BYTES,
    ensure, fail,
    host::{Reporter, Step},
    json,
    leaf::Leaf,
    primitives::{
        AtPath, Day, Digest, EthAddress, Hash32, Result, Root, Summary, Version, parent_folder,
    },
    public::{CHUNK_BYTES, Chunk, DigestList, Item, Line, MAX_RECORDS_AS_FILES},
    record::{Anchor, VerdictCode},
    tree::Tree,
};
use serde_json::{Value, json};

use super::{
    day::{DayFolder, MANIFEST, Manifest},
    input_hash::HashedInput,
    layout,
    origin::Origin,
    private::{PRIVATE, Private},
};
use crate::io::{create_private_file, create_private_folder, durable, read_file};

/// A day of more bytes is packed however few its records, so that its listing stays readable.
const MAX_CHUNKS_AS_FILES: usize = 18;

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub is_preview: bool,
    /// Whether to pack the day even if it is small.
    pub is_packed: bool,
}

pub(crate) struct DayWriter {
    partial: DayFolder,
    destination: PathBuf,
    layout: Layout,
    private: BufWriter<File>,
    chunks: Vec<Chunk>,
    /// The lines of the next chunk, and their sequence numbers.
    open_bytes: Vec<u8>,
    open_sequences: Vec<u64>,
    digests: Vec<Digest>,
    has_attachments: bool,
}

impl DayWriter {
    /// A preview goes under a name that no other command takes for a day.
    pub fn start(folder: &Path, day: Day, layout: Layout) -> Result<Self> {
        let destination = match layout.is_preview {
            true => layout::PREVIEW.below(folder),
            false => DayFolder::new(folder, day).path,
        };
        let path = durable::partial(&destination);
        remove_if_present(&path)?;
        fs::create_dir(&path).at(&path)?;
        let partial = DayFolder { day, path };
        let private = create_private_file(&partial.file(PRIVATE))?;
        Ok(Self {
            private: BufWriter::new(private),
            partial,
            destination,
            layout,
            chunks: Vec::new(),
            open_bytes: Vec::new(),
            open_sequences: Vec::new(),
            digests: Vec::new(),
            has_attachments: false,
        })
    }

    /// Takes the records in sequence order.
    pub fn push(&mut self, line: Line, private: Option<&Private>) -> Result<()> {
        if let Some(private) = private {
            writeln!(
                self.private,
                "{}",
                serde_json::to_string(private).expect("it is plain JSON")
            )
            .at(&self.partial.path)?;
        }
        self.digests.push(line.digest);
        self.open_bytes.extend(line.bytes);
        self.open_sequences.push(line.id.sequence);
        if self.open_bytes.len() >= CHUNK_BYTES {
            self.close_chunk()?;
        }
        Ok(())
    }

    fn close_chunk(&mut self) -> Result<()> {
        let bytes = &mut self.open_bytes;
        let sequences = &mut self.open_sequences;
        if let Some((&first, &last)) = sequences.first().zip(sequences.last()) {
            let chunk = Chunk::after(&self.chunks, bytes, sequences.len(), [first, last]);
            durable::replace(&self.partial.file(&chunk.file_name()), bytes)?;
            self.chunks.push(chunk);
            bytes.clear();
            sequences.clear();
        }
        Ok(())
    }

    /// The folder that is being written, which has no day's name yet.
    pub fn folder(&self) -> &DayFolder {
        &self.partial
    }

    /// Keeps a copy of the file that `leaf` is the proof of, so that it is published.
    pub fn attach(&mut self, leaf: &Leaf, source: &Path) -> Result<()> {
        let bytes = read_file(source, MAX_PUBLISHED_FILE_BYTES)?;
        ensure!(
            Some(Hash32::sha256(&bytes)) == leaf.file_sha256(),
            Input,
            "{} changed while it was being read",
            source.display()
        );
        self.has_attachments = true;
        durable::replace(&self.partial.file(&leaf.id().attachment_name()), &bytes)
    }

    /// Completes the records, and stamps them as checked.
    pub fn finish(
        &mut self,
        observer: Option<EthAddress>,
        network: &str,
        reporter: &Reporter,
    ) -> Result<Summary> {
        self.close_chunk()?;
        let digests = std::mem::take(&mut self.digests);
        let chunks = std::mem::take(&mut self.chunks);
        let Some((first, last)) = chunks.first().zip(chunks.last()) else {
            fail!(Input, "there are no rows, and an empty day has no root");
        };
        let range = [first.sequence_range[0], last.sequence_range[1]];
        let mut summary = Summary::new(
            self.partial.day,
            Root([0; 32]),
            digests.len() as u32,
            range,
            observer,
        );
        let tree = Tree::of(summary.kind(), range[0], &digests).expect("a chunk is never empty");
        summary.root = tree.root();

        let manifest = Manifest {
            version: Version,
            summary,
            network: network.to_owned(),
            chunks,
        };
        let is_large =
            digests.len() > MAX_RECORDS_AS_FILES || manifest.chunks.len() > MAX_CHUNKS_AS_FILES;
        if self.layout.is_packed || is_large {
            ensure!(
                !self.has_attachments,
                Input,
                "a packed day cannot publish its files; anchor only their hashes"
            );
            durable::replace(&self.partial.file(MANIFEST), &json::pretty(&manifest))?;
        } else {
            self.spread(&manifest, &tree, reporter)?;
        }
        drop(tree);
        durable::replace(
            &self.partial.file(DigestList::FILE_NAME),
            &DigestList::new(&summary, digests).to_bytes(),
        )?;
        self.private
            .flush()
            .and_then(|()| self.private.get_ref().sync_all())
            .at(&self.partial.path)?;
        if !self.layout.is_preview {
            self.partial.write_stamp(summary, None, &manifest.chunks)?;
        }
        Ok(summary)
    }

    /// Gives the folder its name. What had that name is kept, unless it was a preview.
    pub fn install(self, inputs: &[HashedInput], origin: Origin) -> Result<PathBuf> {
        self.partial
            .save_sources(inputs, origin, self.layout.is_preview)?;
        durable::sync_folder(&self.partial.path)?;
        if self.layout.is_preview {
            remove_if_present(&self.destination)?;
        } else {
            retire(parent_folder(&self.destination), self.partial.day)?;
        }
        durable::rename(&self.partial.path, &self.destination)?;
        Ok(self.destination.clone())
    }

    /// Gives each record a file with its proof, and the day a listing.
    fn spread(&self, manifest: &Manifest, tree: &Tree, reporter: &Reporter) -> Result<()> {
        let summary = &manifest.summary;
        let anchor = Anchor::pending(summary, &manifest.network);
        let mut listing = ScriptsListing::default();
        for chunk in &manifest.chunks {
            for line in self.partial.lines(chunk)?.each() {
                let mut item = Item::from_line(summary.kind(), line)?;
                let position = listing.records.len() as u32;
                *item.leaf.anchor_mut() =
                    (!self.layout.is_preview).then(|| anchor.at(tree, position));
                for (name, bytes) in item.files() {
                    durable::replace(&self.partial.file(&name), &bytes)?;
                }
                listing.add(&item.leaf);
                reporter.count(
                    Step::WriteRecords,
                    listing.records.len(),
                    summary.count as usize,
                );
            }
            durable::remove(&self.partial.file(&chunk.file_name()))?;
        }
        durable::replace(
            &self.partial.file("index.json"),
            &listing.into_bytes(summary),
        )
    }
}

/// A small day's own `index.json`, which vet402's scripts read.
#[derive(Default)]
struct ScriptsListing {
    counts_by_network: BTreeMap<String, BTreeMap<VerdictCode, u32>>,
    records: Vec<Value>,
}

impl ScriptsListing {
    fn add(&mut self, leaf: &Leaf) {
        let Some(record) = leaf.record() else {
            return self
                .records
                .push(json!({ "id": leaf.id(), "digest": leaf.digest() }));
        };
        let network = &record.payment.network;
        let verdict = record.verdict.code;
        let counts = self.counts_by_network.entry(network.clone()).or_default();
        *counts.entry(verdict).or_default() += 1;
        self.records.push(json!({
            "id": record.id,
            "network": network,
            "verdict": verdict,
            "resourceUrl": record.resource_url,
        }));
    }

    fn into_bytes(self, summary: &Summary) -> Vec<u8> {
        json::pretty(&json!({
            "day": summary.day,
            "root": summary.root,
            "count": summary.count,
            "countsByNetwork": self.counts_by_network,
            "records": self.records,
        }))
    }
}

impl Drop for DayWriter {
    fn drop(&mut self) {
        // If this fails, or the process is killed first, the next build clears it.
        fs::remove_dir_all(&self.partial.path).ok();
    }
}

/// Where the last folder that was replaced for `day` is kept.
pub(crate) fn replaced(folder: &Path, day: Day) -> DayFolder {
    DayFolder::new(&layout::REPLACED.below(folder), day)
}

/// Moves a day's folder out of the way, if it has one.
pub(crate) fn retire(folder: &Path, day: Day) -> Result<()> {
    let present = DayFolder::new(folder, day).path;
    if !present.exists() {
        return Ok(());
    }
    let kept = replaced(folder, day).path;
    create_private_folder(parent_folder(&kept))?;
    remove_if_present(&kept)?;
    durable::rename(&present, &kept)
}

fn remove_if_present(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).at(folder)?;
    }
    Ok(())
}
