//! Secrets that are known by their looks: well-known key formats, and values with a telling name.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::decoded::{Decoded, from_base64, pattern, readable};

pub(super) const KEY_IN_PATH: &str = "a key in a URL's path";

/// Formats that nothing but a secret has.
const FORMATS: [(&str, &str); 6] = [
    ("a PEM key", r"-----BEGIN [A-Z ]*PRIVATE KEY"),
    (
        "an API key",
        r"(?x) (?:^|[^A-Za-z0-9]) (?:
            [sr]k[-_](?:live|test)_[A-Za-z0-9_-]{16,}              # Stripe
          | sk[-_](?:proj|ant|svcacct|admin|or)-[A-Za-z0-9_-]{16,} # OpenAI, Anthropic, OpenRouter
          | (?:sk-(?:live-)?|gsk_|xai-|hf_|npm_|whsec_|shpat_|dop_v1_|ntn_)[A-Za-z0-9]{20,}
          | A[KS]IA[0-9A-Z]{16}                                    # AWS
          | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_-]{30,}      # Google
          | gh[pousr]_[A-Za-z0-9_]{30,} | github_pat_[A-Za-z0-9_]{20,}
          | glpat-[A-Za-z0-9_-]{20,} | pypi-AgE[A-Za-z0-9_-]{40,}
          | xox[abeprs]-[A-Za-z0-9_-]{10,}                         # Slack
          | SG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}               # SendGrid
          | (?:bot)?[0-9]{8,10}:AA[A-Za-z0-9_-]{33}                # Telegram
        )",
    ),
    (
        "a webhook's address",
        r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,}|discord(?:app)?\.com/api/webhooks/[0-9]+/[A-Za-z0-9_-]{60,}",
    ),
    (
        "a wallet's extended key",
        r"[xyzt]prv[1-9A-HJ-NP-Za-km-z]{107}",
    ),
    (
        "a JWT",
        r"(?:^|[^A-Za-z0-9])eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+",
    ),
    (
        "a 64-number array",
        r"\[[ \t\r\n]*(?:[0-9]{1,3},[ \t\r\n]*){63}[0-9]{1,3}[ \t\r\n]*\]",
    ),
];

/// A sign that holds a secret only if its captured value passes a test.
struct Sign {
    what: &'static str,
    pattern: Regex,
    is_secret: fn(&str) -> bool,
}

static FORMAT_SET: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(FORMATS.map(|(_, source)| source)).expect("the patterns are valid")
});

static SIGNS: LazyLock<[Sign; 6]> = LazyLock::new(|| {
    let sign = |what, source, is_secret| Sign {
        what,
        pattern: pattern(source),
        is_secret,
    };
    [
        sign(
            "credentials in a URL",
            r#"://([^/?# \t\n"@]+)@"#,
            |login| match login.split_once(':') {
                Some((_, password)) => !password.is_empty() && !is_placeholder(password),
                None => login.len() >= 16,
            },
        ),
        sign(
            "a bearer token",
            r"(?i-u:bearer) +([A-Za-z0-9_.~+/-]{16,})",
            is_token,
        ),
        sign(
            "Basic credentials",
            r"(?i-u:basic) +([A-Za-z0-9+/]{6,})",
            |encoded| {
                from_base64(encoded)
                    .and_then(readable)
                    .is_some_and(|login| {
                        login.bytes().all(|byte| matches!(byte, b' '..=b'~')) && login.contains(':')
                    })
            },
        ),
        sign(
            "a named credential",
            r#"(?i-u:api[-_ ]?key|pass(?:word|wd|phrase)|secret|(?:private|secret|access)[-_]?key|(?:access|refresh|auth|session|api|id)[-_]?token|cookie)["']? *[:=] *["']?([^ \t\r\n"'&,;]{6,})"#,
            is_token,
        ),
        sign(
            KEY_IN_PATH,
            r"://[^ \t\n]*?(?:/(?i-u:(?:api[-_]?)?keys?|secret)|alchemy\.com/v2|infura\.io/v3|quiknode\.pro|rpcpool\.com|p2pify\.com|getblock\.io|ankr\.com/[a-z_]+)/([A-Za-z0-9_-]{20,})",
            is_opaque,
        ),
        // Anywhere else, a shorter segment is more likely the id of something.
        sign(
            KEY_IN_PATH,
            r"://[^ \t\n]*?/v[0-9]+/([A-Za-z0-9_-]{28,})",
            is_opaque,
        ),
    ]
});

