//! Nothing private is published, and nothing that a seller writes stops the job.

use base64::prelude::*;
use observation_roots_sdk::{ObserverKey, ReadFile, Record, canonicalize};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{all_text, id, public_sequences, row};
use crate::support::{
    publisher::{Publisher, days_ago, record},
    shell::Ran,
};

const KEY: &str = "Zz9Yy8Xx7Ww6Vv5Uu4Tt3Ss2Rr1Qq0Pp";

fn eip712(payload: Value) -> Value {
    json!({"format": "eip712", "payload": payload, "signature": "0x12"})
}

fn jws(payload: Value) -> Value {
    let [header, payload] = [json!({"alg": "EdDSA"}), payload]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    json!({"format": "jws", "signature": format!("{header}.{payload}.c2lnbmF0dXJl")})
}

/// Runs the job on one purchase for each offer.
fn run_with_offers(publisher: &Publisher, offers: &[Value]) -> Ran {
    let day = days_ago(1);
    let offering = |(n, offer): (usize, &Value)| row(day, n, |row| row["offer"] = offer.clone());
    publisher.write_input(day, offers.iter().enumerate().map(offering));
    publisher.configure(day, "");
    publisher.run("run --send")
}

fn public_record(publisher: &Publisher, sequence: u64) -> Value {
    publisher.json(&format!("public/{}", record(days_ago(1), sequence)))
}

#[test]
fn an_offer_or_a_receipt_with_a_query_is_sealed_and_its_original_kept() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let url = "https://seller-0.example/data?search=private-words";
    let originals = [
        eip712(json!({"resourceUrl": url})),
        jws(json!({"resourceUrl": url})),
    ];
    let rows = [0, 1].map(|n| {
        row(day, n, |row| {
            row["url"] = url.into();
            row["offer"] = originals[n].clone();
            row["sellerReceipt"] = originals[1 - n].clone();
        })
    });
    publisher.publish_rows(day, rows);
    publisher.ask("audit public --simulate all").exits(0);
    let public = all_text(&publisher.path("public"));
    assert!(!public.contains("private-words") && !public.contains("eyJ"));

    let private = publisher.read(&format!("work/{day}/private.jsonl"));
    for (n, line) in private.lines().enumerate() {
        for (field, original) in [
            ("offer", &originals[n]),
            ("sellerReceipt", &originals[1 - n]),
        ] {
            let kept = &serde_json::from_str::<Value>(line).unwrap()["sealed"][field];
            assert_eq!(kept["original"], *original);
            let salt = hex::decode(&kept["salt"].as_str().unwrap()[2..]).unwrap();
            let hash = Sha256::digest(
                [salt, canonicalize(original.to_string().as_bytes()).unwrap()].concat(),
            );
            let seal =
                json!({"alg": "sha256", "hash": format!("0x{}", hex::encode(hash)), "version": 1});
            assert_eq!(
                public_record(&publisher, n as u64 + 1)[field],
                json!({"format": original["format"], "sealed": seal, "signature": ""})
            );
        }
    }
}

#[test]
fn a_secret_in_a_sellers_text_is_sealed_and_the_day_goes_out() {
    let publisher = Publisher::in_sandbox();
    let payloads = [
        json!({"note": format!("key:\nsk-proj-{KEY}")}),
        json!({"note": format!("https://user:{KEY}@seller.example/")}),
        json!({"note": format!("Basic {}", BASE64_STANDARD.encode(format!("user:{KEY}")))}),
        json!({"note": format!("X-API-Key: {KEY}")}),
        json!({"note": format!("https://rpc.example/v2/{KEY}")}),
        json!({"refresh_token": KEY}),
    ];
    let offers = [payloads.clone().map(eip712), payloads.map(jws)].concat();
    run_with_offers(&publisher, &offers)
        .exits(0)
        .says("so it is sealed")
        .omits(KEY);
    for sequence in 1..=offers.len() as u64 {
        let offer = &public_record(&publisher, sequence)["offer"];
        assert!(
            offer["sealed"].is_object() && offer["payload"].is_null(),
            "{offer}"
        );
    }
}

#[test]
fn the_jobs_own_keys_stop_the_build_in_any_usual_encoding() {
    let publisher = Publisher::in_sandbox();
    let observer = hex::decode(&publisher.read("observer.key").trim()[2..]).unwrap();
    let posting = publisher.payer.to_bytes();
    for bytes in [&observer[..], &posting, &posting[..32]] {
        for text in [
            hex::encode(bytes),
            bs58::encode(bytes).into_string(),
            BASE64_STANDARD.encode(bytes),
            json!(bytes).to_string(),
        ] {
            run_with_offers(&publisher, &[eip712(json!({"debug": text}))])
                .exits(2)
                .says("line 1: its offer holds the")
                .omits(&text);
            assert!(!publisher.path(format!("work/{}", days_ago(1))).exists());
        }
    }
}

#[test]
fn a_key_in_our_url_stays_out_of_the_record() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let observer = publisher.read("observer.key").trim().to_owned();
    let urls = [
        format!("https://rpc.example/v2/{KEY}"),
        format!("https://a.example/x/sk%2Dproj%2D{KEY}"),
        format!("https://a.example/{observer}"),
        format!("https://user:{KEY}@a.example/"),
    ];
    let rows = urls
        .iter()
        .enumerate()
        .map(|(n, url)| row(day, n, |row| row["url"] = url.as_str().into()));
    publisher
        .build_rows(day, rows)
        .exits(0)
        .omits(KEY)
        .omits(&observer);
    for bytes in publisher.files("work").values() {
        let text = String::from_utf8_lossy(bytes);
        assert!(!text.contains(KEY) && !text.contains(&observer));
    }
}

