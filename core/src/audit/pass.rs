//! An audit of what is new since an earlier pass. Its result is still that of the whole history.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::atomic::Ordering,
};

use serde_json::json;

use super::{
    archive::Archive,
    auditor::{Auditor, WantsRecord},
    cache::RULES,
    chain_state::AlreadyRead,
    conclusion::{DayStates, sort_gravest_first},
    day_result::{DayResult, SoundRecord},
    findings::Findings,
    listing::{Listed, Listing},
    memory::{Memory, RememberedDay},
    options::AuditOptions,
    report::{DayState, Finding, Issue, Severity},
    run::{gather, read_index},
};
use crate::{
    primitives::{Day, Hash32, Location, Result, Status},
    public::{DayListing, MAX_RECORDS},
    record::claims::funds_of,
    verify::{Claim, Session},
};

/// How many records of earlier days a pass reads again, on average.
const RECORDS_TO_REREAD: usize = 1_000;
/// A day with few records still takes a few downloads.
const LEAST_RECORDS_A_DAY: usize = 30;
/// A node's clock is not ours, so each search for memos overlaps the last by this much.
const SECONDS_OF_OVERLAP: i64 = 86_400;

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

/// One pass, while it is under way.
struct Passing<'a> {
    auditor: Auditor<'a>,
    earlier: &'a Memory,
    archive: &'a dyn Archive,
    /// It becomes the next pass's.
    memory: Memory,
    /// For each day, the hash of all that its result rests on, apart from its files and the chain.
    bases: BTreeMap<Day, Hash32>,
    /// The days that have been read in this pass.
    results: BTreeMap<Day, DayResult>,
    /// Those of them that have been held to the chain too.
    checked: BTreeSet<Day>,
    across_days: Findings,
}

pub(crate) async fn run_pass(
    session: &Session<'_>,
    source: &Location,
    options: &AuditOptions,
    follower: Follower<'_>,
) -> Result<Pass> {
    let (folder, index) = read_index(session, source).await?;
    let mut across_days = Findings::default();
    let listing = Listing::new(&index, &mut across_days);
    let bases = bases_of(&listing, session, options).await;
    let known = already_read(&follower, &bases);
    let mut auditor =
        Auditor::start(session, options, folder, listing, &known, &mut across_days).await?;
    auditor.downloads.archive = Some(follower.archive);
    auditor.wants_record = follower.wants_record;
    let due = Vec::from_iter(bases.keys().copied().filter(|day| {
        !known.days.contains(day) || auditor.has_news_on_chain(*day, follower.memory)
    }));
    auditor.records_in_all = due
        .iter()
        .map(|day| auditor.listing.days[day].count())
        .sum();

    let mut pass = Passing {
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
    for day in pass.days_to_reread() {
        pass.reread(day).await?;
    }
    pass.remember_chain(follower.program);
    pass.conclude().await
}

async fn bases_of(
    listing: &Listing<'_>,
    session: &Session<'_>,
    options: &AuditOptions,
) -> BTreeMap<Day, Hash32> {
    let checks = session.options;
    let did = session.did_fingerprint().await;
    let trust = json!([
        session.deployment.fingerprint(),
        session.deployment.tempo_sender,
        checks.signers,
        did
    ]);
    let depth = json!([
        RULES,
        checks.offline,
        checks.skip,
        options.simulate,
        options.payments
    ]);
    let shared = Hash32::sha256(json!([trust, depth]).to_string());
    let basis = |listed: &Listed| {
        let parts = (shared, listed.day, Vec::from_iter(listed.records.values()));
        Hash32::sha256(serde_json::to_vec(&parts).expect("a listing is plain JSON"))
    };
    listing
        .days
        .iter()
        .map(|(day, listed)| (*day, basis(listed)))
        .collect()
}

fn already_read(follower: &Follower, bases: &BTreeMap<Day, Hash32>) -> AlreadyRead {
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
        searched_until: memory.searched_until,
    }
}

impl Auditor<'_> {
    fn has_news_on_chain(&self, day: Day, memory: &Memory) -> bool {
        let seen = &memory.days[&day];
        self.chain.as_ref().is_some_and(|chain| {
            chain.accounts.get(&day) != seen.account.as_ref()
                || self.retractions_on(day).count() > seen.retractions
        })
    }
}

