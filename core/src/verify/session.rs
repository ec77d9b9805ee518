//! One `verify` or one audit. All that is learned from nodes and hosts is kept here and dies with
//! it, so that a verifier which lives for weeks never answers from something stale.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
};

use super::{
    options::VerifyOptions,
    report::{Check, CheckName, Conclusion, skipped},
    trust::{Did, LoadedDid, Trust},
};
use crate::{
    chain::{EvmNode, RootsReader, Rpc, SolanaNode, evm_chain_id},
    deployment::Deployment,
    did::DidDocument,
    host::{Files, Machine, Reporter, Transport},
    primitives::{Day, Error, EthAddress, Hash32, Location, Result, Status},
    public::Index,
};

/// What a verifier was made with. It never changes.
pub(crate) struct Setup {
    pub deployment: Arc<Deployment>,
    pub options: VerifyOptions,
    pub trust: Trust,
    pub nodes: Vec<Arc<dyn Transport>>,
    /// The nodes of each payment chain, by its CAIP-2 id.
    pub payment_nodes: BTreeMap<String, Vec<Arc<dyn Transport>>>,
    pub files: Arc<dyn Files>,
    pub machine: Arc<dyn Machine>,
    pub reporter: Reporter,
}

pub(crate) struct Session<'a> {
    pub setup: &'a Setup,
    pub deployment: &'a Deployment,
    /// The deployment's, which would otherwise be written anew for each link.
    pub(super) network: String,
    pub options: &'a VerifyOptions,
    pub files: &'a dyn Files,
    pub nodes: Vec<RootsReader>,
    /// Each comes with its name.
    pub(super) payment_nodes: BTreeMap<&'a str, Vec<(String, PaymentNode)>>,
    has_checked_cluster: OnceLock<()>,
    did: OnceLock<LoadedDid>,
    /// The last index that was read, since records tend to come from one place.
    index: Mutex<Option<(Location, Arc<Index>)>>,
    /// Deriving one costs a tenth of a record's checks.
    day_addresses: Mutex<BTreeMap<Day, String>>,
}

pub(super) enum PaymentNode {
    /// The lock holds the network that the node has shown to be on.
    Solana(SolanaNode, OnceLock<String>),
    Evm(EvmNode),
}

