//! What is checked before anything is signed.

use std::fs;

use observation_roots_core::chain::decode_transaction;

use super::*;
use crate::{BuildOptions, Error, SendOptions, Signer, State, Status, publisher::store::Journal};

#[test]
fn another_root_on_chain_is_a_conflict_and_changes_nothing() {
    let (world, summary) = with_a_day();
    let other = with_root(summary, Root([9; 32]));
    world
        .client()
        .post_root(&other, &world.payer, &SendOptions::sending())
        .unwrap();
    let sent = world.transactions();
    assert_stopped(
        &world.anchor(Plan::default(), &sending()),
        Status::Conflict,
        "already holds",
    );
    assert_eq!(
        (world.transactions(), world.named_memos()),
        (sent, vec![None; 2])
    );
    assert!(
        world
            .folder(day())
            .attempt(Journal::Memo)
            .unwrap()
            .is_none()
    );
}

#[test]
fn an_emptied_folder_cannot_reuse_or_skip_numbers() {
    let (world, _) = with_a_day();
    world.anchor(Plan::default(), &sending());
    let rebuild = |day, first_sequence| {
        fs::remove_dir_all(world.work()).unwrap();
        let options = BuildOptions {
            observer: Some(world.observer.clone()),
            first_sequence,
            ..BuildOptions::default()
        };
        crate::build(
            &world.write_input(day, 2),
            &world.work(),
            day,
            &world.deployment,
            &options,
        )
        .unwrap();
        // With no history to show the memos, only the accounts can tell.
        world.anchor(Plan::at(0, Fault::PrunedHistory), &sending())
    };
    assert_stopped(&rebuild(days_ago(1), None), Status::Conflict, "used twice");
    assert_stopped(
        &rebuild(days_ago(300), None),
        Status::Conflict,
        "used twice",
    );
    assert_stopped(
        &rebuild(days_ago(1), Some(5)),
        Status::Conflict,
        "do not follow on",
    );
    assert!(rebuild(days_ago(1), Some(4)).cost.is_some());
    assert_eq!(world.memos(days_ago(1)).len(), 1);
}

#[test]
fn numbers_that_only_a_memo_holds_are_not_reused_either() {
    let (world, _) = with_a_day();
    let restored = world.twin();
    world.anchor(
        Plan::default(),
        &AnchorOptions {
            memo_only: true,
            ..sending()
        },
    );
    fs::remove_dir_all(restored.folder(day()).path).unwrap();
    restored.build(days_ago(1), 1);
    assert_stopped(
        &restored.anchor(Plan::default(), &sending()),
        Status::Conflict,
        "is anchored with 2-3",
    );
}

#[test]
fn the_payer_needs_rent_fee_and_its_own_minimum() {
    let (world, _) = with_a_day();
    let cost = world
        .anchor(Plan::default(), &AnchorOptions::default())
        .cost
        .unwrap();
    let needed = cost.fee + cost.rent + world.sandbox.rent(0);
    world.sandbox.set_balance(world.payer.pubkey(), needed - 1);
    let report = world.anchor(Plan::default(), &sending());
    assert!(
        matches!(report.error, Some(Error::Funds { needed: n, .. }) if n == needed),
        "{report:?}"
    );
    world.sandbox.set_balance(world.payer.pubkey(), needed);
    assert_eq!(
        world.anchor(Plan::default(), &sending()).state,
        State::Anchored
    );
}

#[test]
fn the_fee_follows_the_market_up_to_the_cap() {
    let (world, _) = with_a_day();
    let paid = |price| {
        let world = world.fork();
        let plan = Plan {
            prices: vec![price; 150],
            ..Plan::default()
        };
        let balance = || world.client().0.balance(world.payer.pubkey(), 0).unwrap();
        let before = balance();
        let cost = world.anchor(plan, &sending()).cost.unwrap();
        assert_eq!(before - balance(), cost.fee + cost.rent);
        cost.fee
    };
    assert!(5_000 < paid(0) && paid(0) < paid(100_000));
    assert_eq!(paid(u64::MAX), 50_000);
}

