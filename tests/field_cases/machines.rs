//! Files, keys and checkouts as real machines have them.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use base64::prelude::*;
use observation_roots_sdk::{Client, Deployment, Endpoint, ReadFile};
use serde_json::{Value, json};
use wait4::Wait4;

use super::{id, published};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, record},
    shell::Ran,
};

#[test]
fn a_checkout_that_changes_line_ends_leaves_the_public_folder_whole() {
    let (publisher, _) = published(2);
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        git.args(arguments.split(' '))
            .current_dir(publisher.path("."));
        Ran::from(git.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap()).exits(0);
    };
    git("init public");
    git("-C public add .");
    git("-C public commit -m records");
    git("clone -c core.autocrlf=true public clone");
    publisher.ask("audit clone").exits(0);
}

#[test]
fn changed_line_ends_are_named_by_an_audit_and_mended_by_the_job() {
    let (publisher, day) = published(2);
    for name in [
        record(day, 1),
        format!("{day}/digests.json"),
        "index.json".to_owned(),
    ] {
        let name = format!("public/{name}");
        publisher.write(&name, publisher.read(&name).replace('\n', "\r\n"));
    }
    publisher
        .ask("audit public")
        .exits(4)
        .says("line ends")
        .omits("altered");
    publisher.configure(day, "");
    publisher.run("run --send").exits(0).says("line ends");
    publisher.ask("audit public").exits(0);
}

#[test]
fn an_observer_key_may_be_read_by_its_group_and_by_nobody_else() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    for (mode, code) in [(0o444, 2), (0o660, 2), (0o440, 0)] {
        fs::set_permissions(
            publisher.path("observer.key"),
            fs::Permissions::from_mode(mode),
        )
        .unwrap();
        publisher
            .build_rows(day, [super::row(day, 0, |_| ())])
            .exits(code);
    }
}

#[test]
fn a_did_document_is_read_in_each_usual_form() {
    let (publisher, day) = published(1);
    let secret: secp256k1::SecretKey = publisher.read("observer.key").trim()[2..].parse().unwrap();
    let key = secret.public_key(secp256k1::SECP256K1);
    let point = key.serialize_uncompressed();
    let [x, y] = [&point[1..33], &point[33..]].map(|half| BASE64_URL_SAFE_NO_PAD.encode(half));
    let jwk = json!({"kty": "EC", "crv": "secp256k1", "x": x, "y": y});
    let multibase = format!(
        "z{}",
        bs58::encode([&[0xe7, 1], &key.serialize()[..]].concat()).into_string()
    );
    let account = format!("eip155:1:{}", publisher.observer);
    let verify = |mut method: Value| {
        method["id"] = "#1".into();
        publisher.write(
            "did.json",
            json!({"id": "did:web:observer.example", "verificationMethod": [method]}).to_string(),
        );
        publisher.ask(&format!("verify public/{} --did did.json", record(day, 1)))
    };
    for (method, code) in [
        (json!({"publicKeyJwk": jwk}), 0),
        (json!({"publicKeyMultibase": multibase}), 0),
        (json!({"publicKeyHex": hex::encode(point)}), 0),
        (json!({"ethereumAddress": publisher.observer}), 0),
        (
            json!({"publicKeyJwk": {"kty": "OKP", "crv": "Ed25519", "x": x}}),
            4,
        ),
        (
            json!({"blockchainAccountId": account, "revoked": format!("{day}T12:00:00Z")}),
            1,
        ),
        (
            json!({"blockchainAccountId": account, "expires": "2020-01-01T00:00:00Z"}),
            1,
        ),
        (json!({"blockchainAccountId": account, "revoked": true}), 4),
        (
            json!({"blockchainAccountId": account, "revoked": "2900-01-01T00:00:00Z"}),
            0,
        ),
    ] {
        verify(method).exits(code);
    }
}

/// A child's peak memory starts from its parent's, so this runs the calling test again in a process
/// that does nothing else. It gives `true` in that process.
fn is_alone_in_its_process() -> bool {
    const MARK: &str = "TEST_IS_ALONE";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let again = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(MARK, "1")
        .output();
    crate::support::shell::Ran::from(again.unwrap())
        .exits(0)
        .says("1 passed");
    false
}

