//! `rotate` with a wrong clock, and when it is killed. A test cannot set the command's clock back,
//! so it puts a day ahead of that clock instead.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Day, Deployment, ReadFile};
use serde_json::json;

use super::{add_yesterday, audits_clean, published, three_days};
use crate::support::{
    node::{Node, Reply},
    publisher::days_ago,
    shell::Shell,
};

const CONFIG: &str = "observation-roots.toml";

#[track_caller]
fn is_refused(shell: &Shell, command: &str, code: i32, cause: &str) {
    let files = || [CONFIG, "deployment.json", "observer-2.key"].map(|name| shell.files(name));
    let before = files();
    shell.run(command).exits(code).says(cause);
    assert_eq!(files(), before);
}

/// Copies the account of an anchored day to `day`, which the program itself would not take yet.
fn plant_account(shell: &Shell, day: Day) {
    let target = Deployment::read(shell.path("deployment.json"))
        .unwrap()
        .target();
    shell.edit("chain/sandbox.json", |ledger| {
        let mut account = ledger["accounts"][target.day_address(days_ago(2)).to_string()].clone();
        let mut data = BASE64_STANDARD
            .decode(account["data"].as_str().unwrap())
            .unwrap();
        data[8..12].copy_from_slice(&day.yyyymmdd().to_le_bytes());
        account["data"] = json!(BASE64_STANDARD.encode(data));
        ledger["accounts"][target.day_address(day).to_string()] = account;
    });
}

#[test]
fn a_clock_that_is_behind_either_folder_is_refused() {
    let publisher = three_days("");
    for (folder, day) in [("work", days_ago(0)), ("public", days_ago(-1))] {
        let shell = publisher.fork();
        shell.copy(
            &format!("{folder}/{}", days_ago(2)),
            &format!("{folder}/{day}"),
        );
        is_refused(&shell, "rotate", 2, &format!("{folder} already has {day}"));
    }
    let index = publisher.read("public/index.json");
    let later = index.replace(&days_ago(2).to_string(), &days_ago(-1).to_string());
    publisher.write("public/index.json", later);
    is_refused(&publisher, "rotate", 2, "public already has");
}

#[test]
fn a_clock_that_is_behind_the_chain_is_refused_with_old_folders_or_none() {
    let publisher = three_days("");
    for day in [0, -1, -300].map(days_ago) {
        let shell = publisher.fork();
        plant_account(&shell, day);
        let cause = format!("the chain already has {day}");
        is_refused(&shell, "rotate", 2, &cause);
        shell.remove("work");
        shell.remove("public");
        is_refused(&shell, "rotate", 2, &cause);
    }
}

#[test]
fn a_clock_that_is_behind_a_memo_is_refused() {
    let publisher = three_days("memo_only = true");
    publisher.fork().run("rotate").exits(0);
    let day = days_ago(-1);
    publisher.send_memo(&publisher.payer, &publisher.rival_memo(day));
    publisher.edit("chain/sandbox.json", |ledger| {
        let landed = ledger["transactions"].as_array_mut().unwrap();
        landed.last_mut().unwrap()["time"] = json!(day.end() + 60);
    });
    is_refused(
        &publisher,
        "rotate",
        2,
        &format!("the chain already has {day}"),
    );
}

#[test]
fn nothing_is_rotated_while_the_chain_cannot_be_asked() {
    let node = Node::start(|_| Reply::status(503));
    let command = format!("rotate -u {} --rpc-timeout 1", node.url);
    is_refused(&three_days(""), &command, 4, "503");
}

#[test]
fn a_run_after_a_killed_rotation_names_the_command_that_finishes_it() {
    let publisher = three_days("");
    let [config, deployment] = [CONFIG, "deployment.json"].map(|name| publisher.read(name));
    let key = publisher.run("rotate --json").exits(0).json()["address"].take();
    publisher.write(CONFIG, config);

    let before_both_writes = publisher.fork();
    before_both_writes.write("deployment.json", deployment);
    before_both_writes.run("run --send").exits(0);
    assert_eq!(
        before_both_writes.run("rotate --json").json()["address"],
        key
    );

    // A night has passed, so there is a day that only the new key may sign.
    publisher.edit("deployment.json", |file| {
        file["observers"][0]["until"] = json!(days_ago(2));
        file["observers"][1]["from"] = json!(days_ago(1));
    });
    add_yesterday(&publisher);
    for command in ["status", "run --send"] {
        publisher
            .run(command)
            .exits(2)
            .says("run `observation-roots rotate`");
    }
    let finished = publisher.run("rotate --json").exits(0).json();
    assert_eq!(
        (&finished["address"], &finished["from"]),
        (&key, &json!(days_ago(1)))
    );
    publisher.run("run --send").exits(0);
    assert_eq!(published(&publisher), [2, 2, 2, 1]);
    audits_clean(&publisher);
}

#[test]
fn a_change_of_keys_that_is_planned_for_later_is_no_fault() {
    let publisher = three_days("");
    let config = publisher.read(CONFIG);
    publisher.run("rotate").exits(0);
    publisher.write(CONFIG, config);
    publisher.edit("deployment.json", |file| {
        file["observers"][0]["until"] = json!(days_ago(-5));
        file["observers"][1]["from"] = json!(days_ago(-6));
    });
    publisher.run("run --send").exits(0);
}
