//! Folders that vet402's scripts made: each row of their resume table, with and without sending.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_core::chain::{encode_transaction, memo};
use serde_json::json;

use super::*;
use crate::{
    Hash32, State, Status,
    io::sorted_names,
    send::{Signed, memo_instruction},
};

struct Existing {
    world: World,
    summary: Summary,
    /// The memo alone, signed and not sent.
    signed: Signed,
}

impl Existing {
    fn new() -> Self {
        let (world, summary) = with_a_day();
        for name in ["build.json", "sources.json", "private.jsonl"] {
            fs::remove_file(world.folder(day()).file(name)).unwrap();
        }
        let signed = world.sign(&world.payer, &[world.memo(&summary)]);
        Self {
            world,
            summary,
            signed,
        }
    }

    fn journal(self, status: &str) -> Self {
        self.write_journal(status, day(), &self.signed);
        self
    }

    fn write_journal(&self, status: &str, day: Day, signed: &Signed) {
        let journal = json!({
            "day": day, "root": self.summary.root,
            "memo": memo::text(&self.world.deployment.target(), &self.summary),
            "signature": signed.signature().to_string(), "status": status,
            "lastValidBlockHeight": signed.last_valid_height,
            "wire": BASE64_STANDARD.encode(encode_transaction(&signed.transaction)),
            "at": "2026-09-29T08:01:10.000Z",
        });
        fs::write(
            self.world.folder(self.summary.day).file("anchor-sent.json"),
            journal.to_string(),
        )
        .unwrap();
    }

    fn land_memo(&self, root: Root) -> Signature {
        let stated = with_root(self.summary, root);
        self.world.land(
            &self
                .world
                .sign(&self.world.payer, &[self.world.memo(&stated)]),
        )
    }

    /// Resuming marks the records, and sending then adds the account and no memo.
    #[track_caller]
    fn finalizes_with(&self, memo: Signature) {
        let sent = self.world.transactions();
        let looked = &self.world;
        let sending_at_once = self.world.fork();
        assert_eq!(
            looked
                .resume(Plan::default(), &AnchorOptions::default())
                .state,
            State::NeedsAccount
        );
        assert_eq!(
            (looked.transactions(), looked.named_memos()),
            (sent, vec![Some(memo); 2])
        );
        assert_eq!(looked.folder(day()).settled_memo().unwrap(), Some(memo));
        for world in [looked, &sending_at_once] {
            assert_eq!(
                world.resume(Plan::default(), &sending()).state,
                State::Anchored
            );
            assert_eq!(world.assert_anchored_once(), memo);
            assert_ne!(world.folder(day()).receipt().unwrap().unwrap().tx, memo);
        }
    }

    #[track_caller]
    fn stops(&self, fault: Option<Fault>, status: Status, cause: &str) {
        let journal = || fs::read(self.world.folder(day()).file("anchor-sent.json")).ok();
        let state = || {
            (
                self.world.transactions(),
                self.world.named_memos(),
                journal(),
            )
        };
        let before = state();
        for options in [AnchorOptions::default(), sending()] {
            let plan = fault.map(|fault| Plan::at(0, fault)).unwrap_or_default();
            assert_stopped(&self.world.resume(plan, &options), status, cause);
            assert_eq!(state(), before);
        }
    }
}

#[test]
fn no_journal_and_a_matching_memo() {
    let folder = Existing::new();
    folder.finalizes_with(folder.world.land(&folder.signed));
    let journal = fs::read_to_string(folder.world.folder(day()).file("anchor-sent.json")).unwrap();
    assert!(
        journal.contains("\"lastValidBlockHeight\": 0,\n  \"wire\": \"\""),
        "{journal}"
    );
}

#[test]
fn no_journal_and_no_memo() {
    let folder = Existing::new();
    folder.stops(None, Status::Error, "nothing to resume");
    assert_stopped(
        &folder
            .world
            .anchor(Plan::at(0, Fault::PrunedHistory), &sending()),
        Status::Unknown,
        "incomplete",
    );
    assert_eq!(
        folder.world.anchor(Plan::default(), &sending()).state,
        State::Anchored
    );
    folder.world.assert_anchored_once();
}

#[test]
fn a_journal_of_another_day() {
    let folder = Existing::new();
    folder.write_journal("sending", days_ago(9), &folder.signed);
    folder.stops(None, Status::Conflict, "is about root");
}

#[test]
fn sent() {
    Existing::new()
        .journal("sent")
        .stops(None, Status::Unknown, "does not show memo");
    let folder = Existing::new().journal("sent");
    folder.finalizes_with(folder.world.land(&folder.signed));
}

#[test]
fn naming_the_memo_is_advised_only_where_it_would_help() {
    let remedy = |status| {
        let folder = Existing::new().journal(status);
        let report = folder
            .world
            .resume(Plan::at(0, Fault::PrunedHistory), &AnchorOptions::default());
        report.error.unwrap().remedy()
    };
    assert_eq!(remedy("sending"), Some(crate::Remedy::NameMemo));
    assert_eq!(remedy("sent"), None);
}

