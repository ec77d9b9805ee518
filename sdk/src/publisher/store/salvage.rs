//! Reads what can still be read of a day's folder, be it a working or a public one.

use observation_roots_core::{
    primitives::{Kind, Result},
    public::{Item, MAX_CHUNK_BYTES},
};
use rayon::prelude::*;

use super::day::{BATCH, DayFolder};
use crate::io::{read_file, sorted_names};

impl DayFolder {
    /// The chunks that are there, whatever any list says.
    pub fn chunk_names(&self) -> Vec<String> {
        let is_chunk = |name: &str| name.starts_with("chunk-") && name.ends_with(".jsonl");
        let names = sorted_names(&self.path, |name| is_chunk(name).then(|| name.to_owned()));
        names.unwrap_or_default()
    }

    /// Has every core `examine` the items that can be parsed, and hands what it keeps to `take`.
    pub fn salvage<T: Send>(
        &self,
        kind: Kind,
        examine: impl Fn(Item) -> Option<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for batch in self.ids().unwrap_or_default().chunks(BATCH) {
            let kept = batch
                .par_iter()
                .filter_map(|&id| examine(self.item(id).ok()?));
            Vec::from_par_iter(kept)
                .into_iter()
                .try_for_each(&mut take)?;
        }
        for name in self.chunk_names() {
            let bytes = read_file(&self.file(&name), MAX_CHUNK_BYTES).unwrap_or_default();
            let lines = bytes.par_split(|&byte| byte == b'\n');
            let kept = lines.filter_map(|line| examine(Item::from_line(kind, line).ok()?));
            Vec::from_par_iter(kept)
                .into_iter()
                .try_for_each(&mut take)?;
        }
        Ok(())
    }
}
