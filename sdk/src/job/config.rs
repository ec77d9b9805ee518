//! Reads the job's TOML file.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::Duration,
};

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail, json,
    primitives::{AtPath, Day, Endpoint, Error, RecordId, Result, Version, parent_folder},
    record::{ObserverKey, networks::network_id, terms::Family},
};
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::{
    alerts::NotifyCommand,
    io::{ReadFile, is_below, key_variable, read_file},
    publisher::{
        anchor::AnchorOptions,
        input::InputPattern,
        publish::PublishOptions,
        sign::{BuildOptions, Observer},
        store::Decisions,
    },
    send::SendOptions,
};

const MAX_GRACE_MINUTES: u64 = 7 * 24 * 60;

/// The file as it is written. `docs/job.md` describes each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Config {
    #[serde(rename = "version")]
    _version: Version<1>,
    pub deployment: PathBuf,
    pub url: Option<Endpoint>,
    pub dir: PathBuf,
    pub out: PathBuf,
    decisions: Option<PathBuf>,
    input: PathBuf,
    pub first_day: Date,
    #[serde(default)]
    pub empty_days: Vec<Date>,
    first_sequence: Option<u64>,
    pub keypair: Option<PathBuf>,
    pub memo_keypair: Option<PathBuf>,
    #[serde(default)]
    memo_only: bool,
    pub observer_key: Option<PathBuf>,
    pub observer_id: Option<String>,
    pub tempo_key: Option<PathBuf>,
    #[serde(default)]
    pub retired_observers: Vec<RetiredObserver>,
    contact: Option<String>,
    sellers: Option<PathBuf>,
    digests_dir: Option<PathBuf>,
    sources_dir: Option<PathBuf>,
    #[serde(default)]
    withhold: Vec<RecordId>,
    #[serde(default)]
    release: Vec<RecordId>,
    max_fee: Option<u64>,
    timeout: Option<u64>,
    #[serde(default)]
    pub lost_days: Vec<Date>,
    #[serde(default)]
    pub on_empty: OnEmpty,
    #[serde(default)]
    pub on_bad_row: OnBadRow,
    #[serde(default)]
    pub grace_minutes: u64,
    #[serde(default)]
    listings: bool,
    #[serde(default)]
    publish_files: bool,
    #[serde(default)]
    pub page: bool,
    /// Each is a URL, or `env:NAME` for one in the environment.
    #[serde(default)]
    payment_rpcs: BTreeMap<String, PathBuf>,
    #[serde(default)]
    take_at_their_word: BTreeSet<String>,
    notify: Option<String>,
    pub public_url: Option<String>,
    #[serde(default)]
    pub publishers: Vec<NamedPublisher>,
}

/// Another buyer, whose records the check before paying adds to the job's own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NamedPublisher {
    pub deployment: PathBuf,
    pub r#in: Option<PathBuf>,
    /// A node, or `env:NAME` for one in the environment.
    pub url: Option<PathBuf>,
}

