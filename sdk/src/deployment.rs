use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{
    Day, Endpoint, EthAddress, Hash, Kind, Pubkey, Result, entry::Entry, error::AtPath, json,
    store::durable, target::Target, version::Version,
};

/// Whom to trust. It comes from here and never from a record.
#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
// A misspelt `until` must not leave a retired key trusted.
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Deployment {
    version: Version<1>,
    pub name: String,
    #[serde_as(as = "DisplayFromStr")]
    pub genesis_hash: Hash,
    pub rpc: Option<Endpoint>,
    #[serde_as(as = "DisplayFromStr")]
    pub program: Pubkey,
    /// A shared log, instead of the program's original roots.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub log: Option<Pubkey>,
    /// What the log holds.
    #[serde(default, skip_serializing_if = "Kind::is_signed")]
    pub kind: Kind,
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub memo_signers: Vec<Pubkey>,
    pub observers: Vec<TrustedObserver>,
    /// The URL of the published index.
    pub index: Option<String>,
    /// Who sends the second copy of each root on Tempo.
    pub tempo_sender: Option<EthAddress>,
    /// Nodes of the chains that payments are made on, by CAIP-2 id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub payment_rpcs: BTreeMap<String, Endpoint>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TrustedObserver {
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
        }
    }

    /// The system that is live on mainnet.
    pub fn vet402() -> Self {
        serde_json::from_str(include_str!("../deployments/vet402.json"))
            .expect("the built-in deployment is valid")
    }

    /// Reads a deployment file. A sandbox that it names is relative to the file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut deployment: Self = json::load(path, json::MAX_BYTES)?;
        ensure!(
            deployment.log.is_some() || deployment.kind.is_signed(),
            Input,
            "{}: only a log holds documents, and `log` is missing",
            path.display()
        );
        deployment.rpc = deployment.rpc.map(|rpc| rpc.under(durable::parent(path)));
        Ok(deployment)
    }

    /// Writes a deployment file, leaving out an RPC URL that could hold a credential.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let folder = durable::parent(path);
        let folder = folder.canonicalize().at(folder)?;
        let stored = Self {
            rpc: self.rpc.as_ref().and_then(|rpc| rpc.storable_in(&folder)),
            payment_rpcs: self
                .payment_rpcs
                .iter()
                .filter_map(|(network, rpc)| Some((network.clone(), rpc.storable_in(&folder)?)))
                .collect(),
            ..self.clone()
        };
        durable::write(path, &json::published(&stored))
    }

    /// Whether both name the same cluster, program and keys, whatever node they ask.
    pub fn trusts_the_same(&self, other: &Self) -> bool {
        (self.genesis_hash, self.target()) == (other.genesis_hash, other.target())
            && (&self.memo_signers, &self.observers) == (&other.memo_signers, &other.observers)
    }

    /// The cluster's CAIP-2 id, as in a record's `anchor.network`.
    pub fn network(&self) -> String {
        network_of(self.genesis_hash)
    }

    /// Checks that this deployment trusts `address` to sign the records of `day`.
    pub(crate) fn require_observer(&self, address: EthAddress, day: Day) -> Result<()> {
        let listed = || {
            self.observers
                .iter()
                .filter(|observer| observer.address == address)
        };
        let name = &self.name;
        ensure!(
            listed().next().is_some(),
            Input,
            "{address} is not an observer of deployment {name}; check --deployment"
        );
        ensure!(
            listed().any(|observer| observer.covers(day)),
            Input,
            "deployment {name} trusts {address} for other days than {day}"
        );
        Ok(())
    }

    pub(crate) fn require_network(&self, named: &str) -> Result<()> {
        let (ours, name) = (self.network(), &self.name);
        ensure!(
            named == ours,
            Input,
            "wrong cluster: anchor.network is {named}, and deployment {name} is on {ours}; check --deployment"
        );
        Ok(())
    }

    /// A record of another kind or another log is no forgery, so this is the caller's mistake.
    pub(crate) fn require_target_of(&self, entry: &Entry) -> Result<()> {
        if let Entry::Document(proof) = entry {
            proof.require_log(self)?;
        }
        ensure!(
            entry.record().is_some() == self.kind.is_signed(),
            Input,
            "deployment {} holds {}, and this is not one; check --deployment and --proof",
            self.name,
            self.kind
        );
        Ok(())
    }

    pub(crate) fn target(&self) -> Target {
        Target {
            program: self.program,
            log: self.log,
            kind: self.kind,
        }
    }
}

pub(crate) fn network_of(genesis_hash: Hash) -> String {
    format!("solana:{:.32}", genesis_hash.to_string())
}
