use observation_roots_interface::{account::LogKind, merkle};
use serde::{Deserialize, Serialize};

use super::hash::Digest;

/// What a day's leaves stand for. A digest of one kind never passes as the other.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Signed x402 observations.
    #[default]
    Observations,
    /// Any JSON, named by the SHA-256 of its RFC 8785 form.
    Documents,
}

display_as_serialized!(Kind);

impl Kind {
    #[doc(hidden)]
    pub fn is_signed(&self) -> bool {
        *self == Self::Observations
    }

    pub(crate) fn leaf_hash(self, sequence: u64, digest: Digest) -> [u8; 32] {
        match self {
            Self::Observations => merkle::leaf(&digest.0),
            Self::Documents => merkle::document_leaf(sequence, &digest.0),
        }
    }
}

impl From<LogKind> for Kind {
    fn from(kind: LogKind) -> Self {
        match kind {
            LogKind::Observations => Self::Observations,
            LogKind::Documents => Self::Documents,
        }
    }
}

impl From<Kind> for LogKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Observations => Self::Observations,
            Kind::Documents => Self::Documents,
        }
    }
}
