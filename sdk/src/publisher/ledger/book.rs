//! The ledger through one run: it is read, its chains are asked, roots take from it, and it is saved.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{RangeBounds, RangeInclusive},
};

use jiff::Timestamp;
use observation_roots_core::{
    books::OwnPurchase,
    primitives::{Day, Error, Result, Summary},
    reconcile::PaymentOutcome,
    record::claims::Claims,
};

use super::{
    claims::share_out,
    earlier,
    entry::{Entry, Subject},
    look_up::{Question, ask_chains},
    nodes::PaymentNodes,
    page::{Lines, Page, Tally, load_lines, save_lines, saved_days},
    recipe::{Assets, recipe_for},
    report::{EntryState, LedgerReport},
    rooted::{doubt_late_rows, find_rooted},
    sendings::Sendings,
    shelf::Shelf,
    wallets::Wallets,
};
use crate::publisher::{
    input::RowKey,
    sign::{BadRow, Call, EarlierDays, Recipe},
    store::Decision,
};

/// A payment is within a day of its purchase's day, so its rivals are within two.
const DAYS_OF_RIVALRY: i32 = 2;
/// A report lists this many entries that no longer wait.
const MAX_LISTED: u64 = 1_000;

pub(crate) struct Ledger<'a> {
    pub shelf: Shelf<'a>,
    pub nodes: PaymentNodes<'a>,
    pub history: EarlierDays<'a>,
    first_day: Day,
    /// What the last run left of each page, and after `save` what this one does.
    pub tallies: BTreeMap<Day, Tally>,
    /// The pages that this run has read.
    pages: BTreeMap<Day, Page>,
    /// The days whose input could not be read.
    pub unreadable: BTreeMap<Day, Error>,
    /// The days whose roots are on chain.
    pub anchored: BTreeSet<Day>,
    sendings: Sendings,
    wallets: Wallets,
    /// The root of each payment that was given to a call by its time alone.
    inferred: BTreeMap<String, Day>,
    /// What the records around the open entries claim.
    recorded: Claims<()>,
    assets: Assets,
}

impl<'a> Ledger<'a> {
    pub fn new(
        shelf: Shelf<'a>,
        nodes: PaymentNodes<'a>,
        history: EarlierDays<'a>,
        first_day: Day,
        tallies: BTreeMap<Day, Tally>,
    ) -> Self {
        Self {
            shelf,
            nodes,
            history,
            first_day,
            tallies,
            pages: BTreeMap::new(),
            unreadable: BTreeMap::new(),
            anchored: BTreeSet::new(),
            sendings: Sendings::default(),
            wallets: Wallets::default(),
            inferred: BTreeMap::new(),
            recorded: Claims::default(),
            assets: Assets::new(),
        }
    }

    /// Reads the days that may have news, or all if the run `is_thorough`. `roots` is the whole history.
    pub fn read(&mut self, roots: &BTreeMap<Day, Summary>, is_thorough: bool) -> Result<()> {
        self.read_days(roots, self.days_to_read(roots, is_thorough, ..))
    }

    /// Reads those of `days` that may have a purchase without a record.
    pub fn read_unrooted(
        &mut self,
        roots: &BTreeMap<Day, Summary>,
        days: RangeInclusive<Day>,
    ) -> Result<()> {
        // Money may have left for a row that is set aside.
        self.tallies.retain(|_, tally| tally.unrecordable == 0);
        self.anchored = roots.keys().copied().collect();
        self.read_days(roots, self.days_to_read(roots, false, days))
    }

    /// The purchases among the rows that were read, which have no record.
    pub fn unrooted(&self) -> Vec<OwnPurchase> {
        let now = Timestamp::now().as_second();
        let purchase = |entry: &Entry| entry.as_purchase(&self.shelf.keys, now);
        self.entries().filter_map(purchase).collect()
    }

    fn read_days(
        &mut self,
        roots: &BTreeMap<Day, Summary>,
        days: BTreeMap<Day, bool>,
    ) -> Result<()> {
        let decided = roots
            .values()
            .filter_map(|root| self.shelf.decisions.of(root));
        let late = decided.flat_map(|decision| decision.late_keys().map(|key| (key, decision.day)));
        let late = BTreeMap::from_iter(late);
        for (day, is_unchanged) in days {
            match self.read_page(day, roots, &late, is_unchanged) {
                Ok(page) => drop(self.pages.insert(day, page)),
                Err(error) => drop(self.unreadable.insert(day, error)),
            }
            if roots.contains_key(&day) {
                let open = self.pages.values().flat_map(|page| &page.entries);
                self.sendings
                    .forget_before(day.start() - i64::from(DAYS_OF_RIVALRY) * 86_400, open);
            }
        }
        self.read_claims(roots)?;
        let relies_on_seller = |call: &Call| call.has_sellers_payer;
        if let Some(newest) = roots.values().next_back()
            && self.entries().filter_map(Entry::call).any(relies_on_seller)
        {
            let payments = self
                .history
                .examine(newest, |leaf| Some(leaf.record()?.payment.clone()))?;
            payments
                .values()
                .flatten()
                .for_each(|payment| self.wallets.note(payment, true));
        }
        self.compare();
        Ok(())
    }

