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

use super::decision::Decision;
use crate::io::{create_private_folder, durable, is_newer_format, read_inside};

const MAX_FILE_BYTES: usize = 1_000_000_000;

pub(crate) struct Decisions {
    /// The file and its copy.
    paths: [PathBuf; 2],
    is_dry: bool,
    by_root: BTreeMap<(Day, Option<Root>), Decision>,
}

impl Decisions {
    /// `folder` is the working folder. Nothing is ever written if the run `is_dry`.
    pub fn open(path: &Path, folder: &Path, is_dry: bool) -> Result<Self> {
        let mut decisions = Self {
            paths: [path.to_owned(), folder.join("private/decisions.jsonl")],
            is_dry,
            by_root: BTreeMap::new(),
        };
        let [file, copy] = [read_lines(path)?, read_lines(&decisions.paths[1])?];
        let only_in_copy = lines_missing(&copy, &file);
        if !is_dry {
            append(path, &only_in_copy)?;
            append(&decisions.paths[1], &lines_missing(&file, &copy))?;
        }
        for (_, decision) in file.iter().chain(only_in_copy) {
            decisions.learn(decision.clone());
        }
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
        let line = (
            serde_json::to_string(&decision).expect("it is plain JSON"),
            decision,
        );
        for path in self.paths.iter().filter(|_| !self.is_dry) {
            append(path, &[&line])?;
        }
        self.learn(line.1);
        Ok(())
    }

    fn learn(&mut self, decision: Decision) {
        let day = decision.day;
        let known = self.by_root.entry((day, decision.root));
        known.or_insert(Decision::new(day)).add(decision);
    }
}

/// A decision, with its text.
type Line = (String, Decision);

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
            Ok(decision) => lines.push((line.to_owned(), decision)),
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

fn lines_missing<'a>(lines: &'a [Line], from: &[Line]) -> Vec<&'a Line> {
    let present = BTreeSet::from_iter(from.iter().map(|(text, _)| text));
    lines
        .iter()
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
