//! What the other commands take from a job's config. No key is read for it.

use std::path::{Path, PathBuf};

use observation_roots_core::{
    deployment::Deployment,
    fail,
    primitives::{AtPath, Location, Result, parent_folder},
};

use super::config::{Config, resolve};
use crate::publisher::{notices::Notices, publish::PublishOptions, store::layout};

/// Where a job's folders, keys and deployment are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobPlaces {
    /// Whom its records are held to, with the config's own nodes.
    pub deployment: Deployment,
    /// The deployment's file, as the config names it.
    pub deployment_file: PathBuf,
    /// The working folder.
    pub folder: PathBuf,
    /// The public folder.
    pub out: PathBuf,
    /// The file of the posting key, or `env:NAME`.
    pub keypair: Option<PathBuf>,
    /// The same for the memo signer, if that is another key.
    pub memo_keypair: Option<PathBuf>,
    /// How the job publishes.
    pub publish: PublishOptions,
    /// The deployment as its file has it, which is what others are given.
    trusted: Deployment,
    public_url: Option<Location>,
}

impl JobPlaces {
    /// Reads a TOML config. A payment node whose variable is not set is left out, since most commands
    /// do without one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::of(&Config::read(path)?, path)
    }

    pub(super) fn of(config: &Config, path: &Path) -> Result<Self> {
        let base = parent_folder(path);
        let locate = |path: &PathBuf| resolve(base, path);
        let trusted = config.trusted(base)?;
        let public_url = config
            .public_url
            .as_deref()
            .map(web_address)
            .transpose()
            .at(path)?;
        let mut deployment = trusted.clone();
        deployment.rpc = config
            .url
            .clone()
            .map(|url| url.under(base))
            .or(deployment.rpc);
        deployment
            .payment_rpcs
            .extend(config.payment_nodes().at(path)?);
        Ok(Self {
            deployment,
            trusted,
            public_url,
            folder: locate(&config.dir),
            out: locate(&config.out),
            keypair: config.keypair.as_ref().map(locate),
            memo_keypair: config.memo_keypair.as_ref().map(locate),
            publish: config.publish_options(base).at(path)?,
            deployment_file: config.deployment.clone(),
        })
    }

    /// The sellers who wait to be told of this job's failed purchases.
    pub fn notices(&self) -> Notices {
        let mut notices = Notices::new(&self.folder, &self.out);
        notices.sellers.clone_from(&self.publish.sellers);
        notices.decisions.clone_from(&self.publish.decisions);
        notices.sources_dir.clone_from(&self.publish.sources_dir);
        notices.deployment = Some(self.trusted.clone());
        notices.public_url.clone_from(&self.public_url);
        notices
    }

    /// Where the check before paying keeps what it has verified of other publishers.
    pub fn publishers_cache(&self) -> PathBuf {
        layout::PUBLISHERS.below(&self.folder)
    }
}

fn web_address(text: &str) -> Result<Location> {
    match text.parse::<Location>() {
        Ok(location) if location.url().is_some() => Ok(location),
        _ => fail!(
            Input,
            "public_url: expected the https address at which the public folder is served"
        ),
    }
}
