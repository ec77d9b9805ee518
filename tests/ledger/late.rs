//! A purchase that is decided late, arrives late or is mended later goes into the next root.

use serde_json::json;

use super::{providers::*, *};
use crate::support::{
    data, node_script,
    publisher::{observation, record as path},
};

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
#[ignore = "needs the published data and `npm ci`"]
fn a_late_record_that_says_all_it_can_fits_the_published_schema() {
    let job = job_without_nodes("take_at_their_word = ['demo:made-up']");
    let mut row = observation(day(), 0);
    row["response"] = json!({"status": null, "ending": "offline"});
    job.write_input(day(), [observation(day(), 1)]);
    run(&job);
    job.write_input(days_ago(2), [row]);
    run(&job);
    assert!(each(&job, "/scope/text")[1].contains("This record is late"));
    let file = job.path(format!("work/{}", path(days_ago(2), 2)));
    let arguments = [
        "records".into(),
        data("records/observation.schema.json"),
        file,
    ];
    assert_eq!(node_script("tests/interop/check.mts", arguments), "ok\n");
}
