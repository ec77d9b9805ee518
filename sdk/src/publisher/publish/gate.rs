//! Holds a day of the public folder to its listing. A changed public file is an error or, with mend,
//! is restored.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    document::MAX_PUBLISHED_FILE_BYTES,
    ensure, fail, json,
    leaf::Leaf,
    primitives::{AtPath, Count, Digest, Error, Hash32, RecordId, Result, sha256_hex},
    public::{
        Chunk, DayListing, DigestList, INDEX, Item, Lines, ListedRecord, MAX_CHUNK_BYTES,
        MAX_INDEX_BYTES, with_line_feeds,
    },
};
use rayon::prelude::*;

use super::{day_plan::Source, planner::Planner, published_day::PublishedDay, strays::stray_error};
use crate::{
    io::{durable, read_file, read_inside, sorted_names},
    publisher::store::DayFolder,
};

/// A file that is sound, or would be with these bytes, in which its line ends are restored.
type Sound = Option<Vec<u8>>;

impl Planner<'_> {
    /// `is_noted` says that this very listing has been checked in full, so that hashes will do.
    pub fn check_published(&mut self, is_noted: bool) -> Result<()> {
        let index = self.site.out.join(INDEX);
        let day = &self.listing.day;
        self.site
            .deployment
            .require_network(&day.anchor.network)
            .at(&index)?;
        if let Some(observer) = day.summary().observer {
            self.site
                .deployment
                .require_observer(observer, day.day)
                .at(&index)?;
        }
        let in_chunks: u32 = day.chunks().iter().map(|chunk| chunk.count).sum();
        let count = self.listing.records.len() + in_chunks as usize;
        if day.published as usize != count {
            self.tolerate(Error::Conflict(format!(
                "{} counts {} of {} and lists {count}",
                index.display(),
                Count(day.published, "record"),
                day.day
            )))?;
        }

        let records = std::mem::take(&mut self.listing.records);
        let checked = Vec::from_par_iter(
            records
                .par_iter()
                .map(|listed| self.check_record(listed, is_noted)),
        );
        let mut seen = BTreeSet::new();
        for (listed, checked) in records.into_iter().zip(checked) {
            if !seen.insert(listed.id) {
                self.tolerate(Error::Conflict(format!(
                    "{} lists {} twice",
                    index.display(),
                    listed.id
                )))?;
            } else if self.keeps(&listed.id.public_file(), checked)? {
                self.listing.records.push(listed);
            } else {
                self.owed.insert(listed.id.sequence, Some(listed));
            }
        }

        let mut sound = Vec::new();
        for chunk in self.listing.day.chunks().to_vec() {
            let checked = self.read_chunk(&chunk).map(|(_, restored)| restored);
            match self.keeps(&chunk.file(self.built.day), checked)? {
                true => sound.push(chunk),
                false => self.owed_chunks.push(chunk),
            }
        }
        if let Some(packed) = &mut self.listing.day.packed {
            packed.chunks = sound;
        }
        Ok(())
    }

    /// Whether a listed file can stay listed.
    fn keeps(&mut self, file: &str, checked: Result<Sound>) -> Result<bool> {
        match checked {
            Ok(None) => {}
            Ok(Some(restored)) => {
                self.changes.line_ends += 1;
                self.changes
                    .writes
                    .insert(self.site.out.join(file), Source::Bytes(restored));
            }
            Err(damage) => return self.tolerate(damage).map(|()| false),
        }
        Ok(true)
    }

    fn tolerate(&self, damage: Error) -> Result<()> {
        match self.site.options.mend {
            true => Ok(()),
            false => Err(self.site.refuse(damage)),
        }
    }

    fn check_record(&self, listed: &ListedRecord, is_noted: bool) -> Result<Sound> {
        let path = self.site.out.join(listed.id.public_file());
        let (bytes, restored) = self.read_listed(&path, &listed.sha256, 2 * json::MAX_BYTES)?;
        if is_noted && listed.document.is_none() && sha256_hex(&bytes) == listed.sha256 {
            return Ok(restored);
        }
        let (leaf, _) = listed.check(&bytes, &self.listing.day).at(&path)?;
        listed.check_description(&leaf).at(&path)?;
        self.site.deployment.require_target_of(&leaf).at(&path)?;
        if let Some(name) = &listed.document {
            check_document(&self.site.out.join(name), &leaf)?;
        }
        Ok(restored)
    }

    fn read_chunk(&self, chunk: &Chunk) -> Result<(Lines, Sound)> {
        let path = self.site.out.join(chunk.file(self.built.day));
        let (bytes, restored) = self.read_listed(&path, &chunk.sha256, MAX_CHUNK_BYTES)?;
        chunk.check(&bytes).at(&path)?;
        Ok((Lines::of(bytes), restored))
    }

    /// Reads a listed file, as it was before a checkout changed its line ends.
    fn read_listed(&self, path: &Path, hash: &str, limit: usize) -> Result<(Vec<u8>, Sound)> {
        let Some(bytes) = read_inside(path, Some(self.site.out), limit)? else {
            fail!(Input, "{} is in the index and is missing", path.display());
        };
        let restored = with_line_feeds(&bytes).filter(|restored| sha256_hex(restored) == hash);
        Ok((restored.clone().unwrap_or(bytes), restored))
    }

    /// The sequence numbers of what is listed and sound.
    pub fn listed_sequences(&self) -> Result<BTreeSet<u64>> {
        let kind = self.listing.day.summary().kind();
        let mut sequences =
            BTreeSet::from_iter(self.listing.records.iter().map(|listed| listed.id.sequence));
        for chunk in self.listing.day.chunks() {
            let [first, last] = chunk.sequence_range;
            if last.checked_sub(first) == u64::from(chunk.count).checked_sub(1) {
                sequences.extend(first..=last);
                continue;
            }
            let (lines, _) = self.read_chunk(chunk)?;
            let sequence = |line| Ok(Item::from_line(kind, line)?.leaf.id().sequence);
            sequences.extend(
                lines
                    .each()
                    .into_par_iter()
                    .map(sequence)
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        Ok(sequences)
    }

    /// The sequence numbers of the genuine records that the day's public folder holds.
    pub fn sequences_on_disk(&self) -> Result<BTreeSet<u64>> {
        let summary = self.listing.day.summary();
        let genuine = |item: Item| {
            let id = item.leaf.id();
            summary
                .position(id)
                .and(item.check(&summary).ok())
                .map(|_| id.sequence)
        };
        let mut sequences = BTreeSet::new();
        DayFolder::new(self.site.out, summary.day).salvage(
            summary.kind(),
            genuine,
            |sequence| {
                sequences.insert(sequence);
                Ok(())
            },
        )?;
        Ok(sequences)
    }

    /// A packed day's proofs are cut from its list, which therefore stays beside it.
    pub fn digest_list_path(&self) -> PathBuf {
        let folder = match self.listing.day.packed {
            Some(_) => self.site.out,
            None => self.site.extras(),
        };
        folder.join(DigestList::file(self.built.day))
    }

    /// The hash of the public list of digests, if there is one that makes the root.
    pub fn sound_digest_list(&mut self, note: Option<&PublishedDay>) -> Result<Option<Hash32>> {
        let path = self.digest_list_path();
        let Some(bytes) = read_inside(&path, None, MAX_INDEX_BYTES)? else {
            return Ok(None);
        };
        let hash = Hash32::sha256(&bytes);
        if note.is_some_and(|note| note.digests == Some(hash)) {
            return Ok(Some(hash));
        }
        match DigestList::parse(&bytes).and_then(|list| list.tree(&self.listing.day.summary())) {
            Ok(_) => Ok(Some(hash)),
            Err(damage) if self.built.settled_memo()?.is_none() => {
                Err(damage.within(path.display()))
            }
            Err(_) => {
                self.changes.restored += 1;
                Ok(None)
            }
        }
    }

    /// Finds the files of the day's folder that the new listing leaves out.
    pub fn find_strays(&mut self) -> Result<()> {
        let day = self.built.day;
        let folder = DayFolder::new(self.site.out, day).path;
        if !folder.exists() {
            return Ok(());
        }
        let records = self
            .listing
            .records
            .iter()
            .flat_map(|listed| listed.document.iter().chain([&listed.file]).cloned());
        let chunks = self
            .listing
            .day
            .chunks()
            .iter()
            .map(|chunk| chunk.file(day));
        let expected = BTreeSet::from_iter(records.chain(chunks).chain([DayListing::file(day)]));
        for name in sorted_names(&folder, |name| Some(name.to_owned()))? {
            let path = folder.join(&name);
            let is_retraction =
                RecordId::from_retraction_name(&name).is_some_and(|id| id.day == day);
            let is_expected = is_retraction
                || expected.contains(&format!("{day}/{name}"))
                || path == self.digest_list_path();
            if durable::is_partial(&name) {
                self.changes.leftovers.push(path);
            } else if !is_expected && !name.starts_with('.') {
                let stray = stray_error(&path);
                match path.is_file() {
                    true => self.tolerate(stray)?,
                    false => return Err(stray),
                }
                self.changes.strays.push(path);
            }
        }
        Ok(())
    }
}

fn check_document(path: &Path, proof: &Leaf) -> Result<()> {
    let found = match proof.file_sha256() {
        Some(_) => Digest::of_file(Hash32::sha256(read_file(path, MAX_PUBLISHED_FILE_BYTES)?)),
        None => Digest::of_document(&read_file(path, json::MAX_BYTES)?).at(path)?,
    };
    ensure!(
        found == proof.digest(),
        Invalid,
        "{} is not the document that its proof names",
        path.display()
    );
    Ok(())
}
