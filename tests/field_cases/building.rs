//! `build` refuses whatever `verify` or `audit` would later refuse.

use std::fs;

use observation_roots_sdk::{ObserverKey, Record, VerdictCode};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{id, notify, row};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, observation, record},
};

const PAYER: &str = "0x11459D4e9C42fCE473308b16D28225BF4c1A5EDe";
const USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";

fn on_base(row: &mut Value) {
    let payment = &mut row["payment"];
    let transaction = Sha256::digest(payment["transaction"].to_string());
    payment["transaction"] = format!("0x{}", hex::encode(transaction)).into();
    payment["network"] = "eip155:8453".into();
    payment["payer"] = PAYER.into();
    payment["payTo"] = format!("0x{}", "ab".repeat(20)).into();
    payment["asset"] = USDC.into();
}

#[test]
fn a_redirect_is_built_as_not_delivered_and_verifies_under_either_rule() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let redirected = row(day, 0, |row| row["response"]["status"] = 302.into());
    publisher.build_rows(day, [redirected]).exits(0);
    let mut signed = Record::read(publisher.path(format!("work/{}", record(day, 1)))).unwrap();
    assert_eq!(signed.verdict.code, VerdictCode::NotDelivered);

    let key = ObserverKey::read(publisher.path("observer.key")).unwrap();
    for (code, exit) in [
        (VerdictCode::NotDelivered, 0),
        (VerdictCode::Unclear, 0),
        (VerdictCode::Delivered, 1),
    ] {
        signed.verdict.code = code;
        signed.sign(&key);
        publisher.write("signed.json", signed.to_bytes());
        publisher
            .ask("verify signed.json --offline --skip merkle")
            .exits(exit);
    }
}

#[test]
fn an_empty_body_is_not_delivered_however_it_is_stated() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let of_nothing = format!("0x{}", hex::encode(Sha256::digest("")));
    let responses = [
        json!({"status": 200, "bodySha256": of_nothing}),
        json!({"status": 204}),
        json!({"status": 205}),
        json!({"status": 200, "bodyBase64": ""}),
    ];
    let with = |n, response: &Value| row(day, n, |row| row["response"] = response.clone());
    let contradiction = json!({"status": 200, "bodySha256": of_nothing, "bytes": 5});
    publisher
        .build_rows(day, [with(0, &contradiction)])
        .exits(2)
        .says("response.bytes");
    publisher
        .build_rows(
            day,
            responses
                .iter()
                .enumerate()
                .map(|(n, response)| with(n, response)),
        )
        .exits(0);
    for sequence in 1..=4 {
        let built = publisher.json(&format!("work/{}", record(day, sequence)));
        assert_eq!(built["verdict"]["code"], "NOT_DELIVERED", "{sequence}");
    }
}

#[test]
fn a_number_that_would_be_rounded_is_refused_in_an_offer() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let offering = |nonce: u64| {
        row(
            day,
            0,
            |row| {
                row["offer"] =
                    json!({"format": "eip712", "signature": "0x", "payload": {"nonce": nonce}})
            },
        )
    };
    publisher
        .build_rows(day, [offering(9_007_199_254_740_993)])
        .exits(2)
        .says("as a string");
    publisher.publish_rows(day, [offering(9_007_199_254_740_992)]);
    let genuine = publisher.read(&format!("public/{}", record(day, 1)));
    publisher.write(
        "neighbour.json",
        genuine.replace("9007199254740992", "9007199254740993"),
    );
    publisher
        .ask("verify neighbour.json")
        .exits(2)
        .says("9007199254740993");
}

