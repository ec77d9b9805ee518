//! What the chain holds, whether or not the index admits to it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    findings::{About, Findings},
    index::Listing,
    report::Issue,
};
use crate::{
    chain::MemoSearch,
    deployment::{Deployment, PostedDay, Retraction},
    primitives::{Day, Result, Signature, Summary},
    verify::{CheckName, Session},
};

/// How far before the index's first day the chain is searched for accounts.
const LOOKBACK_DAYS: i32 = 400;

/// The accounts and the memos around the days of the index.
#[derive(Default)]
pub(super) struct ChainState {
    pub accounts: BTreeMap<Day, PostedDay>,
    /// Genuine memos that the index does not account for, oldest first.
    pub memos: Vec<(Summary, Signature)>,
    /// Why the search for those is incomplete, if it is.
    pub gap: Option<String>,
    /// The days that may have a second memo and that no account settles, with the reason.
    pub unsettled: BTreeMap<Day, String>,
    /// Whether the search for memos reached back as far as the last one had come.
    pub has_caught_up: bool,
    /// It is `None` if none was looked for.
    pub retractions: Option<Vec<Retraction>>,
}

/// What an earlier pass has read from the chain, and need not be read again.
#[derive(Default)]
pub(super) struct AlreadyRead {
    /// The days that were sound, and that the index still describes as it did.
    pub days: BTreeSet<Day>,
    /// The accounts of those days.
    pub accounts: BTreeMap<Day, PostedDay>,
    pub memos: Vec<(Summary, Signature)>,
    /// The Unix time up to which the memos have been searched.
    pub searched_until: Option<i64>,
}

impl ChainState {
    /// The later day with which a log has gone on, if it has without `day`.
    pub fn day_that_passed(&self, day: Day, deployment: &Deployment) -> Option<Day> {
        let (&next, _) = self.accounts.range(day..).next()?;
        (deployment.log.is_some() && next != day).then_some(next)
    }

    pub fn memo_stating(&self, summary: &Summary) -> Option<Signature> {
        let (_, signature) = self.memos.iter().find(|(stated, _)| stated == summary)?;
        Some(*signature)
    }

    /// Gives `None` if the accounts cannot be read, in which case nothing else is asked either.
    pub async fn read(
        session: &Session<'_>,
        listing: &Listing<'_>,
        today: Day,
        known: &AlreadyRead,
        findings: &mut Findings,
    ) -> Option<Self> {
        let mut state = Self::default();
        let mut days = days_to_read(listing, today);
        let earliest = days[0];
        let reporter = &session.setup.reporter;
        if session.runs(CheckName::Program) {
            days.retain(|day| !known.accounts.contains_key(day));
            reporter.line(format!("reading the accounts of {} days", days.len()));
            let posted = read_accounts(session, &days).await;
            state.accounts.clone_from(&known.accounts);
            for posted in findings.check(Issue::Unchecked, About::ALL_DAYS, posted)? {
                state.accounts.insert(posted.summary.day, posted);
            }
        }
        if session.runs(CheckName::Memo) {
            reporter.line("searching for memos");
            state.search_memos(session, listing, earliest, known).await;
        }
        if session.runs(CheckName::Retraction) {
            state.read_retractions(session, findings).await;
        }
        Some(state)
    }

