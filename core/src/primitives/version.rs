use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use super::error::Result;

/// The `version` key of a file. Any other number is refused rather than misread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Version<const N: u32>;

impl<const N: u32> Serialize for Version<N> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_u32(N)
    }
}

impl<'de, const N: u32> Deserialize<'de> for Version<N> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match u32::deserialize(input)? {
            found if found == N => Ok(Self),
            found => Err(D::Error::custom(format!(
                "this release reads version {N} of the format, not {found}"
            ))),
        }
    }
}
