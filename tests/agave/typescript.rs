//! The TypeScript client, the migration, the page and the recorder.

use std::{fs, process::Command};

use observation_roots_sdk::{Record, Signer};

use crate::support::{
    SAMPLE,
    publisher::Publisher,
    repository,
    shell::{COMMAND, Ran},
    typescript,
    validator::Validator,
};

/// Stands in for the script that `anchor migrate` writes, and starts with `npm run ts-node`.
const MIGRATE: &str = r#"
import { AnchorProvider } from "@anchor-lang/core";
require(`${process.cwd()}/migrations/deploy.ts`)(AnchorProvider.env());
"#;

#[test]
#[ignore = "needs a validator and npm"]
fn it_initializes_posts_a_root_and_verifies_a_record() {
    let validator = Validator::with_program();
    let shell = Publisher::uninitialized(&validator.url, validator.payer.insecure_clone());
    let run = |command: &mut Command| {
        command
            .env("ANCHOR_PROVIDER_URL", &validator.url)
            .env("ANCHOR_WALLET", shell.path("payer.json"));
        Ran::from(command.output().unwrap())
    };

    let host = concat!(env!("CARGO_TARGET_TMPDIR"), "/migrate.ts");
    fs::write(host, MIGRATE).unwrap();
    let mut migrate = Command::new("npm");
    migrate
        .args(["run", "--no-update-notifier", "ts-node", host])
        .current_dir(repository(""));
    for _ in 0..2 {
        run(&mut migrate)
            .exits(0)
            .says(&format!("is {}", validator.payer.pubkey()));
    }
    let other = shell.new_keypair("other.json").to_string();
    run(migrate.env("POSTING_KEY", other))
        .exits(1)
        .says("already initialized");
    shell
        .run(&format!(
            "init -u {} -k payer.json --out deployment.json",
            validator.url
        ))
        .exits(0)
        .says("already");

    let record = Record::parse(SAMPLE.as_bytes()).unwrap();
    let client = |text: &str| {
        shell.write("record.json", text);
        run(typescript("examples/client.ts")
            .args([shell.path("record.json"), shell.path("deployment.json")]))
    };
    client(SAMPLE)
        .exits(0)
        .says(&format!("20261224 13 notDelivered {}", record.digest()));
    client(&SAMPLE.replace("HTTP 503", "HTTP 504"))
        .exits(1)
        .says("NotInRoot");
}

/// The same tests as against a sandbox, with their publisher on the validator.
#[test]
#[ignore = "needs a validator, npm and Chromium"]
fn the_page_works_against_a_validator() {
    playwright(&["page-", "--project", "chromium"]);
}

/// It takes a validator of its own, since the tests' publisher anchors the same days again.
#[test]
#[ignore = "needs a validator, npm and Firefox"]
fn the_page_works_against_a_validator_in_firefox() {
    playwright(&["page-", "--project", "firefox"]);
}

#[test]
#[ignore = "needs a validator and npm"]
fn the_recorder_works_with_payments_on_a_validator() {
    playwright(&["recorder-endings", "--grep", "on Solana"]);
}

fn playwright(filters: &[&str]) {
    let validator = Validator::with_program();
    let shell = Publisher::uninitialized(&validator.url, validator.payer.insecure_clone());
    let playwright = Command::new("npm")
        .args(["test", "--"])
        .args(filters)
        .current_dir(repository(""))
        .env("OBSERVATION_ROOTS_COMMAND", COMMAND)
        .env("TEST_VALIDATOR_URL", &validator.url)
        .env("TEST_VALIDATOR_PAYER", shell.path("payer.json"))
        .output();
    Ran::from(playwright.unwrap()).exits(0).says(" passed");
}
