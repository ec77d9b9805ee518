//! All that is in a public folder goes to a web host, so nothing private may be written there.

use std::path::{Component, Path, PathBuf};

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Result},
};

/// A folder that has all the files of one of these lists has been published into.
const SIGNS_OF_PUBLISHING: [&[&str]; 3] = [
    &["index.json", "notified.json"],
    &["index.json", "deployment.json"],
    &["did.json", "deployment.json"],
];

/// Refuses a path that leads into a public folder, by whatever links or `..`.
#[doc(hidden)]
pub fn require_private_place(path: &Path) -> Result<()> {
    let is_public = |folder: &Path| {
        let has_all = |names: &&[&str]| names.iter().all(|name| folder.join(name).is_file());
        SIGNS_OF_PUBLISHING.iter().any(has_all)
    };
    ensure!(
        !real_path(path)?.ancestors().any(is_public),
        Input,
        "{} is inside a public folder; choose a place that is not served",
        path.display()
    );
    Ok(())
}

/// Whether a path leads to `folder` or into it.
pub(crate) fn is_below(path: &Path, folder: &Path) -> Result<bool> {
    Ok(real_path(path)?.starts_with(real_path(folder)?))
}

/// Where a path leads, or will once its missing folders are made.
#[doc(hidden)]
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).at(path)?.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        // A link to what is not there yet cannot be resolved, and a write would still follow it.
        let target = real.read_link().map(|target| real.with_file_name(target));
        real = real.canonicalize().or(target).unwrap_or(real);
    }
    Ok(real)
}
