//! The public files of a day that has one for each record.

use std::collections::BTreeSet;

use observation_roots_core::{
    json,
    leaf::Leaf,
    primitives::{RecordId, Result, sha256_hex},
    public::{Item, ListedRecord},
};
use rayon::prelude::*;

use super::{day_plan::Source, planner::Planner, policy::Admission};
use crate::io::{read_file, sha256_of_file};

/// How many records are in memory at once.
const BATCH: usize = 256;

impl Planner<'_> {
    pub fn add_records(&mut self, public: &mut BTreeSet<u64>) -> Result<()> {
        let privates = self.policy.sellers.privates_of(&self.built)?;
        let mut ids = self.built.ids()?;
        ids.retain(|id| !public.contains(&id.sequence));
        for batch in ids.chunks(BATCH) {
            let examine = |&id: &RecordId| {
                let item = self.built.item(id)?;
                let was_public = self.owed.contains_key(&id.sequence);
                let path = self.built.record_path(id);
                let admission =
                    self.policy
                        .admit(&item, privates.get(&id.sequence), was_public, &path)?;
                Ok((item, admission))
            };
            // Errors are taken in order, so that every run names the same record.
            for examined in
                Vec::<Result<(Item, Admission)>>::from_par_iter(batch.par_iter().map(examine))
            {
                let (item, admission) = examined?;
                if let Some(seller) = self.settle(item.leaf.id(), admission, public) {
                    self.add_record(&item.leaf, seller)?;
                }
            }
        }
        Ok(())
    }

    fn add_record(&mut self, leaf: &Leaf, seller: Option<String>) -> Result<()> {
        let id = leaf.id();
        let target = self.site.out.join(id.public_file());
        let working_path = self.built.record_path(id);
        let working = read_file(&working_path, json::MAX_BYTES)?;
        let present = read_file(&target, json::MAX_BYTES)
            .ok()
            .map(|bytes| sha256_hex(&bytes));
        let owed = self.owed.get(&id.sequence);
        let former = owed.and_then(Option::as_ref);

        let mut known_hashes = former
            .map(|former| &former.sha256)
            .into_iter()
            .chain(&present);
        let earlier = known_hashes.find_map(|hash| as_once_published(leaf, hash));
        let mut listed = ListedRecord::of(leaf, earlier.as_ref().unwrap_or(&working), seller);
        if let Some(former) = former.filter(|former| former.check_description(leaf).is_ok()) {
            listed.seller.clone_from(&former.seller);
        }
        let is_restored = owed.is_some();
        if present.as_ref() != Some(&listed.sha256) {
            let source = earlier.map_or(
                Source::Copy(working_path, listed.sha256.clone()),
                Source::Bytes,
            );
            self.changes.writes.insert(target, source);
            self.changes.restored += usize::from(is_restored);
        }
        if let Some(name) = leaf
            .document_file()
            .filter(|name| self.site.folder.join(name).exists())
        {
            let source = self.site.folder.join(&name);
            let target = self.site.out.join(&name);
            let hash = sha256_of_file(&source)?;
            if sha256_of_file(&target).ok() != Some(hash) {
                self.changes
                    .writes
                    .insert(target, Source::Copy(source, hash.to_bare_hex()));
                self.changes.restored += usize::from(is_restored);
            }
            listed.document = Some(name);
        }
        self.listing.records.push(listed);
        Ok(())
    }
}

/// The bytes that have `hash`, if they are the record's before it gained its latest corrections.
fn as_once_published(leaf: &Leaf, hash: &str) -> Option<Vec<u8>> {
    let mut record = leaf
        .record()
        .filter(|record| !record.corrections.is_empty())?
        .clone();
    while record.corrections.pop().is_some() {
        let bytes = record.to_bytes();
        if sha256_hex(&bytes) == hash {
            return Some(bytes);
        }
    }
    None
}
