//! From the working folder to the public one. Everything is checked before anything is written,
//! and the index is written last, so an interrupted run leaves the old index true.

mod gate;
mod line_ends;
mod plan;
mod policy;
mod sellers;
mod withheld;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use self::{plan::Plan, policy::Policy};
use crate::{
    Day, Deployment, Pubkey, RecordId, Result, Status,
    error::AtPath,
    index::{INDEX, Index, MAX_INDEX_BYTES},
    json,
    secrets::OwnKeys,
    store::{self, durable},
};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// A file of seller keys, for records whose input had none.
    pub sellers: Option<PathBuf>,
    /// Where the lists of digests go, if not into the public folder.
    pub digests_dir: Option<PathBuf>,
    /// Where the days' inputs are, if not where they were at the build.
    pub sources_dir: Option<PathBuf>,
    /// Records to keep private whatever their verdict. The working folder remembers them.
    pub withhold: Vec<RecordId>,
    /// Records that were withheld by name, and are to follow the usual rules again.
    pub release: Vec<RecordId>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Published {
    /// `Pending` if a day had to be left out.
    pub status: Status,
    pub days: usize,
    pub records: u64,
    /// Of `records`, those that this run published.
    pub added: u64,
    pub withheld: u64,
    /// Built and not anchored yet, so left out.
    pub unanchored_days: Vec<Day>,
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
        true => Index::parse(&json::read_file(&index_path, MAX_INDEX_BYTES)?).at(&index_path)?,
        false => Index::empty(policy::POLICY),
    };
    let mut warnings = Vec::new();
    let withheld = withheld::update(folder, &previous, options, &mut warnings)?;
    gate::check_published(out, &previous, deployment, &mut warnings)?;

    let keys = OwnKeys::new(deployment, None, wallets);
    let policy = Policy::load(folder, out, &previous, options, withheld, keys)?;
    let mut plan = Plan::new(previous, policy, deployment, options, out, digests_dir);
    let mut anchored = Vec::new();
    let mut unanchored_days = Vec::new();
    for day in store::built_days(folder)? {
        match day.settled_memo()? {
            Some(memo) => anchored.push((day, memo)),
            None => unanchored_days.push(day.day),
        }
    }
    plan.add_days(&anchored)?;
    gate::check_nothing_else(out, &plan.files())?;
    warnings.extend(plan.warnings()?);
    let (index, added) = plan.write()?;

    let total = |count: fn(&crate::index::ListedDay) -> u32| {
        index.days.iter().map(|day| u64::from(count(day))).sum()
    };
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
