//! The last release's bytecode, with its days, is upgraded on a validator.

use std::{
    collections::HashSet,
    process::Stdio,
    sync::{Arc, Mutex},
};

use observation_roots_sdk::PROGRAM_BYTES;

use crate::{
    cli::deploy::unsigned_in,
    cli::upgrade::{
        WATCH, deploy_the_release, go_on_after_the_upgrade, look_before_the_upgrade,
        upgrade_with_a_retraction,
    },
    support::{
        RELEASED_PROGRAM,
        node::{Node, Reply, forward},
        publisher::{Publisher, days_ago, id},
        validator::{Validator, wait_until},
    },
};

/// A node that notes each transaction, and passes on only the first `most`.
pub fn counting(validator: &Validator, most: usize) -> (Node, Arc<Mutex<HashSet<String>>>) {
    let sent = Arc::new(Mutex::new(HashSet::new()));
    let seen = sent.clone();
    let url = validator.url.clone();
    let node = Node::start(move |call| {
        if call.method() == "sendTransaction" {
            let mut seen = seen.lock().unwrap();
            seen.insert(call.body["params"][0].to_string());
            if seen.len() > most {
                return Reply::status(503);
            }
        }
        Reply::body(forward(&url, &call.body).unwrap_or_default().to_string())
    });
    (node, sent)
}

#[test]
#[ignore = "needs a validator"]
fn after_an_upgrade_an_earlier_retraction_is_refused_and_its_neighbours_pass() {
    let validator = Validator::start(false);
    let publisher = Publisher::uninitialized(&validator.url, validator.payer.insecure_clone());
    upgrade_with_a_retraction(
        &publisher,
        || validator.wait_for_the_next_slot(),
        "retract --apply --send",
    );
}

#[test]
#[ignore = "needs a validator"]
fn a_killed_upgrade_goes_on_and_then_an_old_record_is_retracted() {
    const LANDED: usize = 100;
    let validator = Validator::start(false);
    let publisher = Publisher::uninitialized(&validator.url, validator.payer.insecure_clone());
    deploy_the_release(&publisher, RELEASED_PROGRAM);
    let day = days_ago(2);
    look_before_the_upgrade(&publisher);
    let upgrade = |node: &Node| {
        format!(
            "deploy new.so --upgrade --deployment deployment.json -k payer.json -u {} --send",
            node.url
        )
    };

    let (failing, sent) = counting(&validator, LANDED);
    let mut killed = publisher
        .command(&upgrade(&failing))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| sent.lock().unwrap().len() > LANDED);
    killed.kill().unwrap();
    killed.wait().unwrap();
    let (node, resent) = counting(&validator, usize::MAX);
    publisher
        .run(&upgrade(&node))
        .exits(0)
        .says("has the bytes of the file");
    assert!(resent.lock().unwrap().len() < PROGRAM_BYTES.len().div_ceil(940));

    validator.wait_for_the_next_slot();
    go_on_after_the_upgrade(&publisher);
    publisher
        .ask(WATCH)
        .exits(0)
        .says("program-changed")
        .says("It was our own fault.");

    let posting_key = observation_roots_sdk::Signer::pubkey(&publisher.payer);
    let retract = format!(
        "retract {} --dir work --reason 'Signed elsewhere.' --unsigned {posting_key} --json",
        id(day, 3)
    );
    validator.sign_and_send(
        unsigned_in(&publisher.ask(&retract).exits(3).json()),
        &publisher.payer,
    );
    publisher.ask(&retract).exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher
        .ask("audit public")
        .exits(0)
        .says("Signed elsewhere.");
}
