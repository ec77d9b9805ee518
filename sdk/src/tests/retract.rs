use std::fs;

use observation_roots_core::public::RetractionFile;

use super::{
    faults::{Fault, Faulty, Plan},
    world::{World, days_ago},
};
use crate::{Result, SendOptions, Status};

/// No memo can hold it, so only the working folder has it.
fn long(words: &str) -> String {
    words.repeat(900 / words.len())
}

fn retract(world: &World, plan: Plan, reason: &str) -> (Faulty, Option<Result<Status>>) {
    let id = world.records(days_ago(1))[0].id;
    let chain = Faulty::new(world.sandbox.clone(), plan);
    let client = world.client_with(chain.clone());
    let run = || {
        client.retract(
            id,
            &world.work(),
            reason,
            &world.payer,
            &SendOptions::sending(),
        )
    };
    let ended = chain.run(|| run().map(|retracted| retracted.submitted.status));
    (chain, ended)
}

#[test]
fn whichever_reason_lands_is_published_after_an_interruption_at_every_write_and_call() {
    let start = World::new();
    start.publish_day(days_ago(1), 2);
    let [first, second] = ["Our fault.", "Their fault."].map(long);
    let events = retract(&start.fork(), Plan::default(), &first).0.events();
    assert!(events > 15, "only {events} writes and calls were counted");
    let mut landed = [0; 2];
    for event in 0..events {
        for fault in [
            Fault::KilledAfter,
            Fault::FullDisk,
            Fault::ReplyLost,
            Fault::Delayed,
            Fault::Dropped,
            Fault::Lag,
        ] {
            println!("{fault:?} at {event}");
            let world = start.fork();
            retract(&world, Plan::at(event, fault), &first)
                .0
                .deliver_late();
            let has_landed_before = match retract(&world, Plan::default(), &second).1.unwrap() {
                Ok(Status::Done) => false,
                Err(error) if error.status() == Status::Conflict => true,
                other => panic!("{other:?}"),
            };
            landed[usize::from(has_landed_before)] += 1;
            world.publish();
            let id = world.records(days_ago(1))[0].id;
            let file = RetractionFile::parse(
                &fs::read(world.path("public").join(id.retraction_file())).unwrap(),
            );
            let due = if has_landed_before { &first } else { &second };
            assert_eq!(file.unwrap().reason.as_ref(), Some(due));
        }
    }
    assert!(landed.iter().all(|&count| count > 10), "{landed:?}");
}
