//! Whatever `build` accepts of seeded rows with odd values, `verify` and `audit` accept too.

use serde_json::{Value, json};

use super::{
    building::{PAYER, on_base},
    id, notify, row,
};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago},
};

/// Values that are usual, odd or wrong, for each field of a row.
fn oddities() -> Vec<(&'static str, Vec<Value>)> {
    let signed =
        |payload: Value| json!({"format": "eip712", "signature": "0x", "payload": payload});
    let deep = (0..58).fold(json!(1), |inner, _| json!([inner]));
    vec![
        (
            "/url",
            vec![
                json!("HTTPS://Seller-0.example:443/a/../b?q=é#top"),
                json!("https://seller-0.example/a b/%zz"),
                json!("http://[::1]:8080/"),
                json!("https://bücher.example"),
                json!("ftp://seller-0.example/"),
            ],
        ),
        (
            "/seller",
            vec![
                json!("seller-0.example"),
                json!("seller-0.example#a"),
                json!("Seller"),
            ],
        ),
        (
            "/requestBody",
            vec![
                json!(""),
                json!("\u{0}\u{2028}"),
                json!(r#"{"q": "words"}"#),
            ],
        ),
        (
            "/response/status",
            vec![
                json!(null),
                json!(101),
                json!(204),
                json!(302),
                json!(404),
                json!(999),
                json!(7),
            ],
        ),
        ("/response/body", vec![json!(""), json!(null), json!("😀")]),
        (
            "/response/latencyMs",
            vec![json!(0), json!(1_u64 << 53), json!(u64::MAX), json!(1e3)],
        ),
        (
            "/response/contentType",
            vec![
                json!("\u{1b}[2J"),
                json!("Bearer abcdefgh12345678"),
                json!("x".repeat(2_000)),
            ],
        ),
        (
            "/checks",
            vec![
                json!({"sellerReceiptValid": false}),
                json!({"bodyNonEmpty": false}),
            ],
        ),
        (
            "/payment/amount",
            vec![json!("007"), json!("0"), json!("1.5"), json!(" 12")],
        ),
        (
            "/payment/decimals",
            vec![json!(0), json!(6.0), json!(1_u64 << 53), json!(u64::MAX)],
        ),
        (
            "/payment/payer",
            vec![json!(PAYER.to_uppercase()), json!("undefined"), json!("")],
        ),
        (
            "/payment/transaction",
            vec![
                json!(format!("0x{}", "AB".repeat(32))),
                json!(format!("0x{}", "ab".repeat(32))),
            ],
        ),
        ("/payment/scheme", vec![json!("mpp-charge"), json!("other")]),
        ("/payment/settledAt", vec![json!("2001-01-01T00:00:00Z")]),
        (
            "/offer",
            vec![
                json!("text"),
                json!({"format": "other"}),
                json!({"format": "jws", "signature": "a.b.c", "sealed": 1}),
                signed(
                    json!({"a": 1e21, "b": -0.0, "c": 0.1, "€": 1, "\u{10000}": 2, "\u{ffff}": 3}),
                ),
                signed(json!({"big": u64::MAX})),
                signed(json!({"deep": deep})),
                signed(json!({"resourceUrl": "https://seller-0.example/?q=words"})),
            ],
        ),
    ]
}

#[test]
fn whatever_build_accepts_verifies_and_audits_clean() {
    let publisher = Publisher::in_sandbox();
    let mut random = fastrand::Rng::with_seed(9);
    let oddities = oddities();
    let mut refused = 0;
    for (day, layout) in [(days_ago(2), ""), (days_ago(1), "--packed")] {
        let draw = |n| {
            row(day, n, |row| {
                if random.bool() {
                    on_base(row);
                }
                for (pointer, values) in random.choose_multiple(&oddities, 2) {
                    let (parent, key) = pointer.rsplit_once('/').unwrap();
                    row.pointer_mut(parent).unwrap()[key] = random.choice(values).unwrap().clone();
                }
            })
        };
        let mut rows: Vec<_> = (0..80).map(draw).collect();
        // As a user would, take out each row that is refused.
        loop {
            publisher.write_input(day, rows.clone());
            let ran = publisher.build_from(
                &format!("input/{day}.jsonl"),
                day,
                &format!("--dir work {layout}"),
            );
            if ran.code == Some(0) {
                break;
            }
            let error = ran.exits(2).stderr;
            let line = error
                .split_once("line ")
                .and_then(|(_, rest)| rest.split(':').next()?.parse::<usize>().ok());
            rows.remove(line.unwrap_or_else(|| panic!("no line in {error}")) - 1);
            refused += 1;
        }
    }
    assert!(
        (20..120).contains(&refused),
        "{refused} of 160 rows were refused"
    );

    publisher.act("anchor --dir work --send").exits(0);
    notify(&publisher, "seller-0.example");
    publisher
        .ask("publish --dir work --out public")
        .exits(0)
        .omits("warning");
    publisher.ask("audit public --simulate all").exits(0);
    let first_day = publisher.json("public/index.json")["days"][0]["inRoot"]
        .as_u64()
        .unwrap();
    let day_of = |sequence| days_ago(if sequence <= first_day { 2 } else { 1 });
    let ids: Vec<_> = (1..=160 - refused)
        .map(|sequence| id(day_of(sequence), sequence))
        .collect();
    publisher
        .run(&format!("export {} --dir work", ids.join(" ")))
        .exits(0);
    // A node that knows no payment leaves each unknown, unless its terms already fail it.
    let node = Node::start(|call| {
        Reply::result(if call.method() == "eth_chainId" {
            json!("0x2105")
        } else {
            json!(null)
        })
    });
    let files = ids.join(".json ") + ".json";
    let verified = publisher.ask(&format!(
        "verify {files} --payment-rpc eip155:8453={} --json",
        node.url
    ));
    for result in verified.json()["results"].as_array().unwrap() {
        for check in result["checks"].as_array().unwrap() {
            let is_unseen = check["name"] == "payment" && check["outcome"] == "unknown";
            assert!(
                is_unseen || check["outcome"] == "passed" || check["outcome"] == "skipped",
                "{result}"
            );
        }
    }
}
