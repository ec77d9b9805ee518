//! The index hashes each file's bytes, so a tool that rewrites line ends breaks a public folder.

use std::{fs, io::ErrorKind, path::Path};

use observation_roots_core::primitives::{AtPath, Result};

use crate::io::durable;

const ATTRIBUTES: &str = ".gitattributes";
const RULES: [&str; 3] = ["*.json -text", "*.jsonl -text", "*.bin -text"];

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
