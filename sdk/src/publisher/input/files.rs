//! The files of one day's input, and how each is to be read.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure, json,
    primitives::{AtPath, Digest, Hash32, Kind, Result},
    public::MAX_RECORDS,
};

use super::{
    recording::is_recording,
    row::{Content, Place, RawRow, RowKey, Selection},
    table::Table,
    text::start_of_text,
};
use crate::io::{sha256_of_file, sorted_names};

const MAX_NAMED_FOLDERS: usize = 20;
/// A file that holds nothing but blank lines or `[]` is no longer than this.
const LONGEST_EMPTY_FILE: usize = 1_000;

#[derive(Clone)]
pub(super) enum Form {
    JsonRows,
    /// The recorder has written it.
    Recording,
    Table(Table),
    /// The whole file is one JSON document.
    Document,
    /// The file is a document by its bytes, whatever they are.
    File,
    /// The file holds these rows among other things.
    Kept(Vec<String>),
}

#[derive(Clone)]
pub(crate) struct Input {
    /// The files and folders as they were named.
    pub named: Vec<PathBuf>,
    pub(super) files: Vec<(PathBuf, Form)>,
    /// What the files hold that the day leaves out.
    pub warnings: Vec<String>,
    kind: Kind,
    pub(super) selection: Option<Selection>,
}

impl Input {
    pub fn open(named: &[PathBuf], kind: Kind) -> Result<Self> {
        let mut input = Self {
            named: named.to_vec(),
            files: Vec::new(),
            warnings: Vec::new(),
            kind,
            selection: None,
        };
        for path in named {
            let found = path.metadata().at(path)?;
            let name = path.file_name().and_then(|name| name.to_str());
            ensure!(
                (found.is_file() || (found.is_dir() && !kind.is_signed()))
                    && name.is_some_and(is_bare),
                Input,
                "{}: the input must be a plain file that is not hidden, since it is hashed again later",
                path.display()
            );
            match (found.is_dir(), kind.is_signed()) {
                (true, _) => input.add_folder(path)?,
                (false, true) => input.add_observations(path)?,
                (false, false) => input.files.push((path.clone(), form_of_documents(path)?)),
            }
        }
        Ok(input)
    }

    /// Adds rows that are in no input any more, and that the file at `path` has kept. Returns the
    /// number that their places have as their file.
    pub fn add_kept(&mut self, path: &Path, rows: Vec<String>) -> u32 {
        self.files.push((path.to_owned(), Form::Kept(rows)));
        self.files.len() as u32 - 1
    }

    /// Adds the files of another day, which are read after these.
    pub fn append(&mut self, other: Self) {
        self.named.extend(other.named);
        self.files.extend(other.files);
    }

    /// The rows that are read, if not all are.
    pub fn selected(&self) -> Option<&BTreeSet<RowKey>> {
        self.selection.as_ref().map(|selection| &selection.keys)
    }

    pub fn select(self, selection: Selection) -> Self {
        let selection = Some(selection);
        Self { selection, ..self }
    }

    pub fn key_of(&self, raw: &RawRow) -> Result<RowKey> {
        let (path, form) = &self.files[raw.place.file as usize];
        Ok(match (raw.content.text(), form) {
            // A file is another leaf than a document with the same bytes.
            _ if matches!(raw.content, Content::File) => {
                RowKey::of(Hash32::sha256(format!("file {}", sha256_of_file(path)?)))
            }
            // A row that is too large to be read is known by its place.
            ([], _) => RowKey::of_row(
                format!("{}:{}", self.file_name(raw.place), raw.place.line).as_bytes(),
            ),
            (document, _) if !self.kind.is_signed() => {
                RowKey::of(Hash32::sha256(document.trim_ascii()))
            }
            (row, Form::Recording | Form::Kept(_)) => RowKey::of_made_row(row),
            (row, _) => RowKey::of_row(row),
        })
    }

    /// The name of a row's file, which stays the same when that is moved or gzipped.
    pub fn file_name(&self, place: Place) -> String {
        lasting_name(self.path(place))
    }

    pub fn file_names(&self) -> BTreeSet<String> {
        self.files
            .iter()
            .map(|(path, _)| lasting_name(path))
            .collect()
    }

    pub fn is_recorded(&self) -> bool {
        self.files
            .iter()
            .any(|(_, form)| matches!(form, Form::Recording))
    }