#[test]
fn a_hostile_file_is_refused_in_memory_near_its_size() {
    if !is_alone_in_its_process() {
        return;
    }
    let (publisher, day) = published(1);
    let filler = format!("[{}[0]]", "[0],".repeat(2_500_000));
    let start = r#"{"kind": "vet402-observation-records", "version": 0, "policy": "", "notifiedSellers": 0"#;
    let audit = "audit hostile.json --offline";
    let build = format!("build hostile.json --dir other --day {day}");
    for (contents, command) in [
        (filler.clone(), audit),
        (
            format!(r#"{start}, "days": {filler}, "records": []}}"#),
            audit,
        ),
        (
            format!(r#"{start}, "days": [{{"day": {filler}}}], "records": []}}"#),
            audit,
        ),
        (format!(r#"{{"kind": {filler}}}"#), audit),
        (
            format!(r#"{{"version": 1, "sellers": {filler}}}"#),
            "publish --dir work --out public --sellers hostile.json",
        ),
        (filler.clone(), &build),
    ] {
        publisher.write("hostile.json", contents);
        let mut command = publisher.command(&format!("{command} --deployment deployment.json"));
        let used = command
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
            .wait4()
            .unwrap();
        assert_eq!(used.status.code(), Some(2), "{command:?}");
        assert!(
            used.rusage.maxrss < 150_000_000,
            "{command:?} took {} bytes",
            used.rusage.maxrss
        );
    }
}

#[test]
fn every_command_gives_up_on_a_silent_peer() {
    let (publisher, day) = published(1);
    // It would answer within the default timeout, so only a command that gives up reports silence.
    let slow = Node::start(|_| {
        std::thread::sleep(std::time::Duration::from_secs(6));
        Reply::status(400)
    });
    let url = &slow.url;
    publisher.new_keypair("program.json");
    publisher.write("program.so", observation_roots_sdk::PROGRAM_BYTES);
    for command in [
        format!("init -u {url} -k payer.json --out new.json"),
        format!(
            "deploy program.so --program-keypair program.json -u {url} -k payer.json --out new.json"
        ),
        format!("export {} --dir {url}", id(day, 1)),
        format!("audit {url} --deployment deployment.json"),
    ] {
        publisher
            .run(&format!("{command} --rpc-timeout 1"))
            .exits(4)
            .says("no answer in time");
    }
}

#[test]
fn a_root_whose_numbers_start_at_zero_is_not_posted() {
    let publisher = Publisher::in_sandbox();
    let post = format!(
        "post-root --day {} --root 0x{} --count 1 --seq 0-0 --observer {} --send",
        days_ago(1),
        "5".repeat(64),
        publisher.observer
    );
    publisher.act(&post).exits(2).says("start at 1");
}

#[test]
fn one_sandbox_can_be_open_twice_in_a_process() {
    let (publisher, day) = published(1);
    let deployment = Deployment::read(publisher.path("deployment.json")).unwrap();
    let open = |folder: &str| {
        let endpoint: Endpoint = format!("sandbox:{}", publisher.path(folder).display())
            .parse()
            .unwrap();
        Client::new(&endpoint, deployment.clone()).unwrap()
    };
    let clients = [open("chain"), open("work/../chain")];
    assert_eq!(
        clients[0].posting_key().unwrap(),
        clients[1].posting_key().unwrap()
    );
    drop(clients);
    publisher
        .ask(&format!(
            "verify public/{} -u sandbox:./work/../chain",
            record(day, 1)
        ))
        .exits(0);
}

#[test]
fn a_did_document_may_come_through_a_pipe() {
    let (publisher, day) = published(1);
    let key = json!({"id": "#1", "ethereumAddress": publisher.observer});
    let document = json!({"id": "did:web:observer.example", "verificationMethod": [key]});
    let (reader, writer) = std::io::pipe().unwrap();
    serde_json::to_writer(writer, &document).unwrap();
    let file = record(day, 1);
    let mut command =
        publisher.command(&format!("verify public/{file} --offline --did /dev/stdin"));
    crate::support::shell::Ran::from(command.stdin(reader).output().unwrap()).exits(0);
}
