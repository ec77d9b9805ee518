//! Replaces the observer's key. The deployment then trusts each key for its own days.

use std::{
    collections::BTreeSet,
    fmt::Display,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    deployment::{Deployment, TrustedObserver},
    ensure, fail, json,
    primitives::{AtPath, Day, Error, EthAddress, Result, Summary, parent_folder},
    record::ObserverKey,
};
use serde::Serialize;
use toml_edit::{Array, InlineTable, Item, value};

use super::{
    config::{Config, editable, resolve},
    settings::Job,
};
use crate::{
    client::Client,
    io::{ReadFile, WriteFile, create_private_folder, durable, key_variable, read_file, utc_today},
    publisher::{
        publish::{Catalog, public_days},
        store::built_days,
    },
};

/// How far past the clock's date the chain is searched for anchored days.
const DAYS_AHEAD: i32 = 400;

/// The key that a rotation has brought in.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rotation {
    /// The key that signs no day after yesterday.
    pub retired: EthAddress,
    /// The new key.
    pub address: EthAddress,
    /// Its name in records.
    pub id: String,
    /// The first day that it signs, which is today.
    pub from: Day,
    /// The file that holds it.
    #[serde(serialize_with = "json::path")]
    pub key_file: PathBuf,
    /// The environment variable that the config now expects it in, if the old key was in one.
    pub variable: Option<String>,
}

impl Job {
    /// Makes a new observer key, and enters it in the deployment file and in the config. If it is
    /// interrupted, calling it again finishes the same rotation.
    ///
    /// It is refused if the folders or the node of `client` show that the clock is behind.
    pub fn rotate_observer(config_path: impl AsRef<Path>, client: &Client) -> Result<Rotation> {
        let path = config_path.as_ref();
        let base = parent_folder(path);
        let config = Config::read(path)?;
        let (old_key, old_id) = key_to_retire(&config, path)?;
        let folder = config.working_folder(base);
        create_private_folder(&folder)?;
        let _lock = durable::lock(&folder)?;
        let job = Self::read(path)?;
        let retired = ObserverKey::read(resolve(base, old_key))?.address();

        let (number, id) = next_id(&config, old_id);
        let (written, variable) = next_place(old_key, number);
        let key_file = resolve(base, &written);
        let today = utc_today();
        // An interrupted rotation has chosen its day already.
        if !job.trusts_key_in(&key_file) {
            job.require_no_day_from(today, client)?;
        }
        if !key_file.exists() {
            ObserverKey::generate().write(&key_file)?;
        }
        let rotation = Rotation {
            retired,
            address: ObserverKey::read(&key_file)?.address(),
            id,
            from: today,
            key_file,
            variable,
        };
        let from = update_deployment(&resolve(base, &config.deployment), &rotation)?;
        let new_key = rotation
            .variable
            .as_ref()
            .map_or(written.display().to_string(), |name| format!("env:{name}"));
        update_config(
            path,
            [&old_key.display().to_string(), old_id],
            [&new_key, &rotation.id],
        )?;
        Ok(Rotation { from, ..rotation })
    }

    /// Finds a rotation that has changed the deployment file and not the config. The days of the
    /// old key can still be anchored and published, so this halts nothing.
    pub(super) fn unfinished_rotation(&self) -> Option<Error> {
        let ours = self.build.observer.as_ref()?.key.address();
        let observers = &self.trusted.observers;
        let terms = observers.iter().filter(|it| it.address == ours);
        let ends: Option<Vec<Day>> = terms.map(|term| term.until).collect();
        let from = ends?.into_iter().max()?.offset(1)?;
        let is_next = |it: &&TrustedObserver| it.from == Some(from) && it.until.is_none();
        let next = observers.iter().find(is_next)?.address;
        (from <= utc_today()).then(|| {
            Error::Input(format!(
                "the deployment has {next} sign the days from {from} on, but the config still names \
                 the key before it; run `observation-roots rotate` to finish a rotation that was \
                 interrupted, or else set observer_key to that key"
            ))
        })
    }

    fn trusts_key_in(&self, file: &Path) -> bool {
        let mut trusted = self.trusted.observers.iter();
        ObserverKey::read(file).is_ok_and(|key| trusted.any(|it| it.address == key.address()))
    }

    /// The old key loses every day from `today` on, which would make its records of those invalid.
    fn require_no_day_from(&self, today: Day, client: &Client) -> Result<()> {
        let refuse = |place: &dyn Display, day: Day| {
            Err(Error::Input(format!(
                "the clock says {today}, but {place} already has {day}, whose records a rotation \
                 would make invalid; set the clock or wait until that day has ended, and rotate again"
            )))
        };
        let built = built_days(&self.folder)?.into_iter().map(|it| it.day);
        let mut public = public_days(&self.out)?;
        public.extend(Catalog::open(&self.out, true)?.days().keys());
        for (folder, newest) in [
            (&self.folder, built.max()),
            (&self.out, public.into_iter().max()),
        ] {
            if let Some(day) = newest.filter(|day| *day >= today) {
                return refuse(&folder.display(), day);
            }
        }
        // A restored machine has folders that are as old as its clock, so the chain is always asked.
        match self.newest_anchored_from(today, client)? {
            Some(day) => refuse(&"the chain", day),
            None => Ok(()),
        }
    }

