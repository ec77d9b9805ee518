//! Holds the look-up files to the records, since a search believes what they leave out.

use std::collections::BTreeMap;

use super::{auditor::Auditor, day_result::DayResult, findings::Findings, report::Issue};
use crate::{
    primitives::{Day, Error, Hash32, Result},
    public::{DayKeys, DayLookup, LookupFile, MAX_RECORDS, Topic},
};

/// No day has entries enough for more.
const MAX_SHARDS: u32 = (MAX_RECORDS / 1_000) as u32;

/// These files change from night to night, so they are read even for the days in the cache.
pub(super) async fn check_lookups(
    auditor: &Auditor<'_>,
    results: &BTreeMap<Day, DayResult>,
    findings: &mut Findings,
) {
    let sound = Vec::from_iter(
        results
            .iter()
            .filter_map(|(day, result)| Some((*day, result.lookups?))),
    );
    for (number, topic) in Topic::ALL.into_iter().enumerate() {
        for month in sound.chunk_by(|a, b| topic.month_file(a.0) == topic.month_file(b.0)) {
            let first_day = month[0].0;
            let file = match auditor.folder.month_lookup(topic, first_day).await {
                Ok(Some(file)) => file,
                // A publisher need not have any.
                Ok(None) => continue,
                Err(error) => {
                    findings.add(issue_of(&error), first_day, error);
                    continue;
                }
            };
            for (day, due) in month {
                if let Err(error) = check_day_lookup(auditor, *day, topic, &file, due[number]).await
                {
                    findings.add(issue_of(&error), *day, error);
                }
            }
        }
    }
}

async fn check_day_lookup(
    auditor: &Auditor<'_>,
    day: Day,
    topic: Topic,
    month: &LookupFile,
    due: Hash32,
) -> Result<()> {
    let name = topic.month_file(day);
    let stated = current_part(auditor, month, day, &name)?;
    let mut keys = DayKeys::default();
    let shards = stated.shards.unwrap_or(0);
    ensure!(
        shards <= MAX_SHARDS,
        Invalid,
        "{name} gives the day {shards} shards"
    );
    if stated.shards.is_none() {
        keys.add_stated(topic, stated);
    }
    for shard in 0..shards {
        let name = topic.shard_file(day, shard);
        let file = auditor
            .folder
            .shard_lookup(&name)
            .await?
            .unwrap_or_default();
        let part = current_part(auditor, &file, day, &name)?;
        ensure!(
            part.belongs_in(shard, shards),
            Invalid,
            "{name} has entries of another shard"
        );
        keys.add_stated(topic, part);
    }
    ensure!(
        keys.fingerprint(topic) == due,
        Invalid,
        "{name} does not lead to exactly the day's public records"
    );
    Ok(())
}

/// A search passes over what counts other records than the index does, so that misleads nobody.
fn current_part<'f>(
    auditor: &Auditor<'_>,
    file: &'f LookupFile,
    day: Day,
    name: &str,
) -> Result<&'f DayLookup> {
    let published = auditor.listing.days[&day].day.published;
    match file
        .days
        .get(&day)
        .filter(|stated| stated.published == published)
    {
        Some(stated) => Ok(stated),
        None => fail!(
            Input,
            "{name} lacks the day, or is older or newer than the index"
        ),
    }
}

fn issue_of(error: &Error) -> Issue {
    match error {
        Error::Invalid(_) => Issue::LookupInvalid,
        // Nothing but a search rests on these files, and a search says what it could not read.
        _ => Issue::LookupIncomplete,
    }
}