    pub fn is_from_recorder(&self, place: Place) -> bool {
        matches!(self.files[place.file as usize].1, Form::Recording)
    }

    fn add_observations(&mut self, path: &Path) -> Result<()> {
        if !has_extension(path, &["csv", "tsv"]) {
            let form = if is_recording(path)? {
                Form::Recording
            } else {
                Form::JsonRows
            };
            self.files.push((path.to_owned(), form));
        } else if !is_blank(path)? {
            let table = Table::open(path)?;
            let unknown = table.unknown_columns();
            if !unknown.is_empty() {
                let path = path.display();
                self.warnings.push(format!(
                    "{path}: these columns name no field, and are left out: {}",
                    unknown.join(", ")
                ));
            }
            self.files.push((path.to_owned(), Form::Table(table)));
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let mut left_out = 0;
        for name in visible_names(folder)? {
            let path = folder.join(&name);
            if path.is_file() {
                let form = if is_json_name(&name) {
                    Form::Document
                } else {
                    Form::File
                };
                self.files.push((path, form));
                continue;
            }
            left_out += 1;
            if left_out <= MAX_NAMED_FOLDERS {
                let path = path.display();
                self.warnings.push(format!(
                    "{path} is left out, because it is not a plain file"
                ));
            }
        }
        if left_out > MAX_NAMED_FOLDERS {
            let more = left_out - MAX_NAMED_FOLDERS;
            self.warnings.push(format!("the same goes for {more} more"));
        }
        require_within_limit(folder, self.files.len())
    }

    pub fn path(&self, place: Place) -> &Path {
        &self.files[place.file as usize].0
    }

    /// Names a row for a message.
    pub fn name(&self, place: Place) -> String {
        let path = self.path(place).display();
        match place.line {
            0 => path.to_string(),
            line => format!("{path}: line {line}"),
        }
    }

    /// Names a row in a message that is about the row at `from`.
    pub fn name_from(&self, place: Place, from: Place) -> String {
        let file = self.path(place).file_name().unwrap_or_default().display();
        match place.line {
            0 => file.to_string(),
            line if place.file == from.file => format!("line {line}"),
            line => format!("line {line} of {file}"),
        }
    }
}

fn lasting_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".gz").to_owned()
}

/// A name that says JSON is read as JSON, so a broken document is never anchored as a file.
fn form_of_documents(path: &Path) -> Result<Form> {
    let says_json = has_extension(path, &["json", "jsonl", "ndjson"]);
    let start = match start_of_text(path, json::MAX_BYTES + 1) {
        Err(_) if !says_json => return Ok(Form::File),
        start => start?,
    };
    if json::parse(&start).is_ok_and(|whole| whole.is_object()) {
        return Ok(Form::Document);
    }
    let first_line = start.trim_ascii_start().split(|&byte| byte == b'\n').next();
    let starts_with_a_row = first_line.is_some_and(|line| {
        Digest::bare(line).is_some() || json::parse(line).is_ok_and(|row| row.is_object())
    });
    let is_array = json::parse(&start).is_ok_and(|whole| whole.is_array());
    let holds_rows = says_json || starts_with_a_row || is_array || is_blank(path)?;
    Ok(if holds_rows {
        Form::JsonRows
    } else {
        Form::File
    })
}

/// Whether the name ends in one of these, before any `.gz`.
fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit_once('.');
    extension.is_some_and(|(_, extension)| extensions.contains(&extension))
}

fn is_blank(path: &Path) -> Result<bool> {
    let start = start_of_text(path, LONGEST_EMPTY_FILE)?;
    Ok(start.len() < LONGEST_EMPTY_FILE && start.trim_ascii().is_empty())
}

pub(super) fn require_within_limit(path: &Path, count: usize) -> Result<()> {
    ensure!(
        count <= MAX_RECORDS,
        Input,
        "{}: a day is limited to {MAX_RECORDS} records",
        path.display()
    );
    Ok(())
}

/// Whether a name is visible, and has no folder in it.
pub(crate) fn is_bare(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\'])
}

pub(crate) fn is_json_name(name: &str) -> bool {
    name.to_lowercase().ends_with(".json")
}

pub(crate) fn visible_names(folder: &Path) -> Result<Vec<String>> {
    sorted_names(folder, |name| {
        (!name.starts_with('.')).then(|| name.to_owned())
    })
}
