//! An audit's result, and how much each kind of finding weighs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    chain::ProgramStatus,
    primitives::{Day, RecordId, Remedy, Status, Summary},
    record::VerdictCode,
    verify::Link,
};

/// How much a finding weighs, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Severity {
    /// It is worth knowing, and no sign of wrongdoing.
    Note,
    /// Something is not on chain yet, or not in the folder yet.
    Pending,
    /// Something could not be checked.
    Unknown,
    /// Something is proven wrong.
    Fault,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Issue {
    /// A record fails a check, or is not the one that is listed.
    RecordAltered,
    /// A record is listed, counted or remembered, and is not there.
    RecordMissing,
    /// A day's folder holds a file that the index lacks.
    RecordUnlisted,
    /// A record is listed twice.
    RecordDoubled,
    /// Some sequence numbers are in no day.
    SequenceGap,
    /// Some sequence numbers are in two days.
    SequenceOverlap,
    /// The chain has had a day for three days or more, and the index lacks it.
    DayDropped,
    /// The index has a day that the log has gone on without.
    DayPassed,
    /// The index, the records, the memo and the account do not all state the same day.
    RootMismatch,
    /// A memo signer has also anchored another root for the day.
    SecondMemo,
    /// Two records claim one payment.
    PaymentReused,
    /// The index contradicts itself, a record, the deployment or the chain.
    IndexInvalid,
    /// A day's list of digests does not make its root.
    DigestsInvalid,
    /// A day's observer is known not to count for that day.
    KeyInvalid,
    /// The transaction that is named as the memo is none.
    MemoInvalid,
    /// A payment was not made as its record says.
    PaymentInvalid,
    /// The transaction that is named as the Tempo anchor is none.
    TempoInvalid,
    /// Something that applies could not be read.
    Unchecked,
    /// The index has a day that is not on chain yet.
    NotAnchored,
    /// A day has no records, and leaves no gap in the sequence.
    EmptyDay,
    /// A day has only its memo, so programs cannot read it.
    MemoWithoutAccount,
    /// A day has only its account.
    AccountWithoutMemo,
    /// A root came over 24 hours after its day's end.
    PostedLate,
    /// A root came after that of a later day.
    OutOfOrder,
    /// The index names no second copy of a root.
    NoTempoAnchor,
    /// Some records are in the root and not published.
    Withheld,
    /// A day has no list of digests to rebuild its root from.
    NoDigestList,
    /// The sequence starts again at 1 under a new key.
    NewObserver,
    /// The node's history cannot rule a second memo out.
    SearchIncomplete,
    /// The chain has a recent day that the index lacks.
    NotYetPublished,
    /// A payment is on a kind of chain that cannot be asked.
    PaymentNotChecked,
    /// A transaction is in an EVM block that could still be replaced.
    NotFinal,
    /// The node has forgotten which transaction made a day's account.
    CreatorNotChecked,
    /// The publisher says that some rows of a day's input were refused, and are in no record.
    SetAside,
    /// A look-up file leaves out a public record, or points to one wrongly.
    LookupInvalid,
    /// A look-up file cannot be read or lacks a day, so a search has to do without it.
    LookupIncomplete,
    /// A record calls a receipt valid that is proven wrong.
    ReceiptInvalid,
    /// The publisher has taken a record back.
    Retracted,
    /// The chain has a recent retraction that the folder lacks.
    RetractionUnpublished,
    /// The folder leaves a retraction out, or misstates it.
    RetractionOmitted,
    /// A retraction is only in the folder, or names one record and has the digest of another.
    RetractionInvalid,
    /// A record's payment or receipt does not hold, and its publisher has retracted it.
    RetractedFault,
}

impl Issue {
    /// How much a finding of this kind weighs.
    pub fn severity(self) -> Severity {
        use Issue::*;
        match self {
            Unchecked => Severity::Unknown,
            NotAnchored | NotFinal | RetractionUnpublished => Severity::Pending,
            EmptyDay | MemoWithoutAccount | AccountWithoutMemo | PostedLate | OutOfOrder
            | NoTempoAnchor | Withheld | NoDigestList | NewObserver | SearchIncomplete
            | NotYetPublished | PaymentNotChecked | CreatorNotChecked | SetAside
            | LookupIncomplete | Retracted | RetractedFault => Severity::Note,
            _ => Severity::Fault,
        }
    }
}

