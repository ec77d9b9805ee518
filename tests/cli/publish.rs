use std::fs;

use observation_roots_sdk::{Day, Digest, Tree};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::{
    publisher::{Publisher, days_ago, observation, record},
    shell::Ran,
};

/// Each row is a path on one host, its status and its seller key.
fn anchor(publisher: &Publisher, day: Day, rows: &[(&str, u16, Option<&str>)]) {
    let row = |(n, (path, status, seller)): (usize, &(&str, u16, Option<&str>))| {
        let mut row = observation(day, n);
        row["url"] = format!("https://shop.example/{path}").into();
        row["response"]["status"] = (*status).into();
        row["seller"] = (*seller).into();
        row
    };
    publisher.write_input(day, rows.iter().enumerate().map(row));
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, "--dir work")
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
}

fn publish(publisher: &Publisher, more: &str) -> Ran {
    publisher.ask(&format!("publish --dir work --out public {more}"))
}

fn notify(publisher: &Publisher, sellers: &[&str]) {
    let notices: Vec<_> = sellers
        .iter()
        .map(|seller| json!({"seller": seller, "notifiedAt": days_ago(0)}))
        .collect();
    publisher.write(
        "public/notified.json",
        json!({"note": "", "sellers": notices}).to_string(),
    );
}

fn tell(publisher: &Publisher, seller: &str) {
    publisher
        .run(&format!(
            "notify --dir work --public public --told '{seller}'"
        ))
        .exits(0);
}

fn published(publisher: &Publisher, more: &str) -> Vec<u64> {
    publish(publisher, more).exits(0);
    let index = publisher.json("public/index.json");
    index["records"]
        .as_array()
        .unwrap()
        .iter()
        .map(|listed| listed["sequence"].as_u64().unwrap())
        .collect()
}

