//! A purchase that is decided late, arrives late or is mended later goes into the next root.

use serde_json::json;

use super::{answers::made_up, providers::*, *};
use crate::support::publisher::{observation, record as path};

fn job_without_nodes(more: &str) -> Publisher {
    let job = Publisher::in_sandbox();
    job.configure(day(), &format!("{FORGIVING}\n{more}"));
    job
}

#[test]
#[ignore = "needs anvil"]
fn a_cut_call_waits_for_a_node_and_verifies_with_its_true_time() {
    let bought = days_ago(6);
    let mut base = Base::since(bought.start() - 86_400);
    let call = base.paid(0, bought.start() + 60).cut();
    base.pass_time_until(days_ago(0).start());
    let job = Publisher::in_sandbox();
    job.configure(bought, FORGIVING);
    job.write_input(bought, call.events());
    job.write_input(days_ago(2), [observation(days_ago(2), 0)]);
    let ledger = run(&job);
    assert_eq!(counts(&ledger), [1, 1, 0, 0]);
    assert!(reason(&ledger, 0).contains("name one under payment_rpcs"));

    let provider = Provider::of(base.url(), Fault::Down);
    job.append(
        "observation-roots.toml",
        format!("payment_rpcs = {{ base = '{}' }}", provider.node.url),
    );
    job.run("run --send --rpc-timeout 1")
        .exits(0)
        .says("1 waiting")
        .says("503");
    provider.set(Fault::None);
    assert_eq!(counts(&run(&job)), [2, 0, 0, 0]);

    let late = &records(&job)[1];
    assert_eq!(late["request"]["ts"], format!("{bought}T00:01:00.000Z"));
    job.ask(&format!(
        "verify work/{} --payment-rpc eip155:8453={}",
        path(days_ago(1), 2),
        base.url()
    ))
    .exits(0)
    .says(&format!("the purchase was made on {bought}"));
    comes_back(&job);
}

#[test]
fn a_row_that_comes_late_or_is_mended_is_in_the_next_root_and_comes_back() {
    let job = job_without_nodes("");
    let mut broken = observation(day(), 1);
    broken["url"] = "seller.example".into();
    job.write_input(day(), [observation(day(), 0), broken]);
    assert_eq!(counts(&run(&job)), [1, 0, 0, 1]);

    job.write_input(day(), [0, 1, 2].map(|n| observation(day(), n)));
    assert_eq!(counts(&run(&job)), [3, 0, 0, 0]);
    assert_eq!(
        each(&job, "/anchor/day"),
        [3, 2, 2].map(|ago| days_ago(ago).to_string())
    );
    assert!(
        each(&job, "/request/ts")
            .iter()
            .all(|time| time.starts_with(&day().to_string()))
    );
    let claim = job
        .ask(&format!("verify public/{} --json", path(days_ago(2), 2)))
        .exits(0)
        .json();
    assert_eq!(claim["results"][0]["claim"]["lateFrom"], day().to_string());

    comes_back(&job);
    // The working folder has a copy of the decisions, and each mends the other.
    let decisions = job.read("work.decisions.jsonl");
    job.remove("work.decisions.jsonl");
    run(&job);
    assert_eq!(job.read("work.decisions.jsonl"), decisions);
    job.append("work.decisions.jsonl", r#"{"version":1,"da"#);
    comes_back(&job);
    job.append("work.decisions.jsonl", r#"{"version":2}"#);
    job.run("run --send").exits(2).says("a later release");
}

#[test]
fn without_its_decisions_a_day_is_built_as_if_new_and_no_row_is_signed_twice() {
    let job = job_without_nodes("");
    job.write_input(day(), [observation(day(), 0)]);
    run(&job);
    job.write_input(day(), [0, 1].map(|n| observation(day(), n)));
    run(&job);
    let chain = job.read("chain/sandbox.json");
    job.remove("work.decisions.jsonl");
    comes_back(&job);

    job.append(&format!("input/{}.jsonl", day()), observation(day(), 2));
    for name in ["work", "public", "work.decisions.jsonl"] {
        job.remove(name);
    }
    job.run("run --send")
        .exits(1)
        .says("work.decisions.jsonl says nothing")
        .says("it may be among the lost records");
    assert_eq!(job.read("chain/sandbox.json"), chain);
}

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
        let record = records(&job).remove(0);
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
    let job = job_without_nodes("take_at_their_word = ['test:made-up']");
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