impl Passing<'_> {
    async fn check(&mut self, day: Day) -> Result<()> {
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

    /// Reads a sound day's files again. Any surprise has the whole day checked.
    async fn reread(&mut self, day: Day) -> Result<()> {
        let listed = &self.auditor.listing.days[&day];
        let earlier = self.earlier.earlier(day, listed.day.root);
        let mut result = self.auditor.check_in_full(listed, &earlier, false).await?;
        if !result.has_only_notes() {
            return self.check(day).await;
        }
        result.memo_time = self.earlier.days[&day].memo_time;
        self.results.insert(day, result);
        Ok(())
    }

    /// The sound days take turns, since a host can change a file and leave the index alone.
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
        let mut allowance = memory.reread_allowance + RECORDS_TO_REREAD;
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
    async fn unread_days(&mut self) -> Result<BTreeMap<Day, DayResult>> {
        let claimed = self.checked.iter().flat_map(|day| &self.results[day].sound);
        let funds: HashSet<Vec<u8>> = claimed
            .map(|record| funds_of(&record.payment).to_vec())
            .collect();
        let may_clash = !funds.is_empty() && self.auditor.session.deployment.kind.is_signed();
        let days = Vec::from_iter(
            self.bases
                .keys()
                .copied()
                .filter(|day| !self.results.contains_key(day)),
        );
        let mut stand_ins = BTreeMap::new();
        for day in days {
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

    fn remember_chain(&mut self, program: Option<Hash32>) {
        let Some(chain) = &self.auditor.chain else {
            return;
        };
        self.memory.program = program;
        self.memory.memos.clone_from(&chain.memos);
        if chain.has_caught_up {
            self.memory.searched_until = Some(self.auditor.machine.now() - SECONDS_OF_OVERLAP);
        }
    }

    /// Finds the days that have left the index, and the accounts that hold something else now.
    fn check_what_was_seen(&mut self) -> Vec<Day> {
        let mut dropped = Vec::new();
        for (&day, seen) in &self.earlier.days {
            if !self.bases.contains_key(&day) {
                self.across_days.add(
                    Issue::DayDropped,
                    day,
                    "the index had it at an earlier audit",
                );
                dropped.push(day);
            }
            let account = self
                .auditor
                .chain
                .as_ref()
                .and_then(|chain| chain.accounts.get(&day));
            if let Some((before, now)) = seen.account.zip(account)
                && before.summary != now.summary
            {
                let detail = format!(
                    "the account holds `{}`, and held `{}` at an earlier audit",
                    now.summary, before.summary
                );
                self.across_days.add(Issue::RootMismatch, day, detail);
            }
        }
        dropped
    }

    async fn conclude(mut self) -> Result<Pass> {
        let stand_ins = self.unread_days().await?;
        let dropped = self.check_what_was_seen();
        let auditor = &self.auditor;
        let read = Vec::from_iter(self.results.keys().copied());
        let own_faults = BTreeSet::from_iter(
            read.iter()
                .copied()
                .filter(|day| !self.results[day].has_only_notes()),
        );
        auditor
            .check_lookups(&self.results, &mut self.across_days)
            .await;
        let files = auditor
            .check_retractions(&self.earlier.published_retractions, &mut self.across_days)
            .await;
        self.results.extend(stand_ins);
        auditor.check_history(&self.results, &mut self.across_days);
        let mut findings = gather(&mut self.results, std::mem::take(&mut self.across_days));
        sort_gravest_first(&mut findings);
        let states = DayStates::new(&findings, auditor.is_cut_off());
        findings.retain(|finding| finding.severity != Severity::Note);
        findings
            .iter_mut()
            .for_each(|finding| auditor.add_links(finding));

        let entry = |day: &Day| {
            let listed = auditor.listing.days.get(day)?;
            Some(DayListing::new(
                listed.day.clone(),
                listed.records.values().copied().cloned().collect(),
            ))
        };
        let mut pass = Pass {
            status: auditor.status(&findings),
            newest_day: auditor.newest_day(&findings),
            findings,
            days_checked: self.checked.len(),
            days_reread: read.len() - self.checked.len(),
            records: Vec::new(),
            entries: read
                .iter()
                .chain(&dropped)
                .map(|day| (*day, entry(day)))
                .collect(),
            unread: files.unread,
            memory: Memory::default(),
        };
        self.memory.published_retractions.extend(files.published);
        for day in read {
            let is_sound = !own_faults.contains(&day) && states.of(day) != DayState::Unknown;
            self.remember(day, states.of(day), is_sound, &mut pass);
        }
        for (&day, seen) in &mut self.memory.days {
            seen.sound_under
                .take_if(|_| states.of(day) == DayState::Fault);
        }
        Ok(Pass {
            memory: self.memory,
            ..pass
        })
    }

    /// Remembers a day that was read, and adds its new records to `pass`.
    fn remember(&mut self, day: Day, state: DayState, is_sound: bool, pass: &mut Pass) {
        let result = self.results.remove(&day).expect("the day was read");
        let root = self.auditor.listing.days[&day].day.root;
        pass.unread.extend(result.has_unread_files.then_some(day));
        let seen = self
            .memory
            .days
            .entry(day)
            .or_insert_with(|| RememberedDay::new(root));
        let is_checked = self.checked.contains(&day);
        if is_checked {
            seen.sound_under = is_sound.then_some(self.bases[&day]);
        }
        if seen.root != root {
            // The publisher stays held to the first root, unless the chain has the second.
            if state == DayState::Fault {
                return;
            }
            *seen = RememberedDay {
                sound_under: seen.sound_under,
                ..RememberedDay::new(root)
            };
        }
        let is_new = |position: &u32| seen.public.insert(*position);
        let positions = result
            .positions()
            .into_iter()
            .filter(|&position| (position as usize) < MAX_RECORDS);
        let new = BTreeSet::from_iter(positions.filter(is_new));
        let wanted = result
            .wanted
            .into_iter()
            .filter(|(position, _)| new.contains(position));
        pass.records.extend(wanted.map(|(_, claim)| (claim, state)));
        if is_checked && let Some(chain) = &self.auditor.chain {
            seen.account = seen.account.or(chain.accounts.get(&day).copied());
            seen.memo_time = result.memo_time;
            seen.retractions = self.auditor.retractions_on(day).count();
        }
        if !result.has_unread_files {
            let bytes = borsh::to_vec(&(root.0, &result.sound)).expect("a vector takes any write");
            self.archive.keep_payments(day, &bytes);
        }
    }
}