    async fn search_memos(
        &mut self,
        session: &Session<'_>,
        listing: &Listing<'_>,
        earliest: Day,
        known: &AlreadyRead,
    ) {
        let rests_on_search = |day: &Day| {
            let is_settled =
                self.accounts.contains_key(day) && listing.days[day].day.anchor.tx.is_some();
            !is_settled && !known.days.contains(day)
        };
        let since = match known.searched_until {
            Some(time) => listing
                .days
                .keys()
                .copied()
                .find(rests_on_search)
                .map_or(time, |day| day.start().min(time)),
            None => self.first_day_of_all(listing).unwrap_or(earliest).start(),
        };
        let is_news = |stated: &Summary| {
            listing.days.get(&stated.day).is_none_or(|listed| {
                listed.day.anchor.tx.is_none() || listed.day.summary() != *stated
            })
        };
        let search = session
            .ask_all(
                |node| node.search_memos(since, 0, is_news),
                MemoSearch::signed,
            )
            .await;
        let search = search.unwrap_or_else(|error| MemoSearch::failed(&error));
        let found = search.signed();
        let earlier = known
            .memos
            .iter()
            .filter(|memo| is_news(&memo.0) && !found.contains(memo));
        self.memos = earlier.chain(&found).copied().collect();
        self.unsettled = self.days_in_doubt(listing, known, &search);
        self.has_caught_up =
            search.complete_after <= known.searched_until.unwrap_or(session.setup.machine.now());
        self.gap = search.gap;
        if !session.runs(CheckName::Program) {
            self.settle_by_accounts(session, listing).await;
        }
    }

    async fn read_retractions(&mut self, session: &Session<'_>, findings: &mut Findings) {
        self.retractions = match session.retractions(|_| true).await {
            Ok(none) if none.is_empty() && session.lacks_retractions().await => None,

            read => findings.check(Issue::Unchecked, About::ALL_DAYS, read),
        };
    }

    /// The earliest day that is known, if it starts at sequence 1, before which nothing comes.
    fn first_day_of_all(&self, listing: &Listing) -> Option<Day> {
        let listed = listing.days.values().map(|listed| listed.day.summary());
        let posted = self.accounts.values().map(|posted| posted.summary);
        let earliest = listed.chain(posted).min_by_key(|summary| summary.day)?;
        (earliest.first() == 1).then_some(earliest.day)
    }

    fn days_in_doubt(
        &self,
        listing: &Listing,
        known: &AlreadyRead,
        search: &MemoSearch,
    ) -> BTreeMap<Day, String> {
        let found = self.memos.iter().map(|(stated, _)| (stated.day, None));
        let listed = listing.days.iter().map(|(&day, listed)| {
            // The search need not have reached back to the memo of a day that was sound.
            let memo = listed
                .day
                .anchor
                .tx
                .as_ref()
                .filter(|_| !known.days.contains(&day));
            (day, memo.and_then(|memo| memo.parse().ok()))
        });
        found
            .chain(listed)
            .filter(|(day, _)| !self.accounts.contains_key(day))
            .filter_map(|(day, memo)| Some((day, search.doubt_about(day, memo)?)))
            .collect()
    }

    /// An account settles the doubt, so it is tried even if the `program` check is skipped.
    /// Whether it must be readable is for that check alone to say.
    async fn settle_by_accounts(&mut self, session: &Session<'_>, listing: &Listing<'_>) {
        let days = Vec::from_iter(self.unsettled.keys().copied());
        let Ok(accounts) = read_accounts(session, &days).await else {
            return self.unsettled.clear();
        };
        for PostedDay { summary, .. } in accounts {
            if listing
                .days
                .get(&summary.day)
                .is_some_and(|listed| listed.day.summary() == summary)
            {
                self.unsettled.remove(&summary.day);
            }
        }
    }
}

async fn read_accounts(session: &Session<'_>, days: &[Day]) -> Result<Vec<PostedDay>> {
    session
        .ask_all(|node| node.posted_among(days, 0), Vec::clone)
        .await
}

/// Every day from well before the index starts until today, in order.
fn days_to_read(listing: &Listing, today: Day) -> Vec<Day> {
    let first = listing
        .days
        .keys()
        .next()
        .map_or(today, |first| today.min(*first));
    let earliest = (1..=LOOKBACK_DAYS)
        .map_while(|distance| first.offset(-distance))
        .last();
    std::iter::successors(earliest.or(Some(first)), |day| day.offset(1))
        .take_while(|day| *day <= today)
        .collect()
}
