//! What a build has to tell about its rows, summed up so that a large day's report stays short.

use std::collections::BTreeMap;

use crate::publisher::input::{Input, Place};

#[derive(Default)]
pub(crate) struct Notes {
    /// Each note has the first row that it applies to, and the number of other such rows.
    rows: BTreeMap<String, (Place, usize)>,
}

impl Notes {
    pub fn add(&mut self, place: Place, note: String) {
        self.rows
            .entry(note)
            .and_modify(|(_, others)| *others += 1)
            .or_insert((place, 0));
    }

    pub fn warnings(&self, input: &Input) -> Vec<String> {
        self.describe(|place| input.name(place))
    }

    pub fn describe(&self, name: impl Fn(Place) -> String) -> Vec<String> {
        let describe = |(note, &(place, others)): (&String, &(Place, usize))| match others {
            0 => format!("{}: {note}", name(place)),
            _ => format!("{} and {others} more: {note}", name(place)),
        };
        self.rows.iter().map(describe).collect()
    }
}
