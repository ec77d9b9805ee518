use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    day::Day,
    hash::{EthAddress, Root},
    id::RecordId,
    kind::Kind,
};

/// What a day's memo and its account both state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Summary {
    /// The UTC day.
    pub day: Day,
    /// The top of the day's Merkle tree.
    pub root: Root,
    /// How many records the root covers, whether published or withheld.
    pub count: u32,
    /// The first and the last sequence number.
    pub sequence_range: [u64; 2],
    /// The key that signed the day's records, if they are signed.
    pub observer: Option<EthAddress>,
}

impl Summary {
    /// Takes the fields in their order. A day of documents has no observer.
    pub fn new(
        day: Day,
        root: Root,
        count: u32,
        sequence_range: [u64; 2],
        observer: Option<EthAddress>,
    ) -> Self {
        Self {
            day,
            root,
            count,
            sequence_range,
            observer,
        }
    }

    #[doc(hidden)]
    pub fn first(&self) -> u64 {
        self.sequence_range[0]
    }

    #[doc(hidden)]
    pub fn last(&self) -> u64 {
        self.sequence_range[1]
    }

    #[doc(hidden)]
    pub fn kind(&self) -> Kind {
        if self.observer.is_some() {
            Kind::Observations
        } else {
            Kind::Documents
        }
    }

    pub(crate) fn id(&self, sequence: u64) -> RecordId {
        RecordId {
            kind: self.kind(),
            day: self.day,
            sequence,
        }
    }

    /// The leaf that `id` is, if it is one of this day's.
    #[doc(hidden)]
    pub fn position(&self, id: RecordId) -> Option<u32> {
        let position = u32::try_from(id.sequence.checked_sub(self.first())?).ok()?;
        (id == self.id(id.sequence) && position < self.count).then_some(position)
    }
}

/// A summary reads as it does in the memo, after the prefix.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, last] = self.sequence_range;
        let day = self.day;
        let root = self.root;
        let count = self.count;
        write!(f, "day={day} root={root} n={count} seq={first}-{last}")?;
        match self.observer {
            Some(observer) => write!(f, " observer={observer}"),
            None => Ok(()),
        }
    }
}
