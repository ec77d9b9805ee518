use std::sync::LazyLock;

use observation_roots_core::{
    ensure, fail, json,
    primitives::{Result, looks_random},
    public::Item,
    record::Record,
};
use regex::Regex;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::{
    decoded::{Decoded, pattern},
    formats,
    keys::{OwnKeys, holds_a_byte_string, holds_a_keypair},
    request::PrivateRequest,
};

/// Why a seller's text cannot be public.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unfit {
    HoldsRequest,
    LooksLike(&'static str),
}

impl std::fmt::Display for Unfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::HoldsRequest => f.write_str("holds a request's query or body"),
            Self::LooksLike(what) => write!(f, "holds what looks like {what}"),
        }
    }
}

impl OwnKeys {
    /// Checks an item that can no longer be changed. Returns the seller's field that is unfit.
    pub fn check_item(&self, item: &Item) -> Result<Option<(&'static str, Unfit)>> {
        match (item.leaf.record(), &item.document) {
            (Some(record), _) => self.check_signed(record),
            (None, Some(document)) => self
                .check_document(&json::parse(document.as_bytes())?)
                .map(|()| None),
            (None, None) => Ok(None),
        }
    }

    /// Checks a signed record. Returns the seller's field that is unfit.
    pub fn check_signed(&self, record: &Record) -> Result<Option<(&'static str, Unfit)>> {
        let request = PrivateRequest::default();
        self.check_fields_beside_url(record, &request)?;
        let mut found = None;
        if let Err(secret) = self.check_url(record) {
            // The seller chose the path, and an opaque segment is only a guess at a key.
            let url = Decoded::of_texts([&*record.resource_url]);
            if looks_like(&url) != Some(formats::KEY_IN_PATH) {
                return Err(secret);
            }
            found = Some(("resourceUrl", Unfit::LooksLike(formats::KEY_IN_PATH)));
        }
        for (field, value) in sellers_fields(record) {
            let unfit = self.check_sellers_field(field, &value, &record.payment.payer, &request)?;
            found = found.or(unfit.map(|unfit| (field, unfit)));
        }
        Ok(found)
    }

    pub fn check_document(&self, document: &Value) -> Result<()> {
        self.check_own_text("the document", &Decoded::of_value(document), "")
    }

    pub fn check_reason(&self, reason: &str, payer: &str) -> Result<()> {
        self.check_own_text("the reason", &Decoded::of_texts([reason]), payer)
    }

    /// Names the key of ours that these bytes hold as text, in any usual encoding.
    pub fn find_in_bytes(&self, bytes: &[u8]) -> Option<&'static str> {
        self.find_in_row(bytes, "")
    }

    /// Looks as `find_in_bytes` does, and for the key of the purchase's `payer` too.
    pub fn find_in_row(&self, bytes: &[u8], payer: &str) -> Option<&'static str> {
        self.find(
            &Decoded::of_texts([&*String::from_utf8_lossy(bytes)]),
            payer,
        )
    }

    /// Whether a row holds a key of ours or a Solana keypair, which no file of ours may repeat.
    pub fn is_unfit_to_copy(&self, row: &[u8]) -> bool {
        let value = json::parse(row).unwrap_or_else(|_| String::from_utf8_lossy(row).into());
        let decoded = Decoded::of_value(&value);
        let payer = value["payment"]["payer"].as_str().unwrap_or_default();
        self.find(&decoded, payer).is_some() || holds_a_keypair(&decoded)
    }

    /// Whether a record could have this URL.
    pub fn is_fit_to_show(&self, url: &str, payer: &str) -> bool {
        self.check_own_texts("it", [url], payer).is_ok()
    }

    /// Checks what the publisher wrote in a record.
    pub fn check_own_fields(&self, record: &Record, request: &PrivateRequest) -> Result<()> {
        self.check_fields_beside_url(record, request)?;
        self.check_url(record)
    }

    fn check_url(&self, record: &Record) -> Result<()> {
        self.check_own_texts("its URL", [&*record.resource_url], &record.payment.payer)
    }

    fn check_fields_beside_url(&self, record: &Record, request: &PrivateRequest) -> Result<()> {
        let url = Url::parse(&record.resource_url);
        ensure!(
            url.is_ok_and(|url| url.username().is_empty() && url.password().is_none()),
            Input,
            "its resourceUrl is malformed or holds credentials"
        );
        ensure!(
            record.request.params_hash.is_none() || record.request.params_salted,
            Input,
            "its params_hash is unsalted, so the parameters could be guessed"
        );
        let payment = &record.payment;
        let identifiers = [
            &payment.transaction,
            &payment.payer,
            &payment.pay_to,
            &payment.asset,
        ];
        for text in identifiers
            .into_iter()
            .chain(&record.response.response_hash)
        {
            if let Some(key) = self.find_in_identifier(text) {
                fail!(Input, "its payment or its response's hash holds {key}");
            }
        }
        let source = [&*record.source.dataset, &record.source.row];
        ensure!(
            request.is_empty() || !request.is_quoted_in(&Decoded::of_texts(source)),
            Input,
            "its source holds the request's query or body"
        );
        self.check_own_texts("its source", source, &payment.payer)?;
        self.check_own_texts("its text", other_own_text(record), &payment.payer)
    }

    fn check_own_texts<'a>(
        &self,
        place: &str,
        texts: impl IntoIterator<Item = &'a str>,
        payer: &str,
    ) -> Result<()> {
        let doubtful = texts.into_iter().filter(|text| !self.is_plain(text));
        self.check_own_text(place, &Decoded::of_texts(doubtful), payer)
    }

    /// Whether a text passes every check that does not depend on the rest of its row.
    fn is_plain(&self, text: &str) -> bool {
        self.plain.includes(text, || {
            let decoded = Decoded::of_texts([text]);
            !holds_a_byte_string(&decoded)
                && !has_resource_url_with_query(&decoded)
                && self.check_own_text("it", &decoded, "").is_ok()
        })
    }

    /// Fails only on a key of ours, which no seller can know.
    pub fn check_sellers_field(
        &self,
        field: &str,
        value: &Value,
        payer: &str,
        request: &PrivateRequest,
    ) -> Result<Option<Unfit>> {
        if request.is_empty() && value.as_str().is_some_and(|label| self.is_plain(label)) {
            return Ok(None);
        }
        let decoded = Decoded::of_value(&with_jws_opened(value));
        if let Some(key) = self.find(&decoded, payer) {
            fail!(Input, "its {field} holds {key}");
        }
        let has_query = has_resource_url_with_query(&decoded);
        if has_query || request.is_echoed_in(&decoded) {
            return Ok(Some(Unfit::HoldsRequest));
        }
        Ok(looks_like(&decoded).map(Unfit::LooksLike))
    }

    fn check_own_text(&self, place: &str, decoded: &Decoded, payer: &str) -> Result<()> {
        if let Some(key) = self.find(decoded, payer) {
            fail!(Input, "{place} holds {key}");
        }
        let home_folder = || formats::names_a_home_folder(decoded).then_some("a home folder");
        match looks_like(decoded).or_else(home_folder) {
            Some(what) => fail!(Input, "{place} holds what looks like {what}"),
            None => Ok(()),
        }
    }
}