#[test]
fn a_number_that_would_be_rounded_is_refused_in_a_document() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let build = |number: &str| {
        publisher.write("documents/a.json", format!(r#"{{"id": {number}}}"#));
        publisher.ask(&format!("build documents --dir work --day {day}"))
    };
    for rounded in ["9007199254740993", "0.10000000000000000001", "1e-400"] {
        build(rounded).exits(2).says("as a string");
    }
    build("9007199254740992").exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let document = format!("public/{day}/doc_{day}_000001.json");
    publisher.ask(&format!("verify {document}")).exits(0);
    publisher.write(&document, r#"{"id": 9007199254740993}"#);
    publisher.ask(&format!("verify {document}")).exits(2);
    publisher
        .ask("audit public")
        .exits(4)
        .says("9007199254740993");
}

#[test]
fn an_identifier_that_its_chain_cannot_have_is_refused_and_the_rest_are_normalized() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let build = |field: &str, value: &str| {
        let row = row(day, 0, |row| {
            on_base(row);
            row["payment"][field] = value.into();
        });
        publisher.build_rows(day, [row])
    };
    for (field, value) in [
        ("transaction", "undefined"),
        ("transaction", &format!("0x{}", "0".repeat(64))),
        ("payer", "null"),
        ("payTo", "0x1234"),
        ("asset", "USDC"),
        ("amount", &"9".repeat(80)),
        ("network", "eip155:base"),
        ("network", "solana:mainnet"),
    ] {
        build(field, value)
            .exits(2)
            .says("line 1")
            .says(&format!("payment.{field}"));
    }
    build("payer", &format!(" {} ", PAYER.to_lowercase())).exits(0);
    assert_eq!(
        publisher.json(&format!("work/{}", record(day, 1)))["payment"]["payer"],
        PAYER
    );
}

#[test]
fn a_payment_is_claimed_once_in_the_whole_history() {
    let publisher = Publisher::in_sandbox();
    let first = days_ago(10);
    for ago in (2..=10).rev() {
        publisher.build(days_ago(ago), 2);
    }
    let day = days_ago(1);
    let again = row(day, 0, |row| {
        row["payment"] = observation(first, 1)["payment"].take()
    });
    let refused = || {
        publisher
            .build_rows(day, [again.clone()])
            .exits(2)
            .says(&id(first, 2))
    };
    refused();
    publisher.write(&format!("work/private/payments/{first}.json"), "damaged");
    refused();

    // The job also knows the days that are left only in its public folder.
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    fs::remove_dir_all(publisher.path(format!("work/{first}"))).unwrap();
    fs::remove_dir_all(publisher.path("work/private/payments")).unwrap();
    publisher.configure(first, "");
    publisher.run("run --send").exits(2).says(&id(first, 2));
}

#[test]
fn an_evm_transaction_pays_for_several_purchases_only_with_a_transfer_for_each() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let purchase = |n, scheme: &str, payee: &str| {
        row(day, n, |row| {
            row["payment"]["transaction"] = "shared".into();
            on_base(row);
            row["payment"]["scheme"] = scheme.into();
            row["payment"]["payTo"] = format!("0x{}", payee.repeat(20)).into();
        })
    };
    let exact = "x402-exact";
    let mpp = "mpp-charge";
    for (first, second, payee) in [
        (exact, exact, "ab"),
        (exact, mpp, "ab"),
        (mpp, exact, "cd"),
        (mpp, mpp, "cd"),
    ] {
        let rows = [purchase(0, first, "ab"), purchase(1, second, payee)];
        publisher
            .build_rows(day, rows)
            .exits(2)
            .says("claims the same payment");
    }
    publisher.publish_rows(day, [purchase(0, exact, "ab"), purchase(1, exact, "cd")]);
    publisher.ask("audit public").exits(0);
}

#[test]
fn what_a_folder_of_documents_leaves_out_is_named() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let build = || publisher.ask(&format!("build documents --dir work --day {day} --json"));
    publisher.write("documents/.DS_Store", "");
    publisher.write("documents/older/b.json", "[]");
    build().exits(2).says("older");
    publisher.write("documents/a.json", "{}");
    publisher.write("documents/terms.pdf", "%PDF");
    let built = build().exits(0).says("older").json();
    assert_eq!(built["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(built["count"], 2);
}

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
