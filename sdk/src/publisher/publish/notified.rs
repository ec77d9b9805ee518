//! The sellers who have been told of their failures. The user edits the list in the public folder,
//! and the working folder keeps a copy of it.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure, fail, json,
    primitives::{AtPath, Day, Error, Result, parent_folder},
    record::seller,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::day_plan::stray_path;
use crate::{
    io::{create_private_folder, durable, read_inside, utc_today},
    publisher::store::{self, Choice, Choices, layout},
};

pub(crate) const NOTIFIED: &str = "notified.json";
const MAX_FILE_BYTES: usize = 100_000_000;

#[derive(Deserialize)]
struct Stored {
    sellers: Option<Vec<Notice>>,
    hosts: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    seller: String,
    notified_at: Day,
}

pub(super) struct Notified {
    /// Each has the date on which it was told.
    pub sellers: BTreeMap<String, Day>,
    /// Those that the list had when it was last published.
    listed_before: BTreeSet<String>,
    bytes: Vec<u8>,
    public_path: PathBuf,
    copy_path: PathBuf,
    /// Whether the public file is missing or empty.
    is_lost: bool,
    /// The copy, if it lists sellers that the public file no longer does.
    superseded: Option<Vec<u8>>,
    /// Why the public file cannot be read, if the copy stands in for it.
    pub mistake: Option<Error>,
}

impl Notified {
    /// With `mends`, the working folder's copy stands in for a public file that cannot be read. If there
    /// is no copy either, `choices` do.
    pub fn load(
        folder: &Path,
        out: &Path,
        mends: bool,
        choices: &Choices,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let public_path = out.join(NOTIFIED);
        let copy_path = layout::NOTIFIED_COPY.below(folder);
        let public = read_inside(&public_path, None, MAX_FILE_BYTES)?
            .filter(|bytes| !bytes.trim_ascii().is_empty());
        let copy = read_inside(&copy_path, None, MAX_FILE_BYTES)?
            .and_then(|bytes| Some((parse(&bytes).ok()?, bytes)));
        let copy = copy.unwrap_or_else(|| as_chosen(choices));
        let listed_before = copy.0.keys().cloned().collect();
        let is_lost = public.is_none();
        let shown = public_path.display();
        let mut mistake = None;
        let mut superseded = None;
        let (sellers, bytes) = match public
            .map(|bytes| Ok((parse(&bytes).at(&public_path)?, bytes)))
        {
            Some(Ok((sellers, bytes))) => {
                let (before, former_bytes) = copy;
                let gone = Vec::from_iter(
                    before
                        .into_keys()
                        .filter(|seller| !sellers.contains_key(seller)),
                )
                .join(", ");
                if !gone.is_empty() {
                    warnings.push(format!(
                        "{shown} no longer lists {gone}, whose further failures are withheld; the former list is kept in {}",
                        layout::STRAYS.below(folder).display()
                    ));
                    superseded = Some(former_bytes);
                }
                (sellers, bytes)
            }
            Some(Err(error)) if !mends => return Err(error),
            // A slip in the list must not hold the new days back.
            Some(Err(error)) => {
                mistake = Some(error);
                copy
            }
            None => {
                if !copy.0.is_empty() {
                    warnings.push(format!("{shown} is missing or empty, so its copy counts"));
                }
                copy
            }
        };
        Ok(Self {
            sellers,
            listed_before,
            bytes,
            public_path,
            copy_path,
            is_lost,
            superseded,
            mistake,
        })
    }

    /// Lists more sellers as told today, and keeps all else that the file says.
    pub fn add(&mut self, sellers: &[String], folder: &Path) -> Result<()> {
        let mut file: Value = json::from_bytes(&self.bytes, MAX_FILE_BYTES)?;
        let notices = file["sellers"].as_array_mut().expect("it has been parsed");
        for seller in sellers {
            if let Entry::Vacant(new) = self.sellers.entry(seller.clone()) {
                notices.push(json!({ "seller": seller, "notifiedAt": new.insert(utc_today()) }));
            }
        }
        self.bytes = json::pretty(&file);
        let public = parent_folder(&self.public_path);
        std::fs::create_dir_all(public).at(public)?;
        durable::write_if_changed(&self.public_path, &self.bytes)?;
        self.save(folder)
    }

    /// What has been changed in the list by hand. A seller that is listed so counts as told of all the
    /// `days` that have their records. One that was listed already counts as told of those before its date.
    pub fn news_for(&self, choices: &Choices, days: &[Day]) -> Choice {
        let mut choice = Choice::now();
        for (seller, &on) in &self.sellers {
            if choices
                .sellers
                .get(seller)
                .is_none_or(|known| known.on != on)
            {
                let is_new = !self.listed_before.contains(seller);
                let through = days.iter().copied().filter(|day| is_new || *day < on).max();
                choice
                    .sellers
                    .insert(seller.clone(), Some(store::Notice { on, through }));
            }
        }
        let gone = choices
            .sellers
            .keys()
            .filter(|seller| !self.sellers.contains_key(*seller));
        choice
            .sellers
            .extend(gone.map(|seller| (seller.clone(), None)));
        choice
    }

    /// Takes the working folder.
    pub fn save(&self, folder: &Path) -> Result<()> {
        if let Some(former) = &self.superseded {
            durable::write(&stray_path(folder, NOTIFIED)?, former)?;
        }
        create_private_folder(parent_folder(&self.copy_path))?;
        durable::write_if_changed(&self.copy_path, &self.bytes)?;
        match self.is_lost {
            true => durable::write_if_changed(&self.public_path, &self.bytes),
            false => Ok(()),
        }
    }
}

fn as_chosen(choices: &Choices) -> (BTreeMap<String, Day>, Vec<u8>) {
    let note = "Sellers who have been told of their failed purchases. To publish those, add {\"seller\": \"HOST\", \"notifiedAt\": \"YYYY-MM-DD\"}.";
    let sellers = BTreeMap::from_iter(
        choices
            .sellers
            .iter()
            .map(|(seller, notice)| (seller.clone(), notice.on)),
    );
    let listed = Vec::from_iter(
        sellers
            .iter()
            .map(|(seller, on)| json!({ "seller": seller, "notifiedAt": on })),
    );
    (
        sellers,
        json::pretty(&json!({ "note": note, "sellers": listed })),
    )
}

fn parse(bytes: &[u8]) -> Result<BTreeMap<String, Day>> {
    let stored: Stored = json::from_bytes(bytes, MAX_FILE_BYTES)?;
    ensure!(
        stored.hosts.is_none(),
        Input,
        "`hosts` is an old form; list each seller under `sellers`"
    );
    let Some(notices) = stored.sellers else {
        fail!(Input, "missing field `sellers`");
    };
    let admit = |notice: Notice| {
        seller::check_form(&notice.seller)?;
        // One day's grace, for a date in a zone ahead of UTC.
        ensure!(
            notice.notified_at.offset(-1) <= Some(utc_today()),
            Input,
            "{}: notifiedAt is in the future",
            notice.seller
        );
        Ok((notice.seller, notice.notified_at))
    };
    notices.into_iter().map(admit).collect()
}
