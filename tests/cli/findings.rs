//! Findings of an audit that need a history of their own.

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::publisher::{Publisher, days_ago};

/// Makes the first day of the index and its records say that no memo has landed yet.
fn publish_as_pending(publisher: &Publisher, built: &str) {
    publisher.edit("public/index.json", |index| {
        let day = index["days"][0].as_object_mut().unwrap();
        day.remove("programRoot");
        day["anchor"]["status"] = "pending".into();
        day["anchor"]["tx"] = Value::Null;
        for listed in index["records"].as_array_mut().unwrap() {
            let file = listed["file"].as_str().unwrap();
            let pending = publisher.read(&format!("{built}/{file}"));
            publisher.write(&format!("public/{file}"), &pending);
            listed["sha256"] = hex::encode(Sha256::digest(pending)).into();
        }
    });
}

/// Publishes a day ahead of its anchor, as vet402 does, and gives its `post-root` arguments.
fn publish_ahead_of_the_chain(publisher: &Publisher) -> String {
    let day = days_ago(3);
    publisher.build(day, 2);
    publisher.copy("work", "built");
    let chain = publisher.read("chain/sandbox.json");
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher.write("chain/sandbox.json", chain);
    publish_as_pending(publisher, "built");
    let root = &publisher.json("public/index.json")["days"][0]["root"];
    format!(
        "--day {day} --root {root} --count 2 --seq 1-2 --observer {}",
        publisher.observer
    )
}

#[test]
fn a_day_is_not_anchored_and_then_has_an_account_without_a_memo() {
    let publisher = Publisher::in_sandbox();
    let arguments = publish_ahead_of_the_chain(&publisher);
    let audit = || publisher.ask("audit public --json");
    audit().exits(3).reports("not-anchored", days_ago(3));

    publisher
        .act(&format!("post-root {arguments} --send"))
        .exits(0);
    audit()
        .exits(0)
        .reports("account-without-memo", days_ago(3))
        .omits("not-anchored");
}

#[test]
fn a_day_that_its_log_has_passed_can_never_be_anchored() {
    let publisher = Publisher::in_sandbox().into_log("observations");
    let arguments = publish_ahead_of_the_chain(&publisher);
    let audit = || publisher.ask("audit public --json");
    audit().exits(3).omits("day-passed");

    let a_day_later = arguments.replace(&days_ago(3).to_string(), &days_ago(2).to_string());
    publisher
        .act(&format!("post-root {a_day_later} --send"))
        .exits(0);
    audit().exits(1).reports("day-passed", days_ago(3));
}

#[test]
fn a_transaction_that_states_no_root_is_no_memo() {
    let publisher = Publisher::in_sandbox();
    let arguments = publish_ahead_of_the_chain(&publisher);
    publisher
        .act(&format!("post-root {arguments} --send"))
        .exits(0);
    let greeting = publisher.send_memo(&publisher.payer, "good morning");
    publisher.edit("public/index.json", |index| {
        index["days"][0]["anchor"]["status"] = "anchored".into();
        index["days"][0]["anchor"]["tx"] = greeting.into();
    });
    publisher
        .ask("audit public --json")
        .exits(1)
        .reports("memo-invalid", days_ago(3));
}

#[test]
fn what_there_was_nothing_to_check_with_is_a_note() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.publish_day(day, 1);
    let audit = |options: &str| {
        publisher
            .ask(&format!("audit public --json {options}"))
            .exits(0)
    };
    assert_eq!(audit("").json()["findings"], json!([]));

    audit("--payments").reports("payment-not-checked", format!("obs_{day}_000001"));
    std::fs::remove_file(publisher.path(format!("public/{day}/digests.json"))).unwrap();
    audit("").reports("no-digest-list", day);
    publisher.edit("chain/sandbox.json", |ledger| {
        ledger["transactions"] = json!([])
    });
    audit("--skip memo").reports("creator-not-checked", day);
}
