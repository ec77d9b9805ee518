//! Tells what somebody wants from whatever they have pasted.

use serde_json::value::RawValue;
use url::Url;

use crate::primitives::{EthAddress, Pubkey, RecordId};

/// What prose, a chat or a program's output puts around a word.
const BEFORE: &[char] = &['"', '\'', '`', '“', '‘', '«', '<', '('];
const AFTER: &[char] = &['"', '\'', '`', '”', '’', '»', '>', ')', '.', ',', ';', '!'];

/// What a pasted text stands for.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Wish {
    /// The text of each.
    Records(Vec<String>),
    RecordAt(String),
    /// A transaction, an id or a digest.
    Purchase(String),
    Seller(String),
    Payer(String),
    /// Why it names nothing, or too much, to look for.
    Unclear(String),
}

impl Wish {
    pub fn of(pasted: &str) -> Self {
        let text = pasted.trim_start_matches('\u{feff}').trim();
        if text.starts_with(['{', '[']) {
            return Self::Records(each_value(text).unwrap_or_else(|| vec![text.to_owned()]));
        }
        let is_between_words = |c: char| c.is_whitespace() || (c == ',' && !text.contains("://"));
        let words = text
            .split(is_between_words)
            .map(|word| word.trim_start_matches(BEFORE).trim_end_matches(AFTER));
        match Vec::from_iter(words.filter(|word| !word.is_empty()))[..] {
            [word] => Self::of_word(word),
            ref words => Self::of_prose(words),
        }
    }

    /// Takes the one thing that a line of a letter or a message names, and never one of several.
    fn of_prose(words: &[&str]) -> Self {
        let mut named = Vec::new();
        for (place, word) in words.iter().enumerate() {
            let is_labelled = place > 0
                && words[place - 1]
                    .trim_end_matches(':')
                    .eq_ignore_ascii_case("transaction");
            let wish = Self::of_word(word);
            // A purchase's id stands before its transaction, and that before those who took part in it.
            let rank = match &wish {
                Self::RecordAt(_) => 0,
                Self::Purchase(id) if id.parse::<RecordId>().is_ok() => 0,
                Self::Purchase(hash) if hash.len() >= 64 => 1,
                Self::Purchase(_) if is_labelled => 2,
                Self::Seller(_) | Self::Payer(_) if word.contains(char::is_alphabetic) => 3,
                _ => continue,
            };
            named.push((rank, wish));
        }
        named.sort();
        named.dedup();
        match named
            .chunk_by(|one, other| one.0 == other.0)
            .next()
            .map(<[_]>::len)
        {
            Some(1) => named.swap_remove(0).1,
            Some(count) => Self::Unclear(format!(
                "this names {count} things; paste one at a time, or drop the records' files"
            )),
            None => Self::Unclear("this names no record, transaction, seller or wallet".to_owned()),
        }
    }

    fn of_word(word: &str) -> Self {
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
            (Some("verify.html"), _) => {
                Self::Unclear("that is a copy of this page, and names nothing to check".to_owned())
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
            (
                format!("Transaction {hash} on eip155:8453"),
                Purchase(hash.clone()),
            ),
            (
                "Transaction: made-up-1 on demo:made-up".into(),
                Purchase("made-up-1".into()),
            ),
            (
                format!("{id} for 0.001 USDC\n  Transaction {hash}\n  {id}.json"),
                Purchase(id.into()),
            ),
            (format!("C:\\My Records\\{id}.json"), Purchase(id.into())),
            (
                "paid 0.001 to news.example.".into(),
                Seller("news.example".into()),
            ),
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
        for unclear in [
            format!("{id},obs_2026-09-28_000014"),
            format!("{hash}\n0x{}", "cd".repeat(32)),
            "is this genuine?".into(),
            "https://records.example/verify.html".into(),
            "\"\"".into(),
        ] {
            assert!(matches!(Wish::of(&unclear), Unclear(_)), "{unclear}");
        }
    }
}
