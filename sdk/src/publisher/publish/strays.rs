//! What the top of the public folder must not hold. Anything else there may be a web site's.

use std::path::{Path, PathBuf};

use observation_roots_core::primitives::{Day, Error, RecordId, Result};

use crate::{io::sorted_names, publisher::input::visible_names};

/// The days that have a folder, whether or not the index lists them.
pub(crate) fn public_days(out: &Path) -> Result<Vec<Day>> {
    match out.exists() {
        true => sorted_names(out, |name| name.parse().ok()),
        false => Ok(Vec::new()),
    }
}

/// The first record outside a day's folder, or file of a day that is not `known`.
pub(crate) fn find_stray(out: &Path, is_known: impl Fn(Day) -> bool) -> Result<Option<PathBuf>> {
    if !out.exists() {
        return Ok(None);
    }
    for name in visible_names(out)? {
        let path = out.join(&name);
        if RecordId::from_file_name(&name).is_some() {
            return Ok(Some(path));
        }
        if name.parse().is_ok_and(|day| !is_known(day))
            && path.is_dir()
            && let Some(file) = visible_names(&path)?.first()
        {
            return Ok(Some(path.join(file)));
        }
    }
    Ok(None)
}

pub(crate) fn stray_error(path: &Path) -> Error {
    Error::Conflict(format!(
        "{} is not in the index; move it out of the public folder",
        path.display()
    ))
}
