//! Remembers a sound day, under a hash of everything that its result rested on.

use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Auditor, day::Checked, listing::Listed};
use crate::{
    Hash32, Location, Result, Root,
    error::AtPath,
    index::MAX_INDEX_BYTES,
    json,
    store::{durable, sorted_names, sources::hash_file},
    version::Version,
};

/// Raised whenever an audit comes to check more, so that no older result is taken for a pass.
const RULES: u32 = 2;

pub(super) struct Cache {
    file: PathBuf,
    root: Root,
    account: String,
    fingerprint: Hash32,
}

/// What an earlier audit found sound.
pub(super) enum Remembered {
    /// Everything that it rested on is the same.
    Unchanged(Checked),
    SameRoot(Checked),
    OtherRoot(Root),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: Version<1>,
    root: Root,
    /// The cluster and the address of the day's account, which say whose day this is.
    account: Option<String>,
    fingerprint: Hash32,
    checked: Checked,
    /// Of all the above, so that a damaged entry is not believed.
    checksum: Option<Hash32>,
}

impl Stored {
    fn due_checksum(&self) -> Hash32 {
        Hash32::sha256(json!([self.root, self.account, self.fingerprint, self.checked]).to_string())
    }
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
            json!([
                survey
                    .accounts
                    .get(&day)
                    .map(|posted| (posted.summary, posted.slot)),
                survey.day_that_passed(day, &verifier.deployment),
                survey
                    .memo_stating(&listed.day.summary())
                    .map(|memo| memo.to_string()),
            ])
        });
        let (trust, scope) = (&verifier.options, auditor.options);
        let basis = json!([
            env!("CARGO_PKG_VERSION"),
            RULES,
            verifier.trust.fingerprint(),
            web_address(&auditor.folder),
            web_address(&auditor.digests_file(listed)),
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
        ]);
        fs::create_dir_all(folder).at(folder)?;
        Ok(Some(Self {
            file: folder.join(format!("{day}.json")),
            root: listed.day.root,
            account: format!(
                "{} {}",
                verifier.deployment.network(),
                verifier.deployment.target().day_address(day)
            ),
            fingerprint: Hash32::sha256(basis.to_string()),
        }))
    }

    /// An entry that cannot be read is as good as none, since the day can be checked again.
    pub fn load(&self) -> Option<Remembered> {
        let stored: Stored = json::load(&self.file, MAX_INDEX_BYTES).ok()?;
        if stored
            .checksum
            .is_some_and(|checksum| checksum != stored.due_checksum())
        {
            return None;
        }
        if stored.root != self.root {
            let is_same_publisher = stored.account.as_ref() == Some(&self.account);
            is_same_publisher.then_some(Remembered::OtherRoot(stored.root))
        } else if stored.fingerprint == self.fingerprint && stored.checksum.is_some() {
            Some(Remembered::Unchanged(stored.checked))
        } else {
            Some(Remembered::SameRoot(stored.checked))
        }
    }

    pub fn save(&self, checked: Checked) -> Result<Checked> {
        let mut stored = Stored {
            version: Version,
            root: self.root,
            account: Some(self.account.clone()),
            fingerprint: self.fingerprint,
            checked,
            checksum: None,
        };
        stored.checksum = Some(stored.due_checksum());
        durable::write(&self.file, &json::published(&stored))?;
        Ok(stored.checked)
    }
}

/// Files on disk are known by their hashes, so a folder can be moved.
fn web_address(location: &Location) -> Option<String> {
    location.path().is_none().then(|| location.to_string())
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
