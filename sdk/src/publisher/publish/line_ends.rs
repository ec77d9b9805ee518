//! The index hashes each file's bytes, so a tool that rewrites line ends breaks a public folder.

use std::{fs, io::ErrorKind, path::Path};

use observation_roots_core::{
    os::read_file,
    primitives::{AtPath, Result, sha256_hex},
    public::with_line_feeds,
};

use crate::io::durable;

const ATTRIBUTES: &str = ".gitattributes";
const RULES: [&str; 2] = ["*.json -text", "*.jsonl -text"];

/// Tells git to leave our files alone, whatever `core.autocrlf` says. Other rules are kept.
pub(super) fn protect_line_ends(out: &Path) -> Result<()> {
    let path = out.join(ATTRIBUTES);
    let mut bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.at(&path)?,
    };
    let present = String::from_utf8_lossy(&bytes).into_owned();
    for rule in RULES {
        if !present.lines().any(|line| line.trim() == rule) {
            if !bytes.is_empty() && !bytes.ends_with(b"\n") {
                bytes.push(b'\n');
            }
            bytes.extend(format!("{rule}\n").as_bytes());
        }
    }
    durable::write_if_changed(&path, &bytes)
}

/// Restores a file whose line ends alone keep it from having `hash`, and says whether it did.
pub(super) fn mend_line_ends(path: &Path, hash: &str, limit: usize) -> Result<bool> {
    let bytes = read_file(path, limit)?;
    let restored = with_line_feeds(&bytes).filter(|restored| sha256_hex(restored) == hash);
    restored
        .iter()
        .try_for_each(|restored| durable::write(path, restored))?;
    Ok(restored.is_some())
}
