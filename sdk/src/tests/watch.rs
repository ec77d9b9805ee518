use std::{collections::BTreeSet, fs, path::Path};

use observation_roots_core::primitives::sha256_hex;
use serde_json::Value;

use super::{
    faults::{Fault, Faulty, Plan},
    world::{World, days_ago},
};
use crate::{AsyncVerifier, Role, SendOptions, Status, Verifier, VerifyOptions, WatchOptions};

fn pass(world: &World, plan: Plan) -> (Faulty, Option<Status>) {
    let chain = Faulty::new(world.sandbox.clone(), plan);
    let verifier = AsyncVerifier::with_transport(
        chain.clone(),
        world.deployment.clone(),
        VerifyOptions::default(),
    );
    let verifier = Verifier::from(verifier.unwrap());
    let options = WatchOptions {
        payers: vec!["buyer".to_owned()],
        notify: Some(format!("cat >>'{}'", world.path("alerts").display())),
        ..WatchOptions::default()
    };
    let source = world.path("public").as_path().into();
    let status =
        chain.run(
            || match verifier.watch(&source, &world.path("state"), &options, |_| ()) {
                Ok(watched) => watched.report.status,
                Err(error) => error.status(),
            },
        );
    (chain, status)
}

/// The kind, the day and the record of every alert that the command has had.
fn told(world: &World) -> BTreeSet<String> {
    let sent = fs::read_to_string(world.path("alerts")).unwrap_or_default();
    let batches = sent
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let alerts = batches.flat_map(|batch| batch["alerts"].as_array().unwrap().clone());
    alerts
        .map(|alert| format!("{} {} {}", alert["kind"], alert["day"], alert["record"]))
        .collect()
}

/// The bytes of every file of evidence.
fn evidence(world: &World) -> BTreeSet<Vec<u8>> {
    fn below(path: &Path) -> Vec<Vec<u8>> {
        match fs::read_dir(path) {
            Ok(entries) => entries
                .flat_map(|entry| below(&entry.unwrap().path()))
                .collect(),
            Err(_) => vec![fs::read(path).unwrap()],
        }
    }
    BTreeSet::from_iter(below(&world.path("state/evidence")))
}

/// Since its watch's first pass, this publisher has done one of everything. Beside it come
/// both versions of each record that it has changed.
fn eventful() -> (World, BTreeSet<Vec<u8>>) {
    let world = World::new();
    for ago in [3, 2] {
        world.publish_day(days_ago(ago), 2);
    }
    assert_eq!(pass(&world, Plan::default()).1, Some(Status::Verified));
    fs::remove_file(world.path("alerts")).unwrap();

    let [altered, rewritten] = [3, 2].map(|ago| world.records(days_ago(ago))[0].id);
    let client = world.client();
    let sending = SendOptions::sending();
    client
        .retract(
            rewritten,
            &world.work(),
            "Our fault.",
            &world.payer,
            &sending,
        )
        .unwrap();
    world.publish_day(days_ago(1), 1);
    let heir = solana_keypair::Keypair::new();
    let address = crate::Signer::pubkey(&heir);
    world.sandbox.set_balance(address, 1_000_000_000);
    client
        .propose(Role::Posting, Some(address), &world.payer, &sending)
        .unwrap();
    client.accept(Role::Posting, &heir, &sending).unwrap();

    let edit = |name: &str, from: &str, to: &str| {
        let path = world.path("public").join(name);
        let before = fs::read_to_string(&path).unwrap();
        let after = before.replace(from, to);
        fs::write(path, &after).unwrap();
        [before, after].map(String::into_bytes)
    };
    let forgery = edit(&altered.public_file(), "\"1000\"", "\"1\"");
    let respelling = edit(&rewritten.public_file(), "\n", "\n ");
    edit(
        "index.json",
        &sha256_hex(&respelling[0]),
        &sha256_hex(&respelling[1]),
    );
    (world, forgery.into_iter().chain(respelling).collect())
}

#[test]
#[ignore = "takes minutes"]
fn no_alert_and_no_evidence_is_lost_to_an_interruption_at_any_write_or_call() {
    let (start, versions) = eventful();
    let undisturbed = start.fork();
    let events = pass(&undisturbed, Plan::default()).0.events();
    assert!(events > 40, "only {events} writes and calls were counted");
    let due = told(&undisturbed);
    let kinds = Vec::from_iter(due.iter().map(|alert| alert.split('"').nth(1).unwrap()));
    assert_eq!(
        kinds,
        [
            "contradiction",
            "contradiction",
            "fault",
            "posting-key-changed",
            "record",
            "retraction"
        ]
    );

    for event in 0..events {
        for fault in [Fault::KilledBefore, Fault::FullDisk, Fault::NoService] {
            println!("{fault:?} at {event}");
            let world = start.fork();
            let interrupted = pass(&world, Plan::at(event, fault)).1;
            assert!(interrupted.is_none_or(|status| status.exit_code() != 0));
            assert_eq!(pass(&world, Plan::default()).1, Some(Status::Invalid));
            assert_eq!(told(&world), due);
            assert!(evidence(&world).is_superset(&versions));

            fs::remove_file(world.path("alerts")).unwrap();
            pass(&world, Plan::default());
            assert_eq!(told(&world), BTreeSet::new());
        }
    }
}
