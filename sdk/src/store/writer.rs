//! Puts a day together out of sight, so that it appears whole or not at all. Records stream into
//! chunks, and those of a small day are then spread into files.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufWriter, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{
    DayFolder, Manifest, Private, day::MANIFEST, durable, private::PRIVATE, sources::Input,
};
use crate::{
    Day, Digest, EthAddress, Result, Summary, Tree, VerdictCode,
    error::AtPath,
    index::DigestList,
    json,
    packed::{CHUNK_BYTES, Chunk, Item, Line, MAX_RECORDS_AS_FILES},
    record::Anchor,
    version::Version,
};

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub is_preview: bool,
    /// Even if the day is small.
    pub is_packed: bool,
}

pub(crate) struct DayWriter {
    partial: DayFolder,
    destination: PathBuf,
    layout: Layout,
    private: BufWriter<File>,
    chunks: Vec<Chunk>,
    /// The lines of the next chunk, and their sequence numbers.
    open: (Vec<u8>, Vec<u64>),
    digests: Vec<Digest>,
}

impl DayWriter {
    /// A preview goes under a name that no other command takes for a day.
    pub fn start(folder: &Path, day: Day, layout: Layout) -> Result<Self> {
        let name = if layout.is_preview {
            "preview".to_owned()
        } else {
            day.to_string()
        };
        let destination = folder.join(name);
        let path = durable::partial(&destination);
        remove_if_present(&path)?;
        fs::create_dir(&path).at(&path)?;
        let partial = DayFolder { day, path };
        let mut options = File::options();
        let private = options
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(partial.file(PRIVATE));
        Ok(Self {
            private: BufWriter::new(private.at(&partial.path)?),
            partial,
            destination,
            layout,
            chunks: Vec::new(),
            open: Default::default(),
            digests: Vec::new(),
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
        self.open.0.extend(line.bytes);
        self.open.1.push(line.id.sequence);
        if self.open.0.len() >= CHUNK_BYTES {
            self.close_chunk()?;
        }
        Ok(())
    }

    fn close_chunk(&mut self) -> Result<()> {
        let (bytes, sequences) = &mut self.open;
        if let Some((&first, &last)) = sequences.first().zip(sequences.last()) {
            let chunk = Chunk::after(&self.chunks, bytes, sequences.len(), [first, last]);
            durable::replace(&self.partial.file(&chunk.file_name()), bytes)?;
            self.chunks.push(chunk);
            bytes.clear();
            sequences.clear();
        }
        Ok(())
    }

    pub fn finish(
        mut self,
        observer: Option<EthAddress>,
        network: &str,
        input: &Input,
    ) -> Result<(Summary, PathBuf)> {
        self.close_chunk()?;
        let (digests, chunks) = (
            std::mem::take(&mut self.digests),
            std::mem::take(&mut self.chunks),
        );
        let Some((first, last)) = chunks.first().zip(chunks.last()) else {
            fail!(Input, "there are no rows, and an empty day has no root");
        };
        let range = [first.sequence_range[0], last.sequence_range[1]];
        let mut summary = Summary::new(
            self.partial.day,
            crate::Root([0; 32]),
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
        if self.layout.is_packed || digests.len() > MAX_RECORDS_AS_FILES {
            drop(tree);
            durable::replace(
                &self.partial.file(DigestList::FILE_NAME),
                &DigestList::new(&summary, digests).to_bytes(),
            )?;
            durable::replace(&self.partial.file(MANIFEST), &json::published(&manifest))?;
        } else {
            self.spread(&manifest, &tree)?;
        }

        self.private
            .flush()
            .and_then(|()| self.private.get_ref().sync_all())
            .at(&self.partial.path)?;
        self.partial.save_sources(input, self.layout.is_preview)?;
        durable::sync_folder(&self.partial.path)?;
        if self.layout.is_preview {
            remove_if_present(&self.destination)?;
        }
        durable::rename(&self.partial.path, &self.destination)?;
        Ok((summary, self.destination.clone()))
    }

    /// Gives each record a file with its proof, and the day a listing.
    fn spread(
        &self,
        Manifest {
            summary,
            network,
            chunks,
            ..
        }: &Manifest,
        tree: &Tree,
    ) -> Result<()> {
        let anchor = Anchor::pending(summary, network);
        let (mut counts, mut listed) = (
            BTreeMap::<String, BTreeMap<VerdictCode, u32>>::new(),
            Vec::new(),
        );
        for chunk in chunks {
            for line in self.partial.lines(chunk)?.each() {
                let mut item = Item::from_line(summary.kind(), line)?;
                *item.entry.anchor_mut() =
                    (!self.layout.is_preview).then(|| anchor.at(tree, listed.len() as u32));
                item.files().iter().try_for_each(|(name, bytes)| {
                    durable::replace(&self.partial.file(name), bytes)
                })?;
                listed.push(match item.entry.record() {
                    Some(record) => {
                        let (network, verdict) = (&record.payment.network, record.verdict.code);
                        *counts.entry(network.clone()).or_default().entry(verdict).or_default() += 1;
                        json!({ "id": record.id, "network": network, "verdict": verdict, "resourceUrl": record.resource_url })
                    }
                    None => json!({ "id": item.entry.id(), "digest": item.entry.digest() }),
                });
            }
            durable::remove(&self.partial.file(&chunk.file_name()))?;
        }
        let listing = json!({ "day": summary.day, "root": summary.root, "count": summary.count, "countsByNetwork": counts, "records": listed });
        durable::replace(&self.partial.file("index.json"), &json::published(&listing))
    }
}

impl Drop for DayWriter {
    fn drop(&mut self) {
        // If this fails, or the process is killed first, the next build clears it.
        fs::remove_dir_all(&self.partial.path).ok();
    }
}

fn remove_if_present(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).at(folder)?;
    }
    Ok(())
}
