use serde::Serialize;

/// How a command or a check ended. Ordered from best to worst, so `max` combines several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    /// The work is finished.
    #[cfg_attr(test, ts(skip))]
    Done,
    /// Every check holds, and the chain confirms the root.
    Verified,
    /// Every check that was run holds, but no chain was asked.
    Consistent,
    /// It is sound so far, and not on chain yet.
    Pending,
    /// It could not be checked, which says nothing about the record.
    Unknown,
    /// The usage is wrong, or the input cannot be read.
    Error,
    /// The record is in its root, and its publisher has taken it back.
    Retracted,
    /// The chain and our own files contradict each other.
    Conflict,
    /// It is proven wrong.
    Invalid,
}

impl Status {
    /// The exit code of a command that ends this way.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done | Self::Verified | Self::Consistent => 0,
            Self::Invalid | Self::Conflict | Self::Retracted => 1,
            Self::Error => 2,
            Self::Pending => 3,
            Self::Unknown => 4,
        }
    }
}

display_as_serialized!(Status);
