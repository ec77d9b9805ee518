//! Holds a publisher to what earlier passes saw, and remembers what this one has seen.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    report::{DayState, Issue},
    watch_memory::RememberedDay,
    watch_rereading::IncrementalAudit,
};
use crate::{
    primitives::{Day, Hash32},
    public::{MAX_RECORDS, Topic},
    verify::{CheckName, Claim, Session},
};

/// A node's clock is not ours, so each search for memos overlaps the last by this much.
const SECONDS_OF_OVERLAP: i64 = 86_400;

/// Another signer has other memos, and another node may remember older ones.
pub(super) fn basis_of_search(session: &Session) -> Hash32 {
    let nodes = Vec::from_iter(session.nodes.iter().map(|node| node.name()));
    Hash32::sha256(json!([session.deployment.fingerprint(), nodes]).to_string())
}

impl IncrementalAudit<'_> {
    pub fn remember_chain(&mut self, program: Option<Hash32>) {
        let auditor = &self.auditor;
        let Some(chain) = &auditor.chain else {
            return;
        };
        self.memory.program = program;
        if auditor.asks(CheckName::Memo) {
            self.memory.memos.clone_from(&chain.memos);
        }
        if chain.has_caught_up {
            let time = auditor.machine.now() - SECONDS_OF_OVERLAP;
            self.memory.searched = Some((basis_of_search(auditor.session), time));
        }
    }

    /// Finds the days that have left the index, and the accounts that hold something else now.
    pub fn check_what_was_seen(&mut self) -> Vec<Day> {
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

    /// A day that was listed by mistake and never anchored is a fault once, and not for ever.
    pub fn forget_unless_anchored(&mut self, dropped: Day) {
        let auditor = &self.auditor;
        let seen = &self.earlier.days[&dropped];
        let is_off_chain = auditor.chain.as_ref().is_some_and(|chain| {
            !chain.accounts.contains_key(&dropped)
                && chain.memos.iter().all(|(stated, _)| stated.day != dropped)
        });
        let has_asked = auditor.asks(CheckName::Program) && auditor.asks(CheckName::Memo);
        if has_asked && is_off_chain && seen.account.is_none() && seen.memo_time.is_none() {
            self.memory.days.remove(&dropped);
        }
    }

    /// A look-up file that cannot be read is as a rule only a note. One that was wrong stays in doubt.
    pub fn remember_lookups(&mut self) {
        let month = |day: &Day| Topic::Transactions.month_file(*day);
        let unread = BTreeSet::from_iter(
            self.across_days
                .days_with(Issue::LookupIncomplete)
                .iter()
                .map(month),
        );
        let mut wrong = self.across_days.days_with(Issue::LookupInvalid);
        for &day in self
            .earlier
            .wrong_lookups
            .iter()
            .filter(|day| unread.contains(&month(day)))
        {
            if wrong.insert(day) {
                self.across_days.add(
                    Issue::Unchecked,
                    day,
                    "a look-up file was wrong at an earlier audit, and one cannot be read now",
                );
            }
        }
        self.memory.wrong_lookups = wrong;
    }

    /// Remembers a day that was read, and gives those of its wanted records that are new.
    pub fn remember(&mut self, day: Day, state: DayState, has_only_notes: bool) -> Vec<Claim> {
        let result = self.results.remove(&day).expect("the day was read");
        let root = self.auditor.listing.days[&day].day.root;
        let chain = self.auditor.chain.as_ref();
        let account = chain.and_then(|chain| chain.accounts.get(&day)).copied();
        let seen = self
            .memory
            .days
            .entry(day)
            .or_insert_with(|| RememberedDay::new(root));
        if seen.root != root {
            // The publisher stays held to the first root, unless the chain has only ever had the second.
            if seen
                .account
                .or(account)
                .is_none_or(|posted| posted.summary.root != root)
            {
                seen.sound_under = None;
                return Vec::new();
            }
            *seen = RememberedDay::new(root);
        }
        if self.checked.contains(&day) {
            seen.sound_under =
                (has_only_notes && state != DayState::Unknown).then_some(self.bases[&day]);
            if chain.is_some() {
                seen.account = seen.account.or(account);
                seen.memo_time = result.memo_time.or(seen.memo_time);
                seen.retractions = self.auditor.retractions_on(day).count();
            }
        }
        if !result.has_unread_files {
            let bytes = borsh::to_vec(&(root.0, &result.sound)).expect("a vector takes any write");
            self.archive.keep_payments(day, &bytes);
        }
        let positions = result
            .positions()
            .into_iter()
            .filter(|&position| (position as usize) < MAX_RECORDS);
        let new = BTreeSet::from_iter(positions.filter(|&position| seen.public.insert(position)));
        let wanted = result
            .wanted
            .into_iter()
            .filter(|(position, _)| new.contains(position));
        wanted.map(|(_, claim)| claim).collect()
    }
}
