//! Goes through the rows of all of a day's files.

use observation_roots_core::{
    host::{Reporter, Step},
    json,
    primitives::Result,
};
use rayon::prelude::*;

use super::{
    files::{Form, Input, require_within_limit},
    json_rows::each_json_row,
    recording::each_attempt,
    row::{Content, Place, RawRow},
    text::start_of_text,
};
use crate::io::read_file;

/// How much input is in memory at once.
const BATCH_BYTES: usize = 1_000_000;
const BATCH_ROWS: usize = 4_096;

impl Input {
    /// Refuses an input that has more rows than a day may.
    fn count_rows(&self) -> Result<usize> {
        if let Some(selection) = &self.selection {
            return Ok(selection.keys.len());
        }
        let mut count = 0;
        self.each_row(|row| {
            count += 1;
            require_within_limit(self.path(row.place), count)
        })?;
        Ok(count)
    }

    /// Has every core `convert` the rows, and hands the results to `take` in order.
    pub fn scan<T: Send>(
        &self,
        reporter: &Reporter,
        convert: impl Fn(&RawRow) -> T + Sync,
        mut take: impl FnMut(RawRow, T) -> Result<()>,
    ) -> Result<()> {
        let count = self.count_rows()?;
        reporter.count(Step::ReadRows, 0, count);
        let mut done = 0;
        let mut finish = |batch: Vec<RawRow>| {
            let results = Vec::from_par_iter(batch.par_iter().map(&convert));
            done += batch.len();
            reporter.count(Step::ReadRows, done, count);
            batch
                .into_iter()
                .zip(results)
                .try_for_each(|(row, result)| take(row, result))
        };
        let mut batch = Vec::new();
        let mut size = 0;
        self.each_row(|row| {
            if size >= BATCH_BYTES || batch.len() >= BATCH_ROWS {
                size = 0;
                finish(std::mem::take(&mut batch))?;
            }
            size += row.content.text().len();
            batch.push(row);
            Ok(())
        })?;
        finish(batch)
    }

    pub fn each_row(&self, mut visit: impl FnMut(RawRow) -> Result<()>) -> Result<()> {
        let mut wanted = self.selection.clone();
        let unended = wanted
            .as_ref()
            .map(|wanted| wanted.unended.clone())
            .unwrap_or_default();
        for (file, (path, form)) in (0..).zip(&self.files) {
            let mut rows = 0;
            let mut visit_line = |line: usize, content| {
                let line = line.try_into().unwrap_or(u32::MAX);
                let mut raw = RawRow {
                    place: Place { file, line },
                    index: rows,
                    key: None,
                    content,
                };
                if let Some(wanted) = &mut wanted {
                    raw.key = wanted.take(self.key_of(&raw)?);
                    if raw.key.is_none() {
                        rows += usize::from(!wanted.renumbers);
                        return Ok(());
                    }
                }
                rows += 1;
                visit(raw)
            };
            match form {
                Form::JsonRows => each_json_row(path, &mut visit_line)?,
                Form::Recording => each_attempt(path, &unended, &mut visit_line)?,
                Form::Kept(rows) => rows
                    .iter()
                    .try_for_each(|row| visit_line(0, Content::Json(row.clone().into())))?,
                Form::Table(table) => table.each_row(path, &mut visit_line)?,
                Form::File => visit_line(0, Content::File)?,
                Form::Document => {
                    // A document is kept byte for byte, unless it has to be unpacked.
                    let bytes = match path.extension().is_some_and(|last| last == "gz") {
                        true => start_of_text(path, json::MAX_BYTES + 1)?,
                        false => read_file(path, json::MAX_BYTES)?,
                    };
                    visit_line(0, Content::Json(bytes))?;
                }
            }
        }
        Ok(())
    }
}
