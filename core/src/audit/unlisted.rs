//! Finds files that the index does not list, where a folder can be looked into.

use super::{
    auditor::Auditor,
    findings::{About, Findings},
    index::Listed,
    report::Issue,
    retractions::require_retracted,
};
use crate::primitives::{Day, Location, RecordId, Result};

/// Looks into the days' folders, and at records beside them. The rest may be a web site.
pub(super) async fn find_unlisted(auditor: &Auditor<'_>, findings: &mut Findings) -> Result<()> {
    for name in visible_names(auditor, &auditor.folder.location).await? {
        if let Some(id) = RecordId::from_file_name(&name) {
            findings.add(
                Issue::RecordUnlisted,
                id,
                format_args!("{name} is outside its day's folder"),
            );
        }
        let Ok(day) = name.parse::<Day>() else {
            continue;
        };
        match auditor.listing.days.get(&day) {
            // Its files are known only once its own listing has been read.
            Some(listed) if listed.day.listing.is_some() => {}
            listed => find_unlisted_in(auditor, day, listed, findings).await?,
        }
    }
    Ok(())
}

pub(super) async fn find_unlisted_in(
    auditor: &Auditor<'_>,
    day: Day,
    listed: Option<&Listed<'_>>,
    findings: &mut Findings,
) -> Result<()> {
    let expected = listed.map(Listed::files).unwrap_or_default();
    for name in visible_names(auditor, &auditor.folder.location.child(&day.to_string())).await? {
        let file = format!("{day}/{name}");
        if let Some(id) = RecordId::from_retraction_name(&name).filter(|id| id.day == day) {
            require_retracted(auditor, id, findings).await;
        } else if !expected.contains(&file) {
            let about = About(Some(day), RecordId::from_file_name(&name));
            findings.add(
                Issue::RecordUnlisted,
                about,
                format_args!("{file} is not in the index"),
            );
        }
    }
    Ok(())
}

async fn visible_names(auditor: &Auditor<'_>, folder: &Location) -> Result<Vec<String>> {
    let mut names = auditor
        .session
        .files
        .list(folder)
        .await?
        .unwrap_or_default();
    names.retain(|name| !name.starts_with('.'));
    Ok(names)
}