    /// Reads what the records around the pending entries claim.
    fn read_claims(&mut self, roots: &BTreeMap<Day, Summary>) -> Result<()> {
        let pending = self
            .entries()
            .filter(|entry| entry.is_pending() && entry.call().is_some());
        let since = pending
            .map(Entry::day)
            .min()
            .and_then(|day| day.offset(-DAYS_OF_RIVALRY));
        for (_, root) in since.into_iter().flat_map(|since| roots.range(since..)) {
            let identities = self.history.identities(root)?;
            match self.shelf.decisions.of(root) {
                Some(decision) => {
                    let inferred = decision.found.values().filter(|found| found.is_inferred);
                    self.inferred
                        .extend(inferred.map(|found| (found.transaction.clone(), root.day)));
                }
                None if identities.len() < root.count as usize => {
                    doubt_late_rows(
                        self.pages.values_mut().flat_map(|page| &mut page.entries),
                        root,
                    );
                }
                None => {}
            }
            for identity in identities {
                self.recorded.claim(identity, ());
            }
        }
        Ok(())
    }

    /// Each comes with whether the last run's conclusions on it still hold.
    fn days_to_read(
        &self,
        roots: &BTreeMap<Day, Summary>,
        is_thorough: bool,
        wanted: impl RangeBounds<Day>,
    ) -> BTreeMap<Day, bool> {
        let saved = BTreeSet::from_iter(saved_days(self.history.folder));
        let mut days = BTreeSet::from_iter(earlier::days_with_late_rows(self.history.folder));
        days.extend(
            self.shelf
                .inputs
                .keys()
                .chain(roots.keys())
                .chain(&saved)
                .chain(self.tallies.keys()),
        );
        days.extend(self.shelf.decisions.days());
        // Another tool has anchored those.
        days.retain(|day| *day >= self.first_day || !roots.contains_key(day));
        days.retain(|day| wanted.contains(day));
        let newest = roots.keys().next_back();
        let mut due = BTreeMap::new();
        for day in &days {
            let tally = self
                .tallies
                .get(day)
                .filter(|_| !is_thorough && Some(day) <= newest);
            match tally {
                Some(tally) if !tally.is_of(self.shelf.stamp(*day)) => {
                    // A payment may have been sent again across midnight.
                    let around = (-1..=1).filter_map(|offset| day.offset(offset));
                    due.extend(
                        around
                            .filter(|day| days.contains(day))
                            .map(|day| (day, false)),
                    );
                }
                Some(tally)
                    if tally.is_due(*day) || (tally.listed() > 0 && !saved.contains(day)) =>
                {
                    due.entry(*day).or_insert(true);
                }
                Some(_) => {}
                None => drop(due.insert(*day, false)),
            }
        }
        due
    }

    /// `late` has the root of each row that another day has taken.
    fn read_page(
        &mut self,
        day: Day,
        roots: &BTreeMap<Day, Summary>,
        late: &BTreeMap<RowKey, Day>,
        is_unchanged: bool,
    ) -> Result<Page> {
        let folder = self.history.folder;
        earlier::keep_left_out_rows(&mut self.shelf, folder, day)?;
        let stamp = self.shelf.stamp(day);
        let input = self.shelf.open(day)?;
        let mut entries = self.shelf.entries(&input, day)?;
        for entry in &mut entries {
            entry.root = late.get(&entry.key).copied().filter(|root| *root != day);
        }
        let mut is_edited = false;
        if let Some(root) = roots.get(&day).filter(|_| !entries.is_empty()) {
            let undecided = Decision::new(day);
            let decision = self.shelf.decisions.of(root).unwrap_or(&undecided);
            let news = find_rooted(&mut entries, root, decision, self.history)?;
            let may_be_in = entries
                .iter()
                .filter(|entry| entry.root == Some(day) || entry.doubt.is_some());
            if self.history.identities(root)?.len() < root.count as usize {
                // Records that are lost keep their payments, which their rows still show.
                for identity in may_be_in.filter_map(Entry::identity) {
                    self.recorded.claim(identity, ());
                }
            } else {
                let taken = RowKey::of_all(may_be_in.map(|entry| entry.key));
                is_edited = decision.taken.is_some_and(|signed| signed != taken);
            }
            if let Some(news) = news {
                self.shelf.decisions.add(news)?;
            }
        }
        let mut page = Page::new(
            input,
            stamp,
            entries,
            load_lines(folder, day)?,
            is_unchanged,
        );
        page.is_edited = is_edited;
        earlier::recall_payments(&mut page.entries, folder, day);
        let is_closed = Some(&day) <= roots.keys().next_back();
        for entry in &mut page.entries {
            self.sendings.note(entry);
            if let Some(call) = entry.call() {
                self.wallets
                    .note(&call.purchase.payment, call.has_sellers_payer);
            }
            if entry.is_pending() && entry.doubt.is_none() {
                entry.refusal = self.lacks_a_root(entry, is_closed).map(|reason| BadRow {
                    key: None,
                    reason,
                    is_mendable: false,
                });
            }
        }
        // A day that has no root yet must still be told which of its rows another has taken.
        page.entries.retain(|entry| {
            !is_closed || !entry.root.is_some_and(|root| self.anchored.contains(&root))
        });
        page.entries.shrink_to_fit();
        Ok(page)
    }

