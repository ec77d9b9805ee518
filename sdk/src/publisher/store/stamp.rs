//! `checked.json` holds the hash of a day whose every signature has been checked. While the files
//! still have that hash, hashing them is all the check that they need.

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Digest, Hash32, RecordId, Result, Signature, Summary, Version},
    public::{Chunk, DigestList, MAX_INDEX_BYTES},
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use sha2::{Digest as _, Sha256};

use super::{day::DayFolder, private::PRIVATE};
use crate::io::{StateFile, read_file, sha256_of_file, sorted_names};

const STAMP: &str = "checked.json";

#[serde_as]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stamp {
    version: Version<1>,
    pub summary: Summary,
    /// The memo that every record's file names. A packed day's records take theirs from the journal.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub memo: Option<Signature>,
    /// It covers the two fields above, the records and their list of digests.
    records_hash: Hash32,
    private_hash: Option<Hash32>,
}

impl StateFile for Stamp {}

impl DayFolder {
    /// A stamp that cannot be read is as good as none, since the day can be checked again.
    fn stamp(&self) -> Option<Stamp> {
        let stamp = Stamp::load_from(&self.file(STAMP)).ok()?.sound()?;
        (stamp.summary.day == self.day).then_some(stamp)
    }

    pub fn has_stamp(&self) -> bool {
        self.stamp().is_some()
    }

    /// The stamp, if the files are still those that were checked.
    pub(super) fn valid_stamp(&self) -> Option<Stamp> {
        self.stamp().filter(|stamp| {
            self.hash_records(&stamp.summary, stamp.memo, &[]).ok() == Some(stamp.records_hash)
        })
    }

    /// Stamps records that have just been signed, checked or marked. The chunks in
    /// `just_written` are not read back.
    pub(super) fn write_stamp(
        &self,
        summary: Summary,
        memo: Option<Signature>,
        just_written: &[Chunk],
    ) -> Result<()> {
        let private_hash = match self.stamp() {
            Some(earlier) if earlier.summary == summary => earlier.private_hash,
            _ => self.hash_private(),
        };
        let stamp = Stamp {
            version: Version,
            summary,
            memo,
            records_hash: self.hash_records(&summary, memo, just_written)?,
            private_hash,
        };
        stamp.save_to(&self.file(STAMP))
    }

    /// What the day says of itself, unchecked, from one small file where it can.
    pub fn summary(&self) -> Result<Summary> {
        match self.stamp() {
            Some(stamp) => Ok(stamp.summary),
            None => Ok(self.claim()?.summary()),
        }
    }

    /// Checks that the sellers and salts are those that the build wrote.
    pub fn check_private(&self, summary: &Summary) -> Result<()> {
        let is_whole = match self.stamp() {
            Some(stamp) => stamp.private_hash == self.hash_private(),
            None if self.is_ours() && summary.kind().is_signed() => self
                .privates(|private| private.sequence == summary.last())
                .is_ok_and(|last| !last.is_empty()),
            None => true,
        };
        ensure!(
            is_whole,
            Input,
            "{} is missing or has changed",
            self.file(PRIVATE).display()
        );
        Ok(())
    }

    /// The digests that are kept beside the records, if they make this root.
    pub fn kept_digests(&self, summary: &Summary) -> Result<Vec<Digest>> {
        let path = self.file(DigestList::FILE_NAME);
        let list = DigestList::parse(&read_file(&path, MAX_INDEX_BYTES)?).at(&path)?;
        list.tree(summary).at(&path)?;
        Ok(list.digests)
    }

    fn hash_private(&self) -> Option<Hash32> {
        sha256_of_file(&self.file(PRIVATE)).ok()
    }

    fn hash_records(
        &self,
        summary: &Summary,
        memo: Option<Signature>,
        known: &[Chunk],
    ) -> Result<Hash32> {
        let names = sorted_names(&self.path, |name| {
            holds_records(name).then(|| name.to_owned())
        })?;
        let hashes = names.par_iter().map(|name| {
            match known.iter().find(|chunk| chunk.file_name() == *name) {
                Some(chunk) => Ok(chunk.sha256.clone()),
                None => sha256_of_file(&self.file(name)).map(Hash32::to_bare_hex),
            }
        });
        let mut all = Sha256::new_with_prefix(
            serde_json::json!([summary, memo.map(|memo| memo.to_string())]).to_string(),
        );
        for (name, hash) in names.iter().zip(hashes.collect::<Result<Vec<_>>>()?) {
            all.update(format!("{hash} {name}\n"));
        }
        Ok(Hash32(all.finalize().into()))
    }
}

/// Whether a file of a day's folder is a record, a document, a chunk or a list of those.
fn holds_records(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    stem.parse::<RecordId>().is_ok() && !name.ends_with(".html")
        || name.starts_with("chunk-")
        || [DigestList::FILE_NAME, super::day::MANIFEST].contains(&name)
}
