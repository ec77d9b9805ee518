//! What one run adds to the public folder.

mod chunks;
mod listing;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use self::chunks::{Excerpt, Settled};
use super::{
    PublishOptions, line_ends,
    policy::{Admission, POLICY, Policy},
};
use crate::{
    Deployment, Hash32, RecordId, Result, Signature,
    error::AtPath,
    index::{DigestList, INDEX, Index, ListedRecord, sha256},
    json,
    packed::Chunk,
    store::{DayFolder, durable},
};

pub(super) struct Plan<'a> {
    index: Index,
    policy: Policy,
    deployment: &'a Deployment,
    options: &'a PublishOptions,
    out: &'a Path,
    digests_dir: &'a Path,
    /// Each new file's working copy, public name and hash.
    copies: Vec<(PathBuf, String, String)>,
    excerpts: Vec<Excerpt>,
    lists: Vec<(PathBuf, DigestList)>,
    settled: Vec<(DayFolder, Settled)>,
    added: u64,
    /// The records whose seller's text keeps them private, by the reason.
    unfit: BTreeMap<String, Vec<RecordId>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        index: Index,
        policy: Policy,
        deployment: &'a Deployment,
        options: &'a PublishOptions,
        out: &'a Path,
        digests_dir: &'a Path,
    ) -> Self {
        Self {
            index,
            policy,
            deployment,
            options,
            out,
            digests_dir,
            copies: Vec::new(),
            excerpts: Vec::new(),
            lists: Vec::new(),
            settled: Vec::new(),
            added: 0,
            unfit: BTreeMap::new(),
        }
    }

    /// Takes every anchored day with its memo, oldest first.
    pub fn add_days(&mut self, days: &[(DayFolder, Signature)]) -> Result<()> {
        let policy = self.policy.fingerprint();
        for (folder, _) in days {
            if self.may_gain_records(folder, policy)? {
                self.policy.sellers.learn_from(folder)?;
            }
        }
        let policy = self.policy.fingerprint();
        days.iter()
            .try_for_each(|(folder, memo)| self.add_day(folder, *memo, policy))
    }

    fn may_gain_records(&self, folder: &DayFolder, policy: Hash32) -> Result<bool> {
        match self.index.day(folder.day) {
            Some(listed) if listed.published >= listed.in_root => Ok(false),
            Some(listed) => Ok(!Settled::holds(folder, policy, listed)?),
            None => Ok(true),
        }
    }

    fn add_day(&mut self, folder: &DayFolder, memo: Signature, policy: Hash32) -> Result<()> {
        let mut listed = self.listing(folder, memo).at(&folder.path)?;
        let manifest = folder.manifest()?;
        // A packed day's proofs are cut from its list, which therefore stays beside it.
        let list = if manifest.is_some() {
            self.out
        } else {
            self.digests_dir
        }
        .join(DigestList::file(folder.day));
        let has_list = list.exists();
        if !has_list || self.may_gain_records(folder, policy)? {
            self.deployment.require_target_of(&folder.first_entry()?)?;
            let contents = folder.check()?;
            ensure!(
                contents.all_marked && contents.memo == Some(memo),
                Conflict,
                "{}: not every record names the journal's memo; run `resume --day {}`",
                folder.path.display(),
                folder.day
            );
            let added = match &manifest {
                Some(manifest) => self.add_chunks(folder, manifest, &mut listed)?,
                None => self.add_records(folder)?,
            };
            if added > 0 || self.index.day(folder.day).is_none() {
                folder.check_sources(self.options.sources_dir.as_deref())?;
            }
            listed.published += added;
            self.added += u64::from(added);
            if !has_list {
                self.lists
                    .push((list, DigestList::new(&contents.summary, contents.digests)));
            }
            if manifest.is_some() {
                self.settled
                    .push((folder.clone(), Settled::new(policy, &listed)));
            }
        }
        self.index.days.retain(|other| other.day != listed.day);
        self.index.days.push(listed);
        Ok(())
    }

    /// Returns how many records the day gains.
    fn add_records(&mut self, folder: &DayFolder) -> Result<u32> {
        let of_the_day = self
            .index
            .records
            .iter()
            .map(|listed| listed.id)
            .filter(|id| id.day == folder.day);
        let skipped: BTreeSet<RecordId> = of_the_day
            .chain(self.policy.withheld.iter().copied())
            .collect();
        let privates = self.policy.sellers.privates_of(folder)?;
        let mut added = 0;
        for id in folder.ids()?.into_iter().filter(|id| !skipped.contains(id)) {
            let (item, path) = (folder.item(id)?, folder.record_path(id));
            let admission = self
                .policy
                .admit(&item, privates.get(&id.sequence), &path)?;
            self.note(id, &admission);
            let Admission::Public(seller) = admission else {
                continue;
            };
            let mut listed = ListedRecord::of(
                &item.entry,
                &json::read_file(&path, json::MAX_BYTES)?,
                seller,
            );
            if item.document.is_some() {
                let source = folder.file(&format!("{id}.json"));
                let hash = sha256(&json::read_file(&source, json::MAX_BYTES)?);
                self.copies.push((source, id.document_file(), hash));
                listed.document = Some(id.document_file());
            }
            self.copies
                .push((path, listed.file.clone(), listed.sha256.clone()));
            self.index.records.push(listed);
            added += 1;
        }
        Ok(added)
    }

    fn note(&mut self, id: RecordId, admission: &Admission) {
        if let Admission::Unfit(reason) = admission {
            self.unfit.entry(reason.clone()).or_default().push(id);
        }
    }

    /// Says which records a seller's text keeps private, and which were named too late.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let mut warnings: Vec<_> = self
            .unfit
            .iter()
            .map(|(reason, ids)| match ids.len() - 1 {
                0 => format!("{} is withheld, because {reason}", ids[0]),
                others => format!(
                    "{} is withheld, because {reason}; so are {others} more",
                    ids[0]
                ),
            })
            .collect();
        for id in &self.options.withhold {
            if self.is_public(*id)? {
                warnings.push(format!(
                    "{id} is public already, and withholding does not take it back"
                ));
            }
        }
        Ok(warnings)
    }

    fn is_public(&self, id: RecordId) -> Result<bool> {
        if self.index.records.iter().any(|listed| listed.id == id) {
            return Ok(true);
        }
        let Some(day) = self.index.day(id.day) else {
            return Ok(false);
        };
        // A chunk of this run is not written yet, and holds no withheld record.
        let is_written = |chunk: &&Chunk| {
            self.excerpts
                .iter()
                .all(|new| new.file != chunk.file(id.day))
        };
        let chunks = day
            .chunks()
            .iter()
            .filter(|chunk| chunk.covers(id.sequence))
            .filter(is_written);
        Ok(self.sequences_in(day, chunks)?.contains(&id.sequence))
    }

    /// Every file that the public folder is to hold below its day folders.
    pub fn files(&self) -> BTreeSet<String> {
        let days = &self.index.days;
        let lists = days
            .iter()
            .filter(|day| self.digests_dir == self.out || day.packed.is_some())
            .map(|day| DigestList::file(day.day));
        let chunks = days
            .iter()
            .flat_map(|day| day.chunks().iter().map(|chunk| chunk.file(day.day)));
        let records = self
            .index
            .records
            .iter()
            .flat_map(|listed| listed.document.iter().chain([&listed.file]).cloned());
        records.chain(chunks).chain(lists).collect()
    }

    /// Returns the new index, and how many records it has gained.
    pub fn write(mut self) -> Result<(Index, u64)> {
        self.policy.save(self.out)?;
        line_ends::protect(self.out)?;
        let mut folders = BTreeSet::new();
        let mut put = |path: PathBuf, bytes: &[u8]| {
            let folder = durable::parent(&path);
            fs::create_dir_all(folder).at(folder)?;
            folders.insert(folder.to_owned());
            durable::replace(&path, bytes)
        };
        for (source, name, hash) in &self.copies {
            let bytes = json::read_file(source, json::MAX_BYTES)?;
            ensure!(
                sha256(&bytes) == *hash,
                Conflict,
                "{} changed while it was being published",
                source.display()
            );
            put(self.out.join(name), &bytes)?;
        }
        for excerpt in &self.excerpts {
            put(self.out.join(&excerpt.file), &excerpt.bytes()?)?;
        }
        for (path, list) in &self.lists {
            put(path.clone(), &list.to_bytes())?;
        }
        folders
            .iter()
            .try_for_each(|folder| durable::sync_folder(folder))?;

        self.index.policy = POLICY.to_owned();
        self.index.notified_sellers = self.policy.notified.len();
        self.index.days.sort_by_key(|listed| listed.day);
        self.index.records.sort_by_key(|listed| listed.id);
        durable::write_if_changed(&self.out.join(INDEX), &json::published(&self.index))?;
        self.settled
            .iter()
            .try_for_each(|(folder, settled)| settled.save(folder))?;
        Ok((self.index, self.added))
    }
}
