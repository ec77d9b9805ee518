//! Writes into a folder without losing anything that is there.

use std::{fs, path::Path};

use anyhow::{Context as _, Result};

/// Writes a file whole, unless there is one.
pub fn write_new(path: &Path, text: &str) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    // A hidden file is never taken for input.
    let partial = path.with_file_name(".new.partial");
    fs::write(&partial, text)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| path.display().to_string())
}

/// Appends those of our lines that a file lacks.
pub fn add_lines(path: &Path, text: &str) -> Result<()> {
    let add = || {
        let mut file = fs::File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        let present = std::io::read_to_string(&file)?;
        let missing = Vec::from_iter(
            text.lines()
                .filter(|line| !present.lines().any(|other| other == *line)),
        );
        let gap = if present.is_empty() || present.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        match missing.is_empty() {
            true => Ok(()),
            false => std::io::Write::write_all(
                &mut file,
                format!("{gap}{}\n", missing.join("\n")).as_bytes(),
            ),
        }
    };
    add().with_context(|| path.display().to_string())
}
