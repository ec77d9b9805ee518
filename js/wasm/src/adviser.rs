//! The check before paying. These calls need no request, so they answer at once, in JSON.

use observation_roots_core::{
    advice::{self, Guard, Offer, Testimony},
    fail, json,
    primitives::Result,
};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::call::failure;

/// What came of asking one publisher.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Heard {
    Testimony(Box<Testimony>),
    Failure { publisher: String, error: String },
}

/// Reads a JSON array of those.
fn testimonies(heard: &str) -> Result<Vec<Testimony>> {
    let testimony = |heard| match heard {
        Heard::Testimony(testimony) => *testimony,
        Heard::Failure { publisher, error } => Testimony::unheard(&publisher, error),
    };
    match json::direct::<Vec<Heard>>(heard) {
        Ok(heard) => Ok(heard.into_iter().map(testimony).collect()),
        Err(error) => fail!(Input, "the evidence may be from another release: {error}"),
    }
}

fn written(result: Result<Value>) -> String {
    result.unwrap_or_else(|error| failure(&error)).to_string()
}

fn seconds(unix_ms: f64) -> i64 {
    (unix_ms / 1_000.0) as i64
}

/// Gives what `check --json` prints. `terms` are the offer without its URL.
#[wasm_bindgen]
pub fn advise(url: String, terms: &str, heard: &str, unix_ms: f64) -> String {
    let advised = || {
        let mut terms = json::parse(terms.as_bytes())?;
        terms["url"] = url.into();
        let advice = advice::advise(
            &json::typed::<Offer>(&terms)?,
            testimonies(heard)?,
            seconds(unix_ms),
        )?;
        let mut result = json!(advice);
        result["status"] = json!(advice.answer);
        Ok(result)
    };
    written(advised())
}

/// The evidence that a guard keeps in memory.
#[wasm_bindgen]
#[derive(Default)]
pub struct Memory(Guard);

#[wasm_bindgen]
impl Memory {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the testimonies with those that were asked for at `asked_at_ms`.
    pub fn hear(&mut self, heard: &str, asked_at_ms: f64) -> String {
        written(
            testimonies(heard)
                .map(|all| self.0.hear(all, seconds(asked_at_ms)))
                .map(|()| json!({})),
        )
    }

    /// Takes whole lines of a recording.
    pub fn read(&mut self, lines: &[u8]) {
        self.0.read(lines);
    }

    /// Gives the advice on each way to pay that a 402 `accepts`, the worst first.
    pub fn advise(&mut self, url: &str, accepts: &str, unix_ms: f64) -> String {
        let advise = |accepts: Vec<Value>| self.0.advise_on_terms(url, &accepts, seconds(unix_ms));
        match json::direct(accepts).and_then(advise) {
            Ok(advice) => serde_json::to_string(&advice).expect("it is plain JSON"),
            Err(error) => failure(&error).to_string(),
        }
    }
}
