use observation_roots::merkle;
use solana_program::keccak;

use super::*;

const DIGEST: [u8; 32] = [9; 32];
const SIBLING: [u8; 32] = [8; 32];

/// A log whose day has `leaf` as number 1 of 2.
fn log_with(bench: &mut Bench, name: &str, kind: u8, leaf: [u8; 32]) -> Pubkey {
    let log = bench.open_log(name, kind);
    let root = Root {
        root: merkle::node(&leaf, &SIBLING),
        count: 2,
        range: [1, 2],
        observer: [1 - kind; 20],
        ..Root::VALID
    };
    bench.pass(post_log_root(log, root));
    log
}

fn document_leaf(digest: &[u8; 32]) -> [u8; 32] {
    keccak::hashv(&[&[2], &[0, 0, 0, 0, 0, 0, 0, 1], digest]).to_bytes()
}

#[test]
fn a_record_passes_only_as_it_was_posted() {
    let mut bench = Bench::deployed();
    let records = first_records(5);
    let log = bench.open_log("purchases", OBSERVATIONS);
    let proof = proof(&bench.post_to(log, DAY, &records), 2);
    let run = bench.pass(verify_in_log(log, DAY, &records[2], &proof));
    assert_eq!(
        run.return_data.data,
        borsh::to_vec(&(DAY, 2_u8, 3_u64, records[2].digest())).unwrap()
    );

    let late = ObservationFields {
        sequence: 6,
        ..records[2].clone()
    };
    assert_eq!(
        bench.refuse(verify_in_log(log, DAY, &records[2], &[SIBLING; 33])),
        6007
    );
    assert_eq!(bench.refuse(verify_in_log(log, DAY, &late, &proof)), 6008);
    assert_eq!(
        bench.refuse(verify_in_log(log, DAY, &records[1], &proof)),
        6009
    );
    assert_eq!(
        bench.refuse(verify_in_log(log, DAY, &records[2], &proof[1..])),
        6014
    );
}

#[test]
fn a_document_passes_only_under_its_own_number() {
    let mut bench = Bench::deployed();
    let log = log_with(&mut bench, "reviews", DOCUMENTS, document_leaf(&DIGEST));
    let run = bench.pass(verify_document(log, DAY, 1, DIGEST, &[SIBLING]));
    assert_eq!(
        run.return_data.data,
        borsh::to_vec(&(DAY, 1_u64, DIGEST)).unwrap()
    );

    assert_eq!(
        bench.refuse(verify_document(log, DAY, 1, DIGEST, &[SIBLING; 33])),
        6007
    );
    assert_eq!(
        bench.refuse(verify_document(log, DAY, 3, DIGEST, &[SIBLING])),
        6008
    );
    assert_eq!(
        bench.refuse(verify_document(log, DAY, 2, DIGEST, &[SIBLING])),
        6009
    );
    assert_eq!(
        bench.refuse(verify_document(log, DAY, 1, SIBLING, &[SIBLING])),
        6009
    );
    assert_eq!(
        bench.refuse(verify_document(log, DAY, 1, DIGEST, &[])),
        6014
    );
}

#[test]
fn no_other_account_passes_for_a_logs_day() {
    let mut bench = Bench::initialized();
    let record = &first_records(1)[0];
    bench.pass(post_root(Root::VALID));
    for (kind, leaf) in [
        (OBSERVATIONS, merkle::leaf(&record.digest())),
        (DOCUMENTS, document_leaf(&DIGEST)),
    ] {
        let ask = |log, day| match kind {
            OBSERVATIONS => verify_in_log(log, day, record, &[SIBLING]),
            _ => verify_document(log, day, 1, DIGEST, &[SIBLING]),
        };
        // The two hold the very same root.
        let [log, twin] =
            ["log", "twin"].map(|name| log_with(&mut bench, &format!("{name} {kind}"), kind, leaf));
        bench.pass(ask(twin, DAY));
        let copy = bench.forge(log_day(log, DAY), Pubkey::new_unique());
        for (account, error) in [
            (log_day(twin, DAY), 6018),
            (log_day(log, DAY - 1), NOT_INITIALIZED),
            (day_root(DAY), WRONG_DISCRIMINATOR),
            (log, WRONG_DISCRIMINATOR),
            (copy, WRONG_OWNER),
        ] {
            assert_eq!(bench.refuse(ask(log, DAY).with(0, account)), error);
        }
        assert_eq!(
            bench.refuse(ask(log, DAY - 1).with(0, log_day(log, DAY))),
            WRONG_SEEDS
        );
        assert_eq!(
            bench.refuse(verify(DAY, record, &[SIBLING]).with(0, log_day(log, DAY))),
            WRONG_DISCRIMINATOR
        );
    }
}

#[test]
fn a_digest_of_one_kind_never_passes_as_the_other() {
    let mut bench = Bench::deployed();
    let record = &first_records(1)[0];
    let digest = record.digest();
    // Each log's poster has put a leaf of the other kind in its root.
    let observations = log_with(
        &mut bench,
        "purchases",
        OBSERVATIONS,
        document_leaf(&digest),
    );
    let documents = log_with(&mut bench, "reviews", DOCUMENTS, merkle::leaf(&digest));
    assert_eq!(
        bench.refuse(verify_document(observations, DAY, 1, digest, &[SIBLING])),
        6019
    );
    assert_eq!(
        bench.refuse(verify_in_log(documents, DAY, record, &[SIBLING])),
        6019
    );
    assert_eq!(
        bench.refuse(verify_in_log(observations, DAY, record, &[SIBLING])),
        6009
    );
    assert_eq!(
        bench.refuse(verify_document(documents, DAY, 1, digest, &[SIBLING])),
        6009
    );
}
