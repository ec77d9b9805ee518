//! The global options, and the defaults behind them.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use observation_roots_sdk::{
    Client, Deployment, Endpoint, JobPlaces, Location, RpcNode, SendOptions, VerifyOptions,
    load_deployment, read_keypair, real_path,
};
use solana_keypair::Keypair;

use crate::{
    output::{Trusted, progress},
    solana_config::SolanaConfig,
};

pub const DEFAULT_CONFIG: &str = "observation-roots.toml";
pub const URL_VARIABLE: &str = "OBSERVATION_ROOTS_URL";
pub const DEPLOYMENT_VARIABLE: &str = "OBSERVATION_ROOTS_DEPLOYMENT";

#[derive(Args)]
pub struct Context {
    /// RPC URL, mainnet-beta, devnet, testnet, localhost or sandbox:DIR. `verify`, `find`,
    /// `audit` and `watch` take several, which must agree [default: the deployment's, then the Solana CLI's]
    // It is taken as text, because clap would quote a URL that fails to parse, API key and all.
    #[arg(short, long, global = true, env = URL_VARIABLE, hide_env_values = true)]
    url: Vec<String>,
    /// Keypair file, or env:NAME for one in the environment [default: the config's, then the Solana CLI's]
    #[arg(short, long, global = true, value_name = "FILE")]
    pub keypair: Option<PathBuf>,
    /// Whom to trust: vet402, or the path or https URL of a deployment file [default: the config's, then vet402 for commands that only read]
    #[arg(long, global = true, env = DEPLOYMENT_VARIABLE, value_name = "NAME|FILE|URL")]
    deployment: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Time allowed for each call to a node, retries included
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = VerifyOptions::default().deadline.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3_600))]
    rpc_timeout: u64,
    #[arg(skip)]
    places: OnceLock<Option<JobPlaces>>,
}

impl Context {
    /// What the config in the current folder says, if there is one. It is read only when something
    /// was not named, so that a broken config stops no other command.
    pub fn places(&self) -> Result<Option<&JobPlaces>> {
        if self.places.get().is_none() {
            let is_present = Path::new(DEFAULT_CONFIG).exists();
            let places = is_present
                .then(|| JobPlaces::read(DEFAULT_CONFIG))
                .transpose()?;
            self.places.get_or_init(|| places);
        }
        Ok(self.places.get().and_then(Option::as_ref))
    }

    /// The config's places, if `folder` is its working folder. A config that cannot be read may
    /// withhold a record, so that is an error.
    pub fn places_of(&self, folder: &Path) -> Result<Option<&JobPlaces>> {
        let real = real_path(folder)?;
        let is_its = |places: &&JobPlaces| real_path(&places.folder).is_ok_and(|own| own == real);
        Ok(self.places()?.filter(is_its))
    }

    pub fn working_folder(&self, named: Option<PathBuf>) -> Result<PathBuf> {
        self.named_or(named, "the working folder with --dir", |places| {
            places.folder.clone()
        })
    }

    pub fn public_folder(&self, named: Option<PathBuf>) -> Result<PathBuf> {
        self.named_or(named, "the public folder", |places| places.out.clone())
    }

    /// The same for a command that also takes a URL.
    pub fn public_source(&self, named: Option<&str>) -> Result<Location> {
        let named = named.map(str::parse).transpose()?;
        self.named_or(named, "the public folder", |places| {
            places.out.as_path().into()
        })
    }

    fn named_or<T>(
        &self,
        named: Option<T>,
        what: &str,
        of_config: impl Fn(&JobPlaces) -> T,
    ) -> Result<T> {
        match named {
            Some(named) => Ok(named),
            None => self
                .places()?
                .map(of_config)
                .with_context(|| format!("name {what}, or run this where {DEFAULT_CONFIG} is")),
        }
    }

    /// The deployment for a command that only reads, which is vet402 if nothing names another.
    pub fn deployment(&self) -> Result<Deployment> {
        Ok(self.deployment_if_any()?.unwrap_or_else(Deployment::vet402))
    }

    /// The deployment for a command that can write, where a default would be a guess about
    /// someone's money.
    pub fn named_deployment(&self) -> Result<Deployment> {
        self.deployment_if_any()?.with_context(|| format!("name the deployment with --deployment FILE, or run this where {DEFAULT_CONFIG} is; `new` writes both"))
    }

    /// The deployment of `--deployment`, or else of the config.
    pub fn deployment_if_any(&self) -> Result<Option<Deployment>> {
        match self.deployment_of_flag()? {
            None => Ok(self.places()?.map(|places| places.deployment.clone())),
            named => Ok(named),
        }
    }

    pub fn deployment_of_flag(&self) -> Result<Option<Deployment>> {
        Ok(match self.deployment_location()? {
            Some(location) => Some(load_deployment(&location, self.deadline())?),
            None => self.deployment.as_ref().map(|_| Deployment::vet402()),
        })
    }

    fn deployment_location(&self) -> Result<Option<Location>> {
        let locate = |path: &PathBuf| match path.to_str() {
            Some(text) => text.parse().context("--deployment"),
            None => Ok(Location::from(path.as_path())),
        };
        self.deployment
            .as_ref()
            .filter(|path| *path != Path::new("vet402"))
            .map(locate)
            .transpose()
    }

    /// The path of the file that has this name and lies beside the deployment file.
    pub fn beside_deployment(&self, name: &str) -> Result<PathBuf> {
        let file = match &self.deployment {
            Some(named) => Some(named),
            None => self.places()?.map(|places| &places.deployment_file),
        };
        Ok(file.map_or(name.into(), |file| file.with_file_name(name)))
    }

    /// Says that `deployment` is trusted, and where it came from.
    pub fn trust_in(&self, deployment: &Deployment) -> Result<Trusted> {
        let from = match (self.deployment_location()?, &self.deployment) {
            (Some(location), _) => location.to_string(),
            (None, None) if let Some(places) = self.places()? => {
                format!(
                    "{}, which {DEFAULT_CONFIG} in this folder names",
                    places.deployment_file.display()
                )
            }
            (None, _) => "this command, which has it built in".to_owned(),
        };
        Ok(Trusted {
            deployment: deployment.name.clone(),
            fingerprint: deployment.fingerprint(),
            from,
            keys: None,
        })
    }

    pub fn node<'a>(&self, endpoint: &'a Endpoint) -> RpcNode<'a> {
        RpcNode {
            endpoint,
            deadline: self.deadline(),
        }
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
        let client = Client::new(self.node(endpoint), deployment)?;
        Ok(client.with_reporter(progress::reporter()))
    }

    /// The key of `--keypair` or, if the config names the deployment, the config's.
    pub fn signer(&self) -> Result<Keypair> {
        let is_named = self.keypair.is_some() || self.deployment.is_some();
        if !is_named && let Some(path) = self.places()?.and_then(|places| places.keypair.as_ref()) {
            return Ok(read_keypair(path)?);
        }
        self.operator()
    }

    /// The key that is to own a program, which must never default to the job's.
    pub fn operator(&self) -> Result<Keypair> {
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