#[test]
fn sending_and_its_signature_landed() {
    let folder = Existing::new().journal("sending");
    folder.finalizes_with(folder.world.land(&folder.signed));
}

#[test]
fn sending_and_an_incomplete_search() {
    let folder = Existing::new().journal("sending");
    folder.world.let_attempts_expire();
    folder.stops(Some(Fault::PrunedHistory), Status::Unknown, "incomplete");
}

#[test]
fn sending_and_a_matching_memo_under_another_signature() {
    let folder = Existing::new().journal("sending");
    folder.finalizes_with(folder.land_memo(folder.summary.root));
}

#[test]
fn sending_and_a_memo_with_another_root() {
    let folder = Existing::new().journal("sending");
    folder.land_memo(Root([9; 32]));
    folder.stops(None, Status::Conflict, "states `day=");
    folder.land_memo(folder.summary.root);
    folder.stops(None, Status::Conflict, "states `day=");
}

#[test]
fn sending_and_still_valid() {
    let Existing { world, signed, .. } = Existing::new().journal("sending");
    assert_eq!(
        world
            .resume(Plan::default(), &AnchorOptions::default())
            .state,
        State::Waiting
    );
    assert_eq!(world.memos(day()), []);
    assert_eq!(
        world.resume(Plan::default(), &sending()).state,
        State::Anchored
    );
    assert_eq!(world.assert_anchored_once(), signed.signature());
}

#[test]
fn sending_and_failed_or_expired() {
    for fate in ["failed", "expired"] {
        let Existing { world, signed, .. } = Existing::new().journal("sending");
        match fate {
            "failed" => world.sandbox.record(&signed.transaction, false),
            _ => world.let_attempts_expire(),
        }
        let sending_at_once = world.fork();
        assert_eq!(
            world
                .resume(Plan::default(), &AnchorOptions::default())
                .state,
            State::Cleared
        );
        for world in [world, sending_at_once] {
            assert_eq!(
                world.resume(Plan::default(), &sending()).state,
                State::Anchored
            );
            assert_ne!(world.assert_anchored_once(), signed.signature());
            let prefix = format!("anchor-sent.{fate}-");
            let aside = sorted_names(&world.folder(day()).path, |n| {
                n.starts_with(&prefix).then_some(())
            });
            assert_eq!(aside.unwrap().len(), 1);
        }
    }
}

#[test]
fn stored_bytes_that_hold_anything_else_are_not_sent() {
    let folder = Existing::new();
    let world = &folder.world;
    let memo = folder.world.memo(&folder.summary);
    folder.write_journal(
        "sending",
        day(),
        &world.sign(&world.payer, &[memo, memo_instruction("and more")]),
    );
    assert_stopped(
        &world.resume(Plan::default(), &sending()),
        Status::Conflict,
        "does not hold this day's transaction",
    );
    assert_eq!(world.memos(day()), []);
}

#[test]
fn its_sources_are_looked_up_by_bare_name() {
    let world = Existing::new().world;
    let kept = format!(r#"{{"key":"{}|a","z":1.5,"a":1e21}}"#, day());
    let write_ledger = |rest: &str| {
        fs::write(
            world.path("ledger.json"),
            format!("{{\"purchases\": [\n{kept}{rest}\n]}}"),
        )
        .unwrap()
    };
    let write_sources = |file: &str, open_day: bool| {
        let sha256 = Hash32::sha256(format!("[{}]", kept.replace("1e21", "1e+21"))).to_string();
        let sources = json!({
            "kind": "vet402-day-sources", "version": 1, "day": day(), "openDay": open_day, "builtAt": "",
            "files": [{"dataset": "ledger", "file": file, "scope": "day-purchases", "sha256": sha256[2..]}],
        });
        fs::write(
            world.folder(day()).file("sources.json"),
            sources.to_string(),
        )
        .unwrap();
    };
    let located = AnchorOptions {
        sources_dir: Some(world.path("")),
        ..sending()
    };
    let anchor = || world.anchor(Plan::default(), &located);

    write_sources("ledger.json", true);
    assert_stopped(&anchor(), Status::Error, "is a preview");
    write_sources("../ledger.json", false);
    assert_stopped(&anchor(), Status::Error, "not a bare name");
    write_sources("ledger.json", false);
    assert_stopped(
        &world.anchor(Plan::default(), &sending()),
        Status::Error,
        "names input files",
    );
    write_ledger(&format!(r#", {{"key":"{}|b"}}"#, day()));
    assert_stopped(&anchor(), Status::Conflict, "has changed");
    write_ledger(&format!(r#", {{"key":"{}|b"}}"#, days_ago(1)));
    assert_eq!(anchor().state, State::Anchored);
}
