//! What the chain holds, whether or not the index admits to it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Issue,
    findings::{About, Findings},
    listing::Listing,
};
use crate::{
    CheckName, Day, Deployment, Signature, Summary, Verifier, search::MemoSearch, target::Posted,
};

/// How far before the index's first day the chain is searched for accounts.
const LOOKBACK_DAYS: i32 = 400;

#[derive(Default)]
pub(super) struct Survey {
    pub accounts: BTreeMap<Day, Posted>,
    /// Genuine memos that the index does not account for, oldest first.
    pub memos: Vec<(Summary, Signature)>,
    /// Why the search for those is incomplete, if it is.
    pub gap: Option<String>,
    /// The days that may have a second memo and that no account settles, with the reason.
    pub unsettled: BTreeMap<Day, String>,
}

impl Survey {
    /// The later day with which a log has gone on, if it has without `day`.
    pub fn day_that_passed(&self, day: Day, deployment: &Deployment) -> Option<Day> {
        let (&next, _) = self.accounts.range(day..).next()?;
        (deployment.log.is_some() && next != day).then_some(next)
    }

    pub fn memo_stating(&self, summary: &Summary) -> Option<Signature> {
        let (_, signature) = self.memos.iter().find(|(stated, _)| stated == summary)?;
        Some(*signature)
    }
}

impl Verifier {
    /// `None` if the accounts cannot be read, in which case nothing else is asked either.
    pub(super) fn survey(&self, listing: &Listing, findings: &mut Findings) -> Option<Survey> {
        let (mut survey, today) = (Survey::default(), Day::today());
        let first = listing
            .days
            .keys()
            .next()
            .map_or(today, |first| today.min(*first));
        let lookback = (1..=LOOKBACK_DAYS).map_while(|distance| first.offset(-distance));
        let onward =
            std::iter::successors(Some(first), |day| day.offset(1)).take_while(|day| *day <= today);
        let days: BTreeSet<_> = lookback.chain(onward).collect();
        let days = Vec::from_iter(days);
        if self.runs(CheckName::Program) {
            (self.progress)(&format!("reading the accounts of {} days", days.len()));
            let posted = self.agreed(|node| node.posted_among(&days, 0), Vec::clone);
            let posted = findings.check(Issue::Unchecked, About(None, None), posted)?;
            survey.accounts.extend(
                posted
                    .into_iter()
                    .map(|posted| (posted.summary.day, posted)),
            );
        }
        if self.runs(CheckName::Memo) {
            (self.progress)("searching for memos");
            let known = listing
                .days
                .values()
                .map(|listed| listed.day.summary())
                .chain(survey.accounts.values().map(|posted| posted.summary));
            // Nothing comes before sequence 1.
            let since = known
                .min_by_key(|summary| summary.day)
                .filter(|earliest| earliest.first() == 1)
                .map_or(days[0], |earliest| earliest.day);
            let is_news = |stated: &Summary| {
                listing.days.get(&stated.day).is_none_or(|listed| {
                    listed.day.anchor.tx.is_none() || listed.day.summary() != *stated
                })
            };
            let search = self.agreed(
                |node| node.search_memos(since.start(), 0, is_news),
                |search| search.signed(),
            );
            let search = search.unwrap_or_else(|error| MemoSearch::failed(&error));
            survey.memos = search.signed();
            survey.unsettled = self.unsettled_days(listing, &survey, &search);
            survey.gap = search.gap;
        }
        Some(survey)
    }

    fn unsettled_days(
        &self,
        listing: &Listing,
        survey: &Survey,
        search: &MemoSearch,
    ) -> BTreeMap<Day, String> {
        let found = survey.memos.iter().map(|(stated, _)| (stated.day, None));
        let listed = listing.days.iter().map(|(&day, listed)| {
            (
                day,
                listed
                    .day
                    .anchor
                    .tx
                    .as_ref()
                    .and_then(|memo| memo.parse().ok()),
            )
        });
        let mut unsettled: BTreeMap<_, _> = found
            .chain(listed)
            .filter(|(day, _)| !survey.accounts.contains_key(day))
            .filter_map(|(day, memo)| Some((day, search.doubt_about(day, memo)?)))
            .collect();
        // An account settles the doubt, so it is tried even if the `program` check is skipped.
        // Whether it must be readable is for that check alone to say.
        if !self.runs(CheckName::Program) && !unsettled.is_empty() {
            let days = Vec::from_iter(unsettled.keys().copied());
            let Ok(accounts) = self.agreed(|node| node.posted_among(&days, 0), Vec::clone) else {
                return BTreeMap::new();
            };
            for Posted { summary, .. } in accounts {
                if listing
                    .days
                    .get(&summary.day)
                    .is_some_and(|listed| listed.day.summary() == summary)
                {
                    unsettled.remove(&summary.day);
                }
            }
        }
        unsettled
    }
}
