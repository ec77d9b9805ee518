//! The TypeScript client and the migration, which know nothing but `idl/`.

use std::{fs, process::Command};

use observation_roots_sdk::{Record, Signer};

use crate::support::{
    SAMPLE, publisher::Publisher, repository, shell::Ran, typescript, validator::Validator,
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
    let client = |content_hash: String| {
        run(typescript("examples/client.ts")
            .arg(repository("tests/fixtures/record.json"))
            .arg(content_hash))
    };
    client(record.content_hash().to_string())
        .exits(0)
        .says(&format!("20261224 13 notDelivered {}", record.digest()));
    client(record.digest().to_string())
        .exits(1)
        .says("NotInRoot");
}
