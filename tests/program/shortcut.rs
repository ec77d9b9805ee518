//! The shortcut against Anchor's own path, which a second account forces.

use litesvm::types::TransactionMetadata;
use observation_roots::{StrField, merkle};
use observation_roots_sdk::{PROGRAM_ID, Pubkey};
use solana_program::instruction::Instruction;

use super::{bench::*, log::*, retract::*};

const CASES: usize = 6_000;
/// Anchor's path takes at least this much more, so a run that saves it has taken the shortcut.
const UNITS_SAVED: u64 = 400;

/// Genuine questions of all three kinds, among them some about records that are retracted.
fn questions(bench: &mut Bench, random: &mut fastrand::Rng) -> Vec<Instruction> {
    let mut records = first_records(11);
    for record in &mut records {
        let text = String::from_iter((0..random.usize(..300)).map(|_| random.char(..)));
        record.resource_url = StrField::Raw(text);
        record.asset = [
            StrField::Raw(String::new()),
            StrField::Hashed([random.u8(..); 32]),
        ][random.usize(..2)]
        .clone();
    }
    let [purchases, reviews] = [("purchases", OBSERVATIONS), ("reviews", DOCUMENTS)]
        .map(|(name, kind)| bench.open_log(name, kind));
    let tree = bench.post(DAY, &records);
    bench.post_to(purchases, DAY, &records);
    let leaves = [1, 2].map(|n| merkle::document_leaf(n, &[n as u8; 32]));
    let root = merkle::node(&leaves[0], &leaves[1]);
    bench.pass(post_log_root(
        reviews,
        Root {
            root,
            count: 2,
            range: [1, 2],
            observer: [0; 20],
            ..Root::VALID
        },
    ));
    for (log, index) in [(None, 3), (None, 10), (Some(purchases), 4)] {
        bench.pass(retract(
            log,
            Taken::of(&records[index]),
            &proof(&tree, index),
        ));
    }
    let document = Taken {
        digest: [2; 32],
        sequence: 2,
        ..Taken::of(&records[0])
    };
    bench.pass(retract(Some(reviews), document, &leaves[..1]));

    let mut questions = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let (steps, n) = (proof(&tree, index), index % 2);
        questions.push(verify(DAY, record, &steps));
        questions.push(verify_in_log(purchases, DAY, record, &steps));
        questions.push(verify_document(
            reviews,
            DAY,
            n as u64 + 1,
            [n as u8 + 1; 32],
            &[leaves[1 - n]],
        ));
    }
    questions
}

fn harm(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    // The start holds the discriminators, the days and the kinds.
    let within = if random.bool() {
        bytes.len()
    } else {
        bytes.len().min(64)
    };
    let at = random.usize(..within);
    match random.u8(..6) {
        0 => bytes.truncate(at),
        1 => bytes.extend((0..random.usize(1..70)).map(|_| random.u8(..))),
        2 => drop(bytes.remove(at)),
        3 => bytes[at] = random.u8(..4),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
}

/// The question as it is, or with its data or its account changed.
fn varied(bench: &mut Bench, questions: &[Instruction], random: &mut fastrand::Rng) -> Instruction {
    let [mut question, other] = [(); 2].map(|()| random.choice(questions).unwrap().clone());
    let account = question.accounts[0].pubkey;
    match random.u8(..10) {
        0 => {}
        1 => question.accounts[0].is_writable = true,
        2 => question.accounts[0] = other.accounts[0].clone(),
        3 => question.data[..8].copy_from_slice(&other.data[..8]),
        4 => {
            question.accounts[0].pubkey = [
                config(),
                Pubkey::new_unique(),
                bench.forge(account, STRANGER),
            ][random.usize(..3)]
        }
        5 | 6 => {
            let copy = bench.forge(account, PROGRAM_ID);
            let mut stored = bench.0.get_account(&copy).unwrap();
            harm(&mut stored.data, random);
            bench.0.set_account(copy, stored).unwrap();
            question.accounts[0].pubkey = copy;
        }
        _ => harm(&mut question.data, random),
    }
    question
}

#[test]
fn it_gives_the_answers_and_the_errors_that_anchor_gives() {
    let random = &mut fastrand::Rng::with_seed(21);
    let mut bench = Bench::initialized();
    let questions = questions(&mut bench, random);
    let mut passes = 0;
    let mut errors = std::collections::BTreeSet::new();
    for case in 0..CASES {
        let question = varied(&mut bench, &questions, random);
        let mut through_anchor = question.clone();
        through_anchor.accounts.push(readonly(STRANGER));
        let [short, long] = [question, through_anchor].map(|instruction| bench.run(instruction));
        let answer =
            |run: &Result<TransactionMetadata, u32>| run.clone().map(|run| run.return_data);
        assert_eq!(answer(&short), answer(&long), "case {case}");
        match short.and_then(|short| Ok((short, long?))) {
            Ok((short, long)) => {
                let units = [short, long].map(|run| run.compute_units_consumed);
                assert!(units[0] + UNITS_SAVED < units[1], "case {case}: {units:?}");
                passes += 1;
            }
            Err(code) => drop(errors.insert(code)),
        }
    }
    assert!(passes > CASES / 10, "{passes}");
    let due = [
        UNREADABLE,
        WRONG_SEEDS,
        WRONG_DISCRIMINATOR,
        WRONG_OWNER,
        NOT_INITIALIZED,
        6008,
        6009,
        6014,
        6018,
        6019,
        RETRACTED,
    ];
    assert!(due.iter().all(|code| errors.contains(code)), "{errors:?}");
}
