//! What the targets in `tests/fuzz` call. Not part of the stable interface.

use std::sync::LazyLock;

use observation_roots_core::{
    chain::{decode_transaction, memo},
    deployment::{Deployment, Target},
    disclosure::Disclosed,
    json,
    leaf::Leaf,
    primitives::{Kind, Pubkey},
    public::{DigestList, Index, Item},
    record::Record,
    verify::Subject,
    x402::{Exchange, Judge},
};

use crate::publisher::{
    input::{Input, RawRow},
    sign::{Observation, parse_row},
    store::{Receipt, SentTransaction},
};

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
    if let Ok(attempt) = json::typed::<SentTransaction>(&value) {
        decode_transaction(&attempt.wire);
        let written = json::pretty(&attempt);
        let again: SentTransaction = json::typed(&json::parse(&written).unwrap()).unwrap();
        assert_eq!(json::pretty(&again), written);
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
    let again = Index::parse(&json::pretty(&index)).unwrap();
    assert_eq!((again.days, again.records), (index.days, index.records));
}

/// Reads the bytes as a disclosure, as the messages of an exchange, and as a seller's offer or receipt.
pub fn x402(bytes: &[u8]) {
    static RECORD: LazyLock<Record> =
        LazyLock::new(|| Record::parse(include_bytes!("../../core/sample.json")).unwrap());

    Subject::parse(bytes).ok();
    let Ok(value) = json::parse(bytes) else {
        return;
    };
    if let Ok(disclosed) = json::typed::<Disclosed>(&value) {
        disclosed.check(&RECORD).ok();
    }
    if let Ok(exchange) = json::typed::<Exchange>(&value) {
        let named = exchange.named_transaction();
        assert!(
            exchange
                .settled()
                .ok()
                .is_none_or(|settled| settled.transaction.trim() == named)
        );
        exchange.payload().payer();
    }
    let judge = Judge {
        record: &RECORD,
        did_document: value.get("document"),
    };
    judge.document_of(&value);
    judge.offer(&value);
    // No key owns that record's payee, so only a document could tie a receipt to its seller.
    assert!(judge.receipt(&value).as_flag() != Some(true) || judge.did_document.is_some());
}

/// Reads the bytes as a file of the recorder.
pub fn recording(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording.jsonl");
    std::fs::write(&path, bytes).unwrap();
    let Ok(input) = Input::open(&[path], Kind::Observations) else {
        return;
    };
    let read = |raw: RawRow| {
        let row = parse_row(raw.content.text())
            .and_then(|row| Observation::read(&row, Default::default()));
        row.and_then(|(row, _)| row.into_call()).ok();
        Ok(())
    };
    input.each_row(read).ok();
}
