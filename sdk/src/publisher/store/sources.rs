//! The hashes of a day's inputs, kept so that a later edit of one cannot go unnoticed.

use std::path::{Path, PathBuf};

use alloy_primitives::hex;
use jiff::Timestamp;
use observation_roots_core::{
    ensure, json,
    os::read_file,
    primitives::{AtPath, Day, Error, Kind, Result, Version, iso_time, parent_folder},
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};

use super::day::DayFolder;
use crate::io::{durable, load_json_if_present, sha256_of_file, sorted_names};

const SOURCES: &str = "sources.json";
const KIND: &str = "vet402-day-sources";
const BUILD: &str = "build.json";
const MAX_LEDGER_BYTES: usize = 200_000_000;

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

/// Marks a day as built by us, and so as having no memo that its journal does not know of.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Build {
    version: Version<1>,
    sources_dir: String,
}

/// An input, and its hash from before it was read.
pub(crate) struct HashedInput {
    path: PathBuf,
    sha256: String,
}

impl HashedInput {
    pub fn hash(path: &Path, kind: Kind) -> Result<Self> {
        let found = path.metadata().at(path)?;
        let is_file = found.is_file() || (found.is_dir() && !kind.is_signed());
        let name = path.file_name().and_then(|name| name.to_str());
        ensure!(
            is_file && name.is_some_and(is_bare),
            Input,
            "{}: the input must be a plain file that is not hidden, since it is hashed again later",
            path.display()
        );
        Ok(Self {
            path: std::path::absolute(path).at(path)?,
            sha256: hash_input(path)?,
        })
    }
}

impl DayFolder {
    pub fn save_sources(&self, input: &HashedInput, open_day: bool) -> Result<()> {
        let path = &input.path;
        ensure!(
            hash_input(path)? == input.sha256,
            Input,
            "{} changed while it was being read",
            path.display()
        );
        let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().display().to_string();
        let sources = Sources {
            kind: KIND.to_owned(),
            version: Version,
            day: self.day,
            open_day,
            built_at: iso_time(Timestamp::now()),
            files: vec![SourceFile {
                dataset: text(path.file_stem()),
                file: text(path.file_name()),
                scope: Scope::File,
                sha256: input.sha256.clone(),
            }],
        };
        let build = Build {
            version: Version,
            sources_dir: parent_folder(path).display().to_string(),
        };
        durable::replace(&self.file(SOURCES), &json::published(&sources))?;
        durable::replace(&self.file(BUILD), &json::published(&build))
    }

    pub fn is_ours(&self) -> bool {
        self.file(BUILD).exists()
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
    /// where they were at the build.
    pub fn check_sources(&self, sources_dir: Option<&Path>) -> Result<()> {
        let listing = self.file(SOURCES);
        let shown = listing.display();
        let build: Option<Build> = load_json_if_present(&self.file(BUILD), json::MAX_BYTES)?;
        let Some(sources) = self.sources()? else {
            ensure!(
                build.is_none(),
                Input,
                "{shown} is missing; restore it from a backup"
            );
            return Ok(());
        };
        ensure!(
            sources.kind == KIND && sources.day == self.day && !sources.files.is_empty(),
            Input,
            "{shown} does not list the sources of {}",
            self.day
        );
        let built_from = build.as_ref().map(|build| Path::new(&build.sources_dir));
        let Some(folder) = sources_dir.or(built_from) else {
            return Err(Error::SourcesUnknown { listing });
        };
        for source in &sources.files {
            ensure!(
                is_bare(&source.file),
                Input,
                "{shown}: {:?} is not a bare name",
                source.file
            );
            let path = folder.join(&source.file);
            let found = match source.scope {
                Scope::File => hash_input(&path)?,
                Scope::DayPurchases => hash_purchases(&path, self.day)?,
            };
            ensure!(
                found == source.sha256,
                Conflict,
                "{} has changed since {} was built from it; restore it or, if nothing has been \
                 sent for that day, delete the day's folder and build it again",
                path.display(),
                self.day
            );
        }
        Ok(())
    }

    fn sources(&self) -> Result<Option<Sources>> {
        load_json_if_present(&self.file(SOURCES), json::MAX_BYTES)
    }
}

fn is_bare(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\'])
}

/// The `.json` files of a folder of documents, by name.
pub(crate) fn documents_in(folder: &Path) -> Result<Vec<String>> {
    sorted_names(folder, |name| is_document(name).then(|| name.to_owned()))
}

/// The visible entries of a folder of documents that are not documents, by name.
pub(crate) fn others_in(folder: &Path) -> Result<Vec<String>> {
    sorted_names(folder, |name| {
        (!name.starts_with('.') && !is_document(name)).then(|| name.to_owned())
    })
}

fn is_document(name: &str) -> bool {
    is_bare(name) && name.to_lowercase().ends_with(".json")
}

fn hash_input(path: &Path) -> Result<String> {
    if !path.is_dir() {
        return hash_file(path);
    }
    let mut hasher = Sha256::new();
    for name in documents_in(path)? {
        hasher.update(format!("{}  {name}\n", hash_file(&path.join(&name))?));
    }
    Ok(hex::encode(hasher.finalize()))
}

fn hash_file(path: &Path) -> Result<String> {
    Ok(hex::encode(sha256_of_file(path)?.0))
}

fn hash_purchases(path: &Path, day: Day) -> Result<String> {
    #[derive(Deserialize)]
    struct Ledger<'a> {
        #[serde(borrow)]
        purchases: &'a RawValue,
    }
    let bytes = read_file(path, MAX_LEDGER_BYTES)?;
    let text = json::text(&bytes, MAX_LEDGER_BYTES).at(path)?;
    let ledger: Ledger = json::direct(&text).at(path)?;
    let prefix = format!("{day}|");
    let mut purchases = Vec::new();
    json::each_element(ledger.purchases.get().as_bytes(), |text| {
        let entry = json::parse(text.as_bytes())?;
        if entry["key"]
            .as_str()
            .is_some_and(|key| key.starts_with(&prefix))
        {
            purchases.push(entry);
        }
        Ok(())
    })
    .at(path)?;
    Ok(hex::encode(Sha256::digest(json::compact(
        &purchases.into(),
    ))))
}
