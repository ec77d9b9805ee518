//! The private parts of one purchase, each of which can be held to a hash in its record.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{base64::Base64, serde_as, skip_serializing_none};

use crate::{
    json,
    primitives::{Hash32, Result, Version, decode_hex},
    record::{
        Artifact, Record,
        url::{hashed_query, params_hash},
    },
    x402::seal,
};

pub(crate) const DISCLOSURE_TYPE: &str = "observation-roots-disclosure";

/// What a publisher has chosen to show of a purchase, beside its record.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Disclosed {
    /// What was asked.
    pub request: Option<DisclosedRequest>,
    /// The offer that the record holds sealed.
    pub offer: Option<Unsealed>,
    /// The receipt that the record holds sealed.
    pub seller_receipt: Option<Unsealed>,
    /// What came back.
    pub response: Option<DisclosedResponse>,
}

/// What a record's `params_hash` is the hash of.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DisclosedRequest {
    /// It is of this purchase alone.
    pub salt: Hash32,
    /// The URL that was called, without its query, if the record has a placeholder in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub url: Option<String>,
    /// The URL's query, sorted and escaped.
    pub query: String,
    /// The request's body.
    pub body: String,
}

/// What a sealed offer or receipt is the hash of.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Unsealed {
    /// It is of this offer or receipt alone.
    pub salt: Hash32,
    /// What the seller sent.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub original: Value,
}

/// What a record's `responseHash` is the hash of.
#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DisclosedResponse {
    /// The response's body.
    #[serde(rename = "bodyBase64")]
    #[serde_as(as = "Base64")]
    #[cfg_attr(test, ts(type = "string"))]
    pub body: Vec<u8>,
}

/// A disclosure file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DisclosureFile {
    r#type: String,
    version: Version<1>,
    pub record: Value,
    pub disclosed: Disclosed,
}

/// The hashes that a record may have for a response's body.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct BodyHashes {
    pub raw: Hash32,
    /// That of its RFC 8785 form, if it is JSON of no more than a record's size.
    pub canonical: Option<Hash32>,
}

impl BodyHashes {
    pub fn of(body: &[u8]) -> Self {
        Self {
            raw: Hash32::sha256(body),
            canonical: json::parse_exact(body)
                .ok()
                .map(|value| Hash32::sha256(json::canonical(&value))),
        }
    }

    /// Checks that this is the body that the record's observer received.
    pub fn check(self, record: &Record) -> Result<()> {
        let response = &record.response;
        let Some(due) = response
            .response_hash
            .as_deref()
            .and_then(decode_hex)
            .map(Hash32)
        else {
            fail!(
                Input,
                "the record has no hash of the response, so no body can be held to it"
            );
        };
        let found = match (response.response_hash_encoding.as_deref(), self.canonical) {
            (Some("jcs"), Some(canonical)) => canonical,
            (Some("jcs"), None) if self.raw != due => fail!(
                Input,
                "the record hashes the response as JSON, and this is not JSON of up to 1 MB"
            ),
            _ => self.raw,
        };
        ensure!(
            found == due,
            Invalid,
            "this is not the response that was received: its hash is {found}, and the record has {due}"
        );
        Ok(())
    }
}

impl DisclosedRequest {
    #[doc(hidden)]
    pub fn belongs_to(&self, record: &Record) -> bool {
        // With one of the separators in them, the same hash would fit another URL, query and body.
        let is_whole = self
            .url
            .iter()
            .chain([&self.query])
            .all(|text| !text.contains(['?', '\n']));
        let query = hashed_query(self.url.as_deref(), &self.query);
        is_whole && record.request.params_hash == Some(params_hash(self.salt, &query, &self.body))
    }
}

impl Unsealed {
    pub(crate) fn opens(&self, sealed: Option<&Artifact>) -> bool {
        sealed == Some(&seal(&self.original, self.salt))
    }
}

impl Disclosed {
    /// Holds every part to the record, and names those that there are.
    #[doc(hidden)]
    pub fn check(&self, record: &Record) -> Result<Vec<&'static str>> {
        let opens = |part: &Option<Unsealed>, sealed: &Option<Artifact>| {
            Some(part.as_ref()?.opens(sealed.as_ref()))
        };
        let mut names = Vec::new();
        for (name, holds) in [
            (
                "the request",
                self.request
                    .as_ref()
                    .map(|request| request.belongs_to(record)),
            ),
            ("the offer", opens(&self.offer, &record.offer)),
            (
                "the receipt",
                opens(&self.seller_receipt, &record.seller_receipt),
            ),
        ] {
            ensure!(
                holds != Some(false),
                Invalid,
                "{name} that is shown is not the one that the record has the hash of"
            );
            names.extend(holds.map(|_| name));
        }
        if let Some(response) = &self.response {
            BodyHashes::of(&response.body).check(record)?;
            names.push("the response");
        }
        Ok(names)
    }

    /// The bytes of a disclosure file.
    #[doc(hidden)]
    pub fn to_file(&self, record: &Record) -> Vec<u8> {
        json::pretty(&DisclosureFile {
            r#type: DISCLOSURE_TYPE.to_owned(),
            version: Version,
            record: serde_json::json!(record),
            disclosed: self.clone(),
        })
    }
}