fn has_resource_url_with_query(decoded: &Decoded) -> bool {
    // JSON that cannot be read as such leaves no fields, so its text is searched too.
    static IN_TEXT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r##""resourceUrl" *: *"[^"?#]*[?#][^"]"##));
    let in_field = |(name, url): &(String, String)| {
        name == "resourceUrl"
            && url
                .split_once(['?', '#'])
                .is_some_and(|(_, rest)| !rest.is_empty())
    };
    decoded.fields.iter().any(in_field) || decoded.texts.iter().any(|text| IN_TEXT.is_match(text))
}

fn looks_like(decoded: &Decoded) -> Option<&'static str> {
    formats::find(decoded).or_else(|| holds_a_keypair(decoded).then_some("a Solana keypair"))
}

/// The fields of a record that hold a seller's words, where they are filled in.
fn sellers_fields(record: &Record) -> impl Iterator<Item = (&'static str, Value)> {
    let notes = record.corrections.iter().map(|note| note.text.clone());
    [
        ("offer", record.offer.clone().into()),
        ("sellerReceipt", record.seller_receipt.clone().into()),
        ("contentType", record.response.content_type.clone().into()),
        ("assetSymbol", record.payment.asset_symbol.clone().into()),
        ("corrections", notes.collect()),
    ]
    .into_iter()
    .filter(|(_, value): &(_, Value)| !value.is_null())
}

fn other_own_text(record: &Record) -> impl Iterator<Item = &str> {
    let scope = &record.scope;
    let request = &record.request;
    let response = &record.response;
    [
        &record.observer.id,
        &record.verdict.reason,
        &record.contact,
        &scope.vantage,
        &scope.text,
    ]
    .into_iter()
    .chain(&record.verdict.recheck)
    .chain(&request.method)
    .chain(&request.ts)
    .chain(&record.payment.settled_at)
    .chain(&response.received_at)
    .chain(&response.response_hash_note)
    .chain(&record.not_recorded)
    .chain(&scope.proves)
    .chain(&scope.does_not_prove)
    .chain(
        record
            .corrections
            .iter()
            .flat_map(|note| [&note.at, &note.by].into_iter().chain(&note.r#ref)),
    )
    .map(String::as_str)
}

/// A seller's JWS has the form of a JWT and is there to be shown, so only its parts are judged.
fn with_jws_opened(artifact: &Value) -> Value {
    let mut opened = artifact.clone();
    if let (Some("jws"), Some(jws)) = (artifact["format"].as_str(), artifact["signature"].as_str())
    {
        opened["signature"] = jws.replacen('.', " ", 2).into();
    }
    opened
}

/// Names the kind of secret that a request seems to hold. A value that looks drawn at random counts
/// under a name that keys go by.
pub(crate) fn secret_in_request(query: &str, body: &str) -> Option<&'static str> {
    static KEY_NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i-u:key|token|auth|sig|secret|pass|pwd|session|code|credential|app_?id)")
    });
    let pairs = [query, body]
        .into_iter()
        .flat_map(|text| form_urlencoded::parse(text.as_bytes()));
    let mut fields = Vec::from_iter(pairs.map(|(name, value)| json!({ name: value })));
    fields.push(json::parse(body.as_bytes()).unwrap_or_else(|_| body.into()));
    let decoded = Decoded::of_value(&fields.into());
    let is_key = |(name, value): &(String, String)| {
        KEY_NAME.is_match(name) && !value.starts_with("0x") && looks_random(value)
    };
    looks_like(&decoded).or_else(|| decoded.fields.iter().any(is_key).then_some("a key"))
}
