use std::path::{Path, PathBuf};

use observation_roots_core::{
    ensure, json,
    leaf::Leaf,
    primitives::{AtPath, Day, Error, RecordId, Result, Summary, Version},
    public::{Chunk, Item, Lines, MAX_CHUNK_BYTES, MAX_INDEX_BYTES},
    record::Anchor,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::io::{load_json_if_present, read_file, read_inside, sorted_names};

pub(super) const MANIFEST: &str = "packed.json";
/// How many files are in memory at once.
pub(super) const BATCH: usize = 256;

/// One day's folder: a file for each record, or chunks and their manifest.
#[derive(Clone, Debug)]
pub(crate) struct DayFolder {
    pub day: Day,
    pub path: PathBuf,
}

/// What the records of a packed day would otherwise each say.
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub version: Version<1>,
    pub summary: Summary,
    pub network: String,
    pub chunks: Vec<Chunk>,
}

impl DayFolder {
    pub fn new(folder: &Path, day: Day) -> Self {
        let path = folder.join(day.to_string());
        Self { day, path }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn record_path(&self, id: RecordId) -> PathBuf {
        self.file(&id.file_name())
    }

    /// Gives `None` unless the day is packed.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        load_json_if_present(&self.file(MANIFEST), MAX_INDEX_BYTES)
    }

    pub fn lines(&self, chunk: &Chunk) -> Result<Lines> {
        let path = self.file(&chunk.file_name());
        let Some(bytes) = read_inside(&path, None, MAX_CHUNK_BYTES)? else {
            return Err(Error::NotFound {
                location: path.display().to_string(),
            });
        };
        chunk.check(&bytes).at(&path)?;
        Ok(Lines::of(bytes))
    }

    /// The records that have files, in sequence order.
    pub fn ids(&self) -> Result<Vec<RecordId>> {
        sorted_names(&self.path, RecordId::from_file_name)
    }

    pub fn item(&self, id: RecordId) -> Result<Item> {
        let path = self.record_path(id);
        let beside = self.file(&format!("{id}.json"));
        let leaf = Leaf::parse(&read_file(&path, json::MAX_BYTES)?).at(&path)?;
        ensure!(
            leaf.id() == id,
            Invalid,
            "{} holds record {}",
            path.display(),
            leaf.id()
        );
        let is_of_json = leaf.document_file() == Some(id.document_file());
        let document = (is_of_json && beside.exists())
            .then(|| json::kept_text(&read_file(&beside, json::MAX_BYTES)?).at(&beside));
        Ok(Item {
            leaf,
            document: document.transpose()?,
        })
    }

    /// Has every core `examine` the records, and hands the results to `take` in sequence order.
    pub fn scan<T: Send>(
        &self,
        examine: impl Fn(Item) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let Some(manifest) = self.manifest()? else {
            for batch in self.ids()?.chunks(BATCH) {
                let results: Vec<_> = batch
                    .par_iter()
                    .map(|&id| self.item(id).map(&examine))
                    .collect();
                for (&id, result) in batch.iter().zip(results) {
                    result?.and_then(&mut take).at(&self.record_path(id))?;
                }
            }
            return Ok(());
        };
        for chunk in &manifest.chunks {
            let lines = self.lines(chunk)?;
            let path = self.file(&chunk.file_name());
            let results: Vec<_> = lines
                .each()
                .into_par_iter()
                .map(|line| examine(Item::from_line(manifest.summary.kind(), line)?))
                .collect();
            for (number, result) in (1..).zip(results) {
                result.and_then(&mut take).map_err(|error| {
                    error.within(format_args!("{}: line {number}", path.display()))
                })?;
            }
        }
        Ok(())
    }

    pub fn first_leaf(&self) -> Result<Leaf> {
        let first = match self.manifest()? {
            Some(Manifest {
                summary, chunks, ..
            }) => chunks
                .first()
                .map(|chunk| Item::from_line(summary.kind(), self.lines(chunk)?.each()[0])),
            None => self.ids()?.first().map(|&id| self.item(id)),
        };
        Ok(first.ok_or_else(|| self.not_a_day())??.leaf)
    }

    /// What the day says of itself, unchecked.
    pub fn claim(&self) -> Result<Anchor> {
        let Some(manifest) = self.manifest()? else {
            return self
                .first_leaf()?
                .anchor_mut()
                .take()
                .ok_or_else(|| self.not_a_day());
        };
        let mut anchor = Anchor::pending(&manifest.summary, &manifest.network);
        if let Some(sent) = self.settled()? {
            anchor.mark(sent.signature.to_string(), sent.anchored_at);
        }
        Ok(anchor)
    }

    fn not_a_day(&self) -> Error {
        Error::Input(format!(
            "{} holds no records in a tree",
            self.path.display()
        ))
    }
}

/// The days that have been built, oldest first.
pub(crate) fn built_days(folder: &Path) -> Result<Vec<DayFolder>> {
    let days: Vec<Day> = sorted_names(folder, |name| name.parse().ok())?;
    Ok(days
        .into_iter()
        .map(|day| DayFolder::new(folder, day))
        .collect())
}
