//! The publisher's private working folder, with one folder a day.

mod contents;
mod day;
pub(crate) mod durable;
pub(crate) mod journal;
pub(crate) mod key_file;
mod private;
pub(crate) mod sources;
mod writer;

use std::{fs, path::Path};

pub(crate) use self::{
    contents::Contents,
    day::{DayFolder, Manifest},
    private::{Private, Sealed},
    writer::{DayWriter, Layout},
};
use crate::{Day, Result, error::AtPath};

/// The days that have been built, oldest first.
pub(crate) fn built_days(folder: &Path) -> Result<Vec<DayFolder>> {
    let days: Vec<Day> = sorted_names(folder, |name| name.parse().ok())?;
    Ok(days
        .into_iter()
        .map(|day| DayFolder::new(folder, day))
        .collect())
}

/// What `parse` makes of the names in a folder, in order.
pub(crate) fn sorted_names<T: Ord>(
    folder: &Path,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Vec<T>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        found.extend(parse(&entry.at(folder)?.file_name().to_string_lossy()));
    }
    found.sort_unstable();
    Ok(found)
}
