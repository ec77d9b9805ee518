//! The options that `verify`, `find`, `audit` and `watch` share.

use anyhow::{Context as _, Result};
use clap::Args;
use observation_roots_core::record::networks::network_id;
use observation_roots_sdk::{CheckName, Deployment, Endpoint, EthAddress, Verifier, VerifyOptions};

use crate::{
    context::Context,
    output::{Trusted, progress},
};

#[derive(Args, Default)]
pub struct Checking {
    /// Ask no chain. The best result is then `consistent`
    #[arg(long)]
    offline: bool,
    /// Leave out some of schema, key, signature, verdict, merkle, program, memo, payment, tempo, seller and retraction
    #[arg(long, value_name = "CHECK,…", value_delimiter = ',')]
    skip: Vec<CheckName>,
    /// Trust this observer instead of the deployment's; can be repeated
    #[arg(long, value_name = "ADDRESS", conflicts_with = "did")]
    signer: Vec<EthAddress>,
    /// Trust the keys of this did:web, or of the DID document at this path or URL, instead
    #[arg(long, value_name = "DID|FILE|URL")]
    did: Option<String>,
    /// Fetch the did:web document of a seller that signed with one; the record chooses that host
    #[arg(long)]
    resolve_seller: bool,
    /// A node of a payment chain, as in eip155:8453=https://…; can be repeated, and those of one chain must agree [default:
    /// SOLANA_RPC_URL, BASE_RPC_URL and TEMPO_RPC_URL, then the deployment's]
    #[arg(long, value_name = "NETWORK=URL")]
    payment_rpc: Vec<String>,
    /// The most calls to one node in ten seconds [default: 30, or no limit on loopback]
    #[arg(long, value_name = "CALLS")]
    rate: Option<std::num::NonZeroUsize>,
}

impl Checking {
    pub fn setup(self, context: &Context, index: Option<&str>) -> Result<Setup> {
        let deployment = context.deployment()?;
        let mut trusted = context.trust_in(&deployment)?;
        trusted.keys = self
            .did
            .as_ref()
            .map(|_| "--did")
            .or(self.signer.first().map(|_| "--signer"));
        let mut options = VerifyOptions::default();
        for pair in &self.payment_rpc {
            let (network, node) = payment_node(pair)?;
            options.payment_rpcs.insert(network, node);
        }
        let mut own = deployment.rpc.clone();
        for (network, variable) in [
            (&*Deployment::vet402().network(), "SOLANA_RPC_URL"),
            ("eip155:8453", "BASE_RPC_URL"),
            ("eip155:4217", "TEMPO_RPC_URL"),
        ] {
            let Some(url) = std::env::var(variable).ok().filter(|url| !url.is_empty()) else {
                continue;
            };
            let node = url.parse().context(variable)?;
            if network == deployment.network() {
                own = Some(node);
            } else if !options.payment_rpcs.contains_key(network) {
                options.payment_rpcs.insert(network.to_owned(), node);
            }
        }
        if !self.offline {
            options.nodes = context.endpoints(own.as_ref())?;
        }
        options.offline = self.offline;
        options.skip = self.skip;
        options.signers = self.signer;
        options.did = self.did;
        options.resolve_seller = self.resolve_seller;
        options.index = index.map(str::parse).transpose()?;
        options.deadline = context.deadline();
        options.rate = self.rate.map(Into::into);
        Ok(Setup {
            deployment,
            options,
            trusted,
        })
    }
}

/// Reads the value of a `--payment-rpc`.
pub fn payment_node(pair: &str) -> Result<(String, Endpoint)> {
    let (network, url) = pair
        .split_once('=')
        .context("--payment-rpc takes NETWORK=URL")?;
    Ok((
        network_id(network).to_owned(),
        url.parse().context("--payment-rpc")?,
    ))
}

/// What the options come to.
pub struct Setup {
    pub deployment: Deployment,
    pub options: VerifyOptions,
    pub trusted: Trusted,
}

impl Setup {
    pub fn verifier(&self) -> Result<Verifier> {
        let verifier = Verifier::new(self.deployment.clone(), self.options.clone())?;
        Ok(verifier.with_reporter(progress::reporter()))
    }
}
