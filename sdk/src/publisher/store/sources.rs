//! The hashes of a day's inputs, kept so that a later edit of one cannot go unnoticed.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use observation_roots_core::{
    ensure, json,
    primitives::{AtPath, Day, Error, Remedy, Result, Version, iso_time, parent_folder},
};
use serde::{Deserialize, Serialize};

use super::{
    day::{DayFolder, MANIFEST},
    input_hash::{HashedInput, hash_input, hash_purchases, hash_start},
    journal::Journal,
    origin::{BUILD, Build, InputPlace, MAX_LIST_BYTES, Origin},
};
use crate::{
    io::{durable, is_newer_format, load_json_if_present, read_file},
    publisher::input::{is_bare, is_json_name},
};

const SOURCES: &str = "sources.json";
const KIND: &str = "vet402-day-sources";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sources {
    kind: String,
    version: Version<1>,
    day: Day,
    open_day: bool,
    built_at: String,
    files: Vec<SourceFile>,
}

#[derive(Serialize, Deserialize)]
struct SourceFile {
    dataset: String,
    file: String,
    scope: Scope,
    sha256: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Scope {
    File,
    /// This covers only this day's entries, in a ledger that goes on growing.
    DayPurchases,
}

impl DayFolder {
    pub fn save_sources(
        &self,
        inputs: &[HashedInput],
        origin: Origin,
        open_day: bool,
    ) -> Result<()> {
        let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().display().to_string();
        let mut files = Vec::new();
        let mut places = Vec::new();
        for HashedInput { path, sha256 } in inputs {
            ensure!(
                hash_input(path, |_| true)? == *sha256,
                Input,
                "{} changed while it was being read",
                path.display()
            );
            files.push(SourceFile {
                dataset: text(path.file_stem()),
                file: text(path.file_name()),
                scope: Scope::File,
                sha256: sha256.clone(),
            });
            places.push(InputPlace {
                folder: parent_folder(path).display().to_string(),
                bytes: path.metadata().at(path)?.len(),
            });
        }
        let sources = Sources {
            kind: KIND.to_owned(),
            version: Version,
            day: self.day,
            open_day,
            built_at: iso_time(Timestamp::now()),
            files,
        };
        let build = Build {
            version: Version,
            sources_dir: places
                .first()
                .map(|first| first.folder.clone())
                .unwrap_or_default(),
            working_dir: Some(self.working_dir()?.display().to_string()),
            inputs: places,
            origin,
        };
        durable::replace(&self.file(SOURCES), &json::pretty(&sources))?;
        durable::replace(&self.file(BUILD), &json::pretty(&build))
    }

    /// Whether these are the day's first sources. Those of its late rows come after them.
    pub fn has_same_sources(&self, paths: &[PathBuf]) -> Result<bool> {
        let sources = self
            .sources()?
            .map(|sources| sources.files)
            .unwrap_or_default();
        let hashes = HashedInput::hash_all(paths)?;
        Ok(hashes.iter().map(|input| &input.sha256).eq(sources
            .iter()
            .take(paths.len())
            .map(|source| &source.sha256)))
    }

    /// Checks that the small files beside the records can be read, and that ours are all there.
    pub fn check_bookkeeping(&self) -> Result<()> {
        let build = self.build()?;
        let has_sources = self.sources()?.is_some();
        ensure!(
            has_sources || build.is_none(),
            Input,
            "{} is missing",
            self.file(SOURCES).display()
        );
        self.attempt(Journal::Memo)?;
        self.attempt(Journal::Account)?;
        self.receipt().map(drop)
    }

    /// Whether a later release has written to the folder, which must then not be taken for damaged.
    pub fn has_newer_format(&self) -> bool {
        let names = [
            BUILD,
            SOURCES,
            MANIFEST,
            &Journal::Memo.file_name(),
            &Journal::Account.file_name(),
        ];
        names.iter().any(|name| {
            is_newer_format(
                &read_file(&self.file(name), MAX_LIST_BYTES).unwrap_or_default(),
                1,
            )
        })
    }

    /// Whether the day came from any file that has one of these names.
    pub fn names_any_of(&self, paths: &[PathBuf]) -> Result<bool> {
        let sources = self
            .sources()?
            .map(|sources| sources.files)
            .unwrap_or_default();
        Ok(sources
            .iter()
            .any(|source| paths.iter().any(|path| path.ends_with(&source.file))))
    }

