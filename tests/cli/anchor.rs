use std::fs::{self, File};

use crate::support::publisher::{Publisher, days_ago, record};

fn with_a_day() -> Publisher {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(3), 3);
    publisher
}

#[test]
fn anchoring_changes_three_values_and_no_other_byte() {
    let publisher = with_a_day();
    let path = format!("work/{}", record(days_ago(3), 1));
    let before = publisher.read(&path);
    publisher
        .ask("anchor --dir work")
        .exits(3)
        .says("ready")
        .says("SOL fee");
    assert_eq!(publisher.read(&path), before);

    let memo = publisher
        .act("anchor --dir work --send --json")
        .exits(0)
        .json()["days"][0]["memoTx"]
        .take();
    let time = &publisher.json(&path)["anchor"]["anchoredAt"];
    let expected = before
        .replace("\"status\": \"pending\"", "\"status\": \"anchored\"")
        .replace("\"tx\": null", &format!("\"tx\": {memo}"))
        .replace("\"anchoredAt\": null", &format!("\"anchoredAt\": {time}"));
    assert_eq!(publisher.read(&path), expected);
    assert!(time.as_str().unwrap().ends_with(".000Z"));
}

#[test]
fn status_and_resume_say_what_comes_next() {
    let publisher = with_a_day();
    publisher.build(days_ago(1), 2);
    let states = |code| {
        let days = publisher.ask("status --dir work --json").exits(code).json()["days"].take();
        [0, 1].map(|n| days[n]["state"].as_str().unwrap().to_owned())
    };
    assert_eq!(states(3), ["ready", "ready"]);
    publisher
        .act(&format!("anchor --dir work --day {} --send", days_ago(1)))
        .exits(2)
        .says("must be anchored first");
    publisher
        .act("anchor --dir work --send --timeout 0")
        .exits(3)
        .says("waiting");
    assert_eq!(states(3), ["landed", "ready"]);
    publisher
        .ask("resume --dir work")
        .exits(3)
        .says("`anchor --send` sends it");
    assert_eq!(states(3), ["anchored", "ready"]);
    publisher.act("resume --dir work --send").exits(0);
    assert_eq!(states(0), ["anchored", "anchored"]);
}

#[test]
fn a_damaged_day_is_not_sent() {
    let publisher = with_a_day();
    let chain = publisher.read("chain/sandbox.json");
    let refuses = |name: &str, damaged: Option<String>, code, cause| {
        let whole = publisher.read(name);
        match damaged {
            Some(text) => publisher.write(name, text),
            None => fs::remove_file(publisher.path(name)).unwrap(),
        }
        publisher
            .act("anchor --dir work --send")
            .exits(code)
            .says(cause);
        publisher.write(name, whole);
    };
    let [second, last] = [2, 3].map(|n| format!("work/{}", record(days_ago(3), n)));
    let text = publisher.read(&second);
    let json = publisher.json(&second);
    let step = json["anchor"]["proof"][0].as_str().unwrap();
    let other = json["anchor"]["root"].as_str().unwrap();
    refuses(
        &second,
        Some(text.replace("\"1000\"", "\"1\"")),
        1,
        "did not sign this content",
    );
    refuses(
        &second,
        Some(text.replace(step, other)),
        1,
        "does not lead to anchor.root",
    );
    refuses(&second, None, 1, "record number 2 is missing");
    refuses(&last, None, 1, "cannot be made from the 2 that");
    let input = format!("input/{}.jsonl", days_ago(3));
    refuses(&input, Some("changed".to_owned()), 1, "has changed since");
    refuses(&input, None, 2, "No such file");
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
}

#[test]
fn the_memo_can_have_a_key_of_its_own() {
    let publisher = Publisher::uninitialized("sandbox:chain", solana_keypair::Keypair::new());
    let memo_signer = publisher.new_keypair("memo.json");
    let observer = &publisher.observer;
    let init = format!(
        "init -u sandbox:chain -k payer.json --observer {observer} --memo-signer {memo_signer}"
    );
    publisher
        .run(&format!("{init} --out deployment.json --send"))
        .exits(0);
    publisher.build(days_ago(2), 1);
    publisher.build(days_ago(1), 1);
    publisher
        .act("anchor --dir work --send")
        .exits(2)
        .says("is not a memo signer");

    let alone = format!(
        "anchor --dir work --day {} --memo-keypair memo.json --memo-only --send",
        days_ago(2)
    );
    publisher.ask(&alone).exits(0).says("memo-only");
    let both = publisher
        .act("anchor --dir work --memo-keypair memo.json --send --json")
        .exits(0)
        .json();
    let signatures = |day: usize| both["days"][day]["cost"]["fee"].as_u64().unwrap() / 5_000;
    assert_eq!(
        [signatures(0), signatures(1)],
        [1, 2],
        "the account alone, then both parts"
    );
}

#[test]
fn a_second_process_is_turned_away() {
    let publisher = with_a_day();
    let lock = File::open(publisher.path("work/.lock")).unwrap();
    lock.lock().unwrap();
    publisher
        .act("anchor --dir work --send")
        .exits(2)
        .says("in use by another process");
    publisher.ask("status --dir work").exits(3);
    lock.unlock().unwrap();
    publisher.act("anchor --dir work --send").exits(0);
}
