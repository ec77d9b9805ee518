//! What one run changes in one day of the public folder, and the writing of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    document::MAX_PUBLISHED_FILE_BYTES,
    ensure,
    host::{Reporter, Step},
    primitives::{AtPath, Day, RecordId, Result, parent_folder, sha256_hex},
    public::Chunk,
};

use crate::{
    io::{create_private_folder, durable, read_file},
    publisher::store::{DayFolder, layout},
};

/// Where the bytes of a public file come from.
pub(super) enum Source {
    Bytes(Vec<u8>),
    /// A working file, and the hash that it had when it was checked.
    Copy(PathBuf, String),
    /// Some lines of a working chunk.
    Excerpt(DayFolder, Chunk, Vec<usize>),
}

impl Source {
    fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Excerpt(folder, chunk, lines) => Ok(pick(&folder.lines(&chunk)?.each(), &lines)),
            Self::Copy(path, hash) => {
                let bytes = read_file(&path, MAX_PUBLISHED_FILE_BYTES)?;
                ensure!(
                    sha256_hex(&bytes) == hash,
                    Conflict,
                    "{} changed while it was being published",
                    path.display()
                );
                Ok(bytes)
            }
        }
    }
}

pub(super) fn pick(all: &[&[u8]], lines: &[usize]) -> Vec<u8> {
    Vec::from_iter(lines.iter().map(|&line| all[line])).concat()
}

#[derive(Default)]
pub(super) struct Changes {
    pub writes: BTreeMap<PathBuf, Source>,
    /// The files of the day's folder that nothing lists.
    pub strays: Vec<PathBuf>,
    /// What an interrupted run has left there.
    pub leftovers: Vec<PathBuf>,
    /// How many records become public for the first time.
    pub added: u64,
    /// How many files that had been published are restored.
    pub restored: usize,
    /// How many of those had only had their line ends changed.
    pub line_ends: usize,
    /// The records whose seller's text keeps them private, by the reason.
    pub unfit: BTreeMap<String, Vec<RecordId>>,
    /// The later failures of each told seller whose wait is to start.
    pub announced: BTreeMap<String, BTreeSet<RecordId>>,
    pub warnings: Vec<String>,
}

impl Changes {
    pub fn are_none(&self) -> bool {
        self.writes.is_empty() && self.strays.is_empty()
    }

    /// Writes the files. The strays go to the working `folder`.
    pub fn apply(&mut self, folder: &Path, day: Day, reporter: &Reporter) -> Result<()> {
        self.leftovers
            .iter()
            .try_for_each(|path| durable::remove(path))?;
        for path in &self.strays {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let kept = stray_path(folder, &format!("{day}-{name}"))?;
            fs::copy(path, &kept).at(path)?;
            durable::remove(path)?;
            self.warnings.push(format!(
                "{} is not in the index, and was moved to {}",
                path.display(),
                kept.display()
            ));
        }
        let total = self.writes.len();
        let mut folders = BTreeSet::new();
        for (done, (path, source)) in std::mem::take(&mut self.writes).into_iter().enumerate() {
            reporter.count(Step::PublishFiles, done, total);
            let folder = parent_folder(&path);
            if folders.insert(folder.to_owned()) {
                fs::create_dir_all(folder).at(folder)?;
            }
            durable::replace(&path, &source.into_bytes()?)?;
        }
        if total > 0 {
            reporter.count(Step::PublishFiles, total, total);
        }
        folders
            .iter()
            .try_for_each(|folder| durable::sync_folder(folder))
    }
}

/// A name that is free in the working folder's place for what was taken out of the public one.
pub(super) fn stray_path(folder: &Path, name: &str) -> Result<PathBuf> {
    let strays = layout::STRAYS.below(folder);
    create_private_folder(&strays)?;
    let numbered = (2..).map(|number| format!("{number}-{name}"));
    let mut paths = std::iter::once(name.to_owned())
        .chain(numbered)
        .map(|name| strays.join(name));
    Ok(paths
        .find(|path| !path.exists())
        .expect("the numbers do not end"))
}
