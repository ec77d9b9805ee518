use observation_roots_sdk::{
    Day, ReadFile, Record, SendOptions, SignOptions, Status, Verifier, VerifyOptions, sign_day,
};
use serde_json::{Value, json};

use crate::support::publisher::{Publisher, days_ago, observation, record};

fn options(publisher: &Publisher) -> SignOptions {
    let mut options = SignOptions::default();
    options.observer = Some(publisher.local_observer());
    options.issued_at = Some(1_800_000_000);
    options.first_sequence = Some(7);
    options
}

/// The rows are out of order, and one has a query that needs a salt.
fn rows(day: Day) -> Vec<Value> {
    let mut rows = Vec::from([2, 0, 3, 1, 4].map(|n| observation(day, n)));
    rows[1]["url"] = "https://seller-0.example/data?city=Lisbon".into();
    rows
}

#[test]
fn a_day_in_memory_is_the_day_that_build_writes_and_it_verifies() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.write_input(day, rows(day));
    let more = "--dir work --issued-at 1800000000 --first-sequence 7";
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, more)
        .exits(0);

    let signed = sign_day(
        rows(day),
        day,
        &publisher.deployment(),
        &options(&publisher),
    )
    .unwrap();
    let built = (7..12).map(|n| Record::read(publisher.path("work").join(record(day, n))).unwrap());
    assert_eq!(signed.records, Vec::from_iter(built));
    let private = publisher.read(&format!("work/{day}/private.jsonl"));
    assert_eq!(
        Vec::from_iter(signed.private.iter().map(Value::to_string)),
        Vec::from_iter(private.lines())
    );

    publisher
        .client()
        .post_root(&signed.summary, &publisher.payer, &SendOptions::sending())
        .unwrap();
    let verifier = Verifier::new(publisher.deployment(), VerifyOptions::default()).unwrap();
    for record in signed.records {
        assert_eq!(
            verifier.verify(&record.into()).unwrap().status,
            Status::Verified
        );
    }
}

#[test]
fn it_refuses_what_build_refuses_and_names_the_row() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let refusal = |rows: Vec<Value>| {
        sign_day(rows, day, &publisher.deployment(), &options(&publisher))
            .unwrap_err()
            .to_string()
    };
    let after_a_good_one = |row| refusal(vec![observation(day, 0), row]);

    assert!(refusal(Vec::new()).contains("no rows"));
    assert!(
        after_a_good_one(observation(day, 0)).starts_with("line 2: payment.transaction: line 1")
    );
    assert!(after_a_good_one(observation(days_ago(2), 1)).starts_with("line 2: time"));
    assert!(after_a_good_one(json!(7)).starts_with("line 2"));
    let mut leaking = observation(day, 1);
    leaking["source"] =
        json!({"dataset": "purchases", "row": publisher.read("observer.key").trim()});
    assert!(after_a_good_one(leaking).starts_with("line 2: its source holds"));
}
