//! Puts a seller's text into a record. Text that cannot be public is sealed: the record keeps a
//! salted hash of an offer or a receipt, and the working folder keeps the original.

use std::collections::BTreeMap;

use alloy_primitives::hex;
use observation_roots_core::{
    ensure, json,
    primitives::{Error, Result},
    record::{Record, checks::is_artifact},
    x402::{SEALED, in_canonical_order, seal},
};
use serde_json::{Value, value::RawValue};

use super::{observer::Signatory, surrogates::with_bodies_mended};
use crate::publisher::{
    secrets::{OwnKeys, PrivateRequest},
    store::{Private, Sealed},
};

const SIGNED_BY_SELLER: [&str; 2] = ["offer", "sellerReceipt"];
/// Real ones take under 2 KB. Two of this size fit a record's file, however they are indented.
const MAX_ARTIFACT_BYTES: usize = 400_000;
const MAX_LABEL_BYTES: usize = 1_000;

/// What a seller wrote, beside the labels that are already in the record.
#[derive(Default)]
pub(super) struct SellersText {
    pub offer: Option<Value>,
    pub receipt: Option<Value>,
}

pub(super) struct Sealer<'a> {
    pub keys: &'a OwnKeys,
    pub observer: &'a Signatory<'a>,
    pub request: &'a PrivateRequest,
}

impl Sealer<'_> {
    /// Completes `record` and `private`, and returns a note on each field that was kept back.
    pub fn add(
        &self,
        text: SellersText,
        record: &mut Record,
        private: &mut Private,
    ) -> Result<Vec<String>> {
        let payer = &record.payment.payer.clone();
        let payment = hex::encode(record.payment.id());
        let mut notes = Vec::new();

        for (field, given, slot) in [
            ("offer", text.offer, &mut record.offer),
            ("sellerReceipt", text.receipt, &mut record.seller_receipt),
        ] {
            let Some(original) = given else { continue };
            let Some(reason) = self.reason_to_seal(field, &original, payer)? else {
                *slot = Some(in_canonical_order(&original));
                continue;
            };
            let salt = self.observer.salt(&format!("seal {field} {payment}"))?;
            *slot = Some(seal(&original, salt));
            private.sealed.insert(
                field.to_owned(),
                Sealed {
                    salt: Some(salt),
                    original,
                },
            );
            notes.push(format!("{field} {reason}, so it is sealed"));
        }

        // Whether a label is public, which leaves the original with `private` if it is not.
        let mut admit = |field: &str, label: &str| {
            let original = Value::from(label);
            let unfit = self
                .keys
                .check_sellers_field(field, &original, payer, self.request)?;
            let reason = match unfit {
                Some(unfit) => unfit.to_string(),
                None if label.len() > MAX_LABEL_BYTES => "is too long".to_owned(),
                None => return Ok::<_, Error>(true),
            };
            private.sealed.insert(
                field.to_owned(),
                Sealed {
                    salt: None,
                    original,
                },
            );
            notes.push(format!("{field} {reason}, so it is left out"));
            Ok(false)
        };
        if let Some(content_type) = &record.response.content_type
            && !admit("contentType", content_type)?
        {
            record.response.content_type = None;
        }
        if !admit("assetSymbol", &record.payment.asset_symbol)? {
            record.payment.asset_symbol.clear();
        }
        Ok(notes)
    }

    fn reason_to_seal(&self, field: &str, given: &Value, payer: &str) -> Result<Option<String>> {
        if let Some(unfit) = self
            .keys
            .check_sellers_field(field, given, payer, self.request)?
        {
            return Ok(Some(unfit.to_string()));
        }
        // A seller must not be able to pass its own text off as our seal.
        let is_usual = given
            .as_object()
            .is_some_and(|artifact| is_artifact(artifact) && !artifact.contains_key(SEALED));
        Ok(if !is_usual {
            Some("is not an eip712 or jws object with a signature".to_owned())
        } else if json::pretty(&[given]).len() > MAX_ARTIFACT_BYTES {
            Some("is too long".to_owned())
        } else {
            None
        })
    }
}

/// Reads a row. An offer or a receipt that is not sound JSON, such as one with a duplicate key, is
/// taken as a string of its text, and so comes to be sealed.
pub(crate) fn parse_row(row: &[u8]) -> Result<Value> {
    ensure!(
        row.trim_ascii() != b"{",
        Input,
        "a row must be on one line, unless the rows are in a JSON array"
    );
    let mut value = match json::parse_exact(row) {
        Ok(value) => value,
        Err(unsound) => {
            if let Some(mended) = with_bodies_mended(row) {
                return parse_row(mended.as_bytes());
            }
            json::parse_exact(with_unsound_text_quoted(row).ok_or(unsound)?.as_bytes())?
        }
    };
    for field in SIGNED_BY_SELLER {
        if value.get("type").is_none() && json::has_reserved_key(&value[field]) {
            value[field] = value[field].to_string().into();
        }
    }
    Ok(value)
}

/// Gives `None` for a row that is no object, or a record that is signed and so must stay as it is.
fn with_unsound_text_quoted(row: &[u8]) -> Option<String> {
    let text = json::text(row, json::MAX_BYTES).ok()?;
    let members: BTreeMap<String, &RawValue> = json::direct(&text).ok()?;
    let mut quoted = text.to_string();
    for given in SIGNED_BY_SELLER
        .iter()
        .filter_map(|&field| members.get(field))
    {
        // The brackets make it as deep as it is in the row.
        if json::parse(format!("[{given}]").as_bytes()).is_err() {
            quoted = quoted.replacen(given.get(), &Value::from(given.get()).to_string(), 1);
        }
    }
    (!members.contains_key("type")).then_some(quoted)
}
