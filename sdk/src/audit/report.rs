use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Day, Link, RecordId, Status, Summary, VerdictCode};

/// Ordered from the least to the most grave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing, and no sign of wrongdoing.
    Note,
    Pending,
    Unknown,
    Fault,
}

/// What a finding is about. `docs/auditing.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Issue {
    RecordAltered,
    RecordMissing,
    RecordUnlisted,
    RecordDoubled,
    SequenceGap,
    SequenceOverlap,
    DayDropped,
    DayPassed,
    RootMismatch,
    SecondMemo,
    PaymentReused,
    IndexInvalid,
    DigestsInvalid,
    KeyInvalid,
    MemoInvalid,
    PaymentInvalid,
    TempoInvalid,
    Unchecked,
    NotAnchored,
    EmptyDay,
    MemoWithoutAccount,
    AccountWithoutMemo,
    PostedLate,
    OutOfOrder,
    NoTempoAnchor,
    Withheld,
    NoDigestList,
    NewObserver,
    SearchIncomplete,
    NotYetPublished,
    PaymentNotChecked,
    NotFinal,
    CreatorNotChecked,
}

impl Issue {
    pub fn severity(self) -> Severity {
        use Issue::*;
        match self {
            Unchecked => Severity::Unknown,
            NotAnchored | NotFinal => Severity::Pending,
            EmptyDay | MemoWithoutAccount | AccountWithoutMemo | PostedLate | OutOfOrder
            | NoTempoAnchor | Withheld | NoDigestList | NewObserver | SearchIncomplete
            | NotYetPublished | PaymentNotChecked | CreatorNotChecked => Severity::Note,
            _ => Severity::Fault,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub severity: Severity,
    pub issue: Issue,
    pub day: Option<Day>,
    pub record: Option<RecordId>,
    pub detail: String,
    pub links: Vec<Link>,
}

/// The gravest thing found about a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DayState {
    Sound,
    /// Sound, and programs cannot read it.
    MemoOnly,
    /// Not yet on chain, or not yet in the index.
    Pending,
    Unknown,
    Fault,
}

display_as_serialized!(Severity);
display_as_serialized!(Issue);
display_as_serialized!(DayState);

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AuditedDay {
    /// As the index has it, or else as the chain does.
    #[serde(flatten)]
    pub summary: Summary,
    pub state: DayState,
    pub published: u32,
    /// Of the published records that hold.
    pub verdicts: BTreeMap<VerdictCode, u32>,
    /// How many records the program was asked about.
    pub simulated: u32,
    /// Whether an earlier audit's result was taken over, since nothing had changed.
    pub cached: bool,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Audit {
    pub status: Status,
    pub source: String,
    pub deployment: String,
    /// What this result does not cover, or rests on instead of the deployment.
    pub caveats: Vec<String>,
    pub days: Vec<AuditedDay>,
    /// The gravest first.
    pub findings: Vec<Finding>,
}