/// One thing that an audit found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Finding {
    /// How much it weighs.
    pub severity: Severity,
    /// What kind of thing it is.
    pub issue: Issue,
    /// The day that it is about, unless it is about all of them.
    pub day: Option<Day>,
    /// The record that it is about, if it is about one.
    pub record: Option<RecordId>,
    /// What was found, in words.
    pub detail: String,
    /// How many more records or days went unchecked for the same cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub others: Option<u64>,
    /// What the user can change, if something could not be checked.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    /// Where an explorer shows the evidence.
    pub links: Vec<Link>,
}

impl Finding {
    /// The record or the day that it is about, in words.
    #[doc(hidden)]
    pub fn subject(&self) -> String {
        let first = match (self.record, self.day) {
            (Some(id), _) => id.to_string(),
            (None, Some(day)) => day.to_string(),
            (None, None) => "all days".to_owned(),
        };
        match self.others {
            Some(others) => format!("{first} and {others} more"),
            None => first,
        }
    }
}

/// The gravest thing found about a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum DayState {
    /// Nothing is wrong with it.
    Sound,
    /// It is sound, and programs cannot read it.
    MemoOnly,
    /// It is not on chain yet, or not in the index yet.
    Pending,
    /// Some of it could not be checked.
    Unknown,
    /// Some of it is proven wrong.
    Fault,
}

display_as_serialized!(Severity);
display_as_serialized!(Issue);
display_as_serialized!(DayState);

/// What an audit found of one day.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AuditedDay {
    /// The day as the index has it, or else as the chain does.
    #[serde(flatten)]
    pub summary: Summary,
    /// The gravest thing that was found about it.
    pub state: DayState,
    /// How many of its records the index says are public.
    pub published: u32,
    /// How many of the published records that hold have each verdict, apart from those that are
    /// retracted.
    pub verdicts: BTreeMap<VerdictCode, u32>,
    /// How many of the published records that hold are retracted.
    pub retracted: u32,
    /// How many records the program was asked about.
    pub simulated: u32,
    /// Whether an earlier audit's result was taken over, since nothing had changed.
    pub cached: bool,
    /// Where an explorer shows its memo and its account.
    pub links: Vec<Link>,
}

/// How far an audit has come with a publisher's records.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AuditTotals {
    /// How many are in the roots.
    pub records: u64,
    /// How many the index says are public.
    pub published: u64,
    /// How many the index counts, and says are not public.
    pub withheld: u64,
    /// How many were read intact, whatever else was found about them.
    pub checked: u64,
    /// How many have a payment that its chain confirms. It is `None` if that was not asked for.
    pub payments_confirmed: Option<u64>,
}

impl AuditTotals {
    /// How many payments are confirmed, if all were to be and some are not.
    pub(crate) fn only_confirmed(&self) -> Option<u64> {
        self.payments_confirmed
            .filter(|&confirmed| confirmed < self.published)
    }
}

/// What an audit found of a publisher's whole history.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Audit {
    /// The result, which follows from the gravest finding.
    pub status: Status,
    /// The folder or the URL that was audited.
    pub source: String,
    /// The name of the deployment that was trusted.
    pub deployment: String,
    /// The program that keeps the roots, if it was read.
    pub program: Option<ProgramStatus>,
    /// What this result does not cover, or rests on instead of the deployment.
    pub caveats: Vec<String>,
    /// The newest day of the index, of those that have ended and do not wait to be anchored.
    pub newest_day: Option<Day>,
    /// How many whole days ago that day ended.
    pub newest_day_age_days: Option<u64>,
    /// How many records there are, and how many were checked.
    pub totals: AuditTotals,
    /// Every day that the index or the chain has, oldest first.
    pub days: Vec<AuditedDay>,
    /// All that was found, the gravest first.
    pub findings: Vec<Finding>,
}
