//! A cached audit ends as an uncached one would.

use std::fs;

use serde_json::json;

use super::published;
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, observation, record},
};

/// Fills the cache, and after `change` expects `code` with it and without it.
fn ends_alike(publisher: &Publisher, audit: &str, change: impl FnOnce(), code: i32) {
    let audit = |more: &str| {
        publisher.run(&format!(
            "audit {audit} --deployment deployment.json --json {more}"
        ))
    };
    audit("--cache seen").exits(0);
    assert_eq!(
        audit("--cache seen").exits(0).json()["days"][0]["cached"],
        true
    );
    change();
    audit("").exits(code);
    audit("--cache seen").exits(code);
}

#[test]
fn after_the_key_has_left_the_did_document() {
    let (publisher, _) = published(1);
    let method =
        json!({"id": "#1", "blockchainAccountId": format!("eip155:1:{}", publisher.observer)});
    let write = |methods| {
        publisher.write(
            "did.json",
            json!({"id": "did:web:observer.example", "verificationMethod": methods}).to_string(),
        )
    };
    write(json!([method]));
    ends_alike(&publisher, "public --did did.json", || write(json!([])), 4);
}

#[test]
fn after_a_days_records_have_left_the_host() {
    let (publisher, day) = published(3);
    let host = Node::serving(publisher.path("public"));
    let delete = || {
        for sequence in 1..=3 {
            fs::remove_file(publisher.path(format!("public/{}", record(day, sequence)))).unwrap();
        }
    };
    ends_alike(&publisher, &host.url, delete, 1);
}

#[test]
fn after_a_packed_days_files_have_left_the_host_or_changed() {
    for (name, is_deleted) in [
        ("chunk-00001.jsonl", true),
        ("digests.json", true),
        ("digests.json", false),
    ] {
        let publisher = Publisher::in_sandbox();
        let day = days_ago(1);
        publisher.write_input(day, [observation(day, 0)]);
        publisher
            .build_from(&format!("input/{day}.jsonl"), day, "--dir work --packed")
            .exits(0);
        publisher.act("anchor --dir work --send").exits(0);
        publisher.ask("publish --dir work --out public").exits(0);
        let host = Node::serving(publisher.path("public"));
        let file = format!("public/{day}/{name}");
        let change = || match is_deleted {
            true => fs::remove_file(publisher.path(&file)).unwrap(),
            false => publisher.edit(&file, |list| list["digests"][0] = list["root"].clone()),
        };
        ends_alike(&publisher, &host.url, change, 1);
    }
}

#[test]
fn after_the_host_has_replaced_a_days_files_under_the_same_index() {
    let (publisher, day) = published(2);
    let host = Node::serving(publisher.path("public"));
    let replace = || {
        publisher.edit(&format!("public/{day}/digests.json"), |list| {
            list["root"] = list["digests"][0].clone()
        })
    };
    ends_alike(&publisher, &format!("{} --offline", host.url), replace, 1);
}

#[test]
fn after_the_node_has_forgotten_the_memo() {
    let (publisher, _) = published(1);
    let marker = publisher.path("pruned");
    let node = publisher.node(move |call, _| {
        (marker.exists() && call.method() == "getTransaction").then(|| Reply::result(json!(null)))
    });
    ends_alike(
        &publisher,
        &format!("public -u {}", node.url),
        || publisher.write("pruned", ""),
        4,
    );
}

#[test]
fn a_damaged_cache_is_no_cache() {
    let (publisher, day) = published(1);
    let file = format!("seen/{day}.json");
    ends_alike(
        &publisher,
        "public",
        || publisher.write(&file, "{\"vers"),
        0,
    );
    publisher.edit(&file, |entry| {
        entry["checked"]["verdicts"] = json!({"NOT_DELIVERED": 1})
    });
    let audit = publisher
        .ask("audit public --cache seen --json")
        .exits(0)
        .json();
    assert_eq!(audit["days"][0]["verdicts"], json!({"DELIVERED": 1}));
}

#[test]
fn offline_a_root_that_was_replaced_since_is_a_fault() {
    let (publisher, day) = published(2);
    publisher
        .ask("audit public --offline --cache seen")
        .exits(0);
    // The same publisher signs the day anew, on a copy of the cluster that never saw the first.
    publisher.edit("chain/sandbox.json", |ledger| {
        ledger["transactions"].as_array_mut().unwrap().truncate(1)
    });
    let account = publisher.json("public/index.json")["days"][0]["programRoot"]["account"].take();
    publisher.edit("chain/sandbox.json", |ledger| {
        ledger["accounts"]
            .as_object_mut()
            .unwrap()
            .remove(account.as_str().unwrap());
    });
    for folder in ["work", "public"] {
        fs::remove_dir_all(publisher.path(folder)).unwrap();
    }
    publisher.publish_day(day, 1);
    publisher
        .ask("audit public --offline --cache seen --json")
        .exits(1)
        .reports("root-mismatch", day);
    publisher.ask("audit public --cache seen").exits(0);
}
