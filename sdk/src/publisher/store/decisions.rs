//! The file of decisions, to which lines are only ever added. It lies outside both folders, so that
//! it outlives them. The working folder has a copy, and each gives the other the lines that it lacks.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure, json,
    primitives::{AtPath, Day, Result, Root, Summary, parent_folder},
};
use serde::{Deserialize, Serialize};

use super::{
    choices::{Choice, Choices},
    decision::Decision,
    layout,
};
use crate::io::{create_private_folder, durable, is_newer_format, read_inside};

const MAX_FILE_BYTES: usize = 1_000_000_000;

pub(crate) struct Decisions {
    /// The file and its copy.
    paths: [PathBuf; 2],
    is_dry: bool,
    by_root: BTreeMap<(Day, Option<Root>), Decision>,
    pub choices: Choices,
}

impl Decisions {
    /// Where the file is, unless another is named: beside the working `folder`.
    pub fn usual_path(folder: &Path) -> Result<PathBuf> {
        let folder = std::path::absolute(folder).at(folder)?;
        Ok(folder
            .components()
            .as_path()
            .with_added_extension("decisions.jsonl"))
    }

    /// `folder` is the working folder. Nothing is ever written if the run `is_dry`.
    pub fn open(path: &Path, folder: &Path, is_dry: bool) -> Result<Self> {
        let mut decisions = Self {
            paths: [path.to_owned(), layout::DECISIONS_COPY.below(folder)],
            is_dry,
            by_root: BTreeMap::new(),
            choices: Choices::default(),
        };
        let [file, copy] = [read_lines(path)?, read_lines(&decisions.paths[1])?];
        // A command that has no config writes to the usual place.
        let usual = Self::usual_path(folder)?;
        let by_hand = if usual == std::path::absolute(path).at(path)? {
            Vec::new()
        } else {
            read_lines(&usual)?
        };
        let mut seen = BTreeSet::new();
        let all = Vec::from_iter(
            file.iter()
                .chain(&copy)
                .chain(&by_hand)
                .filter(|(text, _)| seen.insert(text)),
        );
        if !is_dry {
            append(path, &lines_missing(&all, &file))?;
            append(&decisions.paths[1], &lines_missing(&all, &copy))?;
        }
        let mut entries = Vec::from_iter(all.into_iter().map(|(_, entry)| entry.clone()));
        // A line that a backup has brought back late must not undo a newer one.
        entries.sort_by_key(|entry| match entry {
            Entry::Root(_) => None,
            Entry::Choice(choice) => Some((choice.revision, choice.at)),
        });
        entries.into_iter().for_each(|entry| decisions.learn(entry));
        Ok(decisions)
    }

    pub fn path(&self) -> &Path {
        &self.paths[0]
    }

    pub fn of(&self, summary: &Summary) -> Option<&Decision> {
        self.by_root.get(&(summary.day, Some(summary.root)))
    }

    /// Whether the job has ever built `day` with rows of other days.
    pub fn has_late_rows_in(&self, day: Day) -> bool {
        let mut all = self.by_root.values();
        all.any(|decision| decision.day == day && !decision.late.is_empty())
    }

    pub fn kept_rows(&self, day: Day) -> &[String] {
        self.by_root
            .get(&(day, None))
            .map_or(&[], |decision| &decision.kept)
    }

    pub fn days(&self) -> impl Iterator<Item = Day> {
        self.by_root.keys().map(|(day, _)| *day)
    }

    /// Returns once the decision is on disk.
    pub fn add(&mut self, decision: Decision) -> Result<()> {
        self.enter(Entry::Root(Box::new(decision)))
    }

    /// The same for a choice, unless it changes nothing.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        match choice.is_empty() {
            true => Ok(()),
            false => self.enter(Entry::Choice(Box::new(choice))),
        }
    }

    fn enter(&mut self, entry: Entry) -> Result<()> {
        let line = (
            serde_json::to_string(&entry).expect("it is plain JSON"),
            entry,
        );
        for path in self.paths.iter().filter(|_| !self.is_dry) {
            append(path, &[&line])?;
        }
        self.learn(line.1);
        Ok(())
    }

    fn learn(&mut self, entry: Entry) {
        match entry {
            Entry::Choice(choice) => self.choices.add(*choice),
            Entry::Root(decision) => {
                let day = decision.day;
                let known = self.by_root.entry((day, decision.root));
                known.or_insert(Decision::new(day)).add(*decision);
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Root(Box<Decision>),
    Choice(Box<Choice>),
}

/// An entry, with its text.
type Line = (String, Entry);

/// A line that a crash has cut short was never acted on, and is passed over.
fn read_lines(path: &Path) -> Result<Vec<Line>> {
    let bytes = read_inside(path, None, MAX_FILE_BYTES)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = Vec::new();
    for line in json::text(text.as_bytes(), MAX_FILE_BYTES)
        .at(path)?
        .lines()
        .map(str::trim)
    {
        match json::direct(line) {
            Ok(entry) => lines.push((line.to_owned(), entry)),
            Err(_) => ensure!(
                !is_newer_format(line.as_bytes(), 1),
                Input,
                "{} has been written by a later release; upgrade this one",
                path.display()
            ),
        }
    }
    Ok(lines)
}

fn lines_missing<'a>(lines: &[&'a Line], from: &[Line]) -> Vec<&'a Line> {
    let present = BTreeSet::from_iter(from.iter().map(|(text, _)| text));
    lines
        .iter()
        .copied()
        .filter(|(text, _)| !present.contains(text))
        .collect()
}

fn append(path: &Path, lines: &[&Line]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    create_private_folder(parent_folder(path))?;
    let text = String::from_iter(lines.iter().flat_map(|(text, _)| [text, "\n"]));
    durable::append_lines(path, text.as_bytes())
}
