//! `new`, the files that say whom to trust, and `rotate`.

use std::process::Command;

use observation_roots_sdk::utc_today;
use serde_json::json;

use super::{add_yesterday, audits_clean, input, public_records, purchases, three_days};
use crate::support::{
    node::Node,
    publisher::{days_ago, record},
    shell::{Ran, Shell},
};

#[test]
fn the_guide_leads_to_a_verified_record_in_three_commands() {
    let ran = Shell::new()
        .follow("docs/start.md", &[])
        .exits(0)
        .says("verified: the record is genuine");
    assert_eq!(
        ran.stderr
            .lines()
            .filter(|line| line.starts_with("+ observation-roots"))
            .count(),
        3
    );
}

#[test]
fn the_commands_that_new_prints_work_for_both_kinds() {
    for kind in ["observations", "documents"] {
        let shell = Shell::new();
        let new = format!("new 'my records' --kind {kind} --json");
        let next = shell.run(&new).exits(0).json()["next"].take();
        assert_eq!(next.as_array().unwrap().len(), 2);
        for command in next.as_array().unwrap() {
            shell
                .run(
                    command
                        .as_str()
                        .unwrap()
                        .strip_prefix("observation-roots ")
                        .unwrap(),
                )
                .exits(0)
                .omits("top it up");
        }
        let before = shell.files("my records");
        shell.run(&new).exits(0);
        assert!(shell.files("my records") == before);
        assert!(
            shell
                .read("my records/.gitignore")
                .contains("\npayer.json\n*.key\n")
        );
    }
}

#[test]
fn new_says_which_address_to_fund_and_resumes() {
    let shell = Shell::new();
    shell.run("new first").exits(0);
    let new = || shell.run("new second -u sandbox:first/chain --json");
    let payer = new().exits(3).json()["payer"].as_str().unwrap().to_owned();
    assert!(!shell.path("second/observation-roots.toml").exists());
    let funded = shell.run("new first --json").json()["payer"].take();
    shell.edit("first/chain/sandbox.json", |chain| {
        chain["accounts"][&payer] = chain["accounts"][funded.as_str().unwrap()].clone()
    });
    assert_eq!(new().exits(0).json()["payer"], payer);
    shell
        .run("run --config second/observation-roots.toml --send")
        .exits(0);
}

#[test]
fn a_third_party_takes_the_deployment_and_the_did_document_from_the_public_folder() {
    let publisher = three_days("url = 'sandbox:chain'");
    assert_eq!(publisher.json("public/deployment.json").get("rpc"), None);
    let host = Node::serving(publisher.path("public"));
    let url = &host.url;
    let verify =
        |more: &str| publisher.run(&format!("verify {url}/{} {more}", record(days_ago(2), 7)));
    let trust = format!("--deployment {url}/deployment.json");
    verify(&format!("{trust} -u sandbox:chain")).exits(0);
    for name in ["did.json", ".well-known/did.json"] {
        verify(&format!("--offline --did {url}/{name}")).exits(0);
    }
    verify("--offline --deployment vet402").exits(4);
    verify("--offline --deployment http://example.com/deployment.json")
        .exits(2)
        .says("must be https");
    for node in [
        format!("sandbox:{}", publisher.path("chain").display()),
        url.clone(),
    ] {
        publisher.edit("public/deployment.json", |file| file["rpc"] = json!(node));
        verify(&trust).exits(2).says("name a node");
    }
}

