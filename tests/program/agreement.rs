//! The SDK and the bytecode give one answer, on random records and on damaged ones.

use fastrand::Rng;
use observation_roots::VerifyResult;
use observation_roots_sdk::{
    CheckName, Deployment, Encoding, Hash32, Outcome, Record, Tree, VerdictCode,
};

use super::bench::*;
use crate::support::{SAMPLE, verify_offline};

/// Around the lengths at which a string is hashed instead.
fn text(rng: &mut Rng) -> String {
    let length = rng.choice([0, 1, 7, 27, 28, 29, 32, 33, 90]).unwrap();
    let is_ascii = rng.bool();
    (0..length)
        .map(|_| {
            if is_ascii {
                rng.char('\0'..='~')
            } else {
                rng.char(..)
            }
        })
        .collect()
}

fn change_a_field(record: &mut Record, rng: &mut Rng) {
    let payment = &mut record.payment;
    let response = &mut record.response;
    match rng.u8(..14) {
        0 => payment.network = text(rng),
        1 => payment.payer = text(rng),
        2 => payment.pay_to = text(rng),
        3 => payment.asset = text(rng),
        4 => payment.amount = text(rng),
        5 => payment.transaction = text(rng),
        6 => response.status = rng.bool().then(|| rng.u64(..1_000)),
        7 => response.response_hash = rng.bool().then(|| text(rng)),
        8 => response.response_hash_alg = rng.bool().then(|| text(rng)),
        9 => response.response_hash_encoding = rng.bool().then(|| text(rng)),
        10 => record.resource_url = text(rng),
        11 => record.issued_at = rng.u64(..1 << 53),
        12 => record.contact = text(rng),
        _ => {
            use VerdictCode::*;
            record.verdict.code = rng
                .choice([Delivered, Mismatch, NotDelivered, Unclear])
                .unwrap();
        }
    }
}

fn damage(record: &mut Record, rng: &mut Rng) {
    let anchor = record.anchor.as_mut().unwrap();
    match rng.u8(..8) {
        0 => drop(anchor.proof.pop()),
        1 => anchor.proof.push(Hash32([rng.u8(..); 32])),
        2 => rng.shuffle(&mut anchor.proof),
        3 => anchor
            .proof
            .iter_mut()
            .take(1)
            .for_each(|step| step.0[rng.usize(..32)] ^= 1 << rng.u8(..8)),
        4 => {
            anchor.leaf_index += 1;
            record.id.sequence += 1;
            record.observer.sequence += 1;
        }
        _ => change_a_field(record, rng),
    }
}

#[test]
fn on_random_and_damaged_records() {
    let sample = Record::parse(SAMPLE.as_bytes()).unwrap();
    let deployment = Deployment::vet402();
    let day = sample.id.day;
    let mut answers = [0; 2];
    for seed in 0..40 {
        let mut bench = Bench::initialized();
        let rng = &mut Rng::with_seed(seed);
        bench.set_time(i64::MAX);
        let count = rng.u32(1..40);
        let first = rng.u64(1..1 << 40);
        let range = [first, first + u64::from(count) - 1];
        let random = |sequence| {
            let mut record = sample.clone();
            record.id.sequence = sequence;
            record.observer.sequence = sequence;
            (0..10).for_each(|_| change_a_field(&mut record, rng));
            record
        };
        let records: Vec<_> = (range[0]..=range[1]).map(random).collect();
        let tree = Tree::new(records.iter().map(Record::digest)).unwrap();
        bench.pass(post_root(Root {
            day: day.yyyymmdd(),
            root: tree.root().0,
            count,
            range,
            ..Root::VALID
        }));

        for (index, mut record) in records.into_iter().enumerate() {
            let anchor = record.anchor.as_mut().unwrap();
            anchor.root = tree.root();
            anchor.count = count;
            anchor.sequence_range = range;
            anchor.leaf_index = index as u64;
            anchor.proof = tree.proof(index).unwrap();
            if rng.bool() {
                damage(&mut record, rng);
            }
            let checks = verify_offline(&record.to_bytes(), &deployment)
                .unwrap()
                .checks;
            let merkle = checks
                .iter()
                .find(|check| check.name == CheckName::Merkle)
                .unwrap();
            let expected = (merkle.outcome == Outcome::Passed).then(|| VerifyResult {
                day: day.yyyymmdd(),
                verdict: record.verdict.code.into(),
                sequence: record.id.sequence,
                digest: record.digest().0,
            });
            for encoding in [Encoding::Smallest, Encoding::Readable] {
                let run = bench.run(deployment.verify_instruction(&record, encoding).unwrap());
                let returned = run
                    .ok()
                    .map(|run| borsh::from_slice(&run.return_data.data).unwrap());
                assert_eq!(returned, expected, "seed {seed}, record {index}");
            }
            answers[usize::from(expected.is_some())] += 1;
        }
    }
    assert!(answers.iter().all(|&count| count > 200), "{answers:?}");
}

/// The bytecode reads its arguments with code of its own, which must take what Borsh takes.
#[test]
fn on_damaged_instruction_data() {
    let mut bench = Bench::initialized();
    let records = records(4);
    let mut rng = Rng::with_seed(1);
    let sound = verify(DAY, &records[1], &proof(&bench.post(DAY, &records), 1));
    for length in 8..sound.data.len() {
        let mut cut = sound.clone();
        cut.data.truncate(length);
        assert_eq!(bench.refuse(cut), UNREADABLE, "{length} bytes");
    }
    for position in 8..sound.data.len() {
        let mut changed = sound.clone();
        changed.data[position] ^= rng.u8(1..);
        assert!(bench.run(changed).is_err(), "byte {position}");
    }
}
