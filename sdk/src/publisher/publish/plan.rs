//! What one run adds to the public folder, and the writing of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    deployment::Deployment,
    ensure,
    host::Step,
    json,
    os::read_file,
    primitives::{AtPath, Error, Hash32, RecordId, Result, Version, parent_folder, sha256_hex},
    public::{Chunk, DigestList, INDEX, Index, ListedDay},
};
use serde::{Deserialize, Serialize};

use super::{
    line_ends::protect_line_ends, options::PublishOptions, policy::Policy, sellers::POLICY,
};
use crate::{
    io::{durable, load_json_if_present},
    publisher::store::DayFolder,
};

const SETTLED: &str = "published.json";

/// A new public chunk.
pub(super) struct Excerpt {
    pub file: String,
    pub folder: DayFolder,
    pub source: Chunk,
    pub lines: Vec<usize>,
}

impl Excerpt {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(pick(&self.folder.lines(&self.source)?.each(), &self.lines))
    }
}

pub(super) fn pick(all: &[&[u8]], lines: &[usize]) -> Vec<u8> {
    lines
        .iter()
        .map(|&line| all[line])
        .collect::<Vec<_>>()
        .concat()
}

/// Says that a day has nothing more to release under a policy, which spares reading it each night.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Settled {
    version: Version<1>,
    policy: Hash32,
    published: u32,
}

impl Settled {
    pub fn new(policy: Hash32, listed: &ListedDay) -> Self {
        Self {
            version: Version,
            policy,
            published: listed.published,
        }
    }

    pub fn holds(folder: &DayFolder, policy: Hash32, listed: &ListedDay) -> Result<bool> {
        Ok(
            load_json_if_present(&folder.file(SETTLED), json::MAX_BYTES)?
                == Some(Self::new(policy, listed)),
        )
    }

    pub fn save(&self, folder: &DayFolder) -> Result<()> {
        durable::write(&folder.file(SETTLED), &json::published(self))
    }
}

pub(super) struct Plan<'a> {
    pub index: Index,
    pub policy: Policy,
    pub deployment: &'a Deployment,
    pub options: &'a PublishOptions,
    pub out: &'a Path,
    pub digests_dir: &'a Path,
    /// Each new file's working copy, public name and hash.
    pub copies: Vec<(PathBuf, String, String)>,
    pub excerpts: Vec<Excerpt>,
    pub lists: Vec<(PathBuf, DigestList)>,
    pub settled: Vec<(DayFolder, Settled)>,
    pub added: u64,
    /// The records whose seller's text keeps them private, by the reason.
    pub unfit: BTreeMap<String, Vec<RecordId>>,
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
        protect_line_ends(self.out)?;
        let mut folders = BTreeSet::new();
        let reporter = &self.options.reporter;
        let files = self.copies.len() + self.excerpts.len() + self.lists.len();
        let mut written = 0;
        reporter.count(Step::PublishFiles, written, files);
        let mut put = |path: PathBuf, bytes: &[u8]| {
            let folder = parent_folder(&path);
            fs::create_dir_all(folder).at(folder)?;
            folders.insert(folder.to_owned());
            durable::replace(&path, bytes)?;
            written += 1;
            reporter.count(Step::PublishFiles, written, files);
            Ok::<_, Error>(())
        };
        for (source, name, hash) in &self.copies {
            let bytes = read_file(source, json::MAX_BYTES)?;
            ensure!(
                sha256_hex(&bytes) == *hash,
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
