//! Anchoring has its own, wider tests. These add building, publishing, rebuilding and alerts.

use std::{collections::BTreeMap, fs};

use observation_roots_core::{
    primitives::Day,
    public::{DayListing, Index},
};
use serde_json::json;

use super::{
    faults::{Fault, Faulty, Plan},
    world::{World, days_ago, observation, sending},
};
use crate::{Job, PublishOptions, Signature, Status, io::WriteFile, publish};

fn run(world: &World, plan: Plan) -> (Faulty, Option<Status>) {
    let job = Job::read(world.path("job.toml")).unwrap();
    let chain = Faulty::new(world.sandbox.clone(), plan);
    let client = world.client_with(chain.clone());
    let status = chain.run(|| match job.run(&client, world.keys(), true) {
        Ok(report) => report.status,
        Err(error) => error.status(),
    });
    (chain, status)
}

/// A job from two days ago. A day before its first spares each run a long search for the last account.
fn job(more: &str) -> World {
    let world = World::new();
    world.build(days_ago(3), 1);
    world
        .client()
        .anchor(&world.work(), world.keys(), &sending())
        .unwrap();
    world
        .deployment
        .write(world.path("deployment.json"))
        .unwrap();
    world
        .observer
        .key
        .in_memory()
        .unwrap()
        .write(world.path("observer.key"))
        .unwrap();
    configure(&world, more);
    world
}

fn configure(world: &World, more: &str) {
    let config = format!(
        "version = 1\ndeployment = 'deployment.json'\ndir = 'work'\nout = 'public'\ninput = '{{day}}.jsonl'\n\
         first_day = {}\nobserver_key = 'observer.key'\nobserver_id = 'did:web:observer.example'\n{more}",
        days_ago(2)
    );
    fs::write(world.path("job.toml"), config).unwrap();
}

/// Writes a delivered purchase, a failed one, and `more`.
fn write_input(world: &World, day: Day, more: &str) {
    let mut failure = observation(day, 1);
    failure["response"]["status"] = 503.into();
    failure["seller"] = "seller.example".into();
    let rows = format!("{}\n{failure}\n{more}\n", observation(day, 0));
    fs::write(world.path(&format!("{day}.jsonl")), rows).unwrap();
}

/// The bytes of every listed record, by its number.
fn listed_records(world: &World) -> BTreeMap<u64, Vec<u8>> {
    let read = |name: &str| fs::read(world.path("public").join(name)).unwrap();
    let index = Index::parse(&read("index.json")).unwrap();
    let mut records = index.records;
    for entry in &index.days {
        assert_eq!(
            Vec::from_iter(
                entry
                    .anchor
                    .tx
                    .iter()
                    .map(|memo| memo.parse::<Signature>().unwrap())
            ),
            world.memos(entry.day)
        );
        assert!(entry.program_root.is_some());
        if entry.listing.is_some() {
            let listing = DayListing::named_by(entry, &read(&DayListing::file(entry.day)));
            records.extend(listing.ok().unwrap().records);
        }
    }
    records
        .iter()
        .map(|listed| (listed.sequence, read(&listed.file)))
        .collect()
}

/// Interrupts a run at each write and call in turn, runs the job again, and has `check` judge that.
fn interrupt_everywhere(start: &World, faults: &[Fault], check: impl Fn(&World)) {
    let events = run(&start.fork(), Plan::default()).0.events();
    assert!(events > 40, "only {events} writes and calls were counted");
    for event in 0..events {
        for &fault in faults {
            println!("{fault:?} at {event}");
            let world = start.fork();
            assert!(run(&world, Plan::at(event, fault)).1 < Some(Status::Conflict));
            assert_eq!(run(&world, Plan::default()).1, Some(Status::Done));
            // Publishing by hand checks every listed file, and refuses any other.
            let again = publish(
                &world.work(),
                &world.path("public"),
                &world.deployment,
                &PublishOptions::default(),
            );
            assert_eq!(again.unwrap().added, 0);
            check(&world);
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn new_days_and_their_alerts_survive_an_interruption_at_every_write_and_call() {
    let start = job("on_bad_row = 'set-aside'\nnotify = 'cat >>alerts'");
    write_input(&start, days_ago(2), "{bad");
    write_input(
        &start,
        days_ago(1),
        &observation(days_ago(2), 9).to_string(),
    );
    interrupt_everywhere(
        &start,
        &[Fault::KilledAfter, Fault::FullDisk, Fault::NoService],
        |world| {
            assert!(listed_records(world).into_keys().eq([1, 2, 4, 5]));
            let alerts = fs::read_to_string(world.path("alerts")).unwrap();
            for news in [
                // One of those is in the next day's file.
                format!("{} is anchored with 3 records", days_ago(2)),
                format!("{}: set 1 row aside", days_ago(2)),
                format!("{} is anchored", days_ago(1)),
            ] {
                assert!(alerts.contains(&news), "{news} is not in {alerts}");
            }
        },
    );
}

/// A job that has published both its days.
fn finished_job() -> World {
    let world = job("");
    for day in [2, 1].map(days_ago) {
        write_input(&world, day, "");
    }
    assert_eq!(run(&world, Plan::default()).1, Some(Status::Done));
    world
}

#[test]
#[ignore = "takes minutes"]
fn a_rebuild_survives_an_interruption_at_every_write_and_call() {
    let start = finished_job();
    let records = listed_records(&start);
    fs::remove_dir_all(start.path("public")).unwrap();
    fs::remove_dir_all(start.folder(days_ago(1)).path).unwrap();
    let damaged = start.folder(days_ago(2));
    fs::write(damaged.record_path(damaged.ids().unwrap()[1]), "").unwrap();
    interrupt_everywhere(&start, &[Fault::KilledAfter, Fault::FullDisk], |world| {
        assert!(listed_records(world) == records);
    });
}

#[test]
fn a_takeover_with_a_release_and_a_split_survives_an_interruption_at_every_write_and_call() {
    let start = finished_job();
    let records = listed_records(&start);
    // The first release wrote none of these.
    for day in [3, 2, 1].map(days_ago) {
        for name in ["checked.json", "published.json", "digests.json"] {
            fs::remove_file(start.folder(day).file(name)).unwrap();
        }
    }
    fs::remove_dir_all(start.path("work/private")).unwrap();
    let told = json!({"sellers": [{"seller": "seller.example", "notifiedAt": days_ago(1)}]});
    fs::write(start.path("public/notified.json"), told.to_string()).unwrap();
    configure(
        &start,
        &format!("listings = true\nwithhold = ['obs_{}_000005']", days_ago(1)),
    );
    interrupt_everywhere(&start, &[Fault::KilledAfter, Fault::FullDisk], |world| {
        let mut now = listed_records(world);
        assert!(now.remove(&3).is_some() && now == records);
    });
}
