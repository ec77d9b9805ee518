//! The program itself refuses a retracted record.

use anchor_lang::system_program;
use observation_roots::{ObservationFields, merkle};
use observation_roots_sdk::{PROGRAM_BYTES, PROGRAM_ID, Pubkey};
use solana_program::instruction::Instruction;

use super::{bench::*, log::*, released::running, retract::*};
use crate::support::PASSING_PROGRAM;

const NOT_WRITABLE: u32 = 2000;
const WRONG_LOG: u32 = 6018;

fn apply(log: Option<Pubkey>, day: u32, digest: [u8; 32]) -> Instruction {
    let accounts = vec![
        readonly(retraction(log, digest)),
        writable(day_account(log, day)),
        payer(STRANGER),
        readonly(system_program::ID),
    ];
    instruction("961b7e64460371bc", (), accounts)
}

fn ask(log: Option<Pubkey>, record: &ObservationFields, proof: &[[u8; 32]]) -> Instruction {
    log.map_or(verify(DAY, record, proof), |log| {
        verify_in_log(log, DAY, record, proof)
    })
}

/// The same records in the original roots and in a log.
fn posted(program: &[u8], count: u64) -> (Bench, Vec<ObservationFields>, [Option<Pubkey>; 2]) {
    let mut bench = running(program);
    bench.pass(initialize(UPGRADER));
    let records = first_records(count);
    let log = bench.open_log("purchases", OBSERVATIONS);
    bench.post(DAY, &records);
    bench.post_to(log, DAY, &records);
    (bench, records, [None, Some(log)])
}

#[test]
fn in_whatever_order_records_are_retracted_just_those_are_refused() {
    let (mut bench, records, histories) = posted(PROGRAM_BYTES, 12);
    let tree = tree_of(&records);
    let mut rng = fastrand::Rng::with_seed(1);
    for log in histories {
        let before = bench.data(day_account(log, DAY));
        let mut order = Vec::from_iter(0..records.len());
        rng.shuffle(&mut order);
        for (done, &index) in order.iter().enumerate() {
            bench.pass(retract(
                log,
                Taken::of(&records[index]),
                &proof(&tree, index),
            ));
            for (other, record) in records.iter().enumerate() {
                let refusal = bench.run(ask(log, record, &proof(&tree, other))).err();
                assert_eq!(
                    refusal,
                    order[..=done].contains(&other).then_some(RETRACTED)
                );
            }
        }
        let after = bench.0.get_account(&day_account(log, DAY)).unwrap();
        assert_eq!(after.data[..before.len()], before);
        assert_eq!(
            after.lamports,
            bench
                .0
                .minimum_balance_for_rent_exemption(before.len() + 12 * 32)
        );
    }
}

#[test]
fn its_error_is_only_for_a_record_that_is_in_the_root() {
    let (mut bench, records, histories) = posted(PROGRAM_BYTES, 2);
    let sound = proof(&tree_of(&records), 0);
    for log in histories {
        bench.pass(retract(log, Taken::of(&records[0]), &sound));
        assert_eq!(bench.refuse(ask(log, &records[0], &[[7; 32]])), 6009);
        assert_eq!(bench.refuse(ask(log, &records[0], &[])), 6014);
    }
}

#[test]
fn a_retraction_cannot_leave_its_day_unmarked() {
    let (mut bench, records, _) = posted(PROGRAM_BYTES, 1);
    let mut unmarking = retract(None, Taken::of(&records[0]), &[]);
    unmarking.accounts[1].is_writable = false;
    assert_eq!(bench.refuse(unmarking), NOT_WRITABLE);
}

