//! Reads files and folders, and makes private ones.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind, Read},
    path::Path,
};

use observation_roots_core::{
    ensure, json,
    primitives::{AtPath, Error, Hash32, Result},
};
use serde::de::DeserializeOwned;

/// Reads one of our JSON files into its type.
pub(crate) fn load_json<T: DeserializeOwned>(path: &Path, limit: usize) -> Result<T> {
    json::from_bytes(&read_file(path, limit)?, limit).at(path)
}

pub(crate) fn load_json_if_present<T: DeserializeOwned>(
    path: &Path,
    limit: usize,
) -> Result<Option<T>> {
    let is_present = path.try_exists().at(path)?;
    is_present.then(|| load_json(path, limit)).transpose()
}

/// Whatever lines of a JSON Lines file can still be read. The file need not be there.
pub(crate) fn salvage_json_lines<T: DeserializeOwned>(
    path: &Path,
) -> impl Iterator<Item = T> + use<T> {
    let lines = File::open(path).map(|file| BufReader::new(file).split(b'\n'));
    let lines = lines.into_iter().flatten().map_while(io::Result::ok);
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}

/// Whether a file states a later version of its format than `known`. Such a file is not damaged,
/// and must not be replaced.
pub(crate) fn is_newer_format(bytes: &[u8], known: u32) -> bool {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    serde_json::from_slice(bytes).is_ok_and(|Versioned { version }| version > known)
}

/// Reads a file without leaving the folder `fence`. It is `None` if there is no such file.
pub(crate) fn read_inside(
    path: &Path,
    fence: Option<&Path>,
    limit: usize,
) -> Result<Option<Vec<u8>>> {
    let inside = fence.map_or(Ok(()), |fence| require_plain_file(path, fence));
    match inside.and_then(|()| read_file(path, limit)) {
        Err(Error::File { cause, .. }) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// A link could lead out of the folder, and a pipe would never end.
fn require_plain_file(path: &Path, fence: &Path) -> Result<()> {
    for step in path.ancestors().take_while(|step| *step != fence) {
        let found = step.symlink_metadata().at(path)?;
        let is_plain = if step == path {
            found.is_file()
        } else {
            found.is_dir()
        };
        ensure!(
            is_plain,
            Invalid,
            "{} is a link or a special file, so it is not read",
            step.display()
        );
    }
    Ok(())
}

/// What `parse` makes of the names in a folder, in order.
pub(crate) fn sorted_names<T: Ord>(
    folder: &Path,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Vec<T>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        found.extend(parse(&entry.at(folder)?.file_name().to_string_lossy()));
    }
    found.sort_unstable();
    Ok(found)
}

pub(crate) fn sha256_of_file(path: &Path) -> Result<Hash32> {
    File::open(path).and_then(Hash32::sha256_of_stream).at(path)
}

/// Makes a folder and those above it. On Unix, a new one is its owner's alone.
pub(crate) fn create_private_folder(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).at(folder)
}

/// Makes a file that must not exist yet. On Unix, it is its owner's alone.
pub(crate) fn create_private_file(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).at(path)
}

/// Reads just enough of a file to tell that it is over `limit`.
pub(crate) fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = |file: File| {
        let most = limit as u64 + 1;
        // A buffer that grew as it went would be copied, and end up twice as large.
        bytes.reserve_exact(most.min(file.metadata()?.len() + 1) as usize);
        file.take(most).read_to_end(&mut bytes)
    };
    File::open(path).and_then(&mut read).at(path)?;
    Ok(bytes)
}
