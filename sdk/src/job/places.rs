//! What the other commands take from a job's config. No key is read for it.

use std::path::{Path, PathBuf};

use observation_roots_core::{
    deployment::Deployment,
    primitives::{AtPath, Result, parent_folder},
};

use super::config::{Config, resolve};
use crate::publisher::{notices::Notices, publish::PublishOptions};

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
        let mut deployment = config.trusted(base)?;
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
        notices
    }
}
