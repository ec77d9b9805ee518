//! Refuses a public folder that does not hold exactly what its index says.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail, json,
    os::read_file,
    primitives::{AtPath, Count, Digest, Result},
    public::{INDEX, Index, MAX_CHUNK_BYTES},
};

use super::{line_ends::mend_line_ends, policy::NOTIFIED};
use crate::{
    io::{durable, sorted_names},
    publisher::store::read_public_chunk,
};

/// Checks what is published already, and restores the line ends that a checkout has changed.
pub(super) fn check_published(
    out: &Path,
    index: &Index,
    deployment: &Deployment,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut mended = 0;
    let listing = out.join(INDEX);
    let shown = listing.display();
    let mut days: BTreeMap<_, _> = index.days.iter().map(|day| (day.day, (day, 0))).collect();
    for listed in &index.records {
        let id = listed.id;
        let path = out.join(listed.id.public_file());
        let Some((day, count)) = days.get_mut(&id.day) else {
            fail!(Conflict, "{shown} lists {id} and not its day");
        };
        ensure!(
            path.exists(),
            Input,
            "{} is in the index and is missing; restore it from a backup, or copy it from the working folder",
            path.display()
        );
        let check = || {
            listed
                .check(&read_file(&path, json::MAX_BYTES)?, day)
                .at(&path)
        };
        let (leaf, digest) = match check() {
            Err(_) if mend_line_ends(&path, &listed.sha256, 2 * json::MAX_BYTES)? => {
                mended += 1;
                check()?
            }
            checked => checked?,
        };
        listed.check_description(&leaf).at(&path)?;
        deployment.require_target_of(&leaf).at(&path)?;
        if listed.document.is_some() {
            let path = out.join(id.document_file());
            let found = Digest::of_document(&read_file(&path, json::MAX_BYTES)?).at(&path)?;
            ensure!(
                found == digest,
                Invalid,
                "{} is not the document that its proof names",
                path.display()
            );
        }
        *count += 1;
    }
    for (day, mut count) in days.into_values() {
        for chunk in day.chunks() {
            let file = chunk.file(day.day);
            if let Err(error) = read_public_chunk(chunk, day.day, out) {
                if !mend_line_ends(&out.join(file), &chunk.sha256, MAX_CHUNK_BYTES)? {
                    return Err(error);
                }
                mended += 1;
            }
            count += chunk.count;
        }
        ensure!(
            day.published == count,
            Conflict,
            "{shown} counts {} of {} and lists {count}",
            Count(day.published, "record"),
            day.day
        );
        deployment
            .require_network(&day.anchor.network)
            .at(&listing)?;
        if let Some(observer) = day.summary().observer {
            deployment
                .require_observer(observer, day.day)
                .at(&listing)?;
        }
    }
    if mended > 0 {
        warnings.push(format!(
            "{}: the line ends of {mended} of its files had become CRLF, and are restored; commit \
             them with .gitattributes",
            out.display()
        ));
    }
    Ok(())
}

/// Refuses any file but `expected`, and clears away what an interrupted run left half written.
pub(super) fn check_nothing_else(out: &Path, expected: &BTreeSet<String>) -> Result<()> {
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for name in sorted_names(&out.join(&folder), |name| Some(name.to_owned()))? {
            let relative = format!("{folder}{name}");
            let path = out.join(&relative);
            if durable::is_partial(&name) {
                durable::remove(&path)?;
            } else if name.starts_with('.') {
                // Version control and web hosts keep their own files here.
            } else if path.symlink_metadata().at(&path)?.is_dir() {
                folders.push(relative + "/");
            } else {
                ensure!(
                    expected.contains(&relative) || [INDEX, NOTIFIED].contains(&&*relative),
                    Conflict,
                    "{} is not in the index; move it out of the public folder",
                    path.display()
                );
            }
        }
    }
    Ok(())
}
