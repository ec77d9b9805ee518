//! Tells the parts of a URL that may be a key from those that are words.

use super::hash::sha256_hex;

/// What stands in a record for a part of its URL that is kept private.
pub const REDACTED: &str = "redacted";

/// A shorter text is too weak to be a key, and too short to be told from a word.
const SHORTEST_KEY: usize = 16;
/// Nobody runs words together for this long.
const LONGEST_WORDS: usize = 40;

/// Whether a text, or a part of it, looks drawn at random.
#[doc(hidden)]
pub fn looks_random(text: &str) -> bool {
    let runs = || text.split(|c: char| !c.is_ascii_alphanumeric());
    // A UUID has dashes, and so may a key in base64.
    let joined = String::from_iter(runs());
    let has = |class: fn(&u8) -> bool| joined.as_bytes().iter().any(class);
    let is_mixed =
        has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let is_long_hex =
        joined.len() >= 2 * SHORTEST_KEY && is_hex(&joined) && has(u8::is_ascii_alphabetic);
    runs().any(is_random_run)
        || is_long_hex
        || (is_mixed && joined.len() >= 20 && changes_often(&joined))
}

fn is_random_run(run: &str) -> bool {
    let count = |class: fn(char) -> bool| run.matches(class).count();
    let numbers = run
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty());
    let lacks_vowels =
        4 * count(|c| "aeiouyAEIOUY".contains(c)) < count(|c| c.is_ascii_alphabetic());
    let (upper, lower) = (
        count(|c| c.is_ascii_uppercase()),
        count(|c| c.is_ascii_lowercase()),
    );
    let has_random_case = upper > 0 && 2 * upper > lower && 2 * lower > upper;
    run.len() >= SHORTEST_KEY
        && (run.len() >= LONGEST_WORDS
            || is_hex(run)
            || changes_often(run)
            || numbers.count() >= 3
            || lacks_vowels
            || has_random_case)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Words that run together, as in `erc20BalancesByWallet`, are over three characters long on average.
fn changes_often(run: &str) -> bool {
    let starts_a_word = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    3 * (1 + run.as_bytes().windows(2).filter(starts_a_word).count()) > run.len()
}

/// The labels of a host that may be a key. Its last two name the site, and never are.
pub(crate) fn private_labels(host: &str) -> impl Iterator<Item = &str> {
    let labels = host.trim_end_matches('.').rsplit('.').skip(2);
    labels.filter(|label| !label.starts_with("xn--") && looks_random(label))
}

/// A host as it may be shown. Each label that may be a key gives way to a short hash of it, so that
/// two sellers stay apart and whoever knows the host can still find it.
#[doc(hidden)]
pub fn public_host(host: &str) -> String {
    let host = host.trim_end_matches('.');
    let show = |label: &str| match private_labels(host).any(|private| private == label) {
        true => format!("{REDACTED}-{:.6}", sha256_hex(label.as_bytes())),
        false => label.to_owned(),
    };
    Vec::from_iter(host.split('.').map(show)).join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_pass_and_nearly_every_drawn_key_does_not() {
        for words in [
            "erc20BalancesByWallet",
            "getHistoricalPricesV2",
            "btc-usd-1h-2026-09-28",
            "internationalization",
            "2026-09-28T13:30:00Z",
            "x402-api-production-1a2b",
            "top-10-stories-of-2026-in-review",
            "openapi.json",
        ] {
            assert!(!looks_random(words), "{words}");
        }
        let lower = "abcdefghijklmnopqrstuvwxyz0123456789";
        let mixed = format!("{lower}ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        let mut rng = fastrand::Rng::with_seed(1);
        for (alphabet, length) in [
            ("0123456789abcdef", 16),
            (lower, 24),
            (&mixed, 22),
            (&format!("{mixed}-_"), 32),
        ] {
            let mut key = || {
                String::from_iter(
                    (0..length).map(|_| char::from(*rng.choice(alphabet.as_bytes()).unwrap())),
                )
            };
            let missed = (0..1_000).filter(|_| !looks_random(&key())).count();
            assert!(missed <= 20, "{missed} of {alphabet}");
        }
        assert!(looks_random("550e8400-e29b-41d4-a716-446655440000"));
    }

    #[test]
    fn a_public_host_is_its_own_public_host() {
        let shown = public_host("0123456789abcdef0123.rpc.example.");
        assert!(shown.starts_with("redacted-") && shown.ends_with(".rpc.example"));
        assert_eq!(public_host(&shown), shown);
        assert_eq!(public_host("api.news.example"), "api.news.example");
    }
}
