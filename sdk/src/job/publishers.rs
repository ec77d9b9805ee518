//! The config's list of other publishers.

use std::path::Path;

use observation_roots_core::{
    fail,
    primitives::{AtPath, Endpoint, Location, Result, parent_folder},
};

use super::config::{Config, NamedPublisher, resolve, url_in};

/// Another buyer, whose public records count in the check before paying.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OtherPublisher {
    /// Its deployment file. It is `None` for vet402.
    pub deployment: Option<Location>,
    /// Its public folder, in place of the one that its deployment names.
    pub folder: Option<Location>,
    /// A node of its cluster, in place of the one that its deployment names.
    pub node: Option<Endpoint>,
}

impl OtherPublisher {
    /// Those that a job's config lists.
    pub fn listed_in(config: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = config.as_ref();
        let read = |named| {
            Self::of(named, parent_folder(path)).map_err(|error| error.within("publishers"))
        };
        Config::read(path)?
            .publishers
            .iter()
            .map(read)
            .collect::<Result<_>>()
            .at(path)
    }

    fn of(named: &NamedPublisher, base: &Path) -> Result<Self> {
        let locate = |given: &Path| match given.to_str() {
            Some(url) if url.contains("://") => url.parse(),
            _ => Ok(Location::from(&*resolve(base, given))),
        };
        let node = |given: &Path| match url_in(given) {
            Some(url) => Ok(url.parse::<Endpoint>()?.under(base)),
            None => fail!(Input, "{} is not set", given.display()),
        };
        let file = Some(&*named.deployment).filter(|file| *file != Path::new("vet402"));
        Ok(Self {
            deployment: file.map(locate).transpose()?,
            folder: named.r#in.as_deref().map(locate).transpose()?,
            node: named.url.as_deref().map(node).transpose()?,
        })
    }
}