    /// Says why no root will ever take an entry, where its file's day `is_closed`.
    fn lacks_a_root(&self, entry: &Entry, is_closed: bool) -> Option<String> {
        match entry.subject {
            _ if entry.day() < self.first_day => {
                Some(format!("it is dated before first_day, {}", self.first_day))
            }
            Subject::Signed(_) if is_closed => {
                Some(format!("it is signed for {}, which is closed", entry.filed))
            }
            _ => None,
        }
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.pages.values().flat_map(|page| &page.entries)
    }

    /// Works out again what the entries say of each other.
    fn compare(&mut self) {
        let mut inputs = BTreeMap::new();
        let mut entries = Vec::new();
        for (day, page) in &mut self.pages {
            inputs.insert(*day, &page.input);
            entries.extend(&mut page.entries);
        }
        self.sendings.compare(&mut entries);
        share_out(
            &mut entries,
            &self.recorded,
            |[(own_day, own), (day, rival)]| match day == own_day {
                true => inputs[&day].name_from(rival, own),
                false => format!("a row of {day}"),
            },
        );
        for entry in entries {
            entry.suspicion = match (&entry.outcome, entry.call()) {
                (Some(PaymentOutcome::Taken(payment)), _) => self.inferred.get(&payment.transaction).map(|day| {
                    format!("a record of {day} was given its payment by time alone; if that was another call, retract the record")
                }),
                (Some(_), Some(call)) => self.wallets.suspicion_of(call),
                _ => None,
            };
        }
    }

    /// Asks the chains about each purchase that is not decided, and saves the answers as they come.
    pub fn look_up(&mut self) -> Result<()> {
        self.look_up_those(&|_| true)
    }

    /// Asks only about the payees who have an undelivered call. Their deliveries are asked about too, or
    /// a search by time could give a failure the payment of one.
    pub fn look_up_failures(&mut self) -> Result<()> {
        let calls = self
            .entries()
            .filter(|entry| entry.is_pending())
            .filter_map(Entry::call);
        let failures = calls.filter(|call| call.verdict.blames_seller());
        let payees = BTreeSet::from_iter(failures.map(|call| call.purchase.payment.pay_to.clone()));
        self.look_up_those(&|call| payees.contains(&call.purchase.payment.pay_to))
    }

    fn look_up_those(&mut self, is_wanted: &dyn Fn(&Call) -> bool) -> Result<()> {
        let mut question = Question {
            is_wanted,
            pages: &mut self.pages,
            recorded: &self.recorded,
            assets: &mut self.assets,
            keys: &self.shelf.keys,
        };
        let (history, keys, anchored) = (self.history, &self.shelf.keys, &self.anchored);
        ask_chains(
            &mut question,
            &self.nodes,
            &|day, page| match history.is_dry {
                true => Ok(()),
                false => save_lines(
                    history.folder,
                    day,
                    page.lines(keys, |root| anchored.contains(&root)),
                ),
            },
        )?;
        self.compare();
        Ok(())
    }

    /// What the root of `day` would take. It fails if the day's input cannot be read.
    pub fn recipe_for(&mut self, day: Day) -> Result<Recipe> {
        if let Some(error) = self.unreadable.remove(&day) {
            return Err(error);
        }
        let empty;
        let own = match self.pages.get(&day) {
            Some(page) => page,
            None => {
                empty = Page::new(
                    self.shelf.open(day)?,
                    Default::default(),
                    Vec::new(),
                    Lines::new(),
                    false,
                );
                &empty
            }
        };
        Ok(recipe_for(
            day,
            own,
            &self.pages,
            &self.assets,
            self.nodes.believed,
        ))
    }

