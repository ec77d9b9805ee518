//! Payments on Solana, in LiteSVM and on Agave.

use anchor_lang::solana_program::system_instruction;
use observation_roots_sdk::Signer;
use serde_json::json;
use solana_keypair::Keypair;

use super::{
    Case, Due::Passes, market::Market, publish, replay::Replay, row, solana_shapes::cases,
    verify_each,
};
use crate::support::{
    publisher::{Publisher, days_ago},
    validator::{Validator, wait_until},
};

#[test]
fn each_shape_is_judged_by_its_transfers() {
    let facilitator = Keypair::new();
    let mut replay = Replay::funding(facilitator.pubkey());
    let cases = cases(Market::new(&mut replay, facilitator));
    let publisher = Publisher::in_sandbox();
    publish(&publisher, days_ago(1), &cases);
    let network = cases[0].payment["network"].as_str().unwrap();
    let node = format!("--payment-rpc {network}={}", replay.node.url);
    verify_each(&publisher, days_ago(1), &cases, &node);
}

#[test]
#[ignore = "needs a validator"]
fn honest_shapes_audit_clean_and_a_crossed_transfer_fails_on_agave() {
    let mut validator = Validator::with_program();
    let facilitator = validator.payer.insecure_clone();
    let mut cases = cases(Market::new(&mut validator, facilitator));
    let last = json!([cases.last().unwrap().payment["transaction"]]);
    wait_until(|| validator.call("getTransaction", last.clone()).is_object());

    // The payments are today's, so yesterday is the one day that can hold them. Each log has one.
    let day = days_ago(1);
    let publisher = validator.publisher();
    let is_honest = |case: &&Case| matches!(case.due, Passes(_));
    publish(&publisher, day, cases.iter().filter(is_honest));
    publisher
        .ask("audit public --payments")
        .exits(0)
        .omits("Payments were not looked up");

    let audit_in_a_log = |name: &str, cases: &[Case]| {
        let observer = &publisher.observer;
        publisher
            .act(&format!(
                "log create {name} --observer {observer} --out {name}.json --send"
            ))
            .exits(0);
        publisher.copy(&format!("{name}.json"), "deployment.json");
        for folder in ["work", "public"] {
            std::fs::remove_dir_all(publisher.path(folder)).unwrap();
        }
        publish(&publisher, day, cases);
        publisher.ask("audit public --payments --json")
    };
    audit_in_a_log("all", &cases);
    verify_each(&publisher, day, &cases, "");

    cases.retain(|case| is_honest(&case) || case.name == "crossed");
    let crossed = format!("obs_{day}_{:06}", cases.len());
    audit_in_a_log("crossed", &cases)
        .exits(1)
        .reports("payment-invalid", crossed);
}

#[test]
fn a_payment_of_another_week_is_not_this_purchase() {
    let facilitator = Keypair::new();
    let mut replay = Replay::funding(facilitator.pubkey());
    let mut market = Market::new(&mut replay, facilitator);
    let [buyer, seller] = [market.new_wallet(), market.new_wallet()];
    let network = market.cluster.network();
    let payment = json!({
        "network": network,
        "transaction": market.send(&[system_instruction::transfer(&buyer, &seller, 1000)]),
        "payer": buyer.to_string(),
        "payTo": seller.to_string(),
        "asset": "sol",
    });
    let publisher = Publisher::in_sandbox();
    let day = days_ago(7);
    publisher.publish_rows(day, [row(day, 0, &payment)]);
    publisher
        .ask(&format!(
            "audit public --payments --payment-rpc {network}={}",
            replay.node.url
        ))
        .exits(1)
        .says("over a day away");
}
