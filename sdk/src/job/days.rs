//! What a run knows of each day, and which days that leaves to be seen to. Nothing here reads or writes.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    primitives::{Day, Summary},
    public::ListedDay,
};

pub(super) struct Days {
    first_day: Day,
    is_memo_only: bool,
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
    /// The days that this run has built, rebuilt or anchored.
    pub touched: BTreeSet<Day>,
    /// The days that this run has passed over, since they have no sound row.
    pub quiet: BTreeSet<Day>,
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
            listed,
            built,
            history,
            on_chain: BTreeSet::new(),
            whole: BTreeSet::new(),
            broken: BTreeSet::new(),
            touched: BTreeSet::new(),
            quiet: BTreeSet::new(),
        }
    }

    /// Whether the index has the day with all that the job puts on chain for one.
    pub fn is_listed_in_full(&self, day: Day) -> bool {
        self.listed.get(&day).is_some_and(|entry| {
            entry.anchor.tx.is_some() && (entry.program_root.is_some() || self.is_memo_only)
        })
    }

    /// The days that are built, and may still have to be anchored or published.
    pub fn unfinished(&self) -> Vec<Day> {
        let built = self.built.iter().copied();
        built.filter(|&day| !self.is_listed_in_full(day)).collect()
    }

    /// The days on which the two folders and the chain may not agree. A run that `is_thorough` also
    /// asks about the gaps between them.
    pub fn in_doubt(&self, today: Day, is_thorough: bool) -> BTreeSet<Day> {
        let newest = self.listed.keys().chain(&self.built).max();
        let unseen_from = match newest.and_then(|day| day.offset(1)) {
            Some(next) if !is_thorough => next.max(self.first_day),
            _ => self.first_day,
        };
        let unseen = days_from(unseen_from).take_while(|day| *day < today);
        let listed = self.listed.range(self.first_day..).map(|(day, _)| *day);
        let unbuilt = unseen.chain(listed).filter(|day| !self.built.contains(day));
        unbuilt.chain(self.unfinished()).collect()
    }

    /// The days after the newest root that have ended by the Unix time `closed_by`.
    pub fn to_build(&self, closed_by: i64) -> Vec<Day> {
        let newest = self.history.keys().chain(&self.built).max();
        let next = newest.and_then(|day| day.offset(1));
        let start = next.map_or(self.first_day, |next| next.max(self.first_day));
        days_from(start)
            .take_while(|day| day.end() <= closed_by)
            .collect()
    }

    /// Whether the day has a root or a folder, so that its files in the public folder are no strays.
    pub fn is_known(&self, day: Day) -> bool {
        self.history.contains_key(&day) || self.built.contains(&day)
    }
}

fn days_from(first: Day) -> impl Iterator<Item = Day> {
    std::iter::successors(Some(first), |day| day.offset(1))
}