/// Fields whose every real value is a secret, by the last words of their name.
static SECRET_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^| )(?:pass ?(?:word|wd|phrase)|mnemonic|seed ?phrase|connection ?secret|(?:api|private|secret|access) ?key|(?:access|refresh|auth|session|api|id) ?token)s?$",
    )
});
/// Fields whose name is also an everyday word.
static TELLING_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^| )(?:secrets?|cookies?|authorization|pwd)$"));
/// What documentation puts where a secret would go.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:<[A-Za-z_ -]+>?|\$?\{+ ?[A-Za-z_. -]+\}*|\[[A-Za-z_ -]+\]?|\$[A-Z_]+|[A-Z]+(?:_[A-Z]+)+|[xX*.•…_-]*|(?i:your[-_ ][a-z_ .-]*|redacted|placeholder|string|required|optional|none|null|true|false|header|query))$",
    )
});
static HOME_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[^A-Za-z0-9_.-])/(?:Users/[A-Za-z0-9_.-]+|home/[A-Za-z0-9_.-]+/)|[A-Za-z]:\\+Users\\+[A-Za-z0-9]",
    )
});
/// Public names that paths often hold: a UUID, an address, a hash or an IPFS id.
static PUBLIC_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|0x[0-9a-fA-F]+|[0-9a-f]{64}|[1-9A-HJ-NP-Za-km-z]{42,}|ba[a-z2-7]{50,})$",
    )
});

/// Words that run together, as in `erc20BalancesByWallet`.
static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[a-z]{0,16}(?:[0-9]{1,4}(?:[a-z]{3,16})?)?(?:(?:[A-Z][a-z]{2,16}|By|To|Of|Id|In|At|V)[0-9]{0,4})*$",
    )
});

/// Names the kind of secret that `decoded` seems to hold.
pub(super) fn find(decoded: &Decoded) -> Option<&'static str> {
    let in_field = || {
        let is_secret = |(name, value): &(String, String)| is_secret_field(name, value);
        decoded
            .fields
            .iter()
            .any(is_secret)
            .then_some("a field that holds secrets")
    };
    decoded
        .texts
        .iter()
        .find_map(|text| find_in_text(text))
        .or_else(in_field)
}

/// A home folder gives a user's name away. Only our own text can, so it is looked for apart.
pub(super) fn names_a_home_folder(decoded: &Decoded) -> bool {
    decoded.texts.iter().any(|text| HOME_FOLDER.is_match(text))
}

fn find_in_text(text: &str) -> Option<&'static str> {
    if FORMAT_SET.is_match(text) {
        return FORMAT_SET
            .matches(text)
            .iter()
            .next()
            .map(|index| FORMATS[index].0);
    }
    let shows = |sign: &&Sign| {
        sign.pattern
            .captures_iter(text)
            .any(|found| (sign.is_secret)(&found[1]))
    };
    SIGNS.iter().find(shows).map(|sign| sign.what)
}

fn is_secret_field(name: &str, value: &str) -> bool {
    let words = words_of(name);
    if SECRET_FIELD.is_match(&words) {
        let is_label = value.contains(' ') && value.ends_with(['?', ':', '.']);
        value.len() >= 4 && !is_label && !is_placeholder(value)
    } else if words == "token" {
        // Here a token is as often a currency, named by its symbol or its address.
        value.len() >= 20 && !value.contains([' ', ':', '/']) && is_opaque(value)
    } else {
        let is_prose = value.matches(' ').count() > 1 && !value.contains('=');
        TELLING_FIELD.is_match(&words) && value.len() >= 8 && !is_prose && is_token(value)
    }
}

/// A name in lower case, split where its case changes or it has a separator.
fn words_of(name: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            words.push(' ');
        }
        words.push(if letter.is_ascii_alphanumeric() {
            letter.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = letter;
    }
    words
}

fn is_placeholder(value: &str) -> bool {
    PLACEHOLDER.is_match(value)
}

/// Whether a value is more than a word of prose.
fn is_token(value: &str) -> bool {
    let is_no_word = value.contains(|c: char| c.is_ascii_digit() || c == '=')
        || (value.len() >= 16 && !value.contains(' '));
    is_no_word && !is_placeholder(value)
}

/// Whether text looks drawn at random, as neither words nor a public name do.
fn is_opaque(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && text.contains(|c: char| c.is_ascii_alphabetic())
        && text
            .split(['-', '_'])
            .any(|part| part.len() >= 10 && !WORDS.is_match(part))
        && !PUBLIC_NAME.is_match(text)
}