fn keys(object: &Value) -> String {
    object
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_index_has_the_published_form() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    anchor(&publisher, day, &[("a", 200, None), ("b", 500, None)]);
    publish(&publisher, "").exits(0).says("1 withheld");
    let index = publisher.json("public/index.json");
    assert_eq!(
        keys(&index),
        "kind version policy notifiedSellers days records"
    );
    let listed_day = &index["days"][0];
    let listed = &index["records"][0];
    assert_eq!(
        keys(listed_day),
        "day root inRoot published sequenceRange observerAddress anchor programRoot"
    );
    assert_eq!(
        keys(&listed_day["programRoot"]),
        "network program account tx slot"
    );
    assert_eq!(
        keys(listed),
        "id day file sha256 network verdict resourceUrl host seller sequence"
    );
    let bytes = publisher.read(&format!("public/{}", record(day, 1)));
    assert_eq!(bytes, publisher.read(&format!("work/{}", record(day, 1))));
    assert_eq!(listed["sha256"], hex::encode(Sha256::digest(bytes)));

    let digests: Vec<Digest> = serde_json::from_value(
        publisher.json(&format!("public/{day}/digests.json"))["digests"].take(),
    )
    .unwrap();
    assert_eq!(digests.len(), 2);
    assert_eq!(
        Tree::new(digests).unwrap().root().to_string(),
        listed_day["root"]
    );
    publisher
        .ask("publish --dir work --out bare --digests-dir lists")
        .exits(0);
    assert!(publisher.path(format!("lists/{day}/digests.json")).exists());
    assert_eq!(
        fs::read_dir(publisher.path(format!("bare/{day}")))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn a_failure_is_public_only_once_that_exact_seller_has_been_told() {
    let publisher = Publisher::in_sandbox();
    let rows = [
        ("a", 200, None),
        ("b", 500, Some("shop.example#b")),
        ("c", 404, Some("shop.example")),
        ("a", 500, None),
    ];
    anchor(&publisher, days_ago(2), &rows);
    assert_eq!(published(&publisher, ""), [1]);
    notify(&publisher, &["shop.example"]);
    assert_eq!(
        published(&publisher, ""),
        [1, 3],
        "not its services, and not a failure without a key"
    );
    notify(&publisher, &["shop.example#b"]);
    assert_eq!(published(&publisher, ""), [1, 2, 3]);

    anchor(&publisher, days_ago(1), &[("b", 500, None)]);
    assert_eq!(published(&publisher, ""), [1, 2, 3], "a later one waits");
    tell(&publisher, "shop.example#b");
    assert_eq!(
        published(&publisher, ""),
        [1, 2, 3, 5],
        "its key is that of the same URL before"
    );
    let map = |key| {
        publisher.write(
            "sellers.json",
            json!({"version": 1, "sellers": {"https://shop.example/a": key}}).to_string(),
        )
    };
    map("other.example");
    publish(&publisher, "--sellers sellers.json")
        .exits(2)
        .says("is not on the host");
    map("shop.example#b");
    assert_eq!(
        published(&publisher, "--sellers sellers.json"),
        [1, 2, 3, 4, 5]
    );

    publisher.write("public/notified.json", r#"{"hosts": ["shop.example"]}"#);
    publish(&publisher, "").exits(2).says("old form");
}

#[test]
fn an_index_that_was_taken_over_supplies_keys_and_keeps_its_days() {
    let publisher = Publisher::in_sandbox();
    anchor(&publisher, days_ago(2), &[("a", 200, None)]);
    publish(&publisher, "").exits(0);
    publisher.edit("public/index.json", |index| {
        index["policy"] = "another writer's".into()
    });
    notify(&publisher, &["shop.example"]);
    assert_eq!(published(&publisher, ""), [1]);

    anchor(&publisher, days_ago(1), &[("a", 500, None)]);
    fs::remove_dir_all(publisher.path(format!("work/{}", days_ago(2)))).unwrap();
    tell(&publisher, "shop.example");
    assert_eq!(published(&publisher, ""), [1, 2]);
}

#[test]
fn an_earlier_day_gains_its_account_and_tempo_anchor_and_no_record_changes() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.build(day, 1);
    publish(&publisher, "")
        .exits(3)
        .says("left out until it is anchored");
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0);
    publish(&publisher, "").exits(0);
    let before = publisher.read(&format!("public/{}", record(day, 1)));
    let listed = || publisher.json("public/index.json")["days"][0].take();
    assert!(listed()["programRoot"].is_null());

    publisher.act("anchor --dir work --send").exits(0);
    let tempo =
        json!({"tx": format!("0x{}", "1".repeat(64)), "memo": listed()["root"], "block": 7});
    let mut state = tempo.clone();
    state["status"] = "sent".into();
    publisher.write(
        &format!("work/{day}/anchor-tempo-sent.json"),
        state.to_string(),
    );
    let correction = json!({"at": "", "kind": "seller-note", "by": "", "text": "", "ref": null});
    publisher.edit(&format!("work/{}", record(day, 1)), |record| {
        record["corrections"] = json!([correction])
    });
    publish(&publisher, "").exits(0);
    assert!(listed()["programRoot"].is_object());
    assert_eq!(listed()["tempoAnchor"], tempo);
    assert_eq!(
        publisher.read(&format!("public/{}", record(day, 1))),
        before
    );
}

#[test]
fn a_secret_or_a_changed_input_stops_everything() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    anchor(&publisher, day, &[("a", 200, None), ("b", 200, None)]);
    // Corrections are not signed, so one can bring a secret in after the build.
    let key = format!("sk_live_{}", "x".repeat(24));
    let correction = json!({"at": "", "kind": "recheck", "by": key, "text": "", "ref": null});
    publisher.edit(&format!("work/{}", record(day, 2)), |record| {
        record["corrections"] = json!([correction])
    });
    publish(&publisher, "")
        .exits(2)
        .says("an API key")
        .omits(&key);
    let input = format!("input/{day}.jsonl");
    let withhold = format!("--withhold obs_{day}_000002");
    let rows = publisher.read(&input);
    publisher.write(&input, "");
    publish(&publisher, &withhold)
        .exits(1)
        .says("has changed since");
    assert!(!publisher.path(format!("public/{day}")).exists());
    assert!(!publisher.path("public/index.json").exists());
    publisher.write(&input, rows);
    assert_eq!(published(&publisher, &withhold), [1]);
}

#[test]
fn a_public_folder_that_was_tampered_with_is_refused() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    anchor(&publisher, day, &[("a", 200, None)]);
    publish(&publisher, "").exits(0);
    let refuses = |name: &str, change: fn(String) -> String, cause| {
        let whole = publisher.read(name);
        publisher.write(name, change(whole.clone()));
        publish(&publisher, "").exits(1).says(cause);
        publisher.write(name, whole);
    };
    refuses(
        &format!("public/{}", record(day, 1)),
        |text| text + "\n",
        "SHA-256",
    );
    refuses(
        "public/index.json",
        |text| text.replace("\"verdict\": \"DELIVERED", "\"verdict\": \"UNCLEAR"),
        "describes it wrongly",
    );
    refuses(
        "public/index.json",
        |text| text.replace("\"published\": 1", "\"published\": 0"),
        "counts 0 records",
    );
    publisher.write(&format!("public/{day}/notes.txt"), "");
    publish(&publisher, "")
        .exits(1)
        .says("notes.txt is not in the index");
    publisher
        .ask("publish --dir work --out .")
        .exits(2)
        .says("would expose the working folder");
}
