//! Reads a long array an element at a time, since a whole `Value` takes many times its text.

use std::fmt;

use serde::{
    Deserializer,
    de::{DeserializeOwned, Error as _, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::read::{MAX_BYTES, explain, parse_within, typed};
use crate::primitives::{Error, Result};

/// A listing repeats its record's URL, its host and its seller.
const MAX_ELEMENT_BYTES: usize = 4 * MAX_BYTES;

/// Calls `visit` with the text of each element, and stops at its first error.
pub fn each_element<'a>(array: &'a [u8], visit: impl FnMut(&'a str) -> Result<()>) -> Result<()> {
    let mut refusal = None;
    let mut reader = serde_json::Deserializer::from_slice(array);
    let read = reader
        .deserialize_seq(Elements {
            visit,
            refusal: &mut refusal,
        })
        .and_then(|()| reader.end());
    match refusal {
        Some(refusal) => Err(refusal),
        None => read.map_err(explain),
    }
}

/// Converts the elements of the array in the field `name`.
pub fn typed_elements<T: DeserializeOwned>(name: &str, array: &RawValue) -> Result<Vec<T>> {
    ensure!(
        array.get().starts_with('['),
        Input,
        "{name}: expected an array"
    );
    let mut elements = Vec::new();
    each_element(array.get().as_bytes(), |text| {
        let element =
            parse_within(text.as_bytes(), MAX_ELEMENT_BYTES).and_then(|value| typed(&value));
        let place = elements.len();
        elements.push(element.map_err(|error| error.within(format_args!("{name}[{place}]")))?);
        Ok(())
    })?;
    Ok(elements)
}

struct Elements<'r, F> {
    visit: F,
    /// Serde would turn our error into text, so it is kept here.
    refusal: &'r mut Option<Error>,
}

impl<'a, F: FnMut(&'a str) -> Result<()>> Visitor<'a> for Elements<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut access: A) -> Result<(), A::Error> {
        while let Some(element) = access.next_element::<&RawValue>()? {
            if let Err(refusal) = (self.visit)(element.get()) {
                *self.refusal = Some(refusal);
                return Err(A::Error::custom("refused"));
            }
        }
        Ok(())
    }
}