    /// Takes in what the full check of a build has found.
    pub fn refuse(&mut self, bad: impl IntoIterator<Item = BadRow>) {
        let bad = BTreeMap::from_iter(bad.into_iter().filter_map(|bad| Some((bad.key?, bad))));
        for entry in self.pages.values_mut().flat_map(|page| &mut page.entries) {
            entry.refusal = entry.refusal.take().or(bad.get(&entry.key).cloned());
        }
        self.compare();
    }

    /// What is wrong with each row in the input of `day` that its writer can mend, and how many other
    /// rows there are.
    pub fn bad_rows(&self, day: Day) -> (Vec<String>, usize) {
        let Some(page) = self.pages.get(&day) else {
            return (Vec::new(), 0);
        };
        let describe = |entry: &Entry| {
            let fault = entry
                .fault()
                .filter(|fault| fault.is_mendable && entry.root.is_none())?;
            Some(format!(
                "{}: {}",
                page.input.name(entry.place),
                fault.reason
            ))
        };
        let bad = Vec::from_iter(page.entries.iter().filter_map(describe));
        let others = page.entries.len() - bad.len();
        (bad, others)
    }

    /// Whether the recorder has written to the input of `day`, which it may have done with no row.
    pub fn is_recorded(&self, day: Day) -> bool {
        self.pages
            .get(&day)
            .is_some_and(|page| page.input.is_recorded())
    }

    /// Notes that the root of `day` has these rows.
    pub fn enter(&mut self, day: Day, keys: &BTreeSet<RowKey>) {
        for entry in self.pages.values_mut().flat_map(|page| &mut page.entries) {
            if entry.root.is_none() && entry.day() <= day && keys.contains(&entry.key) {
                entry.root = Some(day);
            }
        }
    }

    /// Lets go of the entries that the root of `day` has taken on chain, as the next run would.
    pub fn close(&mut self, day: Day) {
        let is_done = |entry: &mut Entry| entry.root == Some(day) && entry.filed <= day;
        for page in self.pages.range_mut(..=day).map(|(_, page)| page) {
            for entry in page.entries.extract_if(.., is_done) {
                self.sendings.note(&entry);
                entry
                    .identity()
                    .and_then(|identity| self.recorded.claim(identity, ()));
            }
            page.entries.shrink_to_fit();
        }
    }

    /// The days with a purchase whose payment has been undecided for over a day, each with how many
    /// and with the first one's reason.
    pub fn overdue(&self) -> BTreeMap<Day, (usize, String)> {
        let now = Timestamp::now().as_second();
        let mut overdue = BTreeMap::new();
        for entry in self.entries().filter(|entry| entry.is_pending()) {
            let since = entry
                .call()
                .map_or(entry.filed.end(), |call| call.purchase.time);
            if let Some((EntryState::Waiting, reason)) =
                entry.obstacle(now).filter(|_| now > since + 86_400)
            {
                overdue.entry(entry.day()).or_insert((0, reason)).0 += 1;
            }
        }
        overdue
    }

    pub fn news_of_repeats(&self) -> impl Iterator<Item = String> {
        self.pages.values().filter_map(Page::news_of_repeats)
    }

    /// Saves the pages that were read, and lists what is not anchored. Unless it `lists_all`, it leaves
    /// out old pages on which nothing waits.
    pub fn save(&mut self, lists_all: bool) -> Result<LedgerReport> {
        let mut fresh = BTreeMap::new();
        for (&day, page) in &self.pages {
            let lines = page.lines(&self.shelf.keys, |root| self.anchored.contains(&root));
            if !self.history.is_dry {
                save_lines(self.history.folder, day, lines.clone())?;
            }
            let mut tally = page.tally(&lines);
            tally.announced = self
                .tallies
                .get(&day)
                .map_or(0, |before| before.announced)
                .min(tally.unrecordable);
            self.tallies.insert(day, tally);
            fresh.insert(day, lines);
        }
        let mut report = LedgerReport::default();
        for (day, tally) in self
            .tallies
            .iter()
            .rev()
            .filter(|(_, tally)| tally.listed() > 0)
        {
            if lists_all || tally.waiting > 0 || report.unpaid + report.unrecordable < MAX_LISTED {
                let lines = fresh
                    .remove(day)
                    .map_or_else(|| load_lines(self.history.folder, *day), Ok)?;
                report
                    .entries
                    .extend(lines.into_values().flat_map(|line| line.listed));
            }
            report.waiting += tally.waiting;
            report.unpaid += tally.unpaid;
            report.unrecordable += tally.unrecordable;
        }
        report.entries.sort_by_cached_key(|entry| {
            (
                entry.day,
                entry.time.clone(),
                entry.row.len(),
                entry.row.clone(),
            )
        });
        Ok(report)
    }
}
