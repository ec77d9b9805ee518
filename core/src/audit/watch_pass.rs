//! A watch's audit, of what is new since its last pass. Its result is still that of the whole history.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    across_days::check_history,
    auditor::{Auditor, WantsRecord},
    basis::Basis,
    chain_state::AlreadyRead,
    conclusion::{DayStates, add_links, newest_anchored_day, sort_gravest_first, status_of},
    findings::Findings,
    index::Listing,
    lookups::check_lookups,
    options::AuditOptions,
    report::{DayState, Finding, Severity},
    retractions::check_retractions,
    run::{gather, open_folder},
    unlisted::find_unlisted,
    watch_changes::basis_of_search,
    watch_memory::{Archive, Memory, RememberedDay},
    watch_rereading::IncrementalAudit,
};
use crate::{
    primitives::{Day, Hash32, Location, Result, Status},
    public::DayListing,
    verify::{Claim, Session},
};

/// Who follows a publisher from pass to pass.
pub(crate) struct Follower<'a> {
    pub memory: &'a Memory,
    pub archive: &'a dyn Archive,
    pub wants_record: Option<WantsRecord<'a>>,
    /// The hash of the program, as it was last seen.
    pub program: Option<Hash32>,
}

/// What one pass has found.
#[doc(hidden)]
pub struct Pass {
    pub status: Status,
    /// All but the notes, the gravest first.
    pub findings: Vec<Finding>,
    pub newest_day: Option<Day>,
    pub days: usize,
    /// How many days were checked against the chain, and how many others had their files read again.
    pub days_checked: usize,
    pub days_reread: usize,
    /// The wanted records that have not been public before, each with the state of its day.
    pub records: Vec<(Claim, DayState)>,
    /// What the index now says of each day that was read, or `None` if it has dropped the day.
    pub entries: BTreeMap<Day, Option<DayListing>>,
    /// The days of which some files could not be checked.
    pub unread: BTreeSet<Day>,
    pub memory: Memory,
}

pub(crate) async fn run_pass(
    session: &Session<'_>,
    source: &Location,
    options: &AuditOptions,
    follower: Follower<'_>,
) -> Result<Pass> {
    let mut folder = open_folder(session, source, options)?;
    folder.witness = Some(follower.archive);
    let index = folder.public_index().await?;
    let mut across_days = Findings::default();
    let listing = Listing::new(index, &mut across_days);
    let basis = Basis::of(session, options).await;
    let bases = BTreeMap::from_iter(
        listing
            .days
            .iter()
            .map(|(day, listed)| (*day, basis.of_day(listed))),
    );
    let known = already_read(session, &follower, &bases);
    let mut auditor =
        Auditor::start(session, options, &folder, listing, &known, &mut across_days).await?;
    find_unlisted(&auditor, &mut across_days).await?;

    auditor.wants_record = follower.wants_record;
    let due = Vec::from_iter(bases.keys().copied().filter(|day| {
        !known.days.contains(day) || has_news_on_chain(&auditor, *day, follower.memory)
    }));
    auditor.records_in_all = due
        .iter()
        .map(|day| auditor.listing.days[day].count())
        .sum();

    let mut pass = IncrementalAudit {
        auditor,
        earlier: follower.memory,
        archive: follower.archive,
        memory: follower.memory.clone(),
        bases,
        results: BTreeMap::new(),
        checked: BTreeSet::new(),
        across_days,
    };
    for day in due {
        pass.check(day).await?;
    }
    pass.look_back().await?;
    pass.remember_chain(follower.program);
    pass.conclude().await
}

fn already_read(
    session: &Session,
    follower: &Follower,
    bases: &BTreeMap<Day, Hash32>,
) -> AlreadyRead {
    let memory = follower.memory;
    let is_as_it_was = |(day, seen): &(&Day, &RememberedDay)| {
        seen.sound_under
            .is_some_and(|basis| bases.get(day) == Some(&basis))
    };
    let sound = Vec::from_iter(memory.days.iter().filter(is_as_it_was));
    // Only new code can change an account.
    let accounts = sound.iter().filter(|_| memory.program == follower.program);
    AlreadyRead {
        days: sound.iter().map(|(day, _)| **day).collect(),
        accounts: accounts
            .filter_map(|(day, seen)| Some((**day, seen.account?)))
            .collect(),
        memos: memory.memos.clone(),
        searched_until: memory
            .searched
            .filter(|(basis, _)| *basis == basis_of_search(session))
            .map(|(_, time)| time),
    }
}

fn has_news_on_chain(auditor: &Auditor<'_>, day: Day, memory: &Memory) -> bool {
    let seen = &memory.days[&day];
    auditor.chain.as_ref().is_some_and(|chain| {
        chain.accounts.get(&day) != seen.account.as_ref()
            || auditor.retractions_on(day).count() > seen.retractions
    })
}

impl IncrementalAudit<'_> {
    async fn conclude(mut self) -> Result<Pass> {
        let stand_ins = self.stand_ins().await?;
        let dropped = self.check_what_was_seen();
        let read = BTreeMap::from_iter(
            self.results
                .iter()
                .map(|(day, result)| (*day, result.has_only_notes())),
        );
        check_lookups(&self.auditor, &self.results, &mut self.across_days).await;
        self.remember_lookups();

        let auditor = &self.auditor;
        let files = check_retractions(
            auditor,
            &self.earlier.published_retractions,
            &mut self.across_days,
        )
        .await;
        self.memory.published_retractions.extend(files.published);
        let mut unread = files.unread;
        unread.extend(read.keys().filter(|day| self.results[day].has_unread_files));
        self.results.extend(stand_ins);
        check_history(auditor, &self.results, &mut self.across_days);
        let mut findings = gather(&mut self.results, std::mem::take(&mut self.across_days));
        sort_gravest_first(&mut findings);
        let states = DayStates::new(&findings, auditor.is_cut_off());
        findings.retain(|finding| finding.severity != Severity::Note);
        findings
            .iter_mut()
            .for_each(|finding| add_links(auditor, finding));

        let mut records = Vec::new();
        for (&day, &has_only_notes) in &read {
            let new = self.remember(day, states.of(day), has_only_notes);
            records.extend(new.into_iter().map(|claim| (claim, states.of(day))));
        }
        for (&day, seen) in &mut self.memory.days {
            seen.sound_under
                .take_if(|_| states.of(day) == DayState::Fault);
        }
        dropped
            .iter()
            .for_each(|&day| self.forget_unless_anchored(day));
        Ok(Pass {
            status: status_of(&self.auditor, &findings),
            newest_day: newest_anchored_day(&self.auditor, &findings),
            findings,
            days: self.bases.len(),
            days_checked: self.checked.len(),
            days_reread: read.len() - self.checked.len(),
            records,
            entries: read
                .keys()
                .chain(&dropped)
                .map(|day| (*day, self.entry(day)))
                .collect(),
            unread,
            memory: self.memory,
        })
    }

    fn entry(&self, day: &Day) -> Option<DayListing> {
        let listed = self.auditor.listing.days.get(day)?;
        let records = listed.records.values().copied().cloned();
        Some(DayListing::new(listed.day.clone(), records.collect()))
    }
}
