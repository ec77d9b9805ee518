//! The instructions of the last release do what they did, and cost no more than it takes to look for a mark.

use observation_roots_sdk::{PROGRAM_BYTES, PROGRAM_ID};
use solana_account::Account;

use super::{bench::*, log::*, retract::*};
use crate::support::RELEASED_PROGRAM;

const UNITS_FOR_A_MARK: u64 = 40;

/// What one instruction took, returned, logged as events, and left in its accounts.
type Effects = (u64, Vec<u8>, Vec<String>, Vec<Option<Account>>);

pub fn running(program: &[u8]) -> Bench {
    let mut bench = Bench::deployed();
    bench.0.add_program(PROGRAM_ID, program).unwrap();
    bench.set_upgrade_authority(PROGRAM_ID, Some(UPGRADER));
    bench
}

fn every_instruction(program: &[u8]) -> Vec<Effects> {
    let records = first_records(5);
    let tree = tree_of(&records);
    let root = Root {
        root: tree.root().0,
        count: 5,
        range: [1, 5],
        ..Root::VALID
    };
    let document = Root {
        root: observation_roots::merkle::document_leaf(1, &[9; 32]),
        count: 1,
        range: [1, 1],
        observer: [0; 20],
        ..root
    };
    let [purchases, reviews] = ["purchases", "reviews"].map(|name| log_address(CREATOR, name));
    let ours = observation_roots_interface::client::Program(PROGRAM_ID);
    let role = observation_roots::LogRole::Authority;
    let instructions = [
        initialize(UPGRADER),
        post_root(root),
        verify(DAY, &records[2], &proof(&tree, 2)),
        ours.propose_authority(UPGRADER, STRANGER),
        ours.accept_authority(STRANGER),
        create_log("purchases", OBSERVATIONS),
        create_log("reviews", DOCUMENTS),
        post_log_root(purchases, root),
        post_log_root(reviews, document),
        verify_in_log(purchases, DAY, &records[2], &proof(&tree, 2)),
        verify_document(reviews, DAY, 1, [9; 32], &[]),
        ours.propose_log_role(purchases, OWNER, role, Some(STRANGER)),
        ours.accept_log_role(purchases, STRANGER, role),
    ];
    let mut bench = running(program);
    let effects = instructions.map(|instruction| {
        let run = bench.pass(instruction.clone());
        let events = run
            .logs
            .into_iter()
            .filter(|line| line.starts_with("Program data"));
        let written = instruction
            .accounts
            .iter()
            .filter(|account| account.is_writable);
        let accounts = written.map(|account| bench.0.get_account(&account.pubkey));
        (
            run.compute_units_consumed,
            run.return_data.data,
            events.collect(),
            accounts.collect(),
        )
    });
    effects.into()
}

#[test]
fn each_has_the_same_effects_for_hardly_more_units() {
    let pairs = every_instruction(RELEASED_PROGRAM)
        .into_iter()
        .zip(every_instruction(PROGRAM_BYTES));
    let mut dearer = Vec::new();
    for (number, (before, now)) in pairs.enumerate() {
        println!(
            "instruction {number}: {} units, and {} before",
            now.0, before.0
        );
        dearer.extend((now.0 > before.0 + UNITS_FOR_A_MARK).then_some(number));
        assert_eq!(
            (now.1, now.2, now.3),
            (before.1, before.2, before.3),
            "instruction {number}"
        );
    }
    assert_eq!(dearer, [] as [usize; 0]);
}

#[test]
fn the_release_is_another_program_and_has_no_retractions() {
    const UNKNOWN_INSTRUCTION: u32 = 101;
    let ask = retract(None, Taken::of(&records(1)[0]), &[]);
    assert_eq!(
        running(RELEASED_PROGRAM).refuse(ask.clone()),
        UNKNOWN_INSTRUCTION
    );
    assert_eq!(running(PROGRAM_BYTES).refuse(ask), NOT_INITIALIZED);
}
