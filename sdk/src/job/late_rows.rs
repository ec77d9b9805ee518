//! Looks for rows that have come for a closed day. Only an input whose size has changed is read.

use std::{fs, path::PathBuf};

use observation_roots_core::primitives::{Count, Day, Result};

use super::{night::Night, state::SeenInput};
use crate::{
    alerts::{Alert, AlertKind},
    publisher::store::late_path,
};

impl Night<'_> {
    /// A fault here is a warning, since such rows block nothing.
    pub fn keep_late_rows(&mut self) {
        let is_closed = |day: &Day| {
            self.listed.contains_key(day)
                || self
                    .folder(*day)
                    .settled_memo()
                    .is_ok_and(|memo| memo.is_some())
        };
        let newest_closed = self.history.keys().copied().rfind(is_closed);
        let days = self.inputs.range(self.job.first_day..).map(|(day, _)| *day);
        for day in Vec::from_iter(days.filter(|day| {
            (Some(*day) <= newest_closed || self.quiet.contains(day)) && !self.broken.contains(day)
        })) {
            if let Err(error) = self.keep_late_rows_of(day) {
                self.report.warnings.push(format!(
                    "{day}: its input could not be searched for late rows: {error}"
                ));
            }
        }
        self.report.late_rows = self.state.inputs.values().map(|seen| seen.late).sum();
    }

    fn keep_late_rows_of(&mut self, day: Day) -> Result<()> {
        let paths = self.inputs_of(day);
        let bytes = paths.iter().map(size_of_input).sum();
        let path = late_path(&self.job.folder, day);
        let seen = self.state.inputs.get(&day).copied();
        let are_kept =
            |seen: SeenInput| seen.late == 0 || path.metadata().is_ok_and(|file| file.len() > 0);
        let has_news = self.newly_paid.contains(&day);
        if !self.job.is_deep
            && !has_news
            && seen.is_some_and(|seen| seen.bytes == bytes && are_kept(seen))
        {
            return Ok(());
        }
        let known = seen.unwrap_or_default().late;
        let anchored = self.history.get(&day);
        let late =
            if !has_news && self.built.contains(&day) && self.folder(day).was_built_from(paths)? {
                known
            } else {
                let input = self.input_of(day)?;
                self.with_builder(day, anchored, |builder| {
                    builder.keep_late_rows(&input, anchored)
                })? as u64
            };
        self.state.inputs.insert(day, SeenInput { bytes, late });
        if late <= known {
            return Ok(());
        }
        let rows = Count(late - known, "late row");
        if self.is_dry {
            self.note_due(day, format_args!("{rows} to save"));
            return Ok(());
        }
        let message = format!(
            "{day}: {rows} could not be anchored; see {}",
            path.display()
        );
        self.state
            .outbox
            .add(Alert::new(AlertKind::LateRows, Some(day), &message));
        self.report.warnings.push(message);
        Ok(())
    }
}

/// A folder of documents counts with each of its files, even an empty one.
fn size_of_input(path: &PathBuf) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flatten()
            .flat_map(|entry| entry.metadata())
            .map(|file| 1 + file.len())
            .sum(),
        Err(_) => 1 + path.metadata().map_or(0, |file| file.len()),
    }
}
