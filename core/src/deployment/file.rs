use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};
use url::Url;

use super::{public_nodes::is_known_public, target::Target};
use crate::{
    host::Files,
    json,
    primitives::{
        Day, Endpoint, EthAddress, Hash, Kind, Location, Pubkey, Result, Version, is_loopback,
        sha256_hex,
    },
};

/// Whom to trust. It comes from here and never from a record.
#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
// A misspelt `until` must not leave a retired key trusted.
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Deployment {
    version: Version<1>,
    /// What messages call this deployment.
    pub name: String,
    /// The cluster that the roots are on.
    #[serde_as(as = "DisplayFromStr")]
    pub genesis_hash: Hash,
    /// The node to ask, unless the user names another.
    pub rpc: Option<Endpoint>,
    /// The program's address.
    #[serde_as(as = "DisplayFromStr")]
    pub program: Pubkey,
    /// The shared log that holds the roots, if they are not the program's original ones.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub log: Option<Pubkey>,
    /// What the log holds.
    #[serde(default, skip_serializing_if = "Kind::is_signed")]
    pub kind: Kind,
    /// The wallets whose memos count.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub memo_signers: Vec<Pubkey>,
    /// The keys whose records count.
    pub observers: Vec<TrustedObserver>,
    /// The URL of the published index.
    pub index: Option<String>,
    /// Who sends the second copy of each root on Tempo.
    pub tempo_sender: Option<EthAddress>,
    /// Nodes of the chains that payments are made on, by CAIP-2 id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub payment_rpcs: BTreeMap<String, Endpoint>,
    /// The nodes whose URL holds no key, and so may be published, beside those that we know to be public.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub public_nodes: Vec<Endpoint>,
}

/// A key that a deployment trusts to sign records.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TrustedObserver {
    /// The key's Ethereum-style address.
    pub address: EthAddress,
    /// The first day whose records this key may sign.
    pub from: Option<Day>,
    /// The last such day.
    pub until: Option<Day>,
}

impl From<EthAddress> for TrustedObserver {
    fn from(address: EthAddress) -> Self {
        Self {
            address,
            from: None,
            until: None,
        }
    }
}

impl TrustedObserver {
    pub(crate) fn covers(&self, day: Day) -> bool {
        self.from.is_none_or(|from| from <= day) && self.until.is_none_or(|until| day <= until)
    }
}

impl Deployment {
    /// A deployment that trusts nobody yet.
    pub fn new(name: &str, genesis_hash: Hash, program: Pubkey) -> Self {
        Self {
            version: Version,
            name: name.to_owned(),
            genesis_hash,
            rpc: None,
            program,
            memo_signers: Vec::new(),
            observers: Vec::new(),
            log: None,
            kind: Kind::default(),
            index: None,
            tempo_sender: None,
            payment_rpcs: BTreeMap::new(),
            public_nodes: Vec::new(),
        }
    }

    /// The system that is live on mainnet.
    pub fn vet402() -> Self {
        serde_json::from_str(include_str!("../../deployments/vet402.json"))
            .expect("the built-in deployment is valid")
    }