impl<'a> Session<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let rpc = |transport: &Arc<dyn Transport>| {
            Rpc::resting_after_outage(transport.clone(), setup.machine.clone())
        };
        let reader = |transport| RootsReader::new(rpc(transport), setup.deployment.clone());
        let payment_nodes = |(network, transports): (&'a String, &Vec<_>)| {
            let open = |transport: &Arc<dyn Transport>| {
                let node = match evm_chain_id(network) {
                    Some(chain_id) => PaymentNode::Evm(EvmNode::new(rpc(transport), chain_id)),
                    None => PaymentNode::Solana(SolanaNode::new(rpc(transport)), OnceLock::new()),
                };
                (transport.name(), node)
            };
            (network.as_str(), transports.iter().map(open).collect())
        };
        Self {
            setup,
            deployment: &setup.deployment,
            network: setup.deployment.network(),
            options: &setup.options,
            files: &*setup.files,
            nodes: setup.nodes.iter().map(reader).collect(),
            payment_nodes: setup.payment_nodes.iter().map(payment_nodes).collect(),
            has_checked_cluster: OnceLock::new(),
            did: OnceLock::new(),
            index: Mutex::default(),
            day_addresses: Mutex::default(),
        }
    }

    pub fn runs(&self, name: CheckName) -> bool {
        !self.options.skip.contains(&name)
    }

    /// Runs a check, unless it is skipped on request.
    pub async fn check(&self, name: CheckName, run: impl Future<Output = Conclusion>) -> Check {
        let conclusion = if self.runs(name) {
            run.await
        } else {
            skipped("skipped on request")
        };
        Check::new(name, conclusion)
    }

    /// A node on another cluster, or a log that is not there, is the user's mistake. A node that is
    /// down is left to each check.
    pub async fn require_cluster(&self) -> Result<()> {
        if self.has_checked_cluster.get().is_some() {
            return Ok(());
        }
        if self.nodes.is_empty() {
            return Err(Error::NoNode { network: None });
        }
        for reader in &self.nodes {
            let trouble = match self.deployment.log {
                Some(_) => reader.head(0).await.err(),
                None => reader.node().await.err(),
            };
            if let Some(mistake) = trouble.filter(|error| error.status() == Status::Error) {
                return Err(mistake);
            }
        }
        self.has_checked_cluster.get_or_init(|| ());
        Ok(())
    }

    /// Asks every node, and requires them to agree in the `gist` of their answers.
    pub async fn ask_all<'s, T, G: PartialEq, Asking: Future<Output = Result<T>>>(
        &'s self,
        ask: impl Fn(&'s RootsReader) -> Asking,
        gist: impl Fn(&T) -> G,
    ) -> Result<T> {
        let mut answers = Vec::new();
        for reader in &self.nodes {
            answers.push((reader.name(), ask(reader).await));
        }
        agreed(answers, gist)
    }

    /// The names of the nodes that a result rests on.
    pub fn node_names(&self, with_payments: bool) -> Vec<String> {
        let of_payments = self
            .setup
            .payment_nodes
            .values()
            .flatten()
            .filter(|_| with_payments);
        self.setup
            .nodes
            .iter()
            .chain(of_payments)
            .map(|node| node.name())
            .collect()
    }

    /// Has every node run a check, and requires one outcome.
    pub async fn conclude_on_all<'s, Asking: Future<Output = Conclusion>>(
        &'s self,
        ask: impl Fn(&'s RootsReader) -> Asking,
    ) -> Conclusion {
        self.ask_all(ask, |concluded| {
            (concluded.outcome, concluded.shows_retraction)
        })
        .await
    }

    /// Says on whose word `address` may sign the records of `day` under the key id `id`.
    pub async fn check_key(
        &self,
        address: EthAddress,
        id: Option<&str>,
        day: Day,
    ) -> Result<String> {
        let name = &self.deployment.name;
        let instead = format!("instead of the observers of {name}");
        match &self.setup.trust {
            Trust::Deployment => match self.deployment.require_observer(address, day) {
                Ok(()) => Ok(format!("{address} is an observer of {name}")),
                Err(unlisted @ Error::UnknownObserver { .. }) => Err(unlisted),
                // A key that is listed for other days is known not to count for this one.
                Err(out_of_term) => Err(Error::Invalid(out_of_term.to_string())),
            },
            Trust::Signers(signers) => {
                ensure!(
                    signers.contains(&address),
                    Input,
                    "{address} is not a signer that you named"
                );
                Ok(format!("{address} is a signer that you named, {instead}"))
            }
            Trust::Did(did) => {
                let (document, _) = self.did_document(did).await?;
                let method = document.method_of(address, id, day)?;
                Ok(format!(
                    "{address} is {method} according to {}, {instead}",
                    did.location
                ))
            }
        }
    }

    /// The hash of the DID document, if one is trusted and can be read.
    pub async fn did_fingerprint(&self) -> Option<Hash32> {
        let Trust::Did(did) = &self.setup.trust else {
            return None;
        };
        self.did_document(did).await.ok().map(|(_, hash)| *hash)
    }

    async fn did_document(&self, did: &Did) -> Result<&(DidDocument, Hash32)> {
        let loaded = match self.did.get() {
            Some(loaded) => loaded,
            None => {
                let loaded = did
                    .load(self.files)
                    .await
                    .map_err(|error| error.to_string());
                self.did.get_or_init(|| loaded)
            }
        };
        loaded
            .as_ref()
            .map_err(|cause| Error::Unavailable(cause.clone()))
    }

    pub(super) fn day_address(&self, day: Day) -> String {
        let mut known = self
            .day_addresses
            .lock()
            .expect("no panic while it was held");
        let derive = || self.deployment.target().day_address(day).to_string();
        known.entry(day).or_insert_with(derive).clone()
    }

    pub(super) async fn read_index(&self, file: &Location) -> Result<Arc<Index>> {
        let last = || self.index.lock().expect("no panic while it was held");
        let known = last().clone().filter(|(from, _)| from == file);
        if let Some((_, index)) = known {
            return Ok(index);
        }
        let index = Arc::new(Index::load(file, self.files).await?);
        *last() = Some((file.clone(), index.clone()));
        Ok(index)
    }
}

/// The answer that all the named nodes give. Answers agree when they have the same `gist`, and errors
/// when they have the same status.
pub(super) fn agreed<T, G: PartialEq>(
    mut answers: Vec<(String, Result<T>)>,
    gist: impl Fn(&T) -> G,
) -> Result<T> {
    let gists = Vec::from_iter(
        answers
            .iter()
            .map(|(_, answer)| answer.as_ref().map(&gist).map_err(Error::status)),
    );
    if let Some(down) = gists.iter().position(|gist| *gist == Err(Status::Unknown)) {
        return answers.swap_remove(down).1;
    }
    match gists.iter().position(|other| *other != gists[0]) {
        Some(other) => fail!(
            Unavailable,
            "the nodes disagree: {} and {}",
            answers[0].0,
            answers[other].0
        ),
        None => answers.swap_remove(0).1,
    }
}
