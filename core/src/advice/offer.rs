//! What a seller asks for now.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    primitives::{Result, public_host},
    record::networks::network_id,
};

/// A call that is about to be paid for. Whatever is given beside its URL is held to the seller's history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Offer {
    /// What is to be called, or just the seller's host. It may hold a key, so no result repeats it.
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub url: String,
    /// The chain, as a CAIP-2 id or a word such as `base`.
    pub network: Option<String>,
    /// The token's mint or contract, or the symbol of one that we know.
    pub asset: Option<String>,
    /// The wallet that is to be paid.
    pub pay_to: Option<String>,
    /// The price, as digits in the asset's smallest unit.
    pub amount: Option<String>,
}

impl Offer {
    /// An offer of which only the URL is known.
    pub fn at(url: &str) -> Self {
        Self {
            url: url.to_owned(),
            ..Self::default()
        }
    }

    /// Refuses an offer that cannot be read, and else names its seller.
    #[doc(hidden)]
    pub fn seller(&self) -> Result<String> {
        let is_number = |text: &str| {
            (1..=77).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        ensure!(
            self.amount
                .as_deref()
                .is_none_or(|amount| is_number(amount.trim())),
            Input,
            "an amount is digits alone, in the asset's smallest unit, such as 1000 for 0.001 USDC"
        );
        ensure!(
            self.network
                .as_deref()
                .is_none_or(|network| network_id(network).contains(':')),
            Input,
            "a chain is solana:<genesis>, eip155:<chain id>, or a word such as base"
        );
        match Resource::at(&self.url) {
            Some(resource) => Ok(resource.seller),
            None => fail!(
                Input,
                "expected the URL that is to be called, or a host such as news.example"
            ),
        }
    }
}

/// A URL, in the one spelling by which two are compared.
#[doc(hidden)]
pub struct Resource {
    /// Its host, with its port if that is not the usual one.
    pub seller: String,
    pub path: String,
}

impl Resource {
    pub fn at(url: &str) -> Option<Self> {
        let url = match url.trim() {
            whole if whole.split('?').next()?.contains("://") => Url::parse(whole),
            bare => Url::parse(&format!("https://{bare}")),
        };
        let url = url
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let host = public_host(url.host_str()?);
        Some(Self {
            seller: url
                .port()
                .map_or(host.clone(), |port| format!("{host}:{port}")),
            path: url.path().to_owned(),
        })
    }
}
