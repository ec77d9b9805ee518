//! `private/retractions`: the file of each retraction that is on chain, and the reason of each that
//! may be on its way there.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    deployment::Retraction,
    primitives::{Digest, Hash32, RecordId, Result, Version},
    public::RetractionFile,
};
use serde::{Deserialize, Serialize};

use super::layout;
use crate::io::{StateFile, sorted_names};

pub(crate) struct Retractions(PathBuf);

/// It is kept under its record and its hash, so that of two attempts with other words either may land.
#[derive(Serialize, Deserialize)]
struct Reason {
    version: Version<1>,
    reason: String,
}

impl StateFile for Reason {}
impl StateFile for RetractionFile {}

impl Retractions {
    pub fn of(working_folder: &Path) -> Self {
        Self(layout::RETRACTIONS.below(working_folder))
    }

    /// Keeps a reason before its hash goes on chain.
    pub fn keep_reason(&self, id: RecordId, reason: &str) -> Result<()> {
        let kept = Reason {
            version: Version,
            reason: reason.to_owned(),
        };
        kept.save_to(&self.reason_path(id, Hash32::sha256(reason)))
    }

    pub fn kept_reason(&self, retraction: &Retraction) -> Option<String> {
        let kept = Reason::load_from(&self.reason_path(retraction.id, retraction.reason_hash))
            .ok()?
            .sound()?;
        Some(kept.reason).filter(|text| retraction.has_reason(text))
    }

    /// Notes a retraction that the chain has, which is all that it takes to have it published.
    pub fn confirm(&self, retraction: &Retraction) -> Result<()> {
        RetractionFile::of(retraction).save_to(&self.confirmed_path(retraction.digest))
    }

    pub fn of_record(&self, digest: Digest) -> Option<RetractionFile> {
        RetractionFile::load_from(&self.confirmed_path(digest))
            .ok()?
            .sound()
    }

    /// Those that are confirmed, oldest first. A damaged file is left out, and the job makes it again.
    pub fn confirmed(&self) -> Result<Vec<RetractionFile>> {
        if !self.0.exists() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for digest in sorted_names(&self.0, |name| name.strip_suffix(".json")?.parse().ok())? {
            let file = RetractionFile::load_from(&self.confirmed_path(digest))?.sound();
            files.extend(file.filter(|file| file.digest == digest));
        }
        files.sort_by(|a, b| a.retracted_at.cmp(&b.retracted_at));
        Ok(files)
    }

    /// The records whose retraction has been begun, and has not been seen to land.
    pub fn unconfirmed(&self) -> Result<BTreeSet<RecordId>> {
        if !self.0.exists() {
            return Ok(BTreeSet::new());
        }
        let begun = BTreeSet::from_iter(sorted_names(&self.0, |name| {
            name.split_once('.')?.0.parse().ok()
        })?);
        Ok(&begun - &self.confirmed()?.iter().map(|file| file.id).collect())
    }

    /// The records that are retracted, or that the publisher has set out to retract.
    pub fn begun(&self) -> Result<BTreeSet<RecordId>> {
        let confirmed = self.confirmed()?.into_iter().map(|file| file.id);
        Ok(self.unconfirmed()?.into_iter().chain(confirmed).collect())
    }

    /// A stolen posting key can give two retractions one id, and never one digest.
    fn confirmed_path(&self, digest: Digest) -> PathBuf {
        self.0.join(format!("{digest}.json"))
    }

    fn reason_path(&self, id: RecordId, hash: Hash32) -> PathBuf {
        self.0.join(format!("{id}.{hash}.reason.json"))
    }
}
