//! What every check of one audit reads: the index, the chain and the options.

use std::{collections::BTreeMap, sync::Mutex};

use super::{
    chain_state::{AlreadyRead, ChainState},
    findings::Findings,
    index::{Listed, Listing},
    options::AuditOptions,
};
use crate::{
    deployment::{PostedDay, Retraction},
    host::{Machine, Step},
    leaf::Leaf,
    primitives::{Day, Location, Result, Summary},
    public::Folder,
    verify::{CheckName, Session},
};

/// Says whether a follower wants to hear of a record.
pub(crate) type WantsRecord<'a> = &'a (dyn Fn(&Leaf) -> bool + Sync);

pub(super) struct Auditor<'a> {
    pub session: &'a Session<'a>,
    pub options: &'a AuditOptions,
    pub machine: &'a dyn Machine,
    pub today: Day,
    pub folder: &'a Folder<'a>,

    pub listing: Listing<'a>,
    /// It is `None` offline, or if the accounts could not be read.
    pub chain: Option<ChainState>,
    /// How many records of each day have been found to hold, and how many all the days list.
    records_done: Mutex<BTreeMap<Day, usize>>,
    pub records_in_all: usize,
    pub wants_record: Option<WantsRecord<'a>>,
}

impl<'a> Auditor<'a> {
    /// Reads the chain.
    pub async fn start(
        session: &'a Session<'a>,
        options: &'a AuditOptions,
        folder: &'a Folder<'a>,
        listing: Listing<'a>,
        known: &AlreadyRead,
        across_days: &mut Findings,
    ) -> Result<Self> {
        let machine = &*session.setup.machine;
        let today = machine.today()?;
        listing.require_deployment(session.deployment)?;
        let mut chain = None;
        if !session.options.offline {
            session.require_cluster().await?;
            chain = ChainState::read(session, &listing, today, known, across_days).await;
        }
        Ok(Self {
            session,
            options,
            machine,
            today,
            folder,

            records_done: Mutex::default(),
            records_in_all: listing.days.values().map(Listed::count).sum(),
            wants_record: None,
            listing,
            chain,
        })
    }

    /// Whether a check that needs a chain is to be run.
    pub fn asks(&self, name: CheckName) -> bool {
        self.chain.is_some()
            && self.session.runs(name)
            && (name != CheckName::Payment || self.options.payments)
    }

    /// Whether a chain was to be asked, and could not be.
    pub fn is_cut_off(&self) -> bool {
        self.chain.is_none() && !self.session.options.offline
    }

    pub fn digests_file(&self, listed: &Listed) -> Location {
        self.folder
            .digests_file(listed.day.day, listed.day.packed.is_some())
    }

    pub fn account(&self, day: Day) -> Option<PostedDay> {
        self.chain.as_ref()?.accounts.get(&day).copied()
    }

    pub fn has_account_of(&self, summary: &Summary) -> bool {
        self.account(summary.day)
            .is_some_and(|posted| posted.summary == *summary)
    }

    pub(super) fn retractions(&self) -> impl Iterator<Item = &Retraction> {
        self.chain
            .iter()
            .flat_map(|chain| chain.retractions.iter().flatten())
    }

    pub(super) fn retractions_on(&self, day: Day) -> impl Iterator<Item = &Retraction> {
        self.retractions()
            .filter(move |retraction| retraction.id.day == day)
    }

    /// Tells the reporter that this many records of `day` have been read, and hold.
    pub fn report_records(&self, day: Day, sound: usize) {
        let mut days = self
            .records_done
            .lock()
            .expect("no panic while it was held");
        let of_day = days.entry(day).or_default();
        *of_day = sound.max(*of_day);
        let reporter = &self.session.setup.reporter;
        reporter.count(Step::AuditRecords, days.values().sum(), self.records_in_all);
    }
}
