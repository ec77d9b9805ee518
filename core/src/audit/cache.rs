//! The cache remembers each sound day, under a hash of everything that its result rested on. It only
//! saves work, so an entry may be lost at any time. What a watch must never forget is in `watch_memory`.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    auditor::Auditor,
    basis::Basis,
    day::{Earlier, check_day, spot_check},
    day_result::DayResult,
    index::Listed,
    report::Finding,
};
use crate::{
    host::Files,
    json,
    primitives::{Hash32, Location, Result, Root, Version},
    public::MAX_INDEX_BYTES,
    verify::CheckName,
};

/// One day's file in the cache.
struct CacheEntry<'a> {
    files: &'a dyn Files,
    file: Location,
    root: Root,
    account: String,
    fingerprint: Hash32,
}

/// What an earlier audit found sound.
enum Remembered {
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

/// `is_oldest` says that no earlier day was taken from the cache.
pub(super) async fn check_day_with_cache(
    auditor: &Auditor<'_>,
    listed: &Listed<'_>,
    basis: Basis,
    is_oldest: bool,
) -> Result<DayResult> {
    let cache = CacheEntry::open(auditor, listed, basis).await?;
    let remembered = match &cache {
        Some(cache) => cache.load().await,
        None => None,
    };
    let earlier = match remembered {
        Some(Remembered::Unchanged(result)) => {
            let lacks_count =
                auditor.asks(CheckName::Payment) && result.payments_confirmed.is_none();
            if !lacks_count && still_holds(auditor, listed, &result, is_oldest).await? {
                return Ok(DayResult {
                    is_cached: true,
                    ..result
                });
            }
            Earlier::Public(result.positions())
        }
        Some(Remembered::SameRoot(result)) => Earlier::Public(result.positions()),
        Some(Remembered::OtherRoot(root)) => Earlier::OtherRoot(root),
        None => Earlier::Public(Vec::new()),
    };
    let result = check_day(auditor, listed, &earlier, true).await?;
    match cache.filter(|_| result.has_only_notes() && !auditor.is_cut_off()) {
        Some(cache) => cache.save(result).await,
        None => Ok(result),
    }
}

/// Whether a cached day is as it was. Its files on disk have been hashed, and those on the web are
/// all read again. The nodes are asked about the oldest day alone, which they would forget first.
async fn still_holds(
    auditor: &Auditor<'_>,
    listed: &Listed<'_>,
    cached: &DayResult,
    is_oldest: bool,
) -> Result<bool> {
    if auditor.folder.location.path().is_none() || auditor.digests_file(listed).path().is_none() {
        let earlier = Earlier::Public(cached.positions());
        let again = check_day(auditor, listed, &earlier, false).await?;
        let is_known = |new: &Finding| cached.findings.iter().any(|old| old.issue == new.issue);
        if !again.has_only_notes() || !again.findings.iter().all(is_known) {
            return Ok(false);
        }
    }
    Ok(!(is_oldest && auditor.chain.is_some()) || spot_check(auditor, listed, true).await)
}

impl<'a> CacheEntry<'a> {
    /// Gives `None` if the audit keeps no cache.
    pub async fn open(
        auditor: &Auditor<'a>,
        listed: &Listed<'_>,
        basis: Basis,
    ) -> Result<Option<Self>> {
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
            fingerprint: fingerprint(auditor, listed, basis).await?,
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
        self.files.write(&self.file, json::pretty(&stored)).await?;
        Ok(stored.checked)
    }
}

/// The hash of everything that a day's result rests on.
async fn fingerprint(auditor: &Auditor<'_>, listed: &Listed<'_>, basis: Basis) -> Result<Hash32> {
    let session = auditor.session;
    let day = listed.day.day;
    let basis = basis.of_day(listed);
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
    let places = [&auditor.folder.location, &auditor.digests_file(listed)].map(web_address);
    Ok(Hash32::sha256(
        json!([basis, places, files, on_chain]).to_string(),
    ))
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
    let folder = auditor.folder.location.child(&listed.day.day.to_string());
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
