//! The state of a watch's pass, and its rereading of old days, since a host can change an old file and
//! leave the index alone.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{
    auditor::Auditor,
    day::{check_day, spot_check},
    day_result::{DayResult, SoundRecord},
    findings::Findings,
    watch_memory::{Archive, Memory},
};
use crate::{
    primitives::{Day, Hash32, Result},
    record::claims::funds_of,
};

/// A pass reads this many more of the earlier records than it has checked, on average. So the
/// rotation gains on a history that grows.
const RECORDS_TO_REREAD: usize = 1_000;
/// A day with few records still takes a few downloads.
const LEAST_RECORDS_A_DAY: usize = 30;
const DAYS_TO_SPOT_CHECK: usize = 8;

/// One pass, while it is under way.
pub(super) struct IncrementalAudit<'a> {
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

impl IncrementalAudit<'_> {
    /// Audits a day in full.
    pub async fn check(&mut self, day: Day) -> Result<()> {
        let auditor = &self.auditor;
        let listed = &auditor.listing.days[&day];
        let earlier = self.earlier.earlier(day, listed.day.root);
        let result = check_day(auditor, listed, &earlier, true).await?;
        auditor.report_records(day, result.sound.len());
        self.results.insert(day, result);
        self.checked.insert(day);
        Ok(())
    }

    /// Reads some days whole in their turn, and a little of others that the host cannot foresee.
    pub async fn look_back(&mut self) -> Result<()> {
        for day in self.days_to_reread() {
            self.reread(day).await?;
        }
        let drawn = self
            .auditor
            .machine
            .rng()
            .choose_multiple(self.days_left(), DAYS_TO_SPOT_CHECK);
        for day in drawn {
            if !spot_check(&self.auditor, &self.auditor.listing.days[&day], false).await {
                self.check(day).await?;
            }
        }
        Ok(())
    }

    /// The days that this pass has not read.
    fn days_left(&self) -> Vec<Day> {
        self.bases
            .keys()
            .copied()
            .filter(|day| !self.results.contains_key(day))
            .collect()
    }

    /// Reads a sound day's files again. Any surprise has the whole day checked.
    async fn reread(&mut self, day: Day) -> Result<()> {
        let listed = &self.auditor.listing.days[&day];
        let earlier = self.earlier.earlier(day, listed.day.root);
        let mut result = check_day(&self.auditor, listed, &earlier, false).await?;
        if !result.has_only_notes() {
            return self.check(day).await;
        }
        result.memo_time = self.earlier.days[&day].memo_time;
        self.results.insert(day, result);
        Ok(())
    }

    fn days_to_reread(&mut self) -> Vec<Day> {
        let memory = &mut self.memory;
        let sound = self
            .auditor
            .listing
            .days
            .iter()
            .filter(|(day, _)| !self.checked.contains(day));
        let (later, earlier): (Vec<_>, Vec<_>) =
            sound.partition(|(day, _)| Some(**day) > memory.reread_until);
        let mut allowance =
            memory.reread_allowance + self.auditor.records_in_all + RECORDS_TO_REREAD;
        let mut days = Vec::new();
        memory.reread_allowance = 0;
        for (&day, listed) in later.into_iter().chain(earlier) {
            let Some(rest) = allowance.checked_sub(listed.count().max(LEAST_RECORDS_A_DAY)) else {
                // A large day waits until enough has been saved up.
                memory.reread_allowance = allowance;
                break;
            };
            allowance = rest;
            memory.reread_until = Some(day);
            days.push(day);
        }
        days
    }

    /// Stands in for the days that were not read, with what the checks across days need of them.
    pub async fn stand_ins(&mut self) -> Result<BTreeMap<Day, DayResult>> {
        let claimed = self.checked.iter().flat_map(|day| &self.results[day].sound);
        let funds: HashSet<Vec<u8>> = claimed
            .map(|record| funds_of(&record.payment).to_vec())
            .collect();
        let may_clash = !funds.is_empty() && self.auditor.session.deployment.kind.is_signed();
        let mut stand_ins = BTreeMap::new();
        for day in self.days_left() {
            let Some(mut sound) = (if may_clash {
                self.kept_payments(day)
            } else {
                Some(Vec::new())
            }) else {
                self.reread(day).await?;
                continue;
            };
            sound.retain(|record| funds.contains(funds_of(&record.payment)));
            sound.shrink_to_fit();
            let result = DayResult {
                sound,
                memo_time: self.earlier.days[&day].memo_time,
                ..DayResult::default()
            };
            stand_ins.insert(day, result);
        }
        Ok(stand_ins)
    }

    /// Gives `None` if they are lost, or are not those of the day as the index has it.
    fn kept_payments(&self, day: Day) -> Option<Vec<SoundRecord>> {
        let entry = self.auditor.listing.days[&day].day;
        let (root, sound): ([u8; 32], Vec<_>) =
            borsh::from_slice(&self.archive.payments(day)?).ok()?;
        (root == entry.root.0 && sound.len() == entry.published as usize).then_some(sound)
    }
}