    fn newest_anchored_from(&self, today: Day, client: &Client) -> Result<Option<Day>> {
        // Nothing on chain names the newest of the original roots, so their accounts are tried.
        let starts = [today, today.max(self.first_day)];
        let ahead = starts.map(|start| (0..DAYS_AHEAD).filter_map(move |n| start.offset(n)));
        let days = Vec::from_iter(BTreeSet::from_iter(ahead.into_iter().flatten()));
        let posted = client.0.posted_among(&days, 0)?;
        if !posted.is_empty() || !self.anchor.memo_only {
            return Ok(posted.iter().map(|posted| posted.summary.day).max());
        }
        let is_later = |stated: &Summary| stated.day >= today;
        let search = client.0.search_memos(today.end(), 0, is_later)?;
        let newest = search.memos.iter().map(|(stated, _)| stated.day).max();
        match search.gap {
            Some(gap) if newest.is_none() && search.complete_after >= today.end() => fail!(
                Unavailable,
                "the newest anchored day is not known, since {gap}; rotate with another node"
            ),
            _ => Ok(newest),
        }
    }
}

fn key_to_retire<'a>(config: &'a Config, path: &Path) -> Result<(&'a Path, &'a str)> {
    let (Some(key), Some(id)) = (&config.observer_key, &config.observer_id) else {
        fail!(
            Input,
            "{} names no observer key, so there is none to rotate",
            path.display()
        );
    };
    ensure!(
        config.deployment != Path::new("vet402"),
        Input,
        "the built-in deployment cannot be changed; name a deployment file in {}",
        path.display()
    );
    Ok((key, id))
}

/// The new key's file as the config would name it, and its variable if the old key is in one.
fn next_place(old_key: &Path, number: usize) -> (PathBuf, Option<String>) {
    let name = format!("observer-{number}.key");
    match key_variable(old_key) {
        Some(variable) => {
            let stem = variable.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit());
            (name.into(), Some(format!("{stem}_{number}")))
        }
        None => (old_key.with_file_name(name), None),
    }
}

/// The first name of the form `#key-N` that no key has had.
fn next_id(config: &Config, old_id: &str) -> (usize, String) {
    let did = old_id.split('#').next().unwrap_or_default();
    let ids = config
        .retired_observers
        .iter()
        .map(|retired| &*retired.id)
        .chain([old_id]);
    let numbers = ids.map(|id| {
        id.rsplit(|c: char| !c.is_ascii_digit())
            .next()
            .and_then(|digits| digits.parse().ok())
    });
    let number = numbers
        .flatten()
        .chain([config.retired_observers.len() + 1])
        .max()
        .unwrap_or(1_usize)
        .saturating_add(1);
    (number, format!("{did}#key-{number}"))
}

/// Returns the new key's first day, which an interrupted rotation may have set already.
fn update_deployment(path: &Path, rotation: &Rotation) -> Result<Day> {
    // Only the observers change, so a node's URL stays as its owner wrote it.
    let bytes = read_file(path, json::MAX_BYTES)?;
    let mut observers = Deployment::parse(&bytes).at(path)?.observers;
    if let Some(entered) = observers
        .iter()
        .find(|observer| observer.address == rotation.address)
    {
        return entered
            .from
            .filter(|_| entered.until.is_none() && entered.address != rotation.retired)
            .ok_or_else(|| {
                Error::Input(format!(
                    "{} holds a key that has been used; move it away",
                    rotation.key_file.display()
                ))
            });
    }
    let yesterday = rotation.from.offset(-1);
    for old in observers
        .iter_mut()
        .filter(|observer| observer.address == rotation.retired)
    {
        old.until = old.until.min(yesterday).or(yesterday);
    }
    let mut new = TrustedObserver::from(rotation.address);
    new.from = Some(rotation.from);
    observers.push(new);
    let mut file = json::parse(&bytes)?;
    file["observers"] = serde_json::json!(observers);
    durable::write_keeping_mode(path, &json::pretty(&file))?;
    Ok(rotation.from)
}

/// Takes each key's place and its id. The config keeps its comments.
fn update_config(
    path: &Path,
    [old_key, old_id]: [&str; 2],
    [new_key, new_id]: [&str; 2],
) -> Result<()> {
    let mut config = editable(path)?;
    config["observer_key"] = value(new_key);
    config["observer_id"] = value(new_id);
    // A table of its own at the end would swallow the keys that the user adds below it.
    let retired = config
        .entry("retired_observers")
        .or_insert(value(Array::new()));
    let entry = InlineTable::from_iter([("key", old_key), ("id", old_id)]);
    match retired {
        Item::ArrayOfTables(tables) => tables.push(entry.into_table()),
        inline => inline
            .as_array_mut()
            .expect("the config has been read")
            .push(entry),
    }
    durable::write_keeping_mode(path, config.to_string().as_bytes())
}
