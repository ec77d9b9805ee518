//! Which rows the ledger takes in, and when it takes one at its word.

use serde_json::json;

use super::{answers::made_up, *};
use crate::support::{node::Reply, publisher::observation};

#[test]
fn a_loosely_typed_row_is_read_like_the_clean_one() {
    let [clean, loose] = [false, true].map(|is_loose| {
        let job = job_without_nodes("");
        let mut row = observation(day(), 0);
        if is_loose {
            row["response"]["status"] = "200".into();
            row["traceId"] = "abc".into();
        }
        job.write_input(day(), [row]);
        let ran = job.run("run --send").exits(0);
        assert_eq!(
            ran.stdout.contains("traceId") || ran.stderr.contains("traceId"),
            is_loose
        );
        let mut record = records(&job).remove(0);
        // Each job has a key of its own, from which the salt comes.
        record["request"]["params_hash"].take();
        ["request", "payment", "response", "verdict"].map(|part| record[part].clone())
    });
    assert_eq!(loose, clean);
}

#[test]
fn rows_before_the_first_day_and_those_of_today_are_listed() {
    let job = job_without_nodes("");
    job.write_input(days_ago(9), (0..70).map(|n| observation(days_ago(9), n)));
    job.write_input(days_ago(0), [observation(days_ago(0), 0)]);
    job.run("status")
        .says("0 anchored, 1 waiting, 0 unpaid, 70 unrecordable")
        .says("and 69 more: it is dated before first_day")
        .says("its day has not ended");
}

#[test]
fn a_copy_of_an_anchored_input_is_nothing_new() {
    use std::io::Write;

    let job = job_without_nodes("");
    job.write(
        "observation-roots.toml",
        job.read("observation-roots.toml")
            .replace("{day}.jsonl", "{day}*"),
    );
    job.write_input(day(), (0..4).map(|n| observation(day(), n)));
    run(&job);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed
        .write_all(job.read(&format!("input/{}.jsonl", day())).as_bytes())
        .unwrap();
    job.write(
        &format!("input/{}.jsonl.gz", day()),
        packed.finish().unwrap(),
    );
    assert_eq!(counts(&run(&job)), [4, 0, 0, 0]);
    comes_back(&job);
}

#[test]
fn a_sandbox_takes_a_row_at_its_word_and_says_so() {
    let job = job_without_nodes("");
    let named = format!("0x{}", "5".repeat(64));
    job.write_input(
        day(),
        [Call::new(made_up(0), 0, noon()).naming(&named).row()],
    );
    job.run("run --send")
        .exits(0)
        .says("1 payment on eip155:8453, so the rows are taken at their word");
    assert_eq!(transactions(&job), [named]);
}

#[test]
fn only_a_chain_that_cannot_be_read_may_be_believed_and_its_records_say_so() {
    let job = job_without_nodes("take_at_their_word = ['demo:made-up']");
    job.write_input(day(), [observation(day(), 0)]);
    run(&job);
    let scope = &records(&job)[0]["scope"];
    assert!(
        scope["text"]
            .as_str()
            .unwrap()
            .contains("taken the payment at its word")
    );
    assert!(
        !scope["proves"]
            .as_array()
            .unwrap()
            .contains(&json!("payment-on-chain"))
    );
    job.configure(day(), FORGIVING);
    comes_back(&job);

    job.configure(day(), "take_at_their_word = ['base']");
    job.run("status").exits(2).says("can be looked up");
}

#[test]
fn a_deployment_that_is_named_must_exist() {
    job_without_nodes("")
        .run("run --send --deployment typo.json")
        .exits(2)
        .says("typo.json");
}

#[test]
fn on_a_public_cluster_a_purchase_without_a_node_waits_and_the_setting_is_named() {
    let job = job_without_nodes("");
    for file in ["deployment.json", "chain/sandbox.json"] {
        job.edit(file, |file| {
            file["genesisHash"] = solana::DEVNET_GENESIS.into()
        });
    }
    let mut on_evm = Call::new(made_up(0), 0, noon())
        .naming(&format!("0x{}", "5".repeat(64)))
        .row();
    on_evm["payment"]["network"] = "eip155:31337".into();
    job.write_input(day(), [observation(day(), 0), on_evm]);
    let node = job.node(|call, _| {
        (call.method() == "getMinimumBalanceForRentExemption").then(|| Reply::result(1.into()))
    });
    job.run(&format!("status -u {}", node.url))
        .says("0 anchored, 2 waiting")
        .says("list it under take_at_their_word")
        .says("there is no node for eip155:31337; name one under payment_rpcs");
}
