//! `Job` itself: the config, with its paths resolved and its observer's keys read.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use observation_roots_core::{
    deployment::Deployment,
    fail,
    primitives::{AtPath, Day, EthAddress, Result, parent_folder},
};

use super::{
    config::{Config, OnBadRow, OnEmpty, resolve},
    places::JobPlaces,
};
use crate::{
    alerts::NotifyCommand,
    page::Page,
    publisher::{
        anchor::AnchorOptions,
        input::InputPattern,
        publish::{NamedKey, PublishOptions},
        sign::{BuildOptions, Observer},
    },
};

/// What a config file says.
#[derive(Debug)]
pub struct Job {
    /// The deployment that it names, with its `url` as the node.
    pub deployment: Deployment,
    /// The file of the posting key, or `env:NAME`.
    pub keypair: Option<PathBuf>,
    /// The same for the memo signer, if that is another key.
    pub memo_keypair: Option<PathBuf>,
    /// The deployment as its file has it, which is what is published.
    pub(super) trusted: Deployment,
    pub(super) folder: PathBuf,
    pub(super) out: PathBuf,
    pub(super) decisions: PathBuf,
    /// The networks that we cannot read, and whose rows are signed all the same.
    pub(super) believed: BTreeSet<String>,
    pub(super) input: InputPattern,
    pub(super) first_day: Day,
    pub(super) empty_days: Vec<Day>,
    pub(super) lost_days: Vec<Day>,
    pub(super) skips_empty_days: bool,
    pub(super) sets_aside: bool,
    pub(super) grace: Duration,
    pub(super) notify: Option<NotifyCommand>,
    pub(super) retired_observers: Vec<Observer>,
    pub(super) build: BuildOptions,
    pub(super) anchor: AnchorOptions,
    pub(super) publish: PublishOptions,
    /// Its file is read only when it is needed, so that its loss stops nothing else.
    pub(super) tempo_key: Option<PathBuf>,
    pub(super) has_page: bool,
    pub(super) is_deep: bool,
    /// A variable that should name a payment node, and is not set.
    unset_variable: Option<String>,
}

impl Job {
    /// Reads a TOML config. Its paths are relative to its own folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let job = Self::of(Config::read(path)?, path)?;
        job.require_payment_nodes().at(path)?;
        Ok(job)
    }

    /// Reads a config for [`Job::report`] and [`Job::testimony`], on a machine that may have no key.
    pub fn read_without_keys(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut config = Config::read(path)?;
        (config.observer_key, config.observer_id) = (None, None);
        config.retired_observers.clear();
        Self::of(config, path)
    }

    fn of(config: Config, path: &Path) -> Result<Self> {
        let base = parent_folder(path);
        let places = JobPlaces::of(&config, path)?;

        let retired = config
            .retired_observers
            .iter()
            .map(|retired| config.observer(&retired.key, &retired.id, path));
        Ok(Self {
            deployment: places.deployment,
            trusted: config.trusted(base)?,
            keypair: places.keypair,
            memo_keypair: places.memo_keypair,
            folder: places.folder,
            out: places.out,
            decisions: config.decisions_file(base).at(path)?,
            believed: config.believed_networks().at(path)?,
            input: config.input_pattern(base).at(path)?,
            first_day: config.first_day.0,
            empty_days: config.empty_days.iter().map(|date| date.0).collect(),
            lost_days: config.lost_days.iter().map(|date| date.0).collect(),
            skips_empty_days: config.on_empty == OnEmpty::Skip,
            sets_aside: config.on_bad_row == OnBadRow::SetAside,
            grace: Duration::from_secs(60 * config.grace_minutes),
            notify: config.notify_command(base),
            retired_observers: retired.collect::<Result<_>>()?,
            build: config.build_options(path)?,
            anchor: config.anchor_options(base),
            publish: PublishOptions {
                mend: true,
                ..places.publish
            },
            tempo_key: config.tempo_key.as_ref().map(|key| resolve(base, key)),
            has_page: config.page,
            is_deep: false,
            unset_variable: config.unset_payment_variable(),
        })
    }

    /// The job would otherwise ask a public node, in place of the one that was chosen.
    pub(super) fn require_payment_nodes(&self) -> Result<()> {
        match &self.unset_variable {
            Some(name) => fail!(Input, "payment_rpcs: {name} is not set"),
            None => Ok(()),
        }
    }

    /// Has `observer` sign, in place of any key file that the config names.
    pub fn with_remote_observer(mut self, observer: Observer) -> Self {
        self.build.observer = Some(observer);
        self
    }

    /// Has a run check every day of both folders, instead of a few.
    pub fn with_deep_check(mut self) -> Self {
        self.is_deep = true;
        self
    }

    /// Who signs its new records, unless they come signed or are documents.
    pub fn observer(&self) -> Option<&Observer> {
        self.build.observer.as_ref()
    }

    /// How to build `day`: with the key that `signed` it, or else the newest that may.
    pub(super) fn build_options(&self, day: Day, signed: Option<EthAddress>) -> BuildOptions {
        let fits = |address: EthAddress| match signed {
            Some(signer) => address == signer,
            None => self.deployment.require_observer(address, day).is_ok(),
        };
        let mut options = self.build.clone();
        // The root must follow from the input and the key alone, or it could not be built again.
        options.issued_at = Some(day.end() as u64);
        let retired = self
            .retired_observers
            .iter()
            .rfind(|retired| fits(retired.key.address()));
        if let Some(retired) = retired
            && !self.present_key().is_some_and(|key| fits(key.address))
        {
            options.observer = Some(retired.clone());
        }
        options
    }

    /// Where the lists of digests go.
    pub(super) fn extras(&self) -> &Path {
        self.publish.digests_dir.as_deref().unwrap_or(&self.out)
    }

    /// The page for the public folder, if the config asks for one.
    pub(super) fn page(&self) -> Option<Page> {
        let page = || Page::new(self.trusted.clone().for_others(), Some("."));
        self.has_page.then(page)
    }

    /// The observers' keys, oldest first.
    pub(super) fn named_keys(&self) -> Vec<NamedKey> {
        self.retired_observers
            .iter()
            .map(named)
            .chain(self.present_key())
            .collect()
    }

    fn present_key(&self) -> Option<NamedKey> {
        self.build.observer.as_ref().map(named)
    }
}

fn named(observer: &Observer) -> NamedKey {
    NamedKey {
        id: observer.id.clone(),
        address: observer.key.address(),
    }
}
