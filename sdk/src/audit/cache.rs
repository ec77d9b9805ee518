//! Remembers a sound day, under a hash of everything that its result rested on.

use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Auditor, day::Checked, listing::Listed};
use crate::{
    Hash32, Result, Root,
    error::AtPath,
    index::MAX_INDEX_BYTES,
    json,
    store::{durable, sorted_names, sources::hash_file},
    version::Version,
};

pub(super) struct Cache {
    file: PathBuf,
    root: Root,
    fingerprint: Hash32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: Version<1>,
    root: Root,
    fingerprint: Hash32,
    checked: Checked,
}

impl Cache {
    pub fn open(auditor: &Auditor, listed: &Listed) -> Result<Option<Self>> {
        let Some(folder) = &auditor.options.cache else {
            return Ok(None);
        };
        let (verifier, day) = (auditor.verifier, listed.day.day);
        // Hashing a file costs far less than checking it. Over HTTP the index has to speak for them.
        let mut files = Vec::from_iter(auditor.digests_file(listed).path().map(PathBuf::from));
        if let Some(on_disk) = auditor
            .folder
            .path()
            .map(|root| root.join(day.to_string()))
            .filter(|path| path.is_dir())
        {
            files.extend(sorted_names(&on_disk, |name| Some(on_disk.join(name)))?);
        }
        let hash = |path: &PathBuf| {
            path.symlink_metadata()
                .is_ok_and(|found| found.is_file())
                .then(|| hash_file(path).ok())
        };
        let hashes: Vec<_> = files
            .iter()
            .map(|path| {
                (
                    path.file_name().map(|name| name.to_string_lossy()),
                    hash(path),
                )
            })
            .collect();
        let account = auditor.survey.as_ref().map(|survey| {
            survey
                .accounts
                .get(&day)
                .map(|posted| (posted.summary, posted.slot))
        });
        let (trust, scope) = (&verifier.options, auditor.options);
        let basis = json!([
            env!("CARGO_PKG_VERSION"),
            verifier.deployment,
            [
                json!(trust.nodes),
                json!(trust.skip),
                json!(trust.signers),
                json!(trust.did),
                json!(trust.payment_rpcs)
            ],
            scope.simulate,
            scope.payments,
            listed.day,
            Vec::from_iter(listed.records.values()),
            hashes,
            account,
            account.is_some(),
        ]);
        fs::create_dir_all(folder).at(folder)?;
        Ok(Some(Self {
            file: folder.join(format!("{day}.json")),
            root: listed.day.root,
            fingerprint: Hash32::sha256(basis.to_string()),
        }))
    }

    /// The last sound result under this root. `is_cached` says whether it still stands.
    pub fn load(&self) -> Result<Option<Checked>> {
        let stored = json::load_if_present::<Stored>(&self.file, MAX_INDEX_BYTES)?
            .filter(|stored| stored.root == self.root);
        Ok(stored.map(|stored| Checked {
            is_cached: stored.fingerprint == self.fingerprint,
            ..stored.checked
        }))
    }

    pub fn save(&self, checked: Checked) -> Result<Checked> {
        let stored = Stored {
            version: Version,
            root: self.root,
            fingerprint: self.fingerprint,
            checked,
        };
        durable::write(&self.file, &json::published(&stored))?;
        Ok(stored.checked)
    }
}

/// Borsh in base64, since a JSON object for each of a million records would not fit in memory.
pub(super) mod packed {
    use serde::{Deserializer, Serializer, de::Error as _};
    use serde_with::{As, base64::Base64};

    use crate::audit::day::Sound;

    pub fn serialize<S: Serializer>(records: &[Sound], out: S) -> Result<S::Ok, S::Error> {
        As::<Base64>::serialize(
            &borsh::to_vec(records).expect("a vector takes any write"),
            out,
        )
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Sound>, D::Error> {
        let bytes: Vec<u8> = As::<Base64>::deserialize(input)?;
        borsh::from_slice(&bytes).map_err(D::Error::custom)
    }
}
