use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use percent_encoding::percent_decode_str;
use serde::{Serialize, Serializer};
use serde_with::DeserializeFromStr;
use url::{Host, Url};

use super::{
    error::{Error, Result},
    opaque::{private_labels, public_host},
};

/// Where a cluster is: an RPC URL, a Solana CLI moniker such as `devnet`, or `sandbox:DIR`.
///
/// A URL often holds an API key, so only its origin is ever stored. That is also all that is shown, less
/// any label of its host that looks like a key.
#[derive(Clone, PartialEq, Eq, DeserializeFromStr)]
pub struct Endpoint(Place);

#[derive(Clone, PartialEq, Eq)]
enum Place {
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
    #[doc(hidden)]
    pub fn under(self, base: &Path) -> Self {
        match self.0 {
            Place::Sandbox(folder) => Self(Place::Sandbox(base.join(folder))),
            Place::Http(_) => self,
        }
    }

    /// The whole URL, if this is not a sandbox. It may hold a credential, so never print it.
    pub fn url(&self) -> Option<&Url> {
        match &self.0 {
            Place::Http(url) => Some(url),
            Place::Sandbox(_) => None,
        }
    }

    /// Whether it is a URL with no path, query or login, and so with no place for a credential.
    #[doc(hidden)]
    pub fn is_bare_origin(&self) -> bool {
        self.url()
            .is_some_and(|url| url.as_str() == url.origin().ascii_serialization() + "/")
    }

    /// The sandbox in `folder`.
    pub fn in_sandbox(folder: impl Into<PathBuf>) -> Self {
        Self(Place::Sandbox(folder.into()))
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
            "m" | "mainnet" | "mainnet-beta" => "https://api.mainnet-beta.solana.com",
            "d" | "devnet" => "https://api.devnet.solana.com",
            "t" | "testnet" => "https://api.testnet.solana.com",
            "l" | "localnet" | "localhost" => "http://127.0.0.1:8899",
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
            Place::Http(url) => {
                let host = url.domain().unwrap_or_default();
                f.write_str(&url.origin().ascii_serialization().replacen(
                    host,
                    &public_host(host),
                    1,
                ))
            }
            Place::Sandbox(folder) => write!(f, "sandbox:{}", folder.display()),
        }
    }
}

impl Serialize for Endpoint {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.url() {
            Some(url) => out.serialize_str(&url.origin().ascii_serialization()),
            None => out.collect_str(self),
        }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Whether a URL names this very machine.
#[doc(hidden)]
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The parts of a URL that may be a credential, as written and decoded, the longest first.
#[doc(hidden)]
pub fn private_parts(url: &Url) -> Vec<String> {
    let query = url.query().unwrap_or_default().split(['&', '=']);
    let login = [url.username(), url.password().unwrap_or_default()];
    let mut parts: Vec<String> = url
        .path()
        .split('/')
        .chain(query)
        .chain(login)
        .chain(private_labels(url.domain().unwrap_or_default()))
        .flat_map(|part| [part.into(), percent_decode_str(part).decode_utf8_lossy()])
        .chain(url.query_pairs().map(|(_, value)| value))
        .map(String::from)
        .collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
}

/// Takes the private parts of `url` out of a server's message, which may quote the request.
#[doc(hidden)]
pub fn redact(text: &str, url: &Url) -> String {
    private_parts(url)
        .iter()
        // Shorter parts, such as `v2`, would only garble the message.
        .filter(|part| part.len() >= 4)
        .fold(text.to_owned(), |text, part| text.replace(part, "***"))
}
