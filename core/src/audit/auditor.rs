//! What the parts of one audit share.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{
    chain_state::ChainState,
    day_result::DayResult,
    downloads::{Downloads, Fetched},
    findings::{About, Findings},
    listing::{Listed, Listing},
    options::AuditOptions,
    report::Issue,
};
use crate::{
    host::{Machine, Step},
    leaf::Leaf,
    primitives::{Day, Digest, Error, Location, Result, Summary},
    public::{Accident, DayKeys, DigestList},
    tree::Tree,
    verify::{CheckName, Session},
};

/// Says whether a follower wants to hear of a record.
pub(crate) type WantsRecord<'a> = &'a (dyn Fn(&Leaf) -> bool + Sync);

/// What every part of one audit reads.
pub(super) struct Auditor<'a> {
    pub session: &'a Session<'a>,
    pub options: &'a AuditOptions,
    pub machine: &'a dyn Machine,
    pub today: Day,
    pub folder: Location,
    pub downloads: Downloads<'a>,

    pub listing: Listing<'a>,
    /// It is `None` offline, or if the accounts could not be read.
    pub chain: Option<ChainState>,
    /// How many records the days before the present one list, and how many all the days list.
    pub records_done: AtomicUsize,
    pub records_in_all: usize,
    pub wants_record: Option<WantsRecord<'a>>,
}

/// The audit of one day, while it is under way.
pub(super) struct DayAudit<'a> {
    pub auditor: &'a Auditor<'a>,
    pub listed: &'a Listed<'a>,
    pub summary: Summary,
    /// The day's digests and their tree, if it has a list and the list makes the root.
    pub digests: Option<(Vec<Digest>, Tree)>,
    /// It says for each position whether a packed day's chunks hold that record.
    pub in_chunks: Vec<bool>,
    /// Whether the program and the payment chains are asked about its records.
    pub asks_chains: bool,
    knows_host_is_down: bool,
    /// What the look-up files should say of the records that hold.
    pub keys: DayKeys,
    pub findings: Findings,
    pub result: DayResult,
}

impl Auditor<'_> {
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

    /// A packed day's list stays beside its chunks, wherever the others are.
    pub fn digests_file(&self, listed: &Listed) -> Location {
        let elsewhere = self
            .options
            .digests
            .as_ref()
            .filter(|_| listed.day.packed.is_none());
        elsewhere
            .unwrap_or(&self.folder)
            .child(&DigestList::file(listed.day.day))
    }

    /// Tells the reporter that this many records of the present day have been checked.
    pub fn report_records(&self, of_this_day: usize) {
        let done = self.records_done.load(Ordering::Relaxed) + of_this_day;
        self.session
            .setup
            .reporter
            .count(Step::AuditRecords, done, self.records_in_all);
    }
}

impl<'a> DayAudit<'a> {
    pub fn new(auditor: &'a Auditor, listed: &'a Listed) -> Self {
        Self {
            auditor,
            listed,
            summary: listed.day.summary(),
            digests: None,
            in_chunks: Vec::new(),
            asks_chains: true,
            knows_host_is_down: false,
            keys: DayKeys::default(),
            findings: Findings::default(),
            result: DayResult::default(),
        }
    }

    /// Gives a listed file's contents, or else reports why they cannot be used.
    pub fn usable<T>(&mut self, about: impl Into<About>, read: Result<Fetched<T>>) -> Option<T> {
        let about = about.into();
        // One finding a day says that the host is down, however many files that leaves unread.
        if matches!(read, Err(Error::Unavailable(_)))
            && let Some(why) = self.auditor.downloads.why_given_up()
        {
            if !std::mem::replace(&mut self.knows_host_is_down, true) {
                self.findings.add(
                    Issue::Unchecked,
                    self.summary.day,
                    format_args!("its files are unread: {why}"),
                );
            }
            return None;
        }
        let (file, accident) = match self
            .findings
            .check_file(Issue::RecordAltered, about, read)?
        {
            Ok(contents) => return Some(contents),
            Err(befallen) => befallen,
        };
        let is_on_disk = self.auditor.folder.path().is_some();
        let issue = match accident {
            Accident::Absent => Issue::RecordMissing,
            // A host may give an error page for a file that it has, which a disk does not do.
            Accident::Foreign(_) if is_on_disk => Issue::RecordMissing,
            _ => Issue::Unchecked,
        };
        self.findings
            .add(issue, about, format_args!("{file} {accident}"));
        None
    }
}
