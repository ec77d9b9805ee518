//! Interrupts anchoring everywhere, in every way, and then in seeded combinations.

use std::fs;

use super::*;
use crate::Status;

const FAULTS: [Fault; 13] = {
    use Fault::*;
    [
        KilledBefore,
        KilledAfter,
        NoService,
        ReplyLost,
        Lag,
        PrunedHistory,
        NullStatuses,
        Dropped,
        Delayed,
        Failed,
        Expiry,
        FullDisk,
        Rival,
    ]
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Together,
    MemoAlone,
    /// The memo has landed, and this folder does not know.
    AccountAlone,
}

fn start(way: Way) -> World {
    let (world, summary) = with_a_day();
    if way == Way::AccountAlone {
        world.land(&world.sign(&world.payer, &[world.memo(&summary)]));
        // This makes it a folder of vet402's scripts, whose search for a memo has to be complete.
        for name in ["build.json", "sources.json"] {
            fs::remove_file(world.folder(day()).file(name)).unwrap();
        }
    }
    world
}

/// One process under a plan. Returns its chain, which may still hold a delayed transaction.
fn run(world: &World, way: Way, mut plan: Plan, options: &AnchorOptions) -> Faulty {
    // Two copies that both send the memo alone can race: that is the stated limit of `memo_only`.
    if way != Way::MemoAlone && plan.faults.values().any(|fault| *fault == Fault::Rival) {
        let rival = world.twin();
        plan.rival = Some(Box::new(move || {
            drop(rival.resume(Plan::default(), &sending()))
        }));
    }
    let chain = Faulty::new(world.sandbox.clone(), plan);
    let client = world.client_with(chain.clone());
    let options = AnchorOptions {
        memo_only: way == Way::MemoAlone,
        ..options.clone()
    };
    let report = chain.run(|| client.resume(&world.work(), world.keys(), &options));
    let status = report.map(|report| report.unwrap().status);
    assert!(
        status < Some(Status::Conflict),
        "a fault was taken for a contradiction"
    );
    assert_sound(world);
    chain
}

fn assert_sound(world: &World) {
    let memos = world.memos(day());
    assert!(memos.len() <= 1, "a second memo");
    assert!(
        world
            .named_memos()
            .iter()
            .flatten()
            .all(|named| memos.contains(named)),
        "a wrong transaction"
    );
    for file in fs::read_dir(world.folder(day()).path)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if file
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            assert!(
                serde_json::from_slice::<serde_json::Value>(&fs::read(&file).unwrap()).is_ok(),
                "{file:?} is torn"
            );
        }
    }
}

fn assert_recovers(world: &World, earlier: &[Faulty]) {
    let report = world.resume(Plan::default(), &sending());
    assert_eq!(report.state, crate::State::Anchored, "{report:?}");
    earlier.iter().for_each(Faulty::deliver_late);
    world.assert_anchored_once();
    assert!(world.folder(day()).receipt().unwrap().is_some());
}

fn interrupt_everywhere(way: Way) {
    let start = start(way);
    let events = run(&start.fork(), way, Plan::default(), &sending()).events();
    assert!(events > 25, "only {events} writes and calls were counted");
    for event in 0..events {
        for fault in FAULTS {
            println!("{fault:?} at {event}");
            let world = start.fork();
            let chain = run(&world, way, Plan::at(event, fault), &sending());
            assert_recovers(&world, &[chain]);
        }
    }
}

#[test]
fn memo_and_account_survive_every_fault_at_every_point() {
    interrupt_everywhere(Way::Together);
}

#[test]
fn a_memo_alone_survives_every_fault_at_every_point() {
    interrupt_everywhere(Way::MemoAlone);
}

#[test]
fn an_account_alone_survives_every_fault_at_every_point() {
    interrupt_everywhere(Way::AccountAlone);
}

fn mixed_schedules(seeds: std::ops::Range<u64>) {
    let starts = [Way::Together, Way::MemoAlone, Way::AccountAlone].map(|way| (way, start(way)));
    for seed in seeds {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let (way, start) = &starts[[0, 0, 1, 2][random.usize(..4)]];
        let world = start.fork();
        let mut chains = Vec::<Faulty>::new();
        let mut has_gone_alone = false;
        for _ in 0..random.usize(1..=3) {
            let faults = (0..random.usize(1..=6))
                .map(|_| (random.usize(..45), FAULTS[random.usize(..FAULTS.len())]));
            let mut plan = Plan {
                faults: faults.collect(),
                ..Plan::default()
            };
            // An operator may try both ways on one folder.
            let way = if *way == Way::MemoAlone && random.bool() {
                Way::Together
            } else {
                *way
            };
            has_gone_alone |= way == Way::MemoAlone;
            plan.faults
                .retain(|_, fault| !(has_gone_alone && *fault == Fault::Rival));
            let options = [
                sending(),
                sending(),
                without_waiting(),
                AnchorOptions::default(),
            ];
            chains.push(run(&world, way, plan, &options[random.usize(..4)]));
            match random.usize(..3) {
                0 => world.let_attempts_expire(),
                1 => chains.iter().for_each(Faulty::deliver_late),
                _ => {}
            }
        }
        assert_recovers(&world, &chains);
    }
}

#[test]
fn the_first_500_mixed_schedules() {
    mixed_schedules(0..500);
}

#[test]
#[ignore = "takes minutes"]
fn the_second_500_mixed_schedules() {
    mixed_schedules(500..1_000);
}