#[test]
fn a_secret_in_our_own_text_stops_the_build() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let observer = publisher.read("observer.key").trim().to_owned();
    let source = |text: &str| json!({"dataset": "purchases", "row": text});
    for (field, value, cause) in [
        ("source", source(&observer), "the observer's key"),
        ("source", source("/home/someone/rows.json"), "a home folder"),
        (
            "source",
            source(&format!("GET /data?q={KEY}")),
            "query or body",
        ),
    ] {
        let row = row(day, 0, |row| {
            row["url"] = format!("https://a.example/data?q={KEY}").into();
            row[field] = value;
        });
        publisher
            .build_rows(day, [row])
            .exits(2)
            .says(cause)
            .omits(KEY)
            .omits(&observer);
    }
}

#[test]
fn a_document_with_a_password_is_refused_and_a_review_is_not() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let build = || publisher.ask(&format!("build documents --dir work --day {day}"));
    publisher.write("documents/a.json", r#"{"body": "A fine review"}"#);
    publisher.write(
        "documents/b.json",
        r#"{"user": "ops", "password": "correct-horse-7"}"#,
    );
    let refusal = build()
        .exits(2)
        .says("b.json")
        .omits("correct-horse")
        .stderr;

    // The way on that the message names.
    publisher.write("documents/b.json", refusal.rsplit(' ').next().unwrap());
    build().exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let public = all_text(&publisher.path("public"));
    assert!(public.contains("A fine review") && !public.contains("correct-horse"));
}

#[test]
fn a_sellers_everyday_words_are_published_as_they_are() {
    let publisher = Publisher::in_sandbox();
    let offers = [
        json!({"usage": "GET /home/feed"}),
        json!({"usage": "add api_key=YOUR_API_KEY"}),
        json!({"apiKey": null}),
        json!({"body": {"type": "object"}}),
    ]
    .map(eip712);
    run_with_offers(&publisher, &offers)
        .exits(0)
        .omits("sealed");
    for (sequence, offer) in (1..).zip(offers) {
        assert_eq!(public_record(&publisher, sequence)["offer"], offer);
    }
}

#[test]
fn no_shape_or_size_of_a_sellers_text_stops_the_job() {
    let publisher = Publisher::in_sandbox();
    let nested = (0..55).fold(json!(vec![0; 20_000]), |inner, _| json!([inner]));
    let offers = [
        json!("not an object"),
        json!({"format": "future", "signature": 7}),
        json!({"format": "jws", "signature": "", "sealed": {"hash": "mine"}}),
        eip712(json!({"small until it is indented": nested})),
        eip712(json!({"key": publisher.payer.to_bytes().map(|byte| !byte)[..]})),
    ];
    run_with_offers(&publisher, &offers).exits(0);
    assert_eq!(public_sequences(&publisher), [1, 2, 3, 4, 5]);
    publisher.ask("audit public").exits(0);
}

#[test]
fn an_offer_that_is_unsound_json_is_sealed_as_text() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let payloads = [
        r#"{"a": 1, "a": 2}"#.to_owned(),
        r#"{"cut": "\ud83d"}"#.to_owned(),
        format!(r#"{{"deep": {}{}}}"#, "[".repeat(200), "]".repeat(200)),
        r#"{"a":1,"$serde_json::private::RawValue":"x"}"#.to_owned(),
        r#"{"z":{"$serde_json::private::RawValue":"{}"}}"#.to_owned(),
    ];
    let line = |(n, payload): (usize, &String)| {
        let row = row(day, n, |row| row["offer"] = eip712("PAYLOAD".into()));
        row.to_string().replace("\"PAYLOAD\"", payload) + "\n"
    };
    publisher.write(
        &format!("input/{day}.jsonl"),
        payloads.iter().enumerate().map(line).collect::<String>(),
    );
    publisher.configure(day, "");
    publisher
        .run("run --send")
        .exits(0)
        .says("line 1 and 4 more");
    let private = publisher.read(&format!("work/{day}/private.jsonl"));
    for (line, payload) in private.lines().zip(payloads) {
        let kept: Value = serde_json::from_str(line).unwrap();
        assert!(
            kept["sealed"]["offer"]["original"]
                .as_str()
                .unwrap()
                .contains(&payload)
        );
    }
}

#[test]
fn a_record_that_was_signed_with_a_private_query_is_withheld_with_a_warning() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.build(day, 2);
    let key = ObserverKey::read(publisher.path("observer.key")).unwrap();
    let mut records = [1, 2].map(|sequence| {
        Record::read(publisher.path(format!("work/{}", record(day, sequence)))).unwrap()
    });
    records[0].offer = eip712(json!({"resourceUrl": "https://a.example/?q=private-words"}))
        .as_object()
        .cloned();
    records[0].sign(&key);
    publisher.write("signed.json", json!(records).to_string());
    publisher
        .ask(&format!("build signed.json --dir other --day {day}"))
        .exits(0)
        .says("will be withheld");
    publisher.act("anchor --dir other --send").exits(0);
    publisher
        .ask("publish --dir other --out public")
        .exits(0)
        .says(&id(day, 1));
    assert_eq!(public_sequences(&publisher), [2]);
}
