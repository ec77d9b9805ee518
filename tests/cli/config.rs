//! In a job's folder, the config names what a command needs.

use crate::support::{
    publisher::{days_ago, id, record},
    shell::Shell,
};

fn job() -> Shell {
    let shell = Shell::new();
    shell
        .run("new . --name acme --contact acme.example/disputes")
        .exits(0);
    shell.run("run --send").exits(0);
    shell
}

#[test]
fn every_command_takes_its_folders_and_its_deployment_from_the_config() {
    let (job, day) = (job(), days_ago(1));
    let (file, first) = (format!("public/{}", record(day, 1)), id(day, 1));
    for command in [
        format!("verify {file}"),
        format!("simulate verify {file}"),
        format!("find {first}"),
        "find --seller weather.example".to_owned(),
        "audit".to_owned(),
        "watch --state watched --once".to_owned(),
    ] {
        job.run(&command)
            .exits(0)
            .says("trusted: acme (")
            .says("which observation-roots.toml in this folder names");
        assert_eq!(
            job.run(&format!("{command} --json")).json()["trusted"]["deployment"],
            "acme"
        );
    }
    for command in [
        format!("disclose {first} --out shown.json"),
        format!("export {first} --out copies"),
        "page --out page.html".to_owned(),
        "resume".to_owned(),
        format!("retract {first} --reason Mistaken --send"),
        "publish".to_owned(),
    ] {
        job.run(&command).exits(0);
    }
    job.run(&format!("find {first}")).exits(1).says("Mistaken");
}

#[test]
fn only_the_current_folder_counts_and_a_flag_wins() {
    let job = job();
    let file = format!("public/{}", record(days_ago(1), 1));
    let below = job
        .command(&format!("verify ../{file} --offline"))
        .current_dir(job.path("input"))
        .output()
        .unwrap();
    assert_eq!(below.status.code(), Some(4));
    assert!(String::from_utf8_lossy(&below.stdout).contains("trusted: vet402"));
    job.run(&format!("verify {file} --offline --deployment vet402"))
        .exits(4)
        .says("has it built in");
    job.write("observation-roots.toml", "broken");
    job.run(&format!("verify {file}"))
        .exits(2)
        .says("observation-roots.toml");
    job.run(&format!("verify {file} --deployment deployment.json"))
        .exits(0)
        .says("from deployment.json")
        .omits("tempo")
        .omits("offer");
    Shell::new()
        .run("audit --offline")
        .exits(2)
        .says("name the public folder");
}

#[test]
fn publishing_by_hand_keeps_back_what_the_config_withholds() {
    let (job, day) = (Shell::new(), days_ago(1));
    job.run("new .").exits(0).says("none yet");
    let config = job.read("observation-roots.toml");
    job.write(
        "observation-roots.toml",
        format!("{config}withhold = ['{}']", id(day, 1)),
    );
    for command in [
        &format!("build input/{day}.jsonl --day {day}"),
        "anchor --send",
        "publish",
    ] {
        job.run(command).exits(0);
    }
    let is_public = |sequence| {
        job.path(format!("public/{}", record(day, sequence)))
            .exists()
    };
    assert_eq!([1, 2].map(is_public), [false, true]);
}

#[test]
fn new_names_the_signer_after_the_contacts_site_and_never_after_an_e_mail_domain() {
    let signed = job().json(&format!("public/{}", record(days_ago(1), 1)));
    assert_eq!(signed["observer"]["id"], "did:web:acme.example#key-1");
    assert_eq!(signed["contact"], "https://acme.example/disputes");
    let shell = Shell::new();
    shell
        .run("new 'Blue Shop' --contact kim@mail.example")
        .exits(0);
    let config = shell.read("Blue Shop/observation-roots.toml");
    assert!(
        config.contains("did:web:blue-shop.invalid") && config.contains("mailto:kim@mail.example")
    );
    assert_eq!(shell.json("Blue Shop/deployment.json")["name"], "Blue Shop");
    shell
        .run("new other -u http://127.0.0.1:9 --contact kim@mail.example")
        .exits(2)
        .says("on a cluster");
}
