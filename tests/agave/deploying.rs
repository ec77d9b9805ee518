//! Takes an empty validator all the way to an audited log.

use std::{
    collections::HashSet,
    fs,
    process::Stdio,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use observation_roots_sdk::PROGRAM_BYTES;

use crate::support::{
    node::{Node, Reply, forward},
    publisher::Publisher,
    repository,
    validator::{Validator, wait_until},
};

#[test]
#[ignore = "needs a validator"]
fn the_manual_works_word_for_word() {
    let validator = Validator::start(false);
    let shell = Publisher::uninitialized(&validator.url, validator.payer.insecure_clone());
    fs::remove_file(shell.path("observer.key")).unwrap();
    shell.copy(repository("examples").to_str().unwrap(), "examples");
    shell
        .follow("docs/deploying.md", &[("URL", &validator.url)])
        .exits(0)
        .says("17 of 17 steps held");
    let logs = shell.follow("docs/logs.md", &[]).exits(0).stdout;
    assert_eq!(
        logs.lines()
            .filter(|line| line.starts_with("verified"))
            .count(),
        4,
        "{logs}"
    );
}

#[test]
#[ignore = "needs a validator"]
fn a_killed_upload_goes_on_where_it_stopped() {
    const LANDED: usize = 100;
    let validator = Validator::start(false);
    let shell = Publisher::uninitialized(&validator.url, validator.payer.insecure_clone());
    shell.new_keypair("program.json");
    let deploy = |url: &str| {
        format!(
            "deploy --program-keypair program.json -k payer.json -u {url} --out deployment.json --json"
        )
    };
    let cost = || shell.run(&deploy(&validator.url)).exits(3).json()["cost"].take();
    let whole = cost();

    let sent = Arc::new(Mutex::new(HashSet::new()));
    let url = validator.url.clone();
    let refused = Arc::new(AtomicUsize::new(0));
    let count = refused.clone();
    let proxy = Node::start(move |call| {
        if call.method() == "sendTransaction" {
            let mut sent = sent.lock().unwrap();
            sent.insert(call.body["params"][0].to_string());
            if sent.len() > LANDED {
                count.fetch_add(1, SeqCst);
                return Reply::status(503);
            }
        }
        Reply::body(forward(&url, &call.body).unwrap_or_default().to_string())
    });
    let mut upload = shell
        .command(&format!("{} --send", deploy(&proxy.url)))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| refused.load(SeqCst) > 0);
    upload.kill().unwrap();
    upload.wait().unwrap();
    assert!(!shell.path("deployment.json").exists());

    let rest = cost();
    assert!(rest["fee"].as_u64() < whole["fee"].as_u64());
    assert!(rest["rent"].as_u64().unwrap() * 100 < whole["rent"].as_u64().unwrap());
    let resent = Arc::new(Mutex::new(HashSet::new()));
    let (url, log) = (validator.url.clone(), resent.clone());
    let counter = Node::start(move |call| {
        if call.method() == "sendTransaction" {
            log.lock()
                .unwrap()
                .insert(call.body["params"][0].to_string());
        }
        Reply::body(forward(&url, &call.body).unwrap_or_default().to_string())
    });
    shell
        .run(&format!("{} --send", deploy(&counter.url)))
        .exits(0);
    assert!(resent.lock().unwrap().len() < PROGRAM_BYTES.len().div_ceil(940));
    shell
        .act("conformance")
        .exits(3)
        .says("the deployed bytes are the file's");
}
