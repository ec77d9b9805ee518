use observation_roots_sdk::Signer;
use serde_json::Value;

use super::{FORGIVING, add_yesterday, input, three_days};
use crate::support::{
    publisher::{Publisher, days_ago, observation},
    shell::Ran,
};

/// The command fails while there is a file called `down`.
const NOTIFY: &str =
    "notify = 'test ! -e down && /bin/cat >>alerts.jsonl && echo noise && set >variables'";

/// The kinds of the alerts that each call of the command has had since this was last asked.
fn calls(publisher: &Publisher) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(publisher.path("alerts.jsonl")).unwrap_or_default();
    publisher.remove("alerts.jsonl");
    let kinds = |line: &str| {
        let call: Value = serde_json::from_str(line).unwrap();
        let alerts = call["alerts"].as_array().unwrap().iter();
        alerts
            .map(|alert| alert["kind"].as_str().unwrap().to_owned())
            .collect()
    };
    text.lines().map(kinds).collect()
}

#[test]
fn each_kind_of_news_is_told_once() {
    let publisher = three_days(NOTIFY);
    assert_eq!(calls(&publisher), [["anchored"; 3]]);
    publisher.run("run --send").exits(0);
    assert!(calls(&publisher).is_empty());

    publisher.append(&input(days_ago(2)), observation(days_ago(2), 9));
    add_yesterday(&publisher);
    publisher.append(&input(days_ago(1)), r#"{"$(touch hacked)": 1}"#);
    let payer = publisher.payer.pubkey().to_string();
    publisher.edit("chain/sandbox.json", |chain| {
        chain["accounts"][&payer]["lamports"] = 15_000_000.into()
    });
    publisher.run("run").exits(3);
    assert!(calls(&publisher).is_empty());
    publisher.run("run --send --json").exits(0).json();
    assert_eq!(
        calls(&publisher),
        [["set-aside", "anchored", "late-rows", "low-funds"]]
    );
    publisher.run("run --send").exits(0).says("top it up");
    assert!(calls(&publisher).is_empty());
    assert!(!publisher.path("hacked").exists());
}

#[test]
fn a_standing_stop_is_told_again_only_once_it_has_been_gone() {
    let publisher = three_days(NOTIFY);
    calls(&publisher);
    for _ in 0..2 {
        publisher.configure(days_ago(4), NOTIFY);
        publisher.run("run --send").exits(2);
        publisher.run("run --send").exits(2);
        assert_eq!(calls(&publisher), [["stopped"]]);
        publisher.configure(days_ago(4), &format!("{FORGIVING}\n{NOTIFY}"));
        publisher.run("run --send").exits(0);
    }
    publisher.remove("observer.key");
    publisher.run("run --send").exits(2);
    publisher.run("run --send").exits(2);
    assert_eq!(calls(&publisher), [["stopped"]]);
}

#[test]
fn an_alert_waits_until_the_command_takes_it() {
    let publisher = three_days(NOTIFY);
    calls(&publisher);
    publisher.write("down", "");
    add_yesterday(&publisher);
    publisher
        .run("run --send")
        .exits(0)
        .says("the notify command failed");
    publisher.remove("down");
    publisher.run("run --send").exits(0);
    assert_eq!(calls(&publisher), [["anchored"]]);
}

#[test]
fn keys_come_from_the_environment_and_go_no_further() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(1), NOTIFY);
    let config = publisher.read("observation-roots.toml");
    publisher.write(
        "observation-roots.toml",
        config
            .replace("payer.json", "env:PAYER")
            .replace("observer.key", "env:OBSERVER"),
    );
    let keys = [
        ("PAYER", publisher.read("payer.json")),
        ("OBSERVER", publisher.read("observer.key")),
    ];
    add_yesterday(&publisher);
    publisher
        .run("run --send")
        .exits(2)
        .says("OBSERVER is not set");
    let mut run = publisher.command("run --send");
    Ran::from(
        run.envs(keys.clone())
            .env("OTHER", "kept")
            .output()
            .unwrap(),
    )
    .exits(0);
    let variables = publisher.read("variables");
    assert!(
        variables.contains("OTHER")
            && !variables.contains("PAYER")
            && !variables.contains("OBSERVER=")
    );

    let key = keys[1].1.trim();
    publisher.write(
        "observation-roots.toml",
        config.replace("observer.key", &format!("env:{key}")),
    );
    publisher
        .run("run --send")
        .exits(2)
        .says("not the key itself")
        .omits(key);
}

#[test]
fn a_monitor_gets_the_age_of_the_newest_day() {
    let publisher = three_days("");
    for command in [
        "status --json",
        "status --json --dir work --deployment deployment.json",
    ] {
        let status = publisher.run(command).exits(0).json();
        assert_eq!(status["newestDay"], days_ago(2).to_string());
        assert_eq!(status["newestDayAgeSeconds"].as_u64().unwrap() / 86_400, 1);
    }
}
