//! Decides what each anchored day adds to the public folder.

use std::collections::BTreeSet;

use observation_roots_core::{
    json,
    os::read_file,
    primitives::{AtPath, Error, Hash32, RecordId, Result, Signature, sha256_hex},
    public::{Chunk, DigestList, ListedRecord},
};

use super::{
    plan::{Plan, Settled},
    policy::Admission,
};
use crate::publisher::store::DayFolder;

impl Plan<'_> {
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
            self.deployment.require_target_of(&folder.first_leaf()?)?;
            let contents = folder.check(&self.options.reporter)?;
            if !contents.all_marked || contents.memo != Some(memo) {
                return Err(Error::Unmarked { day: folder.day });
            }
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
            let item = folder.item(id)?;
            let path = folder.record_path(id);
            let admission = self
                .policy
                .admit(&item, privates.get(&id.sequence), &path)?;
            self.note(id, &admission);
            let Admission::Public(seller) = admission else {
                continue;
            };
            let mut listed =
                ListedRecord::of(&item.leaf, &read_file(&path, json::MAX_BYTES)?, seller);
            if item.document.is_some() {
                let source = folder.file(&format!("{id}.json"));
                let hash = sha256_hex(&read_file(&source, json::MAX_BYTES)?);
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

    pub fn note(&mut self, id: RecordId, admission: &Admission) {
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
                    "{} is withheld, because {reason}; the same goes for {others} more",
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
}
