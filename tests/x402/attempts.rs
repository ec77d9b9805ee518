//! The job reads a recording as a crash, a full disk or a seller has left it.

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use super::{PAYEE, PAYER, URL, entry, path, settlement, transaction};
use crate::support::publisher::{Publisher, days_ago};

/// The three events of a delivery.
fn events(day: Day, n: usize) -> [Value; 3] {
    let authorization = json!({"from": PAYER, "to": PAYEE, "value": "1000", "validBefore": "1", "nonce": transaction(n)});
    let x402 =
        json!({"accepted": entry(), "payment": {"payload": {"authorization": authorization}}});
    let mut events = [
        json!({"type": "x402-attempt", "version": 1, "url": URL, "method": "GET", "x402": x402}),
        json!({"type": "x402-answer", "status": 200, "settlement": settlement(n)}),
        json!({"type": "x402-end", "ending": "complete", "bytes": 5, "bodySha256": "ab".repeat(32)}),
    ];
    for event in &mut events {
        event["id"] = format!("attempt-{n}").into();
        event["time"] = format!("{day}T12:00:{n:02}Z").into();
    }
    events
}

fn job(day: Day, events: impl IntoIterator<Item = Value>) -> Publisher {
    let publisher = Publisher::in_sandbox();
    publisher.configure(day, "on_empty = 'skip'");
    publisher.write_input(day, events);
    publisher
}

fn verdicts(publisher: &Publisher, day: Day) -> Vec<Value> {
    let paths = (1..)
        .map(|sequence| path(day, sequence))
        .take_while(|path| publisher.path(path).exists());
    paths
        .map(|path| publisher.json(&path)["verdict"]["code"].take())
        .collect()
}

#[test]
fn a_cut_body_is_the_sellers_fault_and_an_unread_one_is_not() {
    let day = days_ago(2);
    let mut purchases = [0, 1, 2, 3].map(|n| events(day, n));
    purchases[0][2]["ending"] = "cut".into();
    purchases[1][2]["ending"] = "abandoned".into();
    purchases[1][2]["bytes"] = 0.into();
    let [.., mut again] = purchases.clone();
    again
        .iter_mut()
        .for_each(|event| event["id"] = "sent-again".into());
    let publisher = job(day, purchases.into_iter().chain([again]).flatten());
    publisher.append(
        &format!("input/{day}.jsonl"),
        r#"{"type":"x402-attempt","id":"half a l"#,
    );
    publisher.run("run --send").exits(0);
    assert_eq!(
        verdicts(&publisher, day),
        ["MISMATCH", "DELIVERED", "DELIVERED", "DELIVERED"]
    );
}

#[test]
fn an_attempt_that_no_chain_has_decided_is_listed_and_is_no_record() {
    let day = days_ago(2);
    let [crashed, ..] = events(day, 1);
    let mut events = Vec::from_iter(events(day, 0).into_iter().chain([crashed]));
    // A tool that has sorted the keys changes nothing.
    events.iter_mut().for_each(Value::sort_all_objects);
    let publisher = job(day, events);
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, "--dir other")
        .exits(2)
        .says("may have been paid");
    publisher.run("run --send").exits(0).says("payment_rpcs");
    assert_eq!(verdicts(&publisher, day), ["DELIVERED"]);
    assert_eq!(
        publisher.run("status --json").json()["ledger"]["waiting"],
        1
    );
}

#[test]
fn a_success_whose_body_never_came_is_no_delivery() {
    let day = days_ago(2);
    let mut purchases = [0, 1].map(|n| events(day, n));
    for ([.., end], ending) in purchases.iter_mut().zip(["overdue", "abandoned"]) {
        end["ending"] = ending.into();
        end["time"] = format!("{day}T12:02:00Z").into();
        end["wasWaiting"] = true.into();
        end["bytes"] = 0.into();
        end["bodySha256"] = Value::Null;
    }
    let publisher = job(day, purchases.into_iter().flatten());
    publisher.run("run --send").exits(0);
    assert_eq!(verdicts(&publisher, day), ["NOT_DELIVERED", "UNCLEAR"]);
}

#[test]
fn a_seller_cannot_stop_the_day() {
    let day = days_ago(2);
    let [delivery, mut nonsense] = [0, 1].map(|n| events(day, n));
    nonsense[0]["x402"]["accepted"]["amount"] = "abc".into();
    let publisher = job(day, [delivery, nonsense].into_iter().flatten());
    publisher.run("run --send").exits(0).says("1 unrecordable");
    assert_eq!(verdicts(&publisher, day), ["DELIVERED"]);
}

#[test]
fn a_newer_recording_is_refused() {
    let day = days_ago(2);
    let mut events = events(day, 0);
    events[0]["version"] = 2.into();
    job(day, events)
        .run("run --send")
        .exits(2)
        .says("version 1 of the recorder's format");
}
