//! Remembers a sound day, under a hash of everything that its result rested on.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{auditor::Auditor, day_result::DayResult, listing::Listed};
use crate::{
    host::Files,
    json,
    primitives::{Hash32, Location, Result, Root, Version},
    public::MAX_INDEX_BYTES,
};

/// This is raised whenever an audit comes to check more, so that no older result is taken for a
/// pass.
pub(super) const RULES: u32 = 5;

/// One day's file in the cache.
pub(super) struct CacheEntry<'a> {
    files: &'a dyn Files,
    file: Location,
    root: Root,
    account: String,
    fingerprint: Hash32,
}

/// What an earlier audit found sound.
pub(super) enum Remembered {
    /// Everything that it rested on is the same.
    Unchanged(DayResult),
    SameRoot(DayResult),
    OtherRoot(Root),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: Version<1>,
    root: Root,
    /// The cluster and the address of the day's account, which say whose day this is.
    account: Option<String>,
    fingerprint: Hash32,
    checked: DayResult,
    /// It covers all the above, so that a damaged entry is not believed.
    checksum: Option<Hash32>,
}

impl Stored {
    fn due_checksum(&self) -> Hash32 {
        Hash32::sha256(json!([self.root, self.account, self.fingerprint, self.checked]).to_string())
    }
}

impl<'a> CacheEntry<'a> {
    /// Gives `None` if the audit keeps no cache.
    pub async fn open(auditor: &Auditor<'a>, listed: &Listed<'_>) -> Result<Option<Self>> {
        let Some(folder) = &auditor.options.cache else {
            return Ok(None);
        };
        let session = auditor.session;
        let day = listed.day.day;
        let account = session.deployment.target().day_address(day);
        Ok(Some(Self {
            files: session.files,
            file: folder.join(format!("{day}.json")).as_path().into(),
            root: listed.day.root,
            account: format!("{} {account}", session.deployment.network()),
            fingerprint: fingerprint(auditor, listed).await?,
        }))
    }

    /// An entry that cannot be read is as good as none, since the day can be checked again.
    pub async fn load(&self) -> Option<Remembered> {
        let bytes = self.files.read(&self.file, MAX_INDEX_BYTES).await.ok()??;
        let stored: Stored = json::from_bytes(&bytes, MAX_INDEX_BYTES).ok()?;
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

    pub async fn save(&self, checked: DayResult) -> Result<DayResult> {
        let mut stored = Stored {
            version: Version,
            root: self.root,
            account: Some(self.account.clone()),
            fingerprint: self.fingerprint,
            checked,
            checksum: None,
        };
        stored.checksum = Some(stored.due_checksum());
        self.files
            .write(&self.file, json::published(&stored))
            .await?;
        Ok(stored.checked)
    }
}

/// The hash of everything that a day's result rests on.
async fn fingerprint(auditor: &Auditor<'_>, listed: &Listed<'_>) -> Result<Hash32> {
    let session = auditor.session;
    let day = listed.day.day;
    let did = session.did_fingerprint().await;
    let files = hash_files_on_disk(auditor, listed).await?;
    let on_chain = auditor.chain.as_ref().map(|chain| {
        json!([
            chain
                .accounts
                .get(&day)
                .map(|posted| (posted.summary, posted.slot)),
            chain.day_that_passed(day, session.deployment),
            chain
                .memo_stating(&listed.day.summary())
                .map(|memo| memo.to_string()),
            auditor.retractions_on(day).count(),
        ])
    });
    let basis = json!([
        env!("CARGO_PKG_VERSION"),
        RULES,
        web_address(&auditor.folder),
        web_address(&auditor.digests_file(listed)),
        session.deployment,
        did,
        session.node_names(true),
        session.options.skip,
        session.options.signers,
        session.options.did,
        auditor.options.simulate,
        auditor.options.payments,
        listed.day,
        Vec::from_iter(listed.records.values()),
        files,
        on_chain,
    ]);
    Ok(Hash32::sha256(basis.to_string()))
}

/// Hashing a file costs far less than checking it. Files on the web are checked again in any case.
async fn hash_files_on_disk(
    auditor: &Auditor<'_>,
    listed: &Listed<'_>,
) -> Result<Vec<(String, Option<Hash32>)>> {
    let files = auditor.session.files;
    let mut hashes = Vec::new();
    let digests = auditor.digests_file(listed);
    if digests.path().is_some() {
        hashes.push((digests.name(), files.sha256(&digests).await));
    }
    let folder = auditor.folder.child(&listed.day.day.to_string());
    for name in files.list(&folder).await?.unwrap_or_default() {
        let hash = files.sha256(&folder.child(&name)).await;
        hashes.push((name, hash));
    }
    Ok(hashes)
}

/// Files on disk are known by their hashes, so a folder can be moved.
fn web_address(location: &Location) -> Option<String> {
    location.path().is_none().then(|| location.to_string())
}
