//! A disclosure shows one purchase's private parts, and `notify` takes them to its seller.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Day, utc_today};
use serde_json::{Value, json};
use solana_program::hash::hashv;

use super::{URL, path, row, verify};
use crate::support::publisher::{Publisher, days_ago, record};

/// Two failures with a query, a body and an offer that repeats the query, and one delivery.
fn complaints() -> (Publisher, Day) {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mut rows = [0, 1, 2].map(|n| row(day, n));
    for (row, city) in rows.iter_mut().zip(["Oslo", "Lima"]) {
        let url = format!("{URL}?units=si&city={city}");
        row["url"] = url.clone().into();
        row["requestBody"] = format!("all of {city}").into();
        row["offer"] =
            json!({"format": "eip712", "payload": {"resourceUrl": url}, "signature": "0x00"});
        row["response"] = json!({"status": 503, "body": format!("no {city}\u{1b}[2J")});
    }
    rows[1]["url"] = "https://maps.example/?city=Lima".into();
    publisher.configure(day, "");
    publisher.write_input(day, rows);
    publisher.run("run --send").exits(0);
    (publisher, day)
}

fn disclose(publisher: &Publisher, day: Day, more: &str) -> Value {
    publisher.remove("shown.json");
    publisher
        .run(&format!(
            "disclose obs_{day}_000001 --dir work --out shown.json {more}"
        ))
        .exits(0);
    publisher.json("shown.json")
}

#[test]
fn it_shows_what_was_chosen_of_one_purchase_and_nothing_else() {
    let (publisher, day) = complaints();
    assert_eq!(disclose(&publisher, day, "")["disclosed"], json!({}));
    assert!(
        !disclose(&publisher, day, "--with response")
            .to_string()
            .contains("Oslo")
    );

    let shown = disclose(&publisher, day, "--with all");
    assert!(!shown.to_string().contains("Lima"));
    let request = &shown["disclosed"]["request"];
    let salt = request["salt"].as_str().unwrap();
    assert_eq!(
        publisher
            .read(&format!("work/{day}/private.jsonl"))
            .matches(salt)
            .count(),
        1
    );
    let by_the_manual = hashv(&[
        &hex::decode(&salt[2..]).unwrap(),
        b"city=Oslo&units=si\nall of Oslo",
    ]);
    assert_eq!(
        shown["record"]["request"]["params_hash"],
        format!("0x{}", hex::encode(by_the_manual))
    );
    publisher
        .ask("verify shown.json --skip payment")
        .exits(0)
        .says("verified")
        .says("the offer, the response")
        .says("all of Oslo")
        .omits("\u{1b}");

    publisher
        .run(&format!(
            "disclose obs_{day}_000002 --dir work --out shown.json"
        ))
        .exits(2);
    assert_eq!(publisher.json("shown.json"), shown);
}

#[test]
fn a_changed_part_is_invalid_and_is_not_shown() {
    let (publisher, day) = complaints();
    let shown = disclose(&publisher, day, "--with all");
    let other_salt = format!("0x{}", "1".repeat(64));
    for (place, value) in [
        ("/request/query", "city=Rome&units=si"),
        ("/request/body", ""),
        ("/request/salt", &other_salt),
        ("/offer/salt", &other_salt),
        ("/offer/original/signature", "0x01"),
        ("/response/bodyBase64", &BASE64_STANDARD.encode("sunny")),
    ] {
        let mut changed = shown.clone();
        *changed["disclosed"].pointer_mut(place).unwrap() = value.into();
        publisher.write("changed.json", changed.to_string());
        let ran = verify(&publisher, "changed.json")
            .exits(1)
            .finds("disclosure", "failed");
        assert_eq!(ran.json()["results"][0].get("disclosed"), None, "{place}");
    }
    publisher.edit("shown.json", |file| file["version"] = 2.into());
    verify(&publisher, "shown.json").exits(2).says("version");
}

#[test]
fn a_body_is_held_to_its_record() {
    let (publisher, day) = complaints();
    for (body, code, outcome) in [
        ("sunny", 0, "passed"),
        ("sunny\n", 1, "failed"),
        ("", 1, "failed"),
    ] {
        publisher.write("body.txt", body);
        verify(&publisher, &format!("{} --body body.txt", path(day, 3)))
            .exits(code)
            .finds("disclosure", outcome);
    }
    publisher
        .run(&format!(
            "disclose obs_{day}_000001 --dir work --out shown.json --body body.txt"
        ))
        .exits(2)
        .says("not the response that was received");
}

#[test]
fn a_seller_gets_its_own_failures_and_only_telling_publishes_them() {
    let (publisher, day) = complaints();
    let public = publisher.files("public");
    publisher
        .run("notify")
        .exits(0)
        .says("weather.example: 1 failure, the oldest from 1 day ago")
        .says("2 sellers waiting");
    publisher
        .run("notify --letters letters --with all")
        .exits(0);
    publisher
        .run("notify --letters public/letters")
        .exits(2)
        .says("inside a public folder");
    assert_eq!(publisher.files("public"), public);
    let folder = publisher.files("letters/to-weather.example");
    assert_eq!(folder.len(), 5);
    assert!(
        folder
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("maps.example"))
    );
    verify(
        &publisher,
        &format!("letters/to-weather.example/obs_{day}_000001.disclosure.json"),
    )
    .exits(0)
    .finds("disclosure", "passed");

    publisher
        .run("notify --told wether.example")
        .exits(2)
        .says("not among the sellers");
    publisher.run("notify --told weather.example").exits(0);
    publisher
        .run("notify --told weather.example")
        .exits(0)
        .says("1 seller waiting");
    assert_eq!(
        publisher.json("public/notified.json")["sellers"],
        json!([{"seller": "weather.example", "notifiedAt": utc_today()}])
    );
    publisher.run("run --send").exits(0);
    assert_eq!(
        [1, 2].map(|sequence| publisher
            .path("public")
            .join(record(day, sequence))
            .exists()),
        [true, false]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn letters_to_many_sellers_read_a_day_no_more_often_than_one_does() {
    let [few, many] = [2, 20].map(|sellers| {
        let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
        publisher.configure(day, "");
        publisher.write_input(
            day,
            (0..60).map(|n| {
                let mut failure = row(day, n);
                failure["url"] =
                    format!("https://seller-{}.example/data?n={n}", n % sellers).into();
                failure["response"]["status"] = 500.into();
                failure
            }),
        );
        publisher.run("run --send").exits(0);
        // Linux adds what a process has read to its parent's count.
        let script = r#""$0" notify --letters letters --with all >&2 && cat /proc/$$/io"#;
        let mut counting = std::process::Command::new("sh");
        counting
            .args(["-c", script, crate::support::shell::COMMAND])
            .current_dir(publisher.path(""));
        let counts = crate::support::shell::Ran::from(counting.output().unwrap())
            .exits(0)
            .stdout;
        counts
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
    });
    assert!(many < few * 3 / 2, "{many} bytes against {few}");
}