#[test]
fn a_program_that_takes_more_than_the_rent_is_not_given_a_signature() {
    let (world, _) = with_a_day();
    let plan = Plan {
        alter_simulation: Some(|run| {
            let balance = &mut run["accounts"][0]["lamports"];
            *balance = (balance.as_u64().unwrap() - 1).into();
        }),
        ..Plan::default()
    };
    assert_stopped(
        &world.anchor(plan, &sending()),
        Status::Error,
        "where rent and fee come to",
    );
    assert!(
        world
            .folder(day())
            .attempt(Journal::Memo)
            .unwrap()
            .is_none()
    );
}

#[test]
fn the_memo_and_the_account_share_one_transaction_that_is_journalled_first() {
    let (world, summary) = with_a_day();
    world.anchor(Plan::at(0, Fault::Dropped), &without_waiting());
    let message = decode_transaction(
        &world
            .folder(day())
            .attempt(Journal::Memo)
            .unwrap()
            .unwrap()
            .wire,
    )
    .unwrap()
    .message;
    let keys = message.static_account_keys();
    let programs: Vec<_> = message
        .instructions()
        .iter()
        .map(|ix| format!("{:.7}", ix.program_id(keys).to_string()))
        .collect();
    assert_eq!(programs, ["Compute", "Compute", "MemoSq4", "EvDMa6K"]);
    assert_eq!(message.instructions()[2].data, world.memo(&summary).data);
    assert_eq!(keys[0], world.payer.pubkey());
}

#[test]
fn records_built_for_another_cluster_are_refused() {
    let (mut world, _) = with_a_day();
    let other = World::new();
    world.sandbox = other.sandbox;
    world.deployment = other.deployment;
    assert_stopped(
        &world.anchor(Plan::default(), &sending()),
        Status::Error,
        "wrong cluster",
    );
}

#[test]
fn a_lost_folder_goes_on_from_a_day_that_has_only_a_memo() {
    let (world, _) = with_a_day();
    world.anchor(
        Plan::default(),
        &AnchorOptions {
            memo_only: true,
            ..sending()
        },
    );
    fs::remove_dir_all(world.work()).unwrap();
    let options = BuildOptions {
        observer: Some(world.observer.clone()),
        first_sequence: Some(4),
        ..BuildOptions::default()
    };
    let input = world.write_input(days_ago(1), 1);
    crate::build(
        &input,
        &world.work(),
        days_ago(1),
        &world.deployment,
        &options,
    )
    .unwrap();
    assert_eq!(
        world.anchor(Plan::default(), &sending()).state,
        State::Anchored
    );
}

#[test]
fn a_memo_signer_that_was_dropped_from_the_deployment_stops_a_second_memo() {
    let (world, _) = with_a_day();
    let mut restored = world.twin();
    world.anchor(Plan::default(), &sending());
    restored.deployment.memo_signers = vec![[7; 32].into()];
    assert_stopped(
        &restored.anchor(Plan::default(), &sending()),
        Status::Error,
        "not a memo signer",
    );
}

#[test]
fn an_attempt_that_another_writer_has_just_journalled_is_never_overwritten() {
    let (start, _) = with_a_day();
    // These are all the points from the first read of the journal to just before its writing.
    for event in 3..12 {
        let world = start.fork();
        let journal = world.folder(day()).file("anchor-sent.json");
        let theirs = journal.clone();
        let rival = Box::new(move || fs::write(theirs, "theirs").unwrap());
        world.anchor(
            Plan {
                rival: Some(rival),
                ..Plan::at(event, Fault::Rival)
            },
            &sending(),
        );
        assert_eq!(fs::read(journal).unwrap(), b"theirs");
        assert_eq!(world.memos(day()), []);
    }
}
