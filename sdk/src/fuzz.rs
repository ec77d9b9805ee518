//! What the targets in `tests/fuzz` call. Not part of the stable interface.

use observation_roots_core::{
    chain::{decode_transaction, memo},
    deployment::{Deployment, Target},
    json,
    leaf::Leaf,
    primitives::{Kind, Pubkey},
    public::{DigestList, Index, Item},
    record::Record,
};

use crate::publisher::store::{Attempt, Receipt};

/// Whatever parses can be checked, and comes back the same from the form that we write.
pub fn record(bytes: &[u8]) {
    if let Ok(value) = json::parse(bytes) {
        assert_eq!(
            json::canonical(&value),
            serde_json_canonicalizer::to_vec(&value).unwrap()
        );
    }
    let line = Item::from_line(Kind::Observations, bytes).ok();
    assert_eq!(
        line.as_ref().and_then(|item| item.leaf.record()),
        Record::parse(bytes).ok().as_ref()
    );
    if let Ok(leaf) = Leaf::parse(bytes) {
        let digest = leaf.digest();
        leaf.check_content(digest).ok();
        leaf.check_inclusion(digest).ok();
        assert_eq!(Leaf::parse(&leaf.to_bytes()).unwrap().digest(), digest);
    }
}

pub fn memo(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let roots = Deployment::vet402().target();
    let log = Target {
        log: Some(Pubkey::default()),
        kind: Kind::Documents,
        ..roots
    };
    for target in [roots, log] {
        for summary in memo::hints(&target, &text)
            .into_iter()
            .chain(memo::parse(&target, &text))
        {
            assert_eq!(
                memo::parse(&target, &memo::text(&target, &summary)),
                Some(summary)
            );
        }
    }
}

pub fn journal(bytes: &[u8]) {
    decode_transaction(bytes);
    let Ok(value) = json::parse(bytes) else {
        return;
    };
    json::typed::<Receipt>(&value).ok();
    if let Ok(attempt) = json::typed::<Attempt>(&value) {
        decode_transaction(&attempt.wire);
        let written = json::published(&attempt);
        let again: Attempt = json::typed(&json::parse(&written).unwrap()).unwrap();
        assert_eq!(json::published(&again), written);
    }
}

pub fn index(bytes: &[u8]) {
    DigestList::parse(bytes).ok();
    let Ok(index) = Index::parse(bytes) else {
        return;
    };
    for day in &index.days {
        let summary = day.anchor_block().summary();
        assert_eq!(summary, day.summary());
        for record in &index.records {
            assert!(
                summary
                    .position(record.id)
                    .is_none_or(|place| place < summary.count)
            );
        }
    }
    let again = Index::parse(&json::published(&index)).unwrap();
    assert_eq!((again.days, again.records), (index.days, index.records));
}
