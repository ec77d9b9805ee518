use serde::Serialize;

/// How a command or a check ended. Ordered from best to worst, so `max` combines several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    Done,
    Verified,
    /// Holds together, but no chain was asked.
    Consistent,
    /// Sound so far, and not on chain yet.
    Pending,
    /// Could not be checked. Says nothing about the record.
    Unknown,
    /// Bad usage or unreadable input.
    Error,
    Conflict,
    Invalid,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done | Self::Verified | Self::Consistent => 0,
            Self::Invalid | Self::Conflict => 1,
            Self::Error => 2,
            Self::Pending => 3,
            Self::Unknown => 4,
        }
    }
}

display_as_serialized!(Status);
