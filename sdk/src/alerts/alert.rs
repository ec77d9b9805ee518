use observation_roots_core::{
    deployment::Retraction,
    display_as_serialized,
    primitives::{Day, RecordId, plain},
};
use serde::{Deserialize, Serialize};

const MAX_MESSAGE_CHARS: usize = 4_000;

/// What an alert is about. The first seven are the job's, and both it and a watch tell of a
/// retraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AlertKind {
    /// A day is on chain.
    Anchored,
    /// Something keeps the job from going on.
    Stopped,
    /// A root has taken rows that came too late for their own day.
    LateRows,
    /// Rows can have no record as they are.
    SetAside,
    /// A purchase has waited over a day for its chain.
    Waiting,
    /// A seller who has been told has a new failure, which will be published unless it is withheld.
    Accusation,
    /// A wallet is running dry.
    LowFunds,
    /// A record has been retracted.
    Retraction,
    /// An audit has found a fault.
    Fault,
    /// The publisher has changed what it had published, and both versions are kept.
    Contradiction,
    /// Another key posts the roots now.
    PostingKeyChanged,
    /// The log has another owner, or the program another upgrade authority.
    OwnerChanged,
    /// The program has other bytes.
    ProgramChanged,
    /// The publisher's newest day is too old.
    Silence,
    /// The publisher's index or the nodes have been out of reach for a day.
    Unreachable,
    /// They are in reach, and for a day some of the history could not be checked.
    Unchecked,
    /// A new record names a seller or a payer that is watched.
    Record,
    /// A watch has lost its memory of the publisher.
    StateLost,
}

display_as_serialized!(AlertKind);

impl AlertKind {
    /// Alerts are sent in this order, and dropped in the opposite one.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::Retraction
            | Self::Fault
            | Self::Contradiction
            | Self::PostingKeyChanged
            | Self::OwnerChanged
            | Self::ProgramChanged
            | Self::Accusation => 0,
            Self::Record => 2,
            _ => 1,
        }
    }
}

/// One piece of news.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// What it is about.
    pub kind: AlertKind,
    /// The UTC day, unless it is about none.
    pub day: Option<Day>,
    /// The record, if it is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<RecordId>,
    /// The news in words. It may quote a publisher or a seller.
    pub message: String,
}

impl Alert {
    pub(crate) fn new(kind: AlertKind, day: Option<Day>, message: impl ToString) -> Self {
        Self {
            kind,
            day,
            record: None,
            message: format!("{:.MAX_MESSAGE_CHARS$}", message.to_string()),
        }
    }

    /// An alert that quotes a stranger, who must not be able to start a line of their own.
    pub(crate) fn quoting(
        kind: AlertKind,
        day: Option<Day>,
        record: Option<RecordId>,
        message: impl std::fmt::Display,
    ) -> Self {
        Self {
            record,
            ..Self::new(kind, day, plain(message))
        }
    }

    pub(crate) fn of_retraction(retraction: &Retraction) -> Self {
        let id = retraction.id;
        Self::quoting(
            AlertKind::Retraction,
            Some(id.day),
            Some(id),
            format_args!("{id} {}", retraction.describe()),
        )
    }
}
