use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail, json,
    os::read_file,
    primitives::{AtPath, Day, Endpoint, Error, RecordId, Result, Version, parent_folder},
    record::ObserverKey,
};
use serde::{Deserialize, Deserializer, de::Error as _};

use super::run::{DAY_PLACEHOLDER, Job};
use crate::{
    publisher::{
        anchor::AnchorOptions,
        publish::PublishOptions,
        sign::{BuildOptions, Observer},
    },
    send::SendOptions,
};

/// The file as it is written. `docs/job.md` describes each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(rename = "version")]
    _version: Version<1>,
    deployment: PathBuf,
    url: Option<Endpoint>,
    dir: PathBuf,
    out: PathBuf,
    input: String,
    first_day: Date,
    #[serde(default)]
    empty_days: Vec<Date>,
    first_sequence: Option<u64>,
    keypair: Option<PathBuf>,
    memo_keypair: Option<PathBuf>,
    #[serde(default)]
    memo_only: bool,
    observer_key: Option<PathBuf>,
    observer_id: Option<String>,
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
}

/// A TOML date, with or without quotes.
struct Date(Day);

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

impl Job {
    /// Reads a TOML config. Its paths are relative to its own folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let config = parse(&read_file(path, json::MAX_BYTES)?).at(path)?;
        let base = parent_folder(path);
        let resolve = |path: Option<PathBuf>| path.map(|path| base.join(path));

        let mut deployment = match config.deployment.to_str() {
            Some("vet402") => Deployment::vet402(),
            _ => Deployment::read(base.join(&config.deployment))?,
        };
        deployment.rpc = config.url.map(|url| url.under(base)).or(deployment.rpc);
        let observer = match (resolve(config.observer_key), config.observer_id) {
            (Some(key), Some(id)) => {
                let observer = Observer::new(ObserverKey::read(key)?, &id).at(path)?;
                Some(Observer {
                    contact: config.contact.unwrap_or(observer.contact),
                    ..observer
                })
            }
            (None, None) => None,
            _ => fail!(
                Input,
                "{}: observer_key and observer_id go together",
                path.display()
            ),
        };
        let defaults = SendOptions::default();
        let sources_dir = resolve(config.sources_dir);
        Ok(Self {
            deployment,
            keypair: resolve(config.keypair),
            memo_keypair: resolve(config.memo_keypair),
            folder: base.join(config.dir),
            out: base.join(config.out),
            base: base.to_owned(),
            input: config.input,
            first_day: config.first_day.0,
            empty_days: config.empty_days.into_iter().map(|date| date.0).collect(),
            build: BuildOptions {
                observer,
                first_sequence: config.first_sequence,
                ..BuildOptions::default()
            },
            anchor: AnchorOptions {
                sending: SendOptions {
                    max_fee: config.max_fee.unwrap_or(defaults.max_fee),
                    timeout: config.timeout.map_or(defaults.timeout, Duration::from_secs),
                    ..defaults
                },
                memo_only: config.memo_only,
                sources_dir: sources_dir.clone(),
                ..AnchorOptions::default()
            },
            publish: PublishOptions {
                sellers: resolve(config.sellers),
                digests_dir: resolve(config.digests_dir),
                sources_dir,
                withhold: config.withhold,
                release: config.release,
                ..PublishOptions::default()
            },
        })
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
        config.input.contains(DAY_PLACEHOLDER),
        Input,
        "input must hold {DAY_PLACEHOLDER}, which stands for the date"
    );
    Ok(config)
}
