//! Canonical JSON writes every number as a double. A number that this would change shares its hash
//! with its neighbours, so nothing that holds one can be called genuine.

use serde_json::Value;

use super::read::{MAX_BYTES, parse, text};
use crate::primitives::Result;

/// Any decimal with this many digits and no exponent comes back from a double unchanged.
const SURELY_EXACT_LENGTH: usize = 15;

/// Reads JSON that is to be hashed, and so also refuses a number that hashing would round.
pub fn parse_exact(bytes: &[u8]) -> Result<Value> {
    let value = parse(bytes)?;
    require_exact_numbers(&text(bytes, MAX_BYTES)?)?;
    Ok(value)
}

/// Refuses well-formed JSON that holds a number whose canonical form has another value.
pub fn require_exact_numbers(json: &str) -> Result<()> {
    for written in numbers(json) {
        if written.len() <= SURELY_EXACT_LENGTH && !written.contains(['e', 'E']) {
            continue;
        }
        let canonical = written
            .parse::<f64>()
            .ok()
            .and_then(|double| serde_json_canonicalizer::to_string(&double).ok())
            .unwrap_or_default();
        ensure!(
            Decimal::of(written) == Decimal::of(&canonical),
            Input,
            "the number {written:.40} would be hashed as {canonical}; write it as a string"
        );
    }
    Ok(())
}

/// The numbers of well-formed JSON, as they are written.
fn numbers(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(|c: char| c == '"' || c.is_ascii_digit())?..];
            if rest.starts_with('"') {
                rest = after_string(rest)?;
                continue;
            }
            let is_part = |c: char| c.is_ascii_digit() || "eE.+-".contains(c);
            let (number, after) = rest.split_at(rest.find(|c| !is_part(c)).unwrap_or(rest.len()));
            rest = after;
            return Some(number);
        }
    })
}

pub(super) fn after_string(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let mut position = 1;
    loop {
        position += memchr::memchr2(b'"', b'\\', bytes.get(position..)?)?;
        match bytes[position] {
            b'"' => return Some(&text[position + 1..]),
            _ => position += 2,
        }
    }
}

/// A value without its sign, as 0.`digits` times ten to the `exponent`.
#[derive(Default, PartialEq)]
struct Decimal {
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn of(number: &str) -> Self {
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_start_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        let point = significant.len() as i64 - fraction.len() as i64;
        Self {
            digits: significant.trim_end_matches('0').to_owned(),
            exponent: exponent.parse().unwrap_or(i64::MAX).saturating_add(point),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_refused_only_if_its_value_would_change() {
        for same in [
            "1.0",
            "-0",
            "0e999",
            "1E3",
            "0.1",
            "1e21",
            "9007199254740992",
            "1000000000000000000",
            "0.30000000000000004",
            "1.500000000000000000000",
            "5e-324",
            r#""9007199254740993""#,
            r#"["\\", "\"9007199254740993", true, false]"#,
        ] {
            assert!(parse_exact(same.as_bytes()).is_ok(), "{same}");
        }
        for changed in [
            "9007199254740993",
            "-9007199254740993",
            "18446744073709551615",
            "1e-400",
            "0.10000000000000000001",
            "1.0000000000000001",
            r#"["\\", 9007199254740993]"#,
            "123456789012345678901234567890",
            "1152921504606846976",
        ] {
            let error = parse_exact(changed.as_bytes()).unwrap_err();
            assert!(error.to_string().contains("as a string"), "{changed}");
        }
    }
}
