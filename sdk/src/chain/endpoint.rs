use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use anchor_client::Cluster;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use url::Url;

use crate::{Error, Result};

/// Where a cluster is: an RPC URL, a Solana CLI moniker such as `devnet`, or `sandbox:DIR`.
///
/// A URL often holds an API key, so only its origin is ever shown or stored.
#[derive(Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Endpoint(pub(crate) Place);

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Http(Url),
    Sandbox(PathBuf),
}

impl Endpoint {
    /// The folder, if this is a sandbox.
    pub fn sandbox(&self) -> Option<&Path> {
        match &self.0 {
            Place::Sandbox(folder) => Some(folder),
            Place::Http(_) => None,
        }
    }

    /// Reads a sandbox's relative path as starting from `base`.
    pub(crate) fn under(self, base: &Path) -> Self {
        match self.0 {
            Place::Sandbox(folder) => Self(Place::Sandbox(base.join(folder))),
            Place::Http(_) => self,
        }
    }

    /// The form for a file in `base`. A URL that is more than an origin has none.
    pub(crate) fn storable_in(&self, base: &Path) -> Option<Self> {
        match &self.0 {
            Place::Http(url) => (url.as_str() == format!("{self}/")).then(|| self.clone()),
            Place::Sandbox(folder) => {
                let folder = folder.canonicalize().ok()?;
                let relative = folder.strip_prefix(base).unwrap_or(&folder);
                Some(Self(Place::Sandbox(Path::new(".").join(relative))))
            }
        }
    }
}

impl FromStr for Endpoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(folder) = text
            .strip_prefix("sandbox:")
            .filter(|rest| !rest.is_empty())
        {
            return Ok(Self(Place::Sandbox(folder.into())));
        }
        let url = match text {
            "m" | "mainnet" | "mainnet-beta" => Cluster::Mainnet.url(),
            "d" | "devnet" => Cluster::Devnet.url(),
            "t" | "testnet" => Cluster::Testnet.url(),
            "l" | "localnet" | "localhost" => Cluster::Localnet.url(),
            url => url,
        };
        match Url::parse(url) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(Place::Http(url))),
            _ => fail!(
                Input,
                "the RPC must be an http or https URL, mainnet-beta, devnet, testnet, localhost \
                 or sandbox:DIR"
            ),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Http(url) => f.write_str(&url.origin().ascii_serialization()),
            Place::Sandbox(folder) => write!(f, "sandbox:{}", folder.display()),
        }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
