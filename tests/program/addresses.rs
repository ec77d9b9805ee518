//! The same bytes at two addresses.

use observation_roots::{LogKind, PostRootArgs};
use observation_roots_interface::{address, client::Program};
use observation_roots_sdk::{PROGRAM_BYTES, PROGRAM_ID, Pubkey};
use solana_program::instruction::Instruction;

use super::{bench::*, log::*};

#[test]
fn each_copy_works_and_takes_no_account_of_the_other() {
    let mut bench = Bench::deployed();
    let programs = [PROGRAM_ID, Pubkey::new_unique()];
    bench.0.add_program(programs[1], PROGRAM_BYTES).unwrap();
    bench.set_upgrade_authority(programs[1], Some(UPGRADER));
    let record = &first_records(1)[0];
    let root = PostRootArgs {
        day: DAY,
        root: tree_of(std::slice::from_ref(record)).root().0,
        count: 1,
        seq_start: 1,
        seq_end: 1,
        observer: [7; 20],
    };
    let taken = observation_roots::RetractArgs {
        digest: record.digest(),
        day: DAY,
        sequence: 1,
        reason_hash: [8; 32],
    };
    let steps_of = |program: Pubkey| {
        let (ours, log) = (Program(program), address::log(&program, &POSTER, "log"));
        [
            ours.initialize(UPGRADER, POSTER),
            ours.post_root(POSTER, &root),
            ours.verify(DAY, record, &[]),
            ours.propose_authority(UPGRADER, POSTER),
            ours.accept_authority(POSTER),
            ours.create_log(POSTER, POSTER, "log", LogKind::Observations, POSTER, POSTER),
            ours.post_log_root(log, POSTER, POSTER, &root),
            ours.verify_in_log(log, DAY, record, &[]),
            ours.retract(None, POSTER, POSTER, &taken, &[]),
            ours.retract(Some(log), POSTER, POSTER, &taken, &[]),
            ours.apply_retraction(Some(log), POSTER, DAY, &taken.digest),
        ]
    };
    let mut swaps = 0;
    for (first, second) in steps_of(programs[0]).into_iter().zip(steps_of(programs[1])) {
        let mut refuses_theirs = |bench: &mut Bench, own: &Instruction, other: &Instruction| {
            for (index, theirs) in other.accounts.iter().enumerate() {
                if theirs.pubkey != own.accounts[index].pubkey {
                    bench.refuse(own.clone().with(index, theirs.pubkey));
                    swaps += 1;
                }
            }
        };
        refuses_theirs(&mut bench, &first, &second);
        refuses_theirs(&mut bench, &second, &first);
        bench.pass(first);
        bench.pass(second);
    }
    assert_eq!(swaps, 48);
}
