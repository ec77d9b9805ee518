use std::{collections::BTreeMap, time::Duration};

use super::report::CheckName;
use crate::{
    deployment::Deployment,
    primitives::{Endpoint, Error, EthAddress, Location, Result},
};

/// How long one call or download may take, with its retries, unless another limit is given.
pub const DEFAULT_DEADLINE: Duration = Duration::from_secs(20);

/// Which checks a verifier runs, whom it trusts and whom it asks.
///
/// `nodes`, `payment_rpcs`, `deadline` and `rate` are for whoever makes the transports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// Independent nodes, which must all agree. With none, the deployment's is asked.
    pub nodes: Vec<Endpoint>,
    /// Asks no chain. The best result is then `Status::Consistent`.
    pub offline: bool,
    /// The checks to leave out.
    pub skip: Vec<CheckName>,
    /// Observers to trust instead of the deployment's.
    pub signers: Vec<EthAddress>,
    /// A `did:web`, or the path or URL of its document, whose keys are trusted instead.
    pub did: Option<String>,
    /// Fetches the `did:web` document of a seller that signed with one. The record chooses that host.
    pub resolve_seller: bool,
    /// The index that names the Tempo anchors.
    pub index: Option<Location>,
    /// A public folder in which to look for the reason of a retraction, beside the usual places.
    pub reasons_in: Option<Location>,
    /// Nodes of payment chains, over the deployment's.
    pub payment_rpcs: PaymentRpcs,
    /// The time allowed for each call or download, with its retries.
    pub deadline: Duration,
    /// The most calls to one node in ten seconds. The default suits Solana's public endpoints.
    pub rate: Option<usize>,
}

impl Default for VerifyOptions {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            offline: false,
            skip: Vec::new(),
            signers: Vec::new(),
            did: None,
            resolve_seller: false,
            index: None,
            reasons_in: None,
            payment_rpcs: PaymentRpcs::default(),
            deadline: DEFAULT_DEADLINE,
            rate: None,
        }
    }
}

impl VerifyOptions {
    /// The nodes to ask: those that are named here, or else the deployment's.
    #[doc(hidden)]
    pub fn nodes_of(&self, deployment: &Deployment) -> Result<Vec<Endpoint>> {
        match (&self.nodes[..], &deployment.rpc) {
            ([], Some(own)) => Ok(vec![own.clone()]),
            ([], None) if !self.offline => Err(Error::NoNode { network: None }),
            (named, _) => Ok(named.to_vec()),
        }
    }
}

/// Nodes of payment chains. All those of one chain must agree.
#[derive(Clone, Debug, Default)]
pub struct PaymentRpcs(pub(crate) BTreeMap<String, Vec<Endpoint>>);

impl PaymentRpcs {
    /// Adds a node of the chain that has the CAIP-2 id `network`.
    pub fn insert(&mut self, network: String, node: Endpoint) {
        self.0.entry(network).or_default().push(node);
    }

    /// Whether a chain has any node here.
    pub fn contains_key(&self, network: &str) -> bool {
        self.0.contains_key(network)
    }
}