#[test]
fn anybody_applies_an_earlier_retraction_once_and_only_to_its_own_history() {
    let (mut bench, records, histories) = posted(PASSING_PROGRAM, 2);
    let (tree, digest) = (tree_of(&records), records[0].digest());
    for log in histories {
        bench.pass(retract(log, Taken::of(&records[0]), &proof(&tree, 0)));
    }
    bench.0.add_program(PROGRAM_ID, PROGRAM_BYTES).unwrap();
    let rogue = bench.open_log("rogue", OBSERVATIONS);
    bench.post_to(rogue, DAY, &records);
    bench.pass(retract(
        Some(rogue),
        Taken::of(&records[1]),
        &proof(&tree, 1),
    ));
    for log in histories {
        let (sound, day) = (apply(log, DAY, digest), day_account(log, DAY));
        let [forged_retraction, forged_day] =
            [retraction(log, digest), day].map(|it| bench.forge(it, STRANGER));
        for (instruction, error) in [
            (sound.clone().with(0, forged_retraction), WRONG_OWNER),
            (sound.clone().with(0, config()), WRONG_DISCRIMINATOR),
            (apply(log, DAY, records[1].digest()), NOT_INITIALIZED),
            (
                sound
                    .clone()
                    .with(0, retraction(Some(rogue), records[1].digest())),
                WRONG_LOG,
            ),
            (sound.clone().with(1, log_day(rogue, DAY)), WRONG_LOG),
            (sound.clone().with(1, forged_day), WRONG_OWNER),
            (
                sound.clone().with(1, log.unwrap_or(config())),
                WRONG_DISCRIMINATOR,
            ),
            (apply(log, DAY - 1, digest), NOT_INITIALIZED),
            (sound.clone().unsigned(2), NOT_A_SIGNER),
            (sound.clone().with(3, PROGRAM_ID), WRONG_PROGRAM_ID),
        ] {
            assert_eq!(bench.refuse(instruction), error);
        }
        bench.pass(ask(log, &records[0], &proof(&tree, 0)));
        bench.pass(sound.clone());
        let marked = bench.0.get_account(&day);
        bench.pass(sound);
        assert_eq!(bench.0.get_account(&day), marked);
        assert_eq!(
            bench.refuse(ask(log, &records[0], &proof(&tree, 0))),
            RETRACTED
        );
        bench.pass(ask(log, &records[1], &proof(&tree, 1)));
    }
}

#[test]
fn a_document_is_refused_on_each_day_that_its_retraction_is_applied_to() {
    let mut bench = Bench::deployed();
    let (log, digest) = (bench.open_log("reviews", DOCUMENTS), [9; 32]);
    for (day, sequence) in [(DAY - 1, 1), (DAY, 2)] {
        let root = merkle::document_leaf(sequence, &digest);
        bench.pass(post_log_root(
            log,
            Root {
                day,
                root,
                count: 1,
                range: [sequence; 2],
                observer: [0; 20],
            },
        ));
    }
    bench.pass(retract(
        Some(log),
        Taken {
            digest,
            day: DAY,
            sequence: 2,
            reason_hash: [0; 32],
        },
        &[],
    ));
    assert_eq!(
        bench.refuse(verify_document(log, DAY, 2, digest, &[])),
        RETRACTED
    );
    bench.pass(apply(Some(log), DAY - 1, digest));
    assert_eq!(
        bench.refuse(verify_document(log, DAY - 1, 1, digest, &[])),
        RETRACTED
    );
}

#[test]
fn a_hundred_thousand_marks_cost_a_neighbour_little() {
    let (mut bench, records, _) = posted(PROGRAM_BYTES, 2);
    let tree = tree_of(&records);
    let neighbour = verify(DAY, &records[1], &proof(&tree, 1));
    let unmarked = bench.pass(neighbour.clone()).compute_units_consumed;
    let mut day = bench.0.get_account(&day_root(DAY)).unwrap();
    day.data
        .extend((0..100_000_u32).flat_map(|n| (n * 42_000).to_be_bytes().repeat(8)));
    day.lamports = bench.0.minimum_balance_for_rent_exemption(day.data.len());
    bench.0.set_account(day_root(DAY), day).unwrap();
    bench.pass(retract(None, Taken::of(&records[0]), &proof(&tree, 0)));
    assert_eq!(
        bench.refuse(verify(DAY, &records[0], &proof(&tree, 0))),
        RETRACTED
    );
    let more = bench.pass(neighbour).compute_units_consumed - unmarked;
    println!("verify among 100,000 marks: {more} more units");
    assert!(more < 1_000);
}