    /// Reads the bytes of a deployment file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let deployment: Self = json::typed(&json::parse(bytes)?)?;
        ensure!(
            deployment.log.is_some() || deployment.kind.is_signed(),
            Input,
            "only a log holds documents, and `log` is missing"
        );
        Ok(deployment)
    }

    /// Reads a deployment file from the web, where it cannot name a sandbox or a local node.
    #[doc(hidden)]
    pub async fn fetch(location: &Location, files: &dyn Files) -> Result<Self> {
        let bytes = files.require(location, json::MAX_BYTES).await?;
        let mut deployment = Self::parse(&bytes).map_err(|error| error.within(location))?;
        // What is on the web is public already.
        deployment.public_nodes = deployment.nodes().cloned().collect();
        Ok(deployment.for_others())
    }

    /// Whether both name the same cluster, program and keys, whatever node they ask.
    pub fn trusts_the_same(&self, other: &Self) -> bool {
        (self.genesis_hash, self.target()) == (other.genesis_hash, other.target())
            && (&self.memo_signers, &self.observers) == (&other.memo_signers, &other.observers)
    }

    /// A short hash of whom it trusts, for people to compare. Anyone can copy a name, or list another's
    /// key beside their own, and nobody can copy this while trusting otherwise.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> String {
        let wallets = Vec::from_iter(self.memo_signers.iter().map(Pubkey::to_string));
        let place = [Some(self.program), self.log].map(|key| key.map(|key| key.to_string()));
        let trust = serde_json::json!([
            self.genesis_hash.to_string(),
            place,
            wallets,
            self.observers
        ]);
        let digits = sha256_hex(&json::canonical(&trust));
        [0, 5, 10, 15]
            .map(|start| &digits[start..start + 5])
            .join("-")
    }

    /// What to call its publisher in a sentence. One that nobody has named is called after its file.
    #[doc(hidden)]
    pub fn title(&self) -> String {
        match &*self.name {
            "deployment" => "the publisher".to_owned(),
            name => format!("the publisher “{name}”"),
        }
    }

    /// The same trust, without the nodes that make sense only on one machine or that may hold a
    /// credential. This is what is published, and all that is believed of a file from the web.
    #[doc(hidden)]
    pub fn for_others(self) -> Self {
        let is_on_web = |url: &Url| url.scheme() == "https" && !is_loopback(url);
        self.keeping_nodes(|deployment, node| {
            deployment.may_show(node) && node.url().is_some_and(is_on_web)
        })
    }

    /// The same trust, with only the nodes that are to `stay`.
    #[doc(hidden)]
    pub fn keeping_nodes(&self, stay: impl Fn(&Self, &Endpoint) -> bool) -> Self {
        let mut kept = self.clone();
        kept.rpc.take_if(|node| !stay(self, node));
        kept.payment_rpcs.retain(|_, node| stay(self, node));
        let named = Vec::from_iter(kept.nodes().filter(|node| !is_known_public(node)).cloned());
        kept.public_nodes.retain(|node| named.contains(node));
        kept
    }

    /// Whether a node's URL may be written where others see it. A key can be anywhere in one, even in its
    /// host, so it has to be known or declared to be public, or be on this machine.
    #[doc(hidden)]
    pub fn may_show(&self, node: &Endpoint) -> bool {
        let is_local = node.url().is_some_and(is_loopback);
        node.is_bare_origin()
            && (is_local || is_known_public(node) || self.public_nodes.contains(node))
    }

    /// The folder of its node, if that is a sandbox.
    #[doc(hidden)]
    pub fn sandbox(&self) -> Option<&Path> {
        self.rpc.as_ref()?.sandbox()
    }

    /// Whether `key` signs every night, and so lies on a machine that is online.
    #[doc(hidden)]
    pub fn is_hot_key(&self, key: Pubkey, posting_key: Option<Pubkey>) -> bool {
        Some(key) == posting_key || self.memo_signers.contains(&key)
    }

    /// Every node that it names.
    #[doc(hidden)]
    pub fn nodes(&self) -> impl Iterator<Item = &Endpoint> {
        self.rpc.iter().chain(self.payment_rpcs.values())
    }

    /// The cluster's CAIP-2 id, as in a record's `anchor.network`.
    pub fn network(&self) -> String {
        network_of(self.genesis_hash)
    }

    #[doc(hidden)]
    pub fn target(&self) -> Target {
        Target {
            program: self.program,
            log: self.log,
            kind: self.kind,
        }
    }
}

/// The CAIP-2 id of the Solana cluster that has this genesis hash.
pub(crate) fn network_of(genesis_hash: Hash) -> String {
    format!("solana:{:.32}", genesis_hash.to_string())
}
