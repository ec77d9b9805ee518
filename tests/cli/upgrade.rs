//! From the last release's program to this one. `agave::deploying` does the same on a validator.

use observation_roots_sdk::{PROGRAM_BYTES, Pubkey};

use crate::support::{
    PASSING_PROGRAM, RELEASED_PROGRAM,
    publisher::{Publisher, days_ago, id, record},
    readdressed,
};

pub const WATCH: &str = "watch public --state watched --once";

/// Deploys a released program as `deployment.json`, and publishes a day on it.
pub fn deploy_the_release(publisher: &Publisher, program: &[u8]) -> Pubkey {
    let address = publisher.new_keypair("program.json");
    publisher.write("released.so", readdressed(program, address));
    publisher.write("new.so", PROGRAM_BYTES);
    publisher.remove("deployment.json");
    publisher.run(&deploy(publisher, "released.so")).exits(0);
    publisher.publish_day(days_ago(2), 3);
    address
}

fn deploy(publisher: &Publisher, file: &str) -> String {
    format!(
        "deploy {file} --program-keypair program.json --observer {} -k payer.json -u {} --out deployment.json --send",
        publisher.observer, publisher.url
    )
}

/// Starts a watch, and verifies a record on the program that has no retractions.
pub fn look_before_the_upgrade(publisher: &Publisher) {
    publisher.ask(WATCH).exits(0);
    publisher
        .ask(&format!("verify public/{}", record(days_ago(2), 1)))
        .exits(0)
        .says("the program has no retractions, so none was looked for");
}

/// Holds the upgraded deployment to its old records, and retracts one of them.
pub fn go_on_after_the_upgrade(publisher: &Publisher) {
    let day = days_ago(2);
    publisher
        .act("deploy new.so --upgrade --send")
        .exits(0)
        .says("already");
    publisher
        .act("conformance new.so")
        .says("the deployed bytes are the file's");
    publisher
        .ask("audit public --simulate all")
        .exits(0)
        .says("asked of the program: 3")
        .omits("No retraction");
    publisher
        .retract(&id(day, 2), "It was our own fault.")
        .exits(0);
    let verify =
        |sequence| publisher.ask(&format!("verify public/{} --json", record(day, sequence)));
    verify(1).exits(0).finds("retraction", "passed");
    verify(2)
        .exits(1)
        .finds("program", "passed")
        .says("It was our own fault.");
    publisher.publish_day(days_ago(1), 1);
    publisher
        .ask("audit public --json")
        .exits(0)
        .reports("retracted", id(day, 2));
}

/// Retracts a record on the program that passes it all the same, and has the upgraded one refuse it.
/// `settle` waits until the new program can be called, and `apply` is the command that then applies.
pub fn upgrade_with_a_retraction(publisher: &Publisher, settle: impl Fn(), apply: &str) {
    let day = days_ago(2);
    deploy_the_release(publisher, PASSING_PROGRAM);
    publisher
        .retract(&id(day, 2), "It was our own fault.")
        .exits(0)
        .says("still passes retracted records");
    let simulate = |sequence| {
        publisher.ask(&format!(
            "simulate verify public/{} --json",
            record(day, sequence)
        ))
    };
    assert!(
        simulate(2)
            .exits(1)
            .says("until the retraction is applied")
            .json()["errorCode"]
            .is_null()
    );
    publisher
        .act("retract --apply --send")
        .exits(2)
        .says("deploy --upgrade");

    publisher.act("deploy new.so --upgrade --send").exits(0);
    settle();
    publisher
        .act("retract --apply")
        .exits(3)
        .says("--send applies 1 retraction");
    publisher.act(apply).exits(0);
    assert_eq!(simulate(2).exits(1).json()["errorCode"], 6021);
    for neighbour in [1, 3] {
        simulate(neighbour).exits(0);
    }
    publisher
        .act("retract --apply")
        .exits(0)
        .says("applied 0 retractions");
}

#[test]
fn the_job_applies_an_earlier_retraction_by_itself() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(2), "on_empty = 'skip'");
    upgrade_with_a_retraction(&publisher, || {}, "run --send");
}

#[test]
fn an_upgrade_keeps_the_days_and_brings_retractions() {
    let publisher = Publisher::in_sandbox();
    let address = deploy_the_release(&publisher, RELEASED_PROGRAM);
    let day = days_ago(2);
    look_before_the_upgrade(&publisher);
    for command in ["audit public", "find --payer buyer --in public"] {
        publisher
            .ask(command)
            .exits(0)
            .says("No retraction was looked for.");
    }
    publisher
        .ask("audit public")
        .exits(0)
        .says("an earlier release");
    publisher
        .retract(&id(day, 1), "why")
        .exits(2)
        .says("deploy --upgrade");
    publisher
        .run(&deploy(&publisher, "new.so"))
        .exits(1)
        .says("deploy --upgrade");

    let chain = publisher.files("chain");
    publisher.write(
        "foreign.so",
        readdressed(PASSING_PROGRAM, publisher.new_keypair("other.json")),
    );
    publisher
        .act("deploy foreign.so --upgrade --send")
        .exits(2)
        .says(&format!("another address than {address}"));
    publisher
        .ask("deploy new.so --upgrade -k payer.json --upgrade-authority other.json --send")
        .exits(2)
        .says("the upgrade authority is");
    publisher
        .act("deploy new.so --upgrade --out x.json")
        .exits(2)
        .says("cannot be used with");
    publisher
        .act("deploy new.so --upgrade")
        .exits(3)
        .says("nothing was sent");
    assert!(publisher.files("chain") == chain);

    // Each of these runs sends one transaction, or one batch of pieces, and is gone.
    let pieces = PROGRAM_BYTES.len().div_ceil(940);
    for _ in 0..pieces.div_ceil(64) + 2 {
        publisher
            .act("deploy new.so --upgrade --send --timeout 0")
            .exits(3);
    }
    let sent = || {
        publisher.json("chain/sandbox.json")["transactions"]
            .as_array()
            .unwrap()
            .len()
    };
    let before = sent();
    publisher.act("deploy new.so --upgrade --send").exits(0);
    assert_eq!(sent(), before + 1);
    publisher.ask(WATCH).exits(0).says("program-changed");
    go_on_after_the_upgrade(&publisher);
}
