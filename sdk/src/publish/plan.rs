//! What one run adds to the public folder.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    PublishOptions,
    policy::{POLICY, Policy},
    secrets,
};
use crate::{
    Deployment, RecordId, Result, Signature,
    error::AtPath,
    index::{
        DigestList, INDEX, Index, ListedDay, ListedMemo, ListedRecord, ProgramRoot, TempoAnchor,
        sha256,
    },
    json,
    record::AnchorStatus,
    store::{DayFolder, durable},
    version::Version,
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
    lists: Vec<DigestList>,
    added: u64,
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
            lists: Vec::new(),
            added: 0,
        }
    }

    pub fn add_day(&mut self, folder: &DayFolder, memo: Signature) -> Result<()> {
        let mut listed = self.listing(folder, memo).at(&folder.path)?;
        let has_list = self.digests_dir.join(DigestList::file(folder.day)).exists();
        if listed.published < listed.in_root || !has_list {
            let contents = folder.check()?;
            ensure!(
                contents.all_marked && contents.memo == Some(memo),
                Conflict,
                "{}: not every record names the journal's memo; run `resume --day {}`",
                folder.path.display(),
                folder.day
            );
            let added = self.add_records(folder)?;
            if added > 0 || self.index.day(folder.day).is_none() {
                folder.check_sources(self.options.sources_dir.as_deref())?;
            }
            listed.published += added;
            self.added += u64::from(added);
            if !has_list {
                let (day, root, digests) = (listed.day, listed.root, contents.digests);
                self.lists.push(DigestList {
                    version: Version,
                    day,
                    root,
                    digests,
                });
            }
        }
        self.index.days.retain(|other| other.day != listed.day);
        self.index.days.push(listed);
        Ok(())
    }

    /// The day's entry in the index, with whatever it has gained since the last run.
    fn listing(&self, folder: &DayFolder, memo: Signature) -> Result<ListedDay> {
        let claim = folder.claim()?;
        let summary = claim.summary();
        self.deployment.require_network(&claim.network)?;
        if let Some(observer) = summary.observer {
            self.deployment.require_observer(observer, summary.day)?;
        }
        let anchor = ListedMemo {
            status: AnchorStatus::Anchored,
            network: claim.network,
            tx: Some(memo.to_string()),
        };
        let before = self.index.day(folder.day);
        if let Some(before) = before {
            ensure!(
                before.summary() == summary
                    && (before.anchor.tx.is_none() || before.anchor == anchor),
                Conflict,
                "the day is published as `{}` with memo {}, and this folder differs",
                before.summary(),
                before.anchor.tx.as_deref().unwrap_or("pending")
            );
        }
        let (program_root, tempo_anchor) = (self.program_root(folder)?, tempo_anchor(folder)?);
        ensure!(
            tempo_anchor
                .as_ref()
                .is_none_or(|tempo| tempo.memo == summary.root && tempo.block > 0),
            Conflict,
            "its Tempo anchor is of another root"
        );
        Ok(ListedDay {
            day: summary.day,
            root: summary.root,
            in_root: summary.count,
            published: before.map_or(0, |before| before.published),
            sequence_range: summary.sequence_range,
            observer_address: summary.observer.map(|observer| observer.to_string()),
            anchor,
            program_root: before
                .and_then(|before| before.program_root.clone())
                .or(program_root),
            tempo_anchor: before
                .and_then(|before| before.tempo_anchor.clone())
                .or(tempo_anchor),
        })
    }

    fn program_root(&self, folder: &DayFolder) -> Result<Option<ProgramRoot>> {
        let Some(receipt) = folder.receipt()? else {
            return Ok(None);
        };
        ensure!(
            receipt.account == self.deployment.target().day_address(folder.day)
                && receipt.network == self.deployment.network()
                && receipt.root == folder.claim()?.root,
            Conflict,
            "anchor-program-sent.json is about another account or root"
        );
        Ok(Some(ProgramRoot {
            network: receipt.network,
            program: receipt.program.to_string(),
            account: receipt.account.to_string(),
            tx: receipt.tx.to_string(),
            slot: receipt.slot,
        }))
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
            .chain(self.options.withhold.iter().copied())
            .collect();
        let (sellers, mut added) = (folder.sellers()?, 0);
        for entry in folder.entries()? {
            let entry = entry?;
            let Some(record) = entry.record() else {
                continue;
            };
            let (id, path) = (record.id, folder.record_path(record.id));
            if skipped.contains(&id) {
                continue;
            }
            let Some(seller) = self
                .policy
                .admit(&record, sellers.get(&id.sequence))
                .at(&path)?
            else {
                continue;
            };
            if let Err(cause) = secrets::check(&record) {
                fail!(
                    Input,
                    "nothing was published, because of {id}: {cause}; `--withhold {id}` publishes the rest"
                );
            }
            let listed = ListedRecord::of(
                &entry,
                &json::read_file(&path, json::MAX_BYTES)?,
                Some(seller),
            );
            self.copies
                .push((path, listed.file.clone(), listed.sha256.clone()));
            self.index.records.push(listed);
            added += 1;
        }
        Ok(added)
    }

    /// Every file that the public folder is to hold below its day folders.
    pub fn files(&self) -> BTreeSet<String> {
        let lists = self
            .index
            .days
            .iter()
            .filter(|_| self.digests_dir == self.out)
            .map(|day| DigestList::file(day.day));
        self.index
            .records
            .iter()
            .map(|listed| listed.file.clone())
            .chain(lists)
            .collect()
    }

    /// Returns the new index, and how many records it has gained.
    pub fn write(mut self) -> Result<(Index, u64)> {
        self.policy.save(self.out)?;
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
        for list in &self.lists {
            put(
                self.digests_dir.join(DigestList::file(list.day)),
                &json::published(list),
            )?;
        }
        folders
            .iter()
            .try_for_each(|folder| durable::sync_folder(folder))?;

        self.index.policy = POLICY.to_owned();
        self.index.notified_sellers = self.policy.notified.len();
        self.index.days.sort_by_key(|listed| listed.day);
        self.index.records.sort_by_key(|listed| listed.id);
        durable::write_if_changed(&self.out.join(INDEX), &json::published(&self.index))?;
        Ok((self.index, self.added))
    }
}

/// The second copy of the root that vet402's scripts put on Tempo, once it has landed.
fn tempo_anchor(folder: &DayFolder) -> Result<Option<TempoAnchor>> {
    let path = folder.file("anchor-tempo-sent.json");
    let sent = json::load_if_present::<Value>(&path, json::MAX_BYTES)?
        .filter(|state| state["status"] == "sent");
    sent.map(|state| json::typed(&state)).transpose().at(&path)
}
