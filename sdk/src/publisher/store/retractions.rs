//! `private/retractions`: the file of each retraction that is on chain, and the reason of each that
//! may be on its way there.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    deployment::Retraction,
    json,
    primitives::{Digest, Hash32, RecordId, Result, Version},
    public::{MAX_RETRACTION_FILE_BYTES, RetractionFile},
};
use serde::{Deserialize, Serialize};

use crate::io::{
    create_private_folder, durable, is_newer_format, load_json, read_inside, sorted_names,
};

pub(crate) struct Retractions(PathBuf);

/// It is kept under its record and its hash, so that of two attempts with other words either may land.
#[derive(Serialize, Deserialize)]
struct Reason {
    version: Version<1>,
    reason: String,
}

impl Retractions {
    pub fn of(working_folder: &Path) -> Self {
        Self(working_folder.join("private/retractions"))
    }

    /// Keeps a reason before its hash goes on chain.
    pub fn keep_reason(&self, id: RecordId, reason: &str) -> Result<()> {
        let kept = Reason {
            version: Version,
            reason: reason.to_owned(),
        };
        self.write(&self.reason_path(id, Hash32::sha256(reason)), &kept)
    }

    pub fn kept_reason(&self, retraction: &Retraction) -> Option<String> {
        let kept: Reason = load_json(
            &self.reason_path(retraction.id, retraction.reason_hash),
            MAX_RETRACTION_FILE_BYTES,
        )
        .ok()?;
        Some(kept.reason).filter(|text| retraction.has_reason(text))
    }

    /// Notes a retraction that the chain has, which is all that it takes to have it published.
    pub fn confirm(&self, retraction: &Retraction) -> Result<()> {
        self.write(
            &self.confirmed_path(retraction.digest),
            &RetractionFile::of(retraction),
        )
    }

    pub fn of_record(&self, digest: Digest) -> Option<RetractionFile> {
        load_json(&self.confirmed_path(digest), MAX_RETRACTION_FILE_BYTES).ok()
    }

    /// Those that are confirmed, oldest first. A damaged file is left out, and the job makes it again.
    pub fn confirmed(&self) -> Result<Vec<RetractionFile>> {
        if !self.0.exists() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for digest in sorted_names(&self.0, |name| name.strip_suffix(".json")?.parse().ok())? {
            let path = self.confirmed_path(digest);
            let bytes = read_inside(&path, None, MAX_RETRACTION_FILE_BYTES)?.unwrap_or_default();
            match RetractionFile::parse(&bytes) {
                Err(newer) if is_newer_format(&bytes, 1) => {
                    return Err(newer.within(path.display()));
                }
                read => files.extend(read.ok().filter(|file| file.digest == digest)),
            }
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

    fn write(&self, path: &Path, contents: &impl Serialize) -> Result<()> {
        create_private_folder(&self.0)?;
        durable::write_if_changed(path, &json::published(contents))
    }
}
