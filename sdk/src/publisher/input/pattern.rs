//! Finds each day's input files by a pattern such as `logs/{day}-*.jsonl.gz`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure,
    primitives::{Day, Result},
};
use regex::Regex;

use super::files::visible_names;
use crate::io::real_path;

/// What stands for the date.
const DAY: &str = "{day}";

#[derive(Clone, Debug)]
pub(crate) struct InputPattern {
    /// Its name is taken as it is, even if it has a `*` in it.
    base: PathBuf,
    pattern: PathBuf,
}

impl InputPattern {
    pub fn new(base: &Path, pattern: &Path) -> Result<Self> {
        ensure!(
            pattern.to_string_lossy().contains(DAY),
            Input,
            "input must hold {DAY}, which stands for the date"
        );
        Ok(Self {
            base: base.to_owned(),
            pattern: pattern.to_owned(),
        })
    }

    /// Where a day's input is looked for.
    pub fn of(&self, day: Day) -> PathBuf {
        self.base.join(
            self.pattern
                .to_string_lossy()
                .replace(DAY, &day.to_string()),
        )
    }

    /// Whether the files that a recorder writes into `folder` could be among the input.
    pub fn reaches(&self, folder: &Path) -> bool {
        let plain = self
            .pattern
            .iter()
            .take_while(|part| matcher(&part.to_string_lossy()).is_none());
        let top = real_path(&self.base.join(PathBuf::from_iter(plain)));
        top.is_ok_and(|top| real_path(folder).is_ok_and(|folder| folder.starts_with(top)))
    }

    /// Every day's files in order of name, from one look into each folder.
    pub fn find_all(&self) -> Result<BTreeMap<Day, Vec<PathBuf>>> {
        let mut found = vec![(self.base.clone(), None)];
        for part in &self.pattern {
            let Some(wanted) = matcher(&part.to_string_lossy()) else {
                found.iter_mut().for_each(|(path, _)| path.push(part));
                continue;
            };
            let mut below = Vec::new();
            for (folder, day) in found.iter().filter(|(folder, _)| folder.is_dir()) {
                for name in visible_names(folder)? {
                    below.extend(day_in(&name, &wanted, *day).map(|day| (folder.join(name), day)));
                }
            }
            found = below;
        }
        let mut by_day = BTreeMap::<_, Vec<_>>::new();
        for (path, day) in found {
            if let Some(day) = day.filter(|_| path.exists()) {
                by_day.entry(day).or_default().push(path);
            }
        }
        Ok(by_day)
    }
}

/// Gives `None` for a part of the pattern that is a plain name.
fn matcher(part: &str) -> Option<Regex> {
    let plain = regex::escape(part);
    let wild = plain
        .replace(&regex::escape(DAY), "([0-9]{4}-[0-9]{2}-[0-9]{2})")
        .replace("\\*", ".*?")
        .replace("\\?", ".");
    Regex::new(&format!("^{wild}$"))
        .ok()
        .filter(|_| wild != plain)
}

/// If `name` matches, gives the day that it and the folders `above` it agree on, if they name one.
fn day_in(name: &str, wanted: &Regex, above: Option<Day>) -> Option<Option<Day>> {
    let mut day = above;
    for date in wanted.captures(name)?.iter().skip(1).flatten() {
        let named = date.as_str().parse().ok()?;
        if *day.get_or_insert(named) != named {
            return None;
        }
    }
    Some(day)
}
