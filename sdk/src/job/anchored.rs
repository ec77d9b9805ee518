//! Finds which of some days are on chain, and with which root.

use std::collections::BTreeMap;

use observation_roots_core::{
    ensure,
    primitives::{Day, Result, Summary},
    public::ListedDay,
};

use super::context::Context;

/// A day's root as the chain has it or, for a day without an account, as the index does.
#[derive(Clone, Copy)]
pub(super) struct Anchored {
    pub summary: Summary,
    pub time: Option<i64>,
}

/// Takes `days` in order, and the days of the public index.
pub(super) fn find_anchored(
    context: Context,
    days: &[Day],
    listed: &BTreeMap<Day, ListedDay>,
) -> Result<BTreeMap<Day, Anchored>> {
    let connection = context.connection;
    let mut found = BTreeMap::new();
    for posted in connection.posted_among(days, 0)? {
        let (summary, time) = (posted.summary, Some(posted.time));
        found.insert(summary.day, Anchored { summary, time });
    }
    let entries = days.iter().filter_map(|day| listed.get(day));
    for entry in entries.filter(|entry| entry.anchor.tx.is_some()) {
        ensure!(
            entry.program_root.is_none() || found.contains_key(&entry.day),
            Unavailable,
            "the index has an account for {}, and the node shows none; it may be behind, or the cluster may have been reset",
            entry.day
        );
        let (summary, time) = (entry.summary(), None);
        found.entry(entry.day).or_insert(Anchored { summary, time });
    }
    // The memos are the only trace of a day that has no account and is in no index.
    let unknown = days.iter().find(|day| !found.contains_key(day));
    if let Some(first) = unknown.filter(|_| context.job.anchor.memo_only) {
        let is_wanted = |stated: &Summary| days.binary_search(&stated.day).is_ok();
        for (summary, landed) in connection.search_memos(first.end(), 0, is_wanted)?.memos {
            let time = landed.time;
            found
                .entry(summary.day)
                .or_insert(Anchored { summary, time });
        }
    }
    Ok(found)
}
