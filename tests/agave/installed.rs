//! The command from npm, with no Rust, on a cluster that has nothing of ours or has the last release.

use std::{os::unix::process::CommandExt, process::Stdio};

use observation_roots_interface::client::Program;
use observation_roots_sdk::{PROGRAM_ID, Signer, read_keypair};
use serde_json::json;

use super::upgrading::counting;
use crate::{
    cli::deploy::unsigned_in,
    support::{
        PASSING_PROGRAM,
        installed::Installed,
        publisher::{days_ago, observation, record},
        readdressed,
        shell::Shell,
        validator::{Validator, wait_until},
    },
};

const NEW: &str = "new . --contact https://example.com/disputes";

#[test]
#[ignore = "needs a validator, `npm run build` and Python"]
fn two_new_users_deploy_and_one_of_them_is_killed_midway_and_moves_from_a_sandbox() {
    let installed = Installed::from_npm();
    let validator = Validator::start(false);
    let url = &validator.url;
    let day = days_ago(2);
    let add_a_day = |user: &Shell| {
        let config = user.read("observation-roots.toml");
        let first_day = config
            .lines()
            .find(|line| line.starts_with("first_day"))
            .unwrap();
        user.write(
            "observation-roots.toml",
            config.replace(first_day, &format!("first_day = {day}")),
        );
        user.write(
            &format!("input/{day}.json"),
            json!([0, 1].map(|n| observation(day, n))).to_string(),
        );
    };

    let first = Shell::new();
    installed
        .run(&first, &format!("{NEW} -u {url} --send"))
        .exits(2)
        .says("no program")
        .says("--deploy");
    assert!(first.files(".").is_empty());
    let stated = installed
        .run(&first, &format!("{NEW} -u {url} --deploy --json"))
        .exits(3)
        .says("faucet")
        .json();
    let balance = || {
        validator.call("getBalance", json!([stated["payer"]]))["value"]
            .as_u64()
            .unwrap()
    };
    let before = balance();
    installed
        .run(&first, &format!("{NEW} -u {url} --deploy --send"))
        .exits(0)
        .says("off this machine");
    let cost = stated["cost"]["fee"].as_u64().unwrap() + stated["cost"]["rent"].as_u64().unwrap();
    assert!((before - balance()).abs_diff(cost) < cost / 100);
    add_a_day(&first);

    let second = Shell::new();
    installed.run(&second, "new .").exits(0);
    add_a_day(&second);
    installed.run(&second, "run --send").exits(0);
    let moving = |url: &str| format!("{NEW} -u {url} --move --deploy --send");
    let (failing, sent) = counting(&validator, 100);
    let mut killed = installed
        .command(&second, &moving(&failing.url))
        .process_group(0)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| sent.lock().unwrap().len() > 100);
    installed
        .script(&format!("kill -KILL -- -{}", killed.id()))
        .exits(0);
    killed.wait().unwrap();
    installed.run(&second, &moving(url)).exits(0);

    for user in [&first, &second] {
        installed
            .run(user, "run --send")
            .exits(0)
            .says("2 new")
            .omits("replace the program");
        installed
            .run(user, &format!("simulate verify public/{}", record(day, 1)))
            .exits(0);
        let mut program = installed.run(user, "audit --json").exits(0).json()["program"].take();
        assert!(
            program
                .as_object_mut()
                .unwrap()
                .remove("sinceSlot")
                .is_some()
        );
        let cold = read_keypair(user.path("upgrade-authority.json"))
            .unwrap()
            .pubkey()
            .to_string();
        let contact = "link:https://example.com/disputes";
        assert_eq!(
            program,
            json!({"release": "current", "upgradeAuthority": cold, "isHotKey": false, "contact": contact})
        );
        installed
            .run(user, "conformance --send")
            .exits(0)
            .says("17 of 17 steps held");
    }

    // Each program is asked about the other's day, in the other's log.
    for (user, other) in [(&first, &second), (&second, &first)] {
        let theirs =
            observation_roots_sdk::Deployment::parse(other.read("deployment.json").as_bytes())
                .unwrap();
        let record = other.read(&format!("public/{}", record(day, 1)));
        let record = observation_roots_sdk::Record::parse(record.as_bytes()).unwrap();
        let proof = Vec::from_iter(
            record
                .anchor
                .iter()
                .flat_map(|anchor| &anchor.proof)
                .map(|step| step.0),
        );
        let fields = record.fields(observation_roots_sdk::Encoding::Smallest);
        let yyyymmdd = day.to_string().replace('-', "").parse().unwrap();
        let mut ask =
            Program(theirs.program).verify_in_log(theirs.log.unwrap(), yyyymmdd, &fields, &proof);
        assert!(validator.refusal_of(&ask).is_null());
        ask.program_id = user.json("deployment.json")["program"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        assert_eq!(
            validator.refusal_of(&ask),
            json!({"InstructionError": [0, {"Custom": 3007}]})
        );
    }
}

#[test]
#[ignore = "needs a validator, `npm run build` and Python"]
fn the_last_release_is_upgraded_with_a_plain_key_and_through_the_unsigned_instruction() {
    let installed = Installed::from_npm();
    let other = solana_keypair::Keypair::new().pubkey();
    let validator = Validator::with_programs(&[
        (PROGRAM_ID, PASSING_PROGRAM),
        (other, &readdressed(PASSING_PROGRAM, other)),
    ]);
    let publisher = validator.publisher();
    let run = |arguments: &str| installed.run(&publisher, &format!("{arguments} -k payer.json"));
    let init = format!(
        "init -u {} --program {other} --out other.json --send",
        validator.url
    );
    run(&init).exits(0);
    publisher.publish_day(days_ago(1), 1);
    let audit = || run("audit public --deployment deployment.json --simulate all").exits(0);
    audit().says("an earlier release").says("own hot key");
    run("deploy --upgrade --deployment deployment.json --send").exits(0);
    validator.wait_for_the_next_slot();
    audit().says("is this release");

    let holder = publisher.new_keypair("holder.json");
    validator.call("requestAirdrop", json!([holder.to_string(), 1_000_000_000]));
    run(&format!(
        "authority program {holder} --deployment other.json --send"
    ))
    .exits(0);
    let upgrade =
        format!("deploy --upgrade --deployment other.json --unsigned {holder} --send --json");
    let transaction = unsigned_in(&run(&upgrade).exits(3).json());
    run("conformance --deployment other.json")
        .exits(1)
        .says("holds other bytes");
    validator.sign_and_send(
        transaction,
        &read_keypair(publisher.path("holder.json")).unwrap(),
    );
    run(&upgrade).exits(0);
    validator.wait_for_the_next_slot();
    run("conformance --deployment other.json --send").exits(0);
}
