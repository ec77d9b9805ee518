//! Finds the rows of a closed day's input that are in no record, and keeps them.

use std::collections::BTreeSet;

use observation_roots_core::{
    os::read_file,
    primitives::{Error, Result, Summary, parent_folder},
};

use super::builder::Builder;
use crate::{
    io::{create_private_folder, durable, salvage_json_lines},
    publisher::{
        input::Input,
        store::{DayFolder, LeftOutRow, late_path},
    },
};

impl Builder<'_> {
    /// Returns how many late rows are kept for the day in all. `anchored` is its root, if it has one.
    pub fn keep_late_rows(&self, input: &Input, anchored: Option<&Summary>) -> Result<usize> {
        let path = late_path(self.folder, self.day);
        let hashes = |path| salvage_json_lines(path).map(|row: LeftOutRow| row.sha256);
        let set_aside_path = DayFolder::new(self.folder, self.day).set_aside_path();
        let set_aside = BTreeSet::from_iter(hashes(&set_aside_path));
        let mut kept = BTreeSet::from_iter(hashes(&path));
        let in_root = match anchored {
            Some(summary) => self.history().identities(summary)?,
            None => Vec::new(),
        };
        // Each record accounts for one row, so a second row with its payment is late.
        let mut in_root = BTreeSet::from_iter(in_root);

        let reader = self.row_reader();
        let mut added = Vec::new();
        input.scan(
            &self.options.reporter,
            |raw| reader.read(raw, input),
            |raw, row| {
                let reason = match row {
                    Ok(row) if in_root.remove(&row.identity) => return Ok(()),
                    Ok(_) => "it came after its day was closed".to_owned(),
                    Err(Error::Input(reason) | Error::Invalid(reason)) => reason,
                    Err(reason @ Error::NoTransaction { .. }) => reason.to_string(),
                    Err(other) => return Err(other),
                };
                let hash = LeftOutRow::hash(&raw, input);
                if !set_aside.contains(&hash) && kept.insert(hash) {
                    added.extend(LeftOutRow::new(&raw, input, reason, &self.keys).to_line());
                }
                Ok(())
            },
        )?;
        if !added.is_empty() && !self.circumstances.is_dry {
            let mut all = match path.exists() {
                true => read_file(&path, usize::MAX - 1)?,
                false => Vec::new(),
            };
            if all.last().is_some_and(|&last| last != b'\n') {
                all.push(b'\n');
            }
            all.extend(added);
            create_private_folder(parent_folder(&path))?;
            durable::write(&path, &all)?;
        }
        Ok(kept.len())
    }
}
