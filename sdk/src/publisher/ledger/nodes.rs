//! Who is asked about the payments on each network.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use observation_roots_core::{
    chain::Rpc,
    deployment::Deployment,
    primitives::{Endpoint, Result},
    reconcile::PaymentChain,
    record::terms::Family,
};

use crate::{
    io::{Limits, ThisMachine},
    send::Cluster,
};

pub(crate) struct PaymentNodes<'a> {
    endpoints: BTreeMap<String, Endpoint>,
    /// The cluster of the roots, and its network.
    own: (&'a Cluster, String),
    is_public: bool,
    /// The networks that we cannot read, and whose rows the config has us believe.
    pub believed: &'a BTreeSet<String>,
}

impl<'a> PaymentNodes<'a> {
    pub fn new(deployment: &Deployment, own: &'a Cluster, believed: &'a BTreeSet<String>) -> Self {
        Self {
            endpoints: deployment.payment_nodes(own.is_sandbox),
            own: (own, deployment.network()),
            is_public: deployment.is_public(own.is_sandbox),
            believed,
        }
    }

    /// Gives `None` if the network has no node.
    pub fn chain(&self, network: &str) -> Result<Option<PaymentChain>> {
        Ok(self
            .rpc(network)?
            .map(|rpc| PaymentChain::new(network, rpc)))
    }

    pub fn rpc(&self, network: &str) -> Result<Option<Rpc>> {
        let (own, own_network) = &self.own;
        let transport = match self.endpoints.get(network) {
            Some(node) => Cluster::open(node, Limits::within(own.deadline))?.transport,
            None if network == own_network => own.transport.clone(),
            None => return Ok(None),
        };
        Ok(Some(Rpc::resting_after_outage(
            transport,
            Arc::new(ThisMachine),
        )))
    }

    /// Whether a row on a network without a node is signed all the same. In a sandbox or on a local
    /// validator nothing rests on it.
    pub(super) fn takes_at_its_word(&self, network: &str) -> bool {
        !self.is_public || self.believed.contains(network)
    }
}

/// Why a purchase on a network without a node waits.
pub(crate) fn lacks_node(network: &str) -> String {
    match Family::of(network) {
        Some(_) => format!("there is no node for {network}; name one under payment_rpcs"),
        None => format!(
            "payments on {network:.60} cannot be looked up; list it under take_at_their_word to sign its rows unchecked"
        ),
    }
}
