//! The global options, and the defaults behind them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use observation_roots_sdk::{
    Client, Deployment, Endpoint, Location, SendOptions, load_deployment, read_keypair,
};
use solana_keypair::Keypair;

use crate::{output::progress, solana_config::SolanaConfig};

pub const URL_VARIABLE: &str = "OBSERVATION_ROOTS_URL";
pub const DEPLOYMENT_VARIABLE: &str = "OBSERVATION_ROOTS_DEPLOYMENT";

#[derive(Args)]
pub struct Context {
    /// RPC URL, mainnet-beta, devnet, testnet, localhost or sandbox:DIR. `verify`, `find`,
    /// `audit` and `watch` take several, which must agree [default: the deployment's, then the Solana CLI's]
    // It is taken as text, because clap would quote a URL that fails to parse, API key and all.
    #[arg(short, long, global = true, env = URL_VARIABLE, hide_env_values = true)]
    url: Vec<String>,
    /// Keypair file, or env:NAME for one in the environment [default: the Solana CLI's]
    #[arg(short, long, global = true, value_name = "FILE")]
    pub keypair: Option<PathBuf>,
    /// Whom to trust: vet402, or the path or https URL of a deployment file [default: vet402, for commands that only read]
    #[arg(long, global = true, env = DEPLOYMENT_VARIABLE, value_name = "NAME|FILE|URL")]
    deployment: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Time allowed for each call to a node, retries included
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = Client::DEADLINE.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3_600))]
    rpc_timeout: u64,
}

impl Context {
    /// The deployment for a command that only reads, which is vet402 unless another is named.
    pub fn deployment(&self) -> Result<Deployment> {
        match &self.deployment {
            Some(path) if path != Path::new("vet402") => {
                let location = match path.to_str() {
                    Some(text) => text.parse().context("--deployment")?,
                    None => Location::from(path.as_path()),
                };
                Ok(load_deployment(&location, self.deadline())?)
            }
            _ => Ok(Deployment::vet402()),
        }
    }

    /// The deployment for a command that can write, where a default would be a guess about
    /// someone's money.
    pub fn named_deployment(&self) -> Result<Deployment> {
        if self.deployment.is_none() {
            bail!("name the deployment with --deployment FILE; `init --out FILE` writes one");
        }
        self.deployment()
    }

    /// The deployment for a command that needs none, and checks more with one.
    pub fn deployment_if_named(&self) -> Result<Option<Deployment>> {
        self.deployment
            .as_ref()
            .map(|_| self.deployment())
            .transpose()
    }

    pub fn endpoints(&self, default: Option<&Endpoint>) -> Result<Vec<Endpoint>> {
        match (&self.url[..], default) {
            ([], Some(default)) => Ok(vec![default.clone()]),
            ([], None) => match SolanaConfig::read()? {
                Some(config) => Ok(vec![config.json_rpc_url.parse()?]),
                None => bail!("name a node with --url"),
            },
            (urls, _) => urls.iter().map(|url| Ok(url.parse()?)).collect(),
        }
    }

    pub fn endpoint(&self, default: Option<&Endpoint>) -> Result<Endpoint> {
        match &self.endpoints(default)?[..] {
            [only] => Ok(only.clone()),
            _ => bail!("only `verify`, `find`, `audit` and `watch` take more than one --url"),
        }
    }

    /// The node that the user has named, if any.
    pub fn named_endpoint(&self) -> Result<Option<Endpoint>> {
        (!self.url.is_empty())
            .then(|| self.endpoint(None))
            .transpose()
    }

    pub fn deadline(&self) -> Duration {
        Duration::from_secs(self.rpc_timeout)
    }

    pub fn client(&self, deployment: Deployment) -> Result<Client> {
        self.client_at(&self.endpoint(deployment.rpc.as_ref())?, deployment)
    }

    pub fn client_at(&self, endpoint: &Endpoint, deployment: Deployment) -> Result<Client> {
        let client = Client::with_deadline(endpoint, deployment, self.deadline())?;
        Ok(client.with_reporter(progress::reporter()))
    }

    pub fn signer(&self) -> Result<Keypair> {
        match &self.keypair {
            Some(path) => Ok(read_keypair(path)?),
            None => read_keypair(SolanaConfig::keypair_path()?).context("no --keypair was given"),
        }
    }
}

#[derive(Args)]
pub struct Sending {
    /// Sign and send. Without this, nothing is
    #[arg(long)]
    pub send: bool,
    /// The most to pay for one transaction, apart from rent
    #[arg(long, value_name = "LAMPORTS", default_value_t = SendOptions::default().max_fee)]
    max_fee: u64,
    /// How long to keep trying; 0 sends once and does not wait
    #[arg(long, value_name = "SECONDS", default_value_t = SendOptions::default().timeout.as_secs())]
    timeout: u64,
}

impl Sending {
    pub fn options(&self) -> SendOptions {
        let mut options = SendOptions::default();
        options.send = self.send;
        options.max_fee = self.max_fee;
        options.timeout = Duration::from_secs(self.timeout);
        options
    }
}
