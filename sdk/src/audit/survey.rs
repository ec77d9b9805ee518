//! What the chain holds, whether or not the index admits to it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Issue,
    findings::{About, Findings},
    listing::Listing,
};
use crate::{CheckName, Day, Signature, Summary, Verifier, target::Posted};

/// How far before the index's first day the chain is searched for accounts.
const LOOKBACK_DAYS: i32 = 400;

#[derive(Default)]
pub(super) struct Survey {
    pub accounts: BTreeMap<Day, Posted>,
    /// Genuine memos that the index does not account for, oldest first.
    pub memos: Vec<(Summary, Signature)>,
    /// Why there may be more, and the time after which there are not.
    pub gap: Option<(String, i64)>,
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
            match search {
                Ok(search) => {
                    survey.memos = search.signed();
                    survey.gap = search.gap.map(|gap| (gap, search.complete_after));
                }
                Err(error) => survey.gap = Some((error.to_string(), i64::MAX)),
            }
        }
        Some(survey)
    }
}