/// A key that signed earlier days, and is kept so that those can be built again.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RetiredObserver {
    pub key: PathBuf,
    pub id: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum OnEmpty {
    #[default]
    Stop,
    Skip,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum OnBadRow {
    #[default]
    Stop,
    SetAside,
}

/// A TOML date, with or without quotes.
pub(super) struct Date(pub Day);

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(input)? {
            toml::Value::String(text) => text,
            other => other
                .as_datetime()
                .map(ToString::to_string)
                .unwrap_or_default(),
        };
        text.parse().map(Self).map_err(D::Error::custom)
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        parse(&read_file(path, json::MAX_BYTES)?).at(path)
    }

    pub fn trusted(&self, base: &Path) -> Result<Deployment> {
        match self.deployment.to_str() {
            Some("vet402") => Ok(Deployment::vet402()),
            _ => Deployment::read(resolve(base, &self.deployment)),
        }
    }

    pub fn publish_options(&self, base: &Path) -> Result<PublishOptions> {
        let locate = |path: &Option<PathBuf>| Some(resolve(base, path.as_ref()?));
        Ok(PublishOptions {
            sellers: locate(&self.sellers),
            digests_dir: locate(&self.digests_dir),
            sources_dir: locate(&self.sources_dir),
            withhold: self.withhold.clone(),
            release: self.release.clone(),
            decisions: Some(self.decisions_file(base)?),
            listings: self.listings,
            ..PublishOptions::default()
        })
    }

    /// Leaves out those whose variable is not set.
    pub fn payment_nodes(&self) -> Result<Vec<(String, Endpoint)>> {
        let mut nodes = Vec::new();
        for (network, given) in &self.payment_rpcs {
            let network = network_id(network);
            ensure!(
                Family::of(network).is_some() && !network.contains('/'),
                Input,
                "payment_rpcs: a chain is solana:<genesis>, eip155:<chain id>, or a word such as base"
            );
            if let Some(url) = url_in(given) {
                let named = |error: Error| error.within(format_args!("payment_rpcs: {network}"));
                nodes.push((network.to_owned(), url.parse().map_err(named)?));
            }
        }
        Ok(nodes)
    }

    pub fn unset_payment_variable(&self) -> Option<String> {
        let mut names = self
            .payment_rpcs
            .values()
            .filter_map(|given| key_variable(given));
        names
            .find(|name| variable(name).is_none())
            .map(str::to_owned)
    }

    /// It must outlive both folders, and says which rows are private.
    pub fn decisions_file(&self, base: &Path) -> Result<PathBuf> {
        let [folder, out] = [&self.dir, &self.out].map(|folder| resolve(base, folder));
        let file = match &self.decisions {
            Some(file) => resolve(base, file),
            None => Decisions::usual_path(&folder)?,
        };
        ensure!(
            !is_below(&file, &folder)? && !is_below(&file, &out)?,
            Input,
            "decisions: name a file outside both dir and out, since it is what rebuilds them"
        );
        Ok(file)
    }

    pub fn believed_networks(&self) -> Result<BTreeSet<String>> {
        for network in &self.take_at_their_word {
            ensure!(
                Family::of(network_id(network)).is_none(),
                Input,
                "take_at_their_word: payments on {network} can be looked up; name its node under payment_rpcs"
            );
        }
        Ok(self.take_at_their_word.clone())
    }

    pub fn input_pattern(&self, base: &Path) -> Result<InputPattern> {
        match self.input.strip_prefix("~").ok().zip(std::env::home_dir()) {
            Some((below, home)) => InputPattern::new(&home, below),
            None => InputPattern::new(base, &self.input),
        }
    }

    pub fn build_options(&self, path: &Path) -> Result<BuildOptions> {
        let observer = match (&self.observer_key, &self.observer_id) {
            (Some(key), Some(id)) => Some(self.observer(key, id, path)?),
            (None, None) => None,
            _ => fail!(
                Input,
                "{}: observer_key and observer_id go together",
                path.display()
            ),
        };
        Ok(BuildOptions {
            observer,
            first_sequence: self.first_sequence,
            publish_files: self.publish_files,
            ..BuildOptions::default()
        })
    }

    pub fn observer(&self, key: &Path, id: &str, path: &Path) -> Result<Observer> {
        let key = ObserverKey::read(resolve(parent_folder(path), key))?;
        let observer = Observer::new(key, id).at(path)?;
        Ok(Observer {
            contact: self.contact.clone().unwrap_or(observer.contact),
            ..observer
        })
    }

    pub fn anchor_options(&self, base: &Path) -> AnchorOptions {
        let defaults = SendOptions::default();
        AnchorOptions {
            sending: SendOptions {
                max_fee: self.max_fee.unwrap_or(defaults.max_fee),
                timeout: self.timeout.map_or(defaults.timeout, Duration::from_secs),
                ..defaults
            },
            memo_only: self.memo_only,
            sources_dir: self
                .sources_dir
                .as_ref()
                .map(|folder| resolve(base, folder)),
            has_seen_to_sources: true,
            ..AnchorOptions::default()
        }
    }

    pub fn notify_command(&self, base: &Path) -> Option<NotifyCommand> {
        let keys = [
            &self.keypair,
            &self.memo_keypair,
            &self.observer_key,
            &self.tempo_key,
        ]
        .into_iter()
        .flatten();
        let keys = keys.chain(self.retired_observers.iter().map(|retired| &retired.key));
        let keys = keys.chain(self.payment_rpcs.values());
        let keys = keys.chain(self.publishers.iter().flat_map(|publisher| &publisher.url));
        Some(NotifyCommand {
            line: self.notify.clone()?,
            folder: base.to_owned(),
            hidden_variables: keys
                .filter_map(|key| key_variable(key))
                .map(str::to_owned)
                .collect(),
        })
    }

    pub fn working_folder(&self, base: &Path) -> PathBuf {
        resolve(base, &self.dir)
    }
}

/// The URL that is given, or that is in the variable which it names.
pub(super) fn url_in(given: &Path) -> Option<String> {
    match key_variable(given) {
        Some(name) => variable(name),
        None => Some(given.display().to_string()),
    }
}

/// A secret that a scheduler lacks comes as an empty variable.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// What a path in the config means, where the config is in `base`.
pub(super) fn resolve(base: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((below, home)) => home.join(below),
        None if key_variable(path).is_some() => path.to_owned(),
        None => base.join(path),
    }
}

/// The file with its comments, so that a change keeps them.
pub(super) fn editable(path: &Path) -> Result<toml_edit::DocumentMut> {
    let bytes = read_file(path, json::MAX_BYTES)?;
    match json::text(&bytes, json::MAX_BYTES)?.parse() {
        Ok(config) => Ok(config),
        Err(_) => fail!(Input, "{} changed while it was being read", path.display()),
    }
}

fn parse(bytes: &[u8]) -> Result<Config> {
    let text = json::text(bytes, json::MAX_BYTES)?;
    // Its own message would quote the line, which may hold an RPC key.
    let config: Config = toml::from_str(&text).map_err(|error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        Error::Input(format!(
            "line {}: {}",
            before.matches('\n').count() + 1,
            error.message()
        ))
    })?;
    ensure!(
        config.grace_minutes <= MAX_GRACE_MINUTES,
        Input,
        "grace_minutes is limited to {MAX_GRACE_MINUTES}, which is a week"
    );
    Ok(config)
}
