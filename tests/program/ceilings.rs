//! What callers pay. These figures are exact, unlike times.

use observation_roots::{ObservationFields, Verdict, merkle};
use observation_roots_sdk::{Encoding, PROGRAM_BYTES, ReadFile, Record};
use solana_message::{VersionedMessage, v1};
use solana_program::instruction::Instruction;

use super::{
    bench::*,
    gate::{Gate, add_gates},
    log::*,
};
use crate::{real_data, support::SAMPLE};

const VERIFY_UNITS: u64 = 3_500;
const GATE_UNITS: u64 = 9_100;
const PINOCCHIO_GATE_UNITS: u64 = 5_100;
const RETRACTED_OTHERS: u8 = 32;
const TRANSACTION_BYTES: usize = 1_232;

/// The sample, with strings as long as the longest of a real purchase on Solana.
pub fn lifelike() -> Record {
    let mut record = Record::parse(SAMPLE.as_bytes()).unwrap();
    let payment = &mut record.payment;
    for (field, length) in [
        (&mut payment.network, 39),
        (&mut payment.payer, 44),
        (&mut payment.pay_to, 44),
        (&mut payment.asset, 44),
        (&mut payment.amount, 6),
        (&mut payment.transaction, 88),
        (&mut record.resource_url, 80),
    ] {
        *field = "1".repeat(length);
    }
    record.observer.sequence = 1;
    // The published records have none.
    let response = &mut record.response;
    response.response_hash = None;
    response.response_hash_alg = None;
    response.response_hash_encoding = None;
    record
}

fn purchase(record: &Record) -> [&str; 3] {
    let payment = &record.payment;
    [&payment.network, &payment.pay_to, &payment.transaction]
}

/// The units of `verify`, `verify_in_log` and the two gates, for a leaf that has this proof.
fn units(record: &Record, proof: &[[u8; 32]]) -> [u64; 4] {
    let mut bench = Bench::initialized();
    add_gates(&mut bench);
    let fields = ObservationFields {
        verdict: Verdict::Delivered,
        ..record.fields(Encoding::Readable)
    };
    let count = 1 << proof.len();
    let first = fields.sequence;
    let root = merkle::climb(merkle::leaf(&fields.digest()), proof);
    let log = bench.open_log("purchases", OBSERVATIONS);
    if first > 1 {
        bench.pass(post_log_root(
            log,
            Root {
                day: DAY - 1,
                count: first as u32 - 1,
                range: [1, first - 1],
                ..Root::VALID
            },
        ));
    }
    let root = Root {
        root,
        count,
        range: [first, first + u64::from(count) - 1],
        ..Root::VALID
    };
    bench.pass(post_root(root));
    bench.pass(post_log_root(log, root));
    // A day that has retracted other records costs more, since the program looks among them.
    for day in [day_root(DAY), log_day(log, DAY)] {
        let mut account = bench.0.get_account(&day).unwrap();
        account
            .data
            .extend((1..=RETRACTED_OTHERS).flat_map(|n| [n; 32]));
        bench.0.set_account(day, account).unwrap();
    }
    [
        verify(DAY, &fields, proof),
        verify_in_log(log, DAY, &fields, proof),
        Gate::Anchor.require_delivered(purchase(record), &fields, proof),
        Gate::Pinocchio.require_delivered(purchase(record), &fields, proof),
    ]
    .map(|instruction| bench.pass(instruction).compute_units_consumed)
}

#[track_caller]
fn assert_cheap([direct, in_log, gate, pinocchio]: [u64; 4]) {
    println!(
        "verify {direct}, verify_in_log {in_log}, delivery-gate {gate}, pinocchio-gate {pinocchio}"
    );
    assert!(direct <= VERIFY_UNITS && in_log <= VERIFY_UNITS + 100 && gate <= GATE_UNITS);
    assert!(pinocchio <= PINOCCHIO_GATE_UNITS);
}

#[test]
fn the_program_is_small() {
    assert!(PROGRAM_BYTES.len() <= 220_000, "{}", PROGRAM_BYTES.len());
}

#[test]
fn a_record_of_an_ordinary_day_is_cheap() {
    assert_cheap(units(&lifelike(), &[[7; 32]; 8]));
}

#[test]
#[ignore = "needs the published data"]
fn the_worst_real_record_is_cheap() {
    let mut worst = [0; 4];
    for (path, _) in real_data::records() {
        let record = Record::read(path).unwrap();
        let proof: Vec<_> = record
            .anchor
            .iter()
            .flat_map(|anchor| &anchor.proof)
            .map(|step| step.0)
            .collect();
        let units = units(&record, &proof);
        worst = std::array::from_fn(|n| worst[n].max(units[n]));
    }
    assert_cheap(worst);
}

/// The deepest proofs that fit: direct, in a log, and through the gate.
fn depths(record: &Record) -> [usize; 3] {
    let fields = record.fields(Encoding::Smallest);
    [
        deepest(|proof| verify(DAY, &fields, proof)),
        deepest(|proof| verify_in_log(POSTER, DAY, &fields, proof)),
        deepest(|proof| Gate::Anchor.require_delivered(purchase(record), &fields, proof)),
    ]
}

pub fn deepest(ask: impl Fn(&[[u8; 32]]) -> Instruction) -> usize {
    let bench = Bench::deployed();
    let size = |levels| {
        wincode::serialize(&bench.transaction(ask(&vec![[7; 32]; levels])))
            .unwrap()
            .len()
    };
    (0..=32)
        .rfind(|&levels| size(levels) <= TRANSACTION_BYTES)
        .unwrap()
}

#[test]
fn deep_proofs_fit_in_a_transaction() {
    let mut record = lifelike();
    assert_eq!(depths(&record), [21, 20, 15]);
    record.response = Record::parse(SAMPLE.as_bytes()).unwrap().response;
    assert!(record.response.response_hash.is_some());
    assert_eq!(depths(&record), [20, 19, 13]);
    assert_eq!(
        deepest(|proof| verify_document(POSTER, DAY, 1, [0; 32], proof)),
        29
    );
}

#[test]
fn any_proof_fits_in_a_version_1_transaction() {
    let mut record = lifelike();
    record.response = Record::parse(SAMPLE.as_bytes()).unwrap().response;
    let fields = record.fields(Encoding::Readable);
    let gate = Gate::Anchor.require_delivered(purchase(&record), &fields, &[[7; 32]; 32]);
    let message = v1::Message::try_compile(&FEE_PAYER, &[gate], Default::default()).unwrap();
    let size = VersionedMessage::V1(message).serialize().len();
    println!("a proof of 32 levels through delivery-gate: {size} bytes, and its signature");
    assert!(size < v1::MAX_TRANSACTION_SIZE / 2);
}
