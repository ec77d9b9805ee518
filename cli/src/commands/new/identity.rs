//! What a new publisher is called, and where sellers can reach it.

use std::{
    io::{IsTerminal, stdin},
    path::Path,
};

use anyhow::{Result, bail};
use observation_roots_sdk::{Location, Observer, ObserverKey};

use crate::output;

/// A log's name is a seed of its address.
const MAX_NAME_BYTES: usize = 32;

pub struct Identity {
    pub observer_id: String,
    pub contact: String,
    /// Whether neither leads anywhere, which only a sandbox allows.
    pub is_made_up: bool,
}

pub fn name_of(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let name = folder
        .file_name()
        .map_or("records".into(), |name| name.to_string_lossy());
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
}

impl Identity {
    /// Fills in what was not given, and asks for the contact if somebody is there to answer.
    pub fn settle(
        name: &str,
        contact: Option<String>,
        observer_id: Option<String>,
        is_sandbox: bool,
    ) -> Result<Self> {
        let contact = match contact {
            None if observer_id.is_none() && stdin().is_terminal() => ask_for_contact()?,
            given => given,
        };
        let contact = contact.map(|given| match given.contains('@') && !given.contains(':') {
            true => format!("mailto:{given}"),
            false if given.contains(':') => given,
            false => format!("https://{given}"),
        });
        let observer_id = observer_id.or_else(|| did_of_site(contact.as_deref()?));
        let is_made_up = observer_id.is_none() && contact.is_none();
        let observer_id = match observer_id {
            Some(id) => id,
            None if is_sandbox => format!("did:web:{}.invalid#key-1", as_label(name)),
            None => bail!(
                "on a cluster, give --contact https://YOUR-SITE or --observer-id did:web:YOUR-SITE#key-1, since every record will name it for good"
            ),
        };
        let front_page = Observer::new(ObserverKey::generate(), &observer_id)?.contact;
        Ok(Self {
            observer_id,
            contact: contact.unwrap_or(front_page),
            is_made_up,
        })
    }
}

fn ask_for_contact() -> Result<Option<String>> {
    output::note(
        "Where can sellers reach you? Give your site or an e-mail address, or nothing to leave it for now.",
    );
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(Some(answer.trim().to_owned()).filter(|answer| !answer.is_empty()))
}

/// An e-mail address gives none, since its domain may be anybody's.
fn did_of_site(contact: &str) -> Option<String> {
    let site: Location = contact.parse().ok()?;
    Some(format!("did:web:{}#key-1", site.url()?.domain()?))
}

fn as_label(name: &str) -> String {
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let label = Vec::from_iter(words).join("-").to_lowercase();
    if label.is_empty() {
        "publisher".to_owned()
    } else {
        label
    }
}
