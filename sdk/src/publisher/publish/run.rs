//! Publishing by hand, which looks at every day.

use std::{collections::BTreeSet, path::Path};

use observation_roots_core::{deployment::Deployment, primitives::Result};

use super::{
    catalog::Catalog,
    options::PublishOptions,
    planner::Site,
    published::Published,
    session::Publishing,
    strays::{find_stray, stray_error},
    trust_files::NamedKey,
};
use crate::{
    io::durable,
    publisher::store::{Retractions, built_days},
};

/// Publishes the anchored days of a working folder in `out`. It only ever adds to what is there,
/// and checks every day before it writes any.
pub fn publish(
    folder: &Path,
    out: &Path,
    deployment: &Deployment,
    options: &PublishOptions,
) -> Result<Published> {
    let _lock = durable::lock(folder)?;
    let site = Site {
        folder,
        out,
        deployment,
        options,
        checks_sources: true,
        coming_days: &[],
        first_new_day: None,
        has_unsent_alert: false,
    };
    let mut publishing = Publishing::start(site, Catalog::open(out, options.mend)?, &[], false)?;
    if let Some(mistake) = publishing.take_mistake() {
        return Err(mistake);
    }
    let mut days = BTreeSet::from_iter(publishing.catalog.days().keys().copied());
    let mut unanchored_days = Vec::new();
    let mut keys = Vec::new();
    for built in built_days(folder)? {
        if built.settled_memo()?.is_none() {
            unanchored_days.push(built.day);
            continue;
        }
        days.insert(built.day);
        publishing.learn_from(built.day)?;
        let key = NamedKey::of(&built).filter(|key| keys.last() != Some(key));
        keys.extend(key);
    }
    let plans = days
        .iter()
        .map(|&day| publishing.plan(day))
        .collect::<Result<Vec<_>>>()?;
    if let Some(stray) = find_stray(out, |day| days.contains(&day))? {
        return Err(stray_error(&stray));
    }
    publishing.prepare()?;
    for plan in plans.into_iter().flatten() {
        publishing.apply(plan)?;
    }
    // Only the job asks the chain about these.
    for id in Retractions::of(folder).unconfirmed()? {
        publishing.warnings.push(format!(
            "the retraction of {id} was not seen to land; if it has, retract it again with the same reason, and publish again"
        ));
    }
    publishing.finish(deployment, &keys, unanchored_days)
}
