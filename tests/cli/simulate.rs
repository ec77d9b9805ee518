use serde_json::json;

use crate::support::{
    alterations,
    publisher::{Publisher, days_ago, record},
};

fn with_a_day() -> (Publisher, String) {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 5);
    (publisher, format!("work/{}", record(days_ago(1), 2)))
}

#[test]
fn a_record_is_pending_until_its_day_has_an_account() {
    let (publisher, record) = with_a_day();
    let simulate = |more| publisher.ask(&format!("simulate verify {record} {more}"));
    simulate("").exits(3).says("has no account yet");
    publisher.act("anchor --dir work --send").exits(0);
    simulate("")
        .exits(0)
        .says("compute units")
        .says("Only the program was asked")
        .omits("invoke [1]");
    simulate("--logs").exits(0).says("invoke [1]");
    simulate("--expect NOT_DELIVERED").exits(1);
}

#[test]
fn the_program_refuses_any_altered_value() {
    let (publisher, record) = with_a_day();
    publisher.act("anchor --dir work --send").exits(0);
    for (pointer, altered) in alterations(&publisher.json(&record)) {
        publisher.write("altered.json", altered.to_string());
        let answer = publisher
            .ask("simulate verify altered.json --json")
            .exits(1)
            .json();
        assert_eq!(answer["errorCode"], 6009, "{pointer}");
    }
}

#[test]
fn it_borrows_the_first_fee_payer_that_has_funds() {
    let (publisher, record) = with_a_day();
    publisher.act("anchor --dir work --send").exits(0);
    let simulate = |more: &str| publisher.ask(&format!("simulate verify {record} --json {more}"));
    let set_balance = |address: &str, lamports: u64| {
        let wallet =
            json!({"lamports": lamports, "owner": "11111111111111111111111111111111", "data": ""});
        publisher.edit("chain/sandbox.json", |chain| {
            chain["accounts"][address] = wallet
        });
    };
    let second = publisher.new_keypair("second.json").to_string();
    publisher.edit("deployment.json", |d| d["memoSigners"] = json!([second]));
    set_balance(&second, 1_000_000_000);

    // Too little for the fee, nothing at all, and too little to stay exempt from rent.
    let mut borrowed = Vec::new();
    for remainder in [4_999, 0, 890_880] {
        let payer = simulate("").exits(0).json()["feePayer"]
            .as_str()
            .unwrap()
            .to_owned();
        set_balance(&payer, remainder);
        borrowed.push(payer);
    }
    assert_eq!(borrowed[1], second);
    assert!(borrowed[2].starts_with("SandboxVa1idator"));
    simulate("").exits(4).says("--fee-payer");

    let funded = publisher.new_keypair("funded.json").to_string();
    simulate(&format!("--fee-payer {funded}"))
        .exits(4)
        .says("cannot pay");
    set_balance(&funded, 1_000_000_000);
    simulate(&format!("--fee-payer {funded}")).exits(0);
}

#[test]
fn the_wrong_cluster_is_an_error() {
    let (publisher, record) = with_a_day();
    publisher
        .run(&format!("simulate verify {record} -u sandbox:chain"))
        .exits(2)
        .says("wrong cluster");
    publisher
        .run(&format!("simulate verify {record} -u sandbox:other"))
        .exits(2)
        .says("no sandbox in other");
}
