use std::{fs, path::Path};

use observation_roots_core::{
    deployment::Deployment,
    ensure,
    os::read_file,
    primitives::{AtPath, Day, Pubkey, Result, Status},
    public::{INDEX, Index, ListedDay, MAX_INDEX_BYTES},
};
use serde::Serialize;

use super::{
    gate::{check_nothing_else, check_published},
    options::PublishOptions,
    plan::Plan,
    policy::Policy,
    sellers::POLICY,
    withheld::update_withheld,
};
use crate::{
    io::durable,
    publisher::{secrets::OwnKeys, store::built_days},
};

/// What the public folder holds after a run.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Published {
    /// It is `Pending` if a day had to be left out.
    pub status: Status,
    /// How many days the index lists.
    pub days: usize,
    /// How many records are public.
    pub records: u64,
    /// How many of those this run published.
    pub added: u64,
    /// How many records are in a root and not public.
    pub withheld: u64,
    /// The days that are built and not anchored yet, and so were left out.
    pub unanchored_days: Vec<Day>,
    /// What the publisher should know, such as why a record is withheld.
    pub warnings: Vec<String>,
}

/// Publishes the anchored days of a working folder in `out`. It only ever adds to what is there.
pub fn publish(
    folder: &Path,
    out: &Path,
    deployment: &Deployment,
    options: &PublishOptions,
) -> Result<Published> {
    let _lock = durable::lock(folder)?;
    publish_locked(folder, out, deployment, options, &[])
}

/// Publishes from a folder whose lock the caller holds.
///
/// `wallets` are those that the job signs with, whose keys are looked for too.
pub(crate) fn publish_locked(
    folder: &Path,
    out: &Path,
    deployment: &Deployment,
    options: &PublishOptions,
    wallets: &[Pubkey],
) -> Result<Published> {
    let digests_dir = options.digests_dir.as_deref().unwrap_or(out);
    let private = folder.canonicalize().at(folder)?;
    for public in [out, digests_dir] {
        let real = fs::create_dir_all(public)
            .and_then(|()| public.canonicalize())
            .at(public)?;
        ensure!(
            !private.starts_with(real),
            Input,
            "{} would expose the working folder",
            public.display()
        );
    }
    let index_path = out.join(INDEX);
    let previous = match index_path.try_exists().at(&index_path)? {
        true => Index::parse(&read_file(&index_path, MAX_INDEX_BYTES)?).at(&index_path)?,
        false => Index::empty(POLICY),
    };
    let mut warnings = Vec::new();
    let withheld = update_withheld(folder, &previous, options, &mut warnings)?;
    check_published(out, &previous, deployment, &mut warnings)?;

    let keys = OwnKeys::new(deployment, None, wallets);
    let policy = Policy::load(folder, out, &previous, options, withheld, keys)?;
    let mut plan = Plan::new(previous, policy, deployment, options, out, digests_dir);
    let mut anchored = Vec::new();
    let mut unanchored_days = Vec::new();
    for day in built_days(folder)? {
        match day.settled_memo()? {
            Some(memo) => anchored.push((day, memo)),
            None => unanchored_days.push(day.day),
        }
    }
    plan.add_days(&anchored)?;
    check_nothing_else(out, &plan.files())?;
    warnings.extend(plan.warnings()?);
    let (index, added) = plan.write()?;

    let total =
        |count: fn(&ListedDay) -> u32| index.days.iter().map(|day| u64::from(count(day))).sum();
    Ok(Published {
        status: if unanchored_days.is_empty() {
            Status::Done
        } else {
            Status::Pending
        },
        days: index.days.len(),
        records: total(|day| day.published),
        added,
        withheld: total(|day| day.in_root.saturating_sub(day.published)),
        unanchored_days,
        warnings,
    })
}
