use observation_roots::{ObservationFields, StrField, Verdict, merkle};
use observation_roots_sdk::{Encoding, Pubkey, Record};

use super::bench::*;
use crate::support::SAMPLE;

#[test]
fn it_returns_the_published_layout_in_either_encoding() {
    let mut bench = Bench::initialized();
    let record = Record::parse(SAMPLE.as_bytes()).unwrap();
    bench.post(DAY, &[record.fields(Encoding::Readable)]);
    for encoding in [Encoding::Readable, Encoding::Smallest] {
        let run = bench.pass(verify(DAY, &record.fields(encoding), &[]));
        let expected = (DAY, 2_u8, 13_u64, record.digest().0);
        assert_eq!(run.return_data.data, borsh::to_vec(&expected).unwrap());
    }
}

#[test]
fn every_leaf_of_every_size_up_to_130_verifies() {
    let mut bench = Bench::initialized();
    let records = records(130);
    for count in 1..=130 {
        let day = 20_010_101 + (count as u32 / 10) * 10_000 + count as u32 % 10;
        let tree = bench.post(day, &records[..count]);
        for (index, fields) in records[..count].iter().enumerate() {
            assert!(
                bench.run(verify(day, fields, &proof(&tree, index))).is_ok(),
                "{index} of {count}"
            );
        }
    }
}

#[test]
fn any_changed_field_or_step_is_refused() {
    let mut bench = Bench::initialized();
    let records = records(8);
    let proof = proof(&bench.post(DAY, &records), 2);
    let changes: [fn(&mut ObservationFields, StrField); 17] = [
        |f, _| f.version += 1,
        |f, other| f.id = other,
        |f, _| f.sequence += 1,
        |f, _| f.verdict = Verdict::Delivered,
        |f, other| f.network = other,
        |f, other| f.resource_url = other,
        |f, other| f.payer = other,
        |f, other| f.pay_to = other,
        |f, other| f.asset = other,
        |f, other| f.amount = other,
        |f, other| f.transaction = other,
        |f, _| f.http_status += 1,
        |f, other| f.response_hash = other,
        |f, other| f.response_hash_alg = other,
        |f, other| f.response_hash_encoding = other,
        |f, _| f.issued_at += 1,
        |f, _| f.content_hash[31] ^= 1,
    ];
    for change in changes {
        let mut fields = records[2].clone();
        change(&mut fields, StrField::Raw("other".to_owned()));
        assert_eq!(bench.refuse(verify(DAY, &fields, &proof)), 6009);
    }
    for step in 0..proof.len() {
        let mut altered = proof.clone();
        altered[step][0] ^= 1;
        assert_eq!(bench.refuse(verify(DAY, &records[2], &altered)), 6009);
    }
}

#[test]
fn the_proof_must_be_as_long_as_the_position_demands() {
    let mut bench = Bench::initialized();
    let records = records(5);
    let tree = bench.post(DAY, &records);
    assert_eq!(
        bench.refuse(verify(DAY, &records[0], &proof(&tree, 0)[1..])),
        6014
    );
    assert_eq!(
        bench.refuse(verify(DAY, &records[4], &proof(&tree, 0))),
        6014
    );
    assert_eq!(bench.refuse(verify(DAY, &records[0], &[[0; 32]; 32])), 6014);
    assert_eq!(bench.refuse(verify(DAY, &records[0], &[[0; 32]; 33])), 6007);
    for sequence in [0, 100, 106, u64::MAX] {
        let fields = ObservationFields {
            sequence,
            ..records[0].clone()
        };
        assert_eq!(bench.refuse(verify(DAY, &fields, &proof(&tree, 0))), 6008);
    }
}

#[test]
fn a_root_or_an_inner_node_does_not_pass_as_a_leaf() {
    let mut bench = Bench::initialized();
    let record = &records(1)[0];
    let leaf = merkle::leaf(&record.digest());
    let sibling = [7; 32];
    let as_root = Root {
        root: leaf,
        count: 4,
        range: [101, 104],
        ..Root::VALID
    };
    bench.pass(post_root(as_root));
    assert_eq!(bench.refuse(verify(DAY, record, &[])), 6014);

    bench.pass(post_root(Root {
        day: DAY - 1,
        root: merkle::node(&leaf, &sibling),
        ..as_root
    }));
    assert_eq!(bench.refuse(verify(DAY - 1, record, &[sibling])), 6014);

    let untagged = Root {
        day: DAY - 2,
        root: record.digest(),
        count: 1,
        range: [101, 101],
        ..as_root
    };
    bench.pass(post_root(untagged));
    assert_eq!(bench.refuse(verify(DAY - 2, record, &[])), 6009);
}

#[test]
fn only_the_days_own_account_counts() {
    let mut bench = Bench::initialized();
    let records = records(1);
    bench.post(DAY, &records);
    let ask = |day| verify(day, &records[0], &[]);
    assert_eq!(bench.refuse(ask(DAY - 1)), NOT_INITIALIZED);
    assert_eq!(
        bench.refuse(ask(DAY - 1).with(0, day_root(DAY))),
        WRONG_SEEDS
    );
    assert_eq!(
        bench.refuse(ask(DAY).with(0, config())),
        WRONG_DISCRIMINATOR
    );
    let copy = bench.forge(day_root(DAY), Pubkey::new_unique());
    assert_eq!(bench.refuse(ask(DAY).with(0, copy)), WRONG_OWNER);
}
