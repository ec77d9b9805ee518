//! What the steps of one pass share.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::Ordering,
};

use super::{
    archive::Archive, auditor::Auditor, day_result::DayResult, findings::Findings, memory::Memory,
};
use crate::primitives::{Day, Hash32, Result};

/// One pass, while it is under way.
pub(super) struct Passing<'a> {
    pub auditor: Auditor<'a>,
    pub earlier: &'a Memory,
    pub archive: &'a dyn Archive,
    /// It becomes the next pass's.
    pub memory: Memory,
    /// For each day, the hash of all that its result rests on, apart from its files and the chain.
    pub bases: BTreeMap<Day, Hash32>,
    /// The days that have been read in this pass.
    pub results: BTreeMap<Day, DayResult>,
    /// Those of them that have been held to the chain too.
    pub checked: BTreeSet<Day>,
    pub across_days: Findings,
}

impl Passing<'_> {
    /// Audits a day in full.
    pub async fn check(&mut self, day: Day) -> Result<()> {
        let auditor = &self.auditor;
        let listed = &auditor.listing.days[&day];
        let earlier = self.earlier.earlier(day, listed.day.root);
        let result = auditor.check_in_full(listed, &earlier, true).await?;
        auditor
            .records_done
            .fetch_add(listed.count(), Ordering::Relaxed);
        self.results.insert(day, result);
        self.checked.insert(day);
        Ok(())
    }
}
