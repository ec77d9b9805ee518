//! What a run knows of each day, and the steps that follow from that. Nothing here reads or writes.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    primitives::{Day, Summary},
    public::ListedDay,
};

/// A run takes its steps in order, and halts at the first day that it cannot put on chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// The day is built, and may have something left to send.
    Finish(Day),
    /// The day has ended, and is to be signed and anchored if it has any purchase.
    Build(Day),
}

pub(super) struct Days {
    first_day: Day,
    is_memo_only: bool,
    /// Whether the last run's word is not taken for any day.
    pub is_thorough: bool,
    /// The days of the public index, as the run found them.
    pub listed: BTreeMap<Day, ListedDay>,
    /// The days that have a working folder.
    pub built: BTreeSet<Day>,
    /// Every day that is known to have a root. The chain's word wins over the folders'.
    pub history: BTreeMap<Day, Summary>,
    /// The days that this run has found to be anchored.
    pub on_chain: BTreeSet<Day>,
    /// The days whose working folder has been checked or written in this run.
    pub whole: BTreeSet<Day>,
    /// The days whose working folder is damaged and stays so.
    pub broken: BTreeSet<Day>,
    /// The days that this run has rebuilt or anchored.
    pub touched: BTreeSet<Day>,
    /// The days that this run has passed over, since they have no sound row.
    pub quiet: BTreeSet<Day>,
    /// The days that this run has signed, in order.
    pub signed: Vec<Summary>,
}

impl Days {
    /// `history` has the roots of the `listed` days and of the `built` ones.
    pub fn new(
        first_day: Day,
        is_memo_only: bool,
        listed: BTreeMap<Day, ListedDay>,
        built: BTreeSet<Day>,
        history: BTreeMap<Day, Summary>,
    ) -> Self {
        Self {
            first_day,
            is_memo_only,
            is_thorough: true,
            listed,
            built,
            history,
            on_chain: BTreeSet::new(),
            whole: BTreeSet::new(),
            broken: BTreeSet::new(),
            touched: BTreeSet::new(),
            quiet: BTreeSet::new(),
            signed: Vec::new(),
        }
    }

    /// The days on which the two folders and the chain may not agree. A thorough run also asks about
    /// the gaps between them.
    pub fn in_doubt(&self, today: Day) -> BTreeSet<Day> {
        let newest = self.listed.keys().chain(&self.built).max();
        let unseen = self.days_after(newest.filter(|_| !self.is_thorough));
        let unseen = unseen.take_while(|day| *day < today);
        let listed = self.listed.range(self.first_day..).map(|(day, _)| *day);
        let unbuilt = unseen.chain(listed).filter(|day| !self.built.contains(day));
        unbuilt.chain(self.unfinished()).collect()
    }

    /// The steps that bring the chain up to the days that have ended by the Unix time `closed_by`.
    pub fn steps(&self, closed_by: i64) -> Vec<Step> {
        let newest = self.history.keys().chain(&self.built).max();
        let due = self
            .days_after(newest)
            .take_while(|day| day.end() <= closed_by);
        self.unfinished()
            .map(Step::Finish)
            .chain(due.map(Step::Build))
            .collect()
    }

    /// The days that are built, and may still have to be anchored or published.
    pub fn unfinished(&self) -> impl Iterator<Item = Day> {
        let built = self.built.iter().copied();
        built.filter(|&day| !self.is_listed_in_full(day))
    }

    /// Whether the index has the day with all that the job puts on chain for one.
    pub fn is_listed_in_full(&self, day: Day) -> bool {
        self.listed.get(&day).is_some_and(|entry| {
            entry.anchor.tx.is_some() && (entry.program_root.is_some() || self.is_memo_only)
        })
    }

    /// Whether the day has a root or a folder, so that its files in the public folder are no strays.
    pub fn is_known(&self, day: Day) -> bool {
        self.history.contains_key(&day) || self.built.contains(&day)
    }

    pub fn found_on_chain(&mut self, root: Summary) {
        self.history.insert(root.day, root);
        self.on_chain.insert(root.day);
    }

    pub fn add_signed(&mut self, root: Summary) {
        self.history.insert(root.day, root);
        self.built.insert(root.day);
        self.whole.insert(root.day);
        self.signed.push(root);
    }

    /// The job's days that follow `newest`, without end.
    fn days_after(&self, newest: Option<&Day>) -> impl Iterator<Item = Day> + use<> {
        let next = newest.and_then(|day| day.offset(1));
        std::iter::successors(next.max(Some(self.first_day)), |day| day.offset(1))
    }
}

#[cfg(test)]
mod tests {
    use super::{Step::*, *};

    fn day(number: i32) -> Day {
        "2026-03-01".parse::<Day>().unwrap().offset(number).unwrap()
    }

    fn with_built(built: &[i32]) -> Days {
        let built = built.iter().copied().map(day).collect();
        Days::new(day(0), false, BTreeMap::new(), built, BTreeMap::new())
    }

    #[test]
    fn built_days_are_finished_before_any_new_one_is_built() {
        let steps = with_built(&[0, 2]).steps(day(4).end());
        assert_eq!(
            steps,
            [Finish(day(0)), Finish(day(2)), Build(day(3)), Build(day(4))]
        );
    }

    #[test]
    fn no_day_is_built_before_its_end_or_before_the_first_day() {
        assert_eq!(with_built(&[]).steps(day(1).end() - 1), [Build(day(0))]);
        assert_eq!(
            with_built(&[-9]).steps(day(0).end()),
            [Finish(day(-9)), Build(day(0))]
        );
    }

    #[test]
    fn only_a_thorough_run_asks_about_the_gaps() {
        let mut days = with_built(&[0, 2]);
        assert_eq!(days.in_doubt(day(4)), [0, 1, 2, 3].map(day).into());
        days.is_thorough = false;
        assert_eq!(days.in_doubt(day(4)), [0, 2, 3].map(day).into());
    }
}
