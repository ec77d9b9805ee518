use std::fs;

use observation_roots_core::public::Index;

use super::{
    faults::{Fault, Faulty, Plan},
    world::{World, days_ago, sending},
};
use crate::{Job, Status};

fn run(world: &World, plan: Plan) -> (Faulty, Option<Status>) {
    let job = Job::read(world.path("job.toml")).unwrap();
    let chain = Faulty::new(world.sandbox.clone(), plan);
    let client = world.client_with(chain.clone());
    let status = chain.run(|| job.run(&client, world.keys(), true).unwrap().status);
    (chain, status)
}

/// Anchoring has its own, wider tests. This adds building, publishing and the steps between days.
#[test]
fn the_job_survives_an_interruption_at_every_write_and_call() {
    let start = World::new();
    // A day before the job's first spares each run a long search for the last account.
    start.build(days_ago(3), 1);
    start
        .client()
        .anchor(&start.work(), start.keys(), &sending())
        .unwrap();
    let days = [days_ago(2), days_ago(1)];
    days.iter().for_each(|&day| drop(start.write_input(day, 1)));
    start
        .deployment
        .write(start.path("deployment.json"))
        .unwrap();
    start
        .observer
        .key
        .write(start.path("observer.key"))
        .unwrap();
    let config = format!(
        "version = 1\ndeployment = 'deployment.json'\ndir = 'work'\nout = 'public'\ninput = '{{day}}.jsonl'\n\
         first_day = {}\nobserver_key = 'observer.key'\nobserver_id = 'did:web:observer.example'\n",
        days[0]
    );
    fs::write(start.path("job.toml"), config).unwrap();

    let events = run(&start.fork(), Plan::default()).0.events();
    assert!(events > 80, "only {events} writes and calls were counted");
    for event in 0..events {
        for fault in [Fault::KilledAfter, Fault::FullDisk, Fault::NoService] {
            println!("{fault:?} at {event}");
            let world = start.fork();
            assert!(run(&world, Plan::at(event, fault)).1 < Some(Status::Conflict));
            // Publishing again checks every listed file, and refuses any other.
            assert_eq!(run(&world, Plan::default()).1, Some(Status::Done));
            let index = Index::parse(&fs::read(world.path("public/index.json")).unwrap()).unwrap();
            assert_eq!(
                index
                    .records
                    .iter()
                    .map(|listed| listed.sequence)
                    .collect::<Vec<_>>(),
                [1, 2, 3]
            );
            for day in days {
                let listed = index.day(day).unwrap();
                let memos = world.memos(day);
                assert_eq!(memos.len(), 1);
                assert_eq!(listed.anchor.tx, Some(memos[0].to_string()));
                assert!(listed.program_root.is_some());
            }
        }
    }
}
