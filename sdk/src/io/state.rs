//! The one way in which state is kept between runs: a JSON file that has a `version`.

use std::path::Path;

use observation_roots_core::{
    json,
    primitives::{AtPath, Error, Result, parent_folder},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    disk::{create_private_folder, is_newer_format, read_inside},
    durable,
};

/// These files are our own, so this only keeps a mistake from filling the memory.
const MAX_STATE_BYTES: usize = 8_000_000_000;

/// What is in the place of a state file.
pub(crate) enum Loaded<T> {
    Sound(T),
    Absent,
    Damaged { bytes: Vec<u8>, cause: Error },
}

impl<T> Loaded<T> {
    /// For state that can be worked out again, a damaged file is as good as none.
    pub fn sound(self) -> Option<T> {
        match self {
            Self::Sound(state) => Some(state),
            _ => None,
        }
    }
}

pub(crate) trait StateFile: Serialize + DeserializeOwned {
    /// The version that this release writes.
    const VERSION: u32 = 1;

    /// A file of a later version is an error, since it is not damaged and must not be replaced.
    fn load_from(path: &Path) -> Result<Loaded<Self>> {
        let Some(bytes) = read_inside(path, None, MAX_STATE_BYTES)? else {
            return Ok(Loaded::Absent);
        };
        match json::text(&bytes, MAX_STATE_BYTES)
            .and_then(|text| json::direct(&text))
            .at(path)
        {
            Ok(state) => Ok(Loaded::Sound(state)),
            Err(newer) if is_newer_format(&bytes, Self::VERSION) => Err(newer),
            Err(cause) => Ok(Loaded::Damaged { bytes, cause }),
        }
    }

    /// A folder that it has to make is its owner's alone.
    fn save_to(&self, path: &Path) -> Result<()> {
        create_private_folder(parent_folder(path))?;
        durable::write_within(path, &json::pretty_without_fractions(self), MAX_STATE_BYTES)
    }
}
