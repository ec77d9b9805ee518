//! What a build has to tell about its rows, summed up so that a large day's report stays short.

use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Notes {
    /// Each note has the first line that it applies to, and the number of other such lines.
    lines: BTreeMap<String, (usize, usize)>,
}

impl Notes {
    pub fn add(&mut self, line: usize, note: String) {
        self.lines
            .entry(note)
            .and_modify(|(_, others)| *others += 1)
            .or_insert((line, 0));
    }

    pub fn warnings(&self) -> Vec<String> {
        let describe = |(note, &(line, others)): (&String, &(usize, usize))| match others {
            0 => format!("line {line}: {note}"),
            _ => format!("line {line} and {others} more: {note}"),
        };
        self.lines.iter().map(describe).collect()
    }
}
