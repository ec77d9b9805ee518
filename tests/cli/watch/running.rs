//! The command around the passes: its loop, its state and the command that it notifies.

use std::process::Stdio;

use serde_json::Value;

use super::{watch, watched};
use crate::support::{
    publisher::{Publisher, days_ago, id},
    validator::wait_until,
};

#[test]
fn the_command_gets_each_pass_with_news_on_standard_input_until_it_takes_it() {
    let publisher = watched();
    let notify = "--notify 'cat >>alerts'";
    watch(&publisher, notify).exits(0);
    assert!(!publisher.path("alerts").exists());

    for sequence in [1, 2] {
        publisher
            .retract(
                &id(days_ago(3), sequence),
                "$(touch planted) `touch planted`",
            )
            .exits(0);
    }
    publisher.ask("publish --dir work --out public").exits(0);
    watch(&publisher, "--notify 'exit 7 # hook-secret'")
        .exits(2)
        .says("the notify command failed")
        .omits("hook-secret");
    watch(&publisher, notify)
        .exits(0)
        .alerts(&["retraction", "retraction"]);
    watch(&publisher, notify).exits(0).alerts(&[]);
    let sent: Value = serde_json::from_str(&publisher.read("alerts")).unwrap();
    assert_eq!(sent["alerts"].as_array().unwrap().len(), 2);
    assert!(sent["text"].as_str().unwrap().contains("$(touch planted)"));
    assert!(!publisher.path("planted").exists());
}

#[test]
fn it_runs_until_a_signal_and_leaves_the_sandbox_free_between_passes() {
    let publisher = watched();
    let command = "watch public --state state --deployment deployment.json --interval 1s --payer buyer --notify 'cat >>alerts'";
    let mut running = publisher
        .command(command)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    publisher.publish_day(days_ago(1), 1);
    wait_until(|| {
        std::fs::read_to_string(publisher.path("alerts"))
            .is_ok_and(|sent| sent.contains(&id(days_ago(1), 7)))
    });
    assert!(running.try_wait().unwrap().is_none());
    running.kill().unwrap();
    running.wait().unwrap();
    watch(&publisher, "").exits(0);
}

#[test]
fn a_state_is_one_publishers_and_a_damaged_one_is_told_of() {
    let publisher = watched();
    let other = Publisher::in_sandbox();
    other.publish_day(days_ago(1), 1);
    other.copy(publisher.path("state").to_str().unwrap(), "state");
    watch(&other, "").exits(2).says("another publisher");
    other.copy(
        publisher.path("deployment.json").to_str().unwrap(),
        "wrong.json",
    );
    other
        .run("watch public --state new --once --offline --deployment wrong.json")
        .exits(2)
        .says("check --deployment");
    other.ask("watch public --state new --once").exits(0);
    watch(&publisher, "--seller 'not a host'")
        .exits(2)
        .says("a seller is a host");

    let state = publisher.read("state/watch.json");
    publisher.edit("state/watch.json", |state| state["version"] = 2.into());
    watch(&publisher, "").exits(2).says("version");
    publisher.write("state/watch.json", &state[..state.len() / 2]);
    watch(&publisher, "").exits(0).alerts(&["state-lost"]);
    watch(&publisher, "").exits(0).alerts(&[]);
    assert_eq!(
        publisher.read("state/watch.damaged.json"),
        state[..state.len() / 2]
    );
}

#[test]
fn a_mistake_in_the_options_is_not_held_against_the_publisher() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 2);
    publisher.act("anchor --dir work --send").exits(0);
    publisher
        .ask("publish --dir work --out public --digests-dir apart")
        .exits(0);
    for options in ["--digests apart", "", "--digests apart"] {
        watch(&publisher, options).exits(0).alerts(&[]);
    }
    watch(&publisher, "--digests aprat")
        .exits(2)
        .says("no folder aprat");
    for state in ["public", "work"] {
        let before = publisher.files(state);
        publisher
            .ask(&format!("watch public --once --state {state}"))
            .exits(2)
            .says("one of its own");
        assert!(publisher.files(state) == before);
    }
}