    pub(super) fn refuse_preview(&self) -> Result<()> {
        ensure!(
            !self.sources()?.is_some_and(|sources| sources.open_day),
            Input,
            "{} is a preview, built while the day was open; delete it and build the day again",
            self.path.display()
        );
        Ok(())
    }

    /// Checks that the inputs still hash the same. They are looked up in `sources_dir`, or else
    /// where they were at the build. Returns those that have only had rows added.
    pub fn check_sources(
        &self,
        sources_dir: Option<&Path>,
        may_have_grown: bool,
    ) -> Result<Vec<PathBuf>> {
        let listing = self.file(SOURCES);
        let shown = listing.display();
        let build = self.build()?;
        let Some(sources) = self.sources()? else {
            ensure!(
                build.is_none(),
                Input,
                "{shown} is missing; restore it from a backup"
            );
            return Ok(Vec::new());
        };
        // The chain's root vouches for such a day, and its input need not have survived.
        if build.as_ref().is_some_and(|build| build.origin.is_rebuilt) {
            return Ok(Vec::new());
        }
        ensure!(
            sources.kind == KIND
                && sources.day == self.day
                && (build.is_some() || !sources.files.is_empty()),
            Input,
            "{shown} does not list the sources of {}",
            self.day
        );
        let mut grown = Vec::new();
        for (number, source) in sources.files.iter().enumerate() {
            ensure!(
                is_bare(&source.file),
                Input,
                "{shown}: {:?} is not a bare name",
                source.file
            );
            let path = self.locate_source(number, source, sources_dir, build.as_ref())?;
            if source.is_unchanged(&path, self.day)? {
                continue;
            }
            let place = build.as_ref().and_then(|build| build.inputs.get(number));
            let start = place.and_then(|place| hash_start(&path, place.bytes));
            ensure!(
                may_have_grown && start.as_ref() == Some(&source.sha256),
                Conflict,
                "{} has changed since {} was built from it; restore it or, if nothing has been \
                 sent for that day, delete the day's folder and build it again",
                path.display(),
                self.day
            );
            grown.push(path);
        }
        Ok(grown)
    }

    /// Those of the day's inputs that are still there.
    pub fn surviving_sources(&self, sources_dir: Option<&Path>) -> Result<Vec<PathBuf>> {
        let build = self.build()?;
        let sources = self
            .sources()?
            .map(|sources| sources.files)
            .unwrap_or_default();
        let bare = sources
            .iter()
            .enumerate()
            .filter(|(_, source)| is_bare(&source.file));
        let paths = bare.flat_map(|(number, source)| {
            self.locate_source(number, source, sources_dir, build.as_ref())
        });
        Ok(paths.filter(|path| path.is_file()).collect())
    }

    fn locate_source(
        &self,
        number: usize,
        source: &SourceFile,
        sources_dir: Option<&Path>,
        build: Option<&Build>,
    ) -> Result<PathBuf> {
        match (sources_dir, build) {
            (Some(folder), _) => Ok(folder.join(&source.file)),
            (None, Some(build)) => Ok(build.locate(number, &source.file, &self.working_dir()?)),
            (None, None) => Err(Error::Input(format!(
                "{} names input files",
                self.file(SOURCES).display()
            ))
            .with_remedy(Remedy::NameSources)),
        }
    }

    fn sources(&self) -> Result<Option<Sources>> {
        load_json_if_present(&self.file(SOURCES), MAX_LIST_BYTES)
    }

    fn working_dir(&self) -> Result<PathBuf> {
        std::path::absolute(parent_folder(&self.path)).at(&self.path)
    }
}

impl SourceFile {
    fn is_unchanged(&self, path: &Path, day: Day) -> Result<bool> {
        Ok(match self.scope {
            Scope::DayPurchases => hash_purchases(path, day)? == self.sha256,
            // The first release took only the JSON files of a folder.
            Scope::File => {
                hash_input(path, |_| true)? == self.sha256
                    || (path.is_dir() && hash_input(path, is_json_name)? == self.sha256)
            }
        })
    }
}
