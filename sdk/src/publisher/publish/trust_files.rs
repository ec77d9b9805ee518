//! `deployment.json` and `did.json`, from which a third party learns whom to trust.

use std::{fs, path::Path};

use jiff::Timestamp;
use observation_roots_core::{
    deployment::Deployment,
    json,
    primitives::{AtPath, Endpoint, EthAddress, Result, parent_folder},
};
use serde_json::{Value, json};

use crate::{
    io::{ReadFile, durable, read_file},
    publisher::store::DayFolder,
};

pub(crate) const DEPLOYMENT: &str = "deployment.json";
pub(crate) const DID_DOCUMENTS: [&str; 2] = ["did.json", ".well-known/did.json"];

/// An observer's key, and the name that its records give it.
#[derive(Clone, PartialEq)]
pub(crate) struct NamedKey {
    pub id: String,
    pub address: EthAddress,
}

impl NamedKey {
    /// The key that signed a day.
    pub fn of(day: &DayFolder) -> Option<Self> {
        let leaf = day.first_leaf().ok()?;
        let record = leaf.record()?;
        Some(Self {
            id: record.observer.id.clone(),
            address: record.observer_address()?,
        })
    }
}

/// One that trusts the same will do. It may be the publisher's own file, or name a public
/// node on purpose.
pub(crate) fn has_deployment(folder: &Path, deployment: &Deployment) -> bool {
    Deployment::read(folder.join(DEPLOYMENT)).is_ok_and(|present| {
        let is_harmless = |node: &Endpoint| {
            node.sandbox().is_some() || present.may_show(node) || deployment.may_show(node)
        };
        let names_sender = deployment
            .tempo_sender
            .is_none_or(|sender| present.tempo_sender == Some(sender));
        present.trusts_the_same(deployment) && names_sender && present.nodes().all(is_harmless)
    })
}

/// Takes the keys oldest first. Returns warnings.
pub(super) fn write_trust_files(
    folder: &Path,
    deployment: &Deployment,
    keys: &[NamedKey],
) -> Result<Vec<String>> {
    if !has_deployment(folder, deployment) {
        durable::write(
            &folder.join(DEPLOYMENT),
            &json::pretty(&deployment.clone().for_others()),
        )?;
    }
    let Some(newest) = keys.last() else {
        return Ok(Vec::new());
    };
    let did = did_of(&newest.id);
    let is_bare_host = did.matches(':').count() == 2;
    let mut warnings = Vec::new();
    for path in DID_DOCUMENTS
        .iter()
        .take(1 + usize::from(is_bare_host))
        .map(|name| folder.join(name))
    {
        let present = read_file(&path, json::MAX_BYTES).unwrap_or_default();
        let before = json::parse(&present).unwrap_or_default();
        if before["id"].as_str().is_some_and(|other| other != did) {
            warnings.push(format!(
                "{} is of another DID than {did}, and is left as it is",
                path.display()
            ));
            continue;
        }
        let document = with_keys(before.clone(), did, keys, deployment);
        if document != before {
            let folder = parent_folder(&path);
            fs::create_dir_all(folder).at(folder)?;
            durable::write(&path, &json::pretty(&document))?;
        }
    }
    Ok(warnings)
}

fn did_of(key_id: &str) -> &str {
    key_id.split('#').next().unwrap_or_default()
}

/// Adds our keys to a DID document, and keeps whatever else it says.
fn with_keys(mut document: Value, did: &str, keys: &[NamedKey], deployment: &Deployment) -> Value {
    if document["id"] != did {
        let context = [
            "https://www.w3.org/ns/did/v1",
            "https://w3id.org/security/suites/secp256k1recovery-2020/v2",
        ];
        document = json!({ "@context": context, "id": did });
    }
    let list = |name: &str| document[name].as_array().cloned().unwrap_or_default();
    let mut methods = list("verificationMethod");
    let mut assertions = list("assertionMethod");
    for key in keys.iter().filter(|key| did_of(&key.id) == did) {
        let names_it = |value: &Value| {
            value
                .as_str()
                .is_some_and(|id| id == key.id || format!("{did}{id}") == key.id)
        };
        let place = methods.iter().position(|method| names_it(&method["id"])).unwrap_or_else(|| {
            methods.push(json!({ "id": key.id, "type": "EcdsaSecp256k1RecoveryMethod2020", "controller": did }));
            methods.len() - 1
        });
        methods[place]["blockchainAccountId"] = format!("eip155:1:{}", key.address).into();
        if let Some(time) = expiry(key.address, deployment) {
            methods[place]["expires"] = time.to_string().into();
        }
        if !assertions.iter().any(names_it) {
            assertions.push(key.id.clone().into());
        }
    }
    document["verificationMethod"] = methods.into();
    document["assertionMethod"] = assertions.into();
    document
}

/// A key has to outlast the last day that it may sign, and no other.
fn expiry(address: EthAddress, deployment: &Deployment) -> Option<Timestamp> {
    let terms = deployment
        .observers
        .iter()
        .filter(|observer| observer.address == address);
    let last_days: Option<Vec<_>> = terms.map(|observer| observer.until).collect();
    Timestamp::from_second(last_days?.into_iter().max()?.end() + 1).ok()
}
