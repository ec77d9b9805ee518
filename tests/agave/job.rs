//! A publisher's start and its recovery, on a real node.

use serde_json::json;

use crate::support::{
    node::{Node, Reply, forward},
    publisher::{days_ago, observation},
    shell::Shell,
    validator::Validator,
};

#[test]
#[ignore = "needs a validator"]
fn new_waits_for_funds_and_its_job_comes_back_from_the_chain() {
    let validator = Validator::with_program();
    let shell = Shell::new();
    let new = |more: &str| shell.run(&format!("new . -u {} --json {more}", validator.url));
    new("").exits(2).says("--observer-id");
    let named = "--observer-id did:web:observer.example#key-1";
    let url = validator.url.clone();
    let dry = Node::start(move |call| match call.method() {
        "requestAirdrop" => Reply::error(-32603, "the faucet has run dry"),
        _ => Reply::body(forward(&url, &call.body).unwrap_or_default().to_string()),
    });
    shell
        .run(&format!("new . -u {} {named} --send", dry.url))
        .exits(3)
        .says("has run dry")
        .says("pending: fund ");
    new(named).exits(3).says("faucet has given");
    assert!(!shell.path("deployment.json").exists());
    new(&format!("{named} --send")).exits(0);
    assert!(shell.path("sample.jsonl").exists() && shell.files("input").is_empty());

    let day = days_ago(2);
    let config = shell.read("observation-roots.toml");
    shell.write(
        "observation-roots.toml",
        config.replace(&days_ago(0).to_string(), &day.to_string()),
    );
    shell.write(
        &format!("input/{day}.json"),
        json!([0, 1].map(|n| observation(day, n))).to_string(),
    );
    shell.run("run --send").exits(0).says("2 new");
    let public = shell.files("public");
    shell.remove("work");
    shell.remove("public");
    shell.run("run --send").exits(0).says("was rebuilt");
    assert!(shell.files("public") == public);
    shell
        .run("audit public --deployment deployment.json")
        .exits(0);
}