#[test]
fn old_records_verify_and_are_rebuilt_after_the_key_is_rotated() {
    let publisher = three_days("# A remark.");
    let config = publisher.read("observation-roots.toml");
    let rotation = publisher.run("rotate --json").exits(0).json();
    assert_eq!(rotation["id"], "did:web:observer.example#key-2");
    let deployment = publisher.read("deployment.json");
    // This is how a rotation stands when it is killed before its last write.
    publisher.write("observation-roots.toml", config);
    assert_eq!(publisher.run("rotate --json").exits(0).json(), rotation);
    assert_eq!(publisher.read("deployment.json"), deployment);
    assert!(
        publisher
            .read("observation-roots.toml")
            .contains("# A remark.")
    );
    let observers = json!([
        {"address": publisher.observer, "until": days_ago(1)},
        {"address": rotation["address"], "from": utc_today()},
    ]);
    assert_eq!(publisher.json("deployment.json")["observers"], observers);

    publisher
        .run("status")
        .exits(3)
        .says("the deployment file is to be published");
    add_yesterday(&publisher);
    let signer = |job: &Shell, sequence| {
        job.run("run --send").exits(0);
        job.json(&format!("public/{}", record(days_ago(1), sequence)))["observer"]["address"].take()
    };
    let a_day_earlier = publisher.fork();
    assert_eq!(signer(&publisher, 10), publisher.observer);
    a_day_earlier.edit("deployment.json", |file| {
        file["observers"][0]["until"] = json!(days_ago(2));
        file["observers"][1]["from"] = json!(days_ago(1));
    });
    assert_eq!(signer(&a_day_earlier, 1), rotation["address"]);
    let records = public_records(&a_day_earlier);
    a_day_earlier.remove("work");
    a_day_earlier.remove("public");
    a_day_earlier.run("run --send").exits(0);
    assert_eq!(public_records(&a_day_earlier), records);
    audits_clean(&a_day_earlier);
    a_day_earlier.run("audit public --deployment public/deployment.json --did public/did.json -u sandbox:chain").exits(0);
    assert_eq!(
        publisher.run("rotate --json").exits(0).json()["id"],
        "did:web:observer.example#key-3"
    );
}

#[test]
fn the_job_runs_on_a_fresh_clone_with_its_keys_in_the_environment() {
    let shell = Shell::new();
    shell.run("new origin").exits(0);
    let keys = [
        ("PAYER", shell.read("origin/payer.json")),
        ("OBSERVER", shell.read("origin/observer.key")),
    ];
    let config = shell
        .read("origin/observation-roots.toml")
        .replace("payer.json", "env:PAYER")
        .replace("observer.key", "env:OBSERVER");
    let chain = shell.path("origin/chain").display().to_string();
    shell.write(
        "origin/observation-roots.toml",
        config.replace(&days_ago(1).to_string(), &days_ago(2).to_string()),
    );
    shell.write(
        "origin/.gitignore",
        shell
            .read("origin/.gitignore")
            .replace("/work/\n/input/", "/chain/"),
    );
    shell.remove(&format!("origin/{}", input(days_ago(1))));
    let git = |script: &str| {
        let mut sh = Command::new("sh");
        let define = "git() { command git -c user.name=a -c user.email=a@example.com -c core.autocrlf=true \"$@\"; }";
        Ran::from(
            sh.args(["-ec", &format!("{define}\n{script}")])
                .current_dir(shell.path(""))
                .output()
                .unwrap(),
        )
        .exits(0)
    };
    git(
        "git init -q --bare -b main remote; cd origin; git init -q -b main; git add .; git commit -qm a; git push -q ../remote main",
    );
    // The second runner dies before it pushes.
    for (day, pushes) in [
        (days_ago(2), true),
        (days_ago(1), false),
        (days_ago(1), true),
    ] {
        git("rm -rf runner; git clone -q remote runner; test ! -e runner/payer.json");
        shell.write(
            &format!("runner/{}", input(day)),
            json!(purchases(day)).to_string(),
        );
        let mut run = shell.command("run --config runner/observation-roots.toml --send --json");
        run.envs(keys.clone())
            .env("OBSERVATION_ROOTS_URL", format!("sandbox:{chain}"));
        let report = Ran::from(run.output().unwrap())
            .exits(0)
            .omits("CRLF")
            .json();
        let is_after_the_death = pushes && day == days_ago(1);
        assert_eq!(
            report["rebuiltDays"],
            json!(Vec::from_iter(is_after_the_death.then_some(day)))
        );
        if pushes {
            git("cd runner; git add .; git commit -qm b; git push -q");
        }
    }
    shell
        .run("audit runner/public --deployment origin/deployment.json")
        .exits(0)
        .says("4 published of 6");
}
