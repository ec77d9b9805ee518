//! Tells what somebody wants from whatever they have pasted.

use serde_json::value::RawValue;
use url::Url;

use crate::primitives::{EthAddress, Pubkey, RecordId};

/// What prose, a chat or a program's output puts around a word.
const BEFORE: &[char] = &['"', '\'', '`', '“', '‘', '«', '<', '('];
const AFTER: &[char] = &['"', '\'', '`', '”', '’', '»', '>', ')', '.', ',', ';', '!'];

/// What a pasted text stands for.
#[derive(Debug, PartialEq)]
#[doc(hidden)]
pub enum Wish {
    /// The text of each.
    Records(Vec<String>),
    RecordAt(String),
    /// A transaction, an id or a digest.
    Purchase(String),
    Seller(String),
    Payer(String),
}

impl Wish {
    pub fn of(pasted: &str) -> Self {
        let text = pasted.trim_start_matches('\u{feff}').trim();
        if text.starts_with(['{', '[']) {
            return Self::Records(each_value(text).unwrap_or_else(|| vec![text.to_owned()]));
        }
        let word = text
            .trim_start_matches(BEFORE)
            .trim_end_matches(AFTER)
            .trim();
        let url = Url::parse(word).ok();
        if let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) {
            return Self::at(url);
        }
        match RecordId::last_in(&word.to_lowercase()) {
            Some(id) => Self::Purchase(id.to_string()),
            None if is_wallet(word) => Self::Payer(word.to_owned()),
            None if word.contains('.') || word.starts_with("localhost") => {
                Url::parse(&format!("https://{word}"))
                    .map_or_else(|_| Self::Seller(word.to_owned()), Self::at_host)
            }
            None => Self::Purchase(word.to_owned()),
        }
    }

    fn at(url: Url) -> Self {
        match RecordId::last_in(url.path()).is_some() || url.path().ends_with(".json") {
            true => Self::RecordAt(url.into()),
            false => Self::at_host(url),
        }
    }

    /// Explorers agree on how their paths end.
    fn at_host(url: Url) -> Self {
        let mut from_end = url.path().trim_end_matches('/').rsplit('/');
        match (from_end.next(), from_end.next()) {
            (Some(hash), Some("tx" | "transaction" | "receipt")) if hash.len() >= 64 => {
                Self::Purchase(hash.to_owned())
            }
            (Some(wallet), Some("address" | "account")) if is_wallet(wallet) => {
                Self::Payer(wallet.to_owned())
            }
            _ => {
                let host = url.host_str().unwrap_or_default();
                Self::Seller(
                    url.port()
                        .map_or(host.to_owned(), |port| format!("{host}:{port}")),
                )
            }
        }
    }
}

fn is_wallet(word: &str) -> bool {
    word.to_lowercase().parse::<EthAddress>().is_ok() || word.parse::<Pubkey>().is_ok()
}

/// The exact text of each item of a list, or of each value in a row.
fn each_value(text: &str) -> Option<Vec<String>> {
    let values: Vec<&RawValue> = serde_json::from_str(text)
        .or_else(|_| {
            serde_json::Deserializer::from_str(text)
                .into_iter()
                .collect()
        })
        .ok()?;
    Some(values.iter().map(|value| value.get().to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::Wish::{self, *};

    #[test]
    fn whatever_is_pasted_is_understood() {
        let hash = format!("0x{}", "ab".repeat(32));
        let (evm, solana) = (&hash[..42], "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v");
        let id = "obs_2026-09-28_000013";
        let file = format!("https://records.example/2026-09-28/{id}.json");
        let two = || Records(vec![r#"{"a":1.0}"#.into(), "{}".into()]);
        for (pasted, wish) in [
            (format!(" “{hash}”. "), Purchase(hash.clone())),
            (
                format!("https://scan.example/tx/{hash}/?cluster=devnet#logs"),
                Purchase(hash.clone()),
            ),
            (format!("scan.example/tx/{hash}"), Purchase(hash.clone())),
            (format!("work/2026-09-28/{id}.json"), Purchase(id.into())),
            (format!("<{file}>"), RecordAt(file.clone())),
            (format!("{evm},"), Payer(evm.into())),
            (
                format!("https://scan.example/account/{solana}"),
                Payer(solana.into()),
            ),
            (
                "https://my_shop.example/a_b#search".into(),
                Seller("my_shop.example".into()),
            ),
            (
                "News.example:8443#search".into(),
                Seller("news.example:8443".into()),
            ),
            ("\u{feff}{\"a\":1.0}\r\n{}".into(), two()),
            (r#"[{"a":1.0}, {}]"#.into(), two()),
            (r#"{"a":"#.into(), Records(vec![r#"{"a":"#.into()])),
        ] {
            assert_eq!(Wish::of(&pasted), wish, "{pasted}");
        }
    }
}
