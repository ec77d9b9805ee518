use super::*;

fn canonical_text(json: &str) -> String {
    String::from_utf8(canonical(&parse(json.as_bytes()).unwrap())).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    parse(bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn keys_sort_by_utf16_unit_and_not_by_code_point() {
    assert_eq!(
        canonical_text(r#"{"\uff5e":1,"\ud83d\ude00":2,"b":3,"10":4,"2":5}"#),
        "{\"10\":4,\"2\":5,\"b\":3,\"\u{1f600}\":2,\"\u{ff5e}\":1}"
    );
}

/// The right-hand sides are what Node.js prints for `JSON.stringify(JSON.parse(text))`.
#[test]
fn numbers_are_read_and_written_as_javascript_does() {
    for (text, expected) in [
        ("1.0", "1"),
        ("2e2", "200"),
        ("-0", "0"),
        ("0.0000001", "1e-7"),
        ("0.000001", "0.000001"),
        ("1e20", "100000000000000000000"),
        ("1e21", "1e+21"),
        ("9007199254740993", "9007199254740992"),
        ("18446744073709551615", "18446744073709552000"),
        ("2.2250738585072011e-308", "2.225073858507201e-308"),
        ("0.30000000000000004", "0.30000000000000004"),
        ("51.248178375505404", "51.248178375505404"),
    ] {
        assert_eq!(canonical_text(text), expected);
        let rewritten = pretty(&parse(text.as_bytes()).unwrap());
        assert_eq!(rewritten, format!("{expected}\n").as_bytes());
    }
}

#[test]
fn a_duplicate_key_is_refused_with_its_place() {
    assert_eq!(
        refusal("{\"a\":{\n\"k\":1,\n\"\\u006b\":2}}"),
        "duplicate key \"k\" at line 3 column 8"
    );
}

#[test]
fn a_lone_surrogate_is_refused_with_its_place() {
    for text in [
        r#""\ud800""#,
        r#""\udc00x""#,
        r#""\ud800\u0041""#,
        r#"{"\ud800":1}"#,
    ] {
        let message = refusal(text);
        assert!(message.starts_with("lone surrogate"), "{message}");
        assert!(message.contains("line 1 column"), "{message}");
    }
}

#[test]
fn the_limits_are_exact() {
    let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
    assert!(parse(nested(64).as_bytes()).is_ok());
    assert!(refusal(nested(65)).starts_with("nested past 64 levels"));
    assert!(refusal("[".repeat(900_000)).starts_with("nested past 64 levels"));

    let padded = |length: usize| " ".repeat(length - 1) + "1";
    assert!(parse(padded(1_000_000).as_bytes()).is_ok());
    assert_eq!(refusal(padded(1_000_001)), "larger than the limit of 1 MB");
}

#[test]
fn other_bytes_are_refused_by_cause() {
    assert!(refusal(b"\"caf\xe9\"").starts_with("not UTF-8"));
    for text in ["", "<html>", "{} {}", "[1,]", "1e999"] {
        assert!(refusal(text).starts_with("not JSON"), "{text}");
    }
}
