//! Faults that users of similar tools have reported.

use observation_roots_core::chain::memo::MEMO_PROGRAMS;
use solana_instruction::Instruction;
use solana_keypair::Keypair;
use solana_system_interface::instruction::transfer;

use super::*;
use crate::{
    SendOptions, Signer, State, Status, publisher::store::Journal, send::memo_instruction,
};

#[test]
fn an_attempt_that_landed_is_done_however_long_ago_it_expired() {
    let (world, _) = with_a_day();
    assert_eq!(
        world.anchor(Plan::default(), &without_waiting()).state,
        State::Waiting
    );
    world.sandbox.pause(Duration::from_secs(86_400));
    let sent = world.transactions();
    assert_eq!(
        world.resume(Plan::default(), &sending()).state,
        State::Anchored
    );
    assert_eq!(world.transactions(), sent);
    world.assert_anchored_once();
}

#[test]
fn a_landed_attempt_that_the_node_has_forgotten_is_seen_through_the_account() {
    for fault in [Fault::PrunedHistory, Fault::NullStatuses] {
        let (world, _) = with_a_day();
        world.anchor(Plan::default(), &without_waiting());
        world.let_attempts_expire();
        let sent = world.transactions();
        assert_stopped(
            &world.resume(Plan::at(0, fault), &sending()),
            Status::Unknown,
            "use a node with full history",
        );
        assert_eq!(
            (world.transactions(), world.named_memos()),
            (sent, vec![None; 2])
        );

        world.resume(Plan::default(), &sending());
        assert_eq!(
            world.resume(Plan::at(0, fault), &sending()).state,
            State::Anchored
        );
    }
}

#[test]
fn a_dropped_attempt_is_replaced_only_once_its_height_has_passed() {
    let (world, _) = with_a_day();
    world.anchor(Plan::at(0, Fault::Dropped), &without_waiting());
    let journal = || world.folder(day()).attempt(Journal::Memo).unwrap().unwrap();
    let first = journal();
    // The block after the last valid one may still hold it.
    while world.sandbox.slot() <= first.last_valid_block_height {
        world.sandbox.pause(Duration::from_millis(1));
    }
    assert_eq!(
        world
            .resume(Plan::at(0, Fault::Dropped), &without_waiting())
            .state,
        State::Waiting
    );
    assert_eq!(journal().signature, first.signature);

    assert_eq!(
        world.resume(Plan::default(), &sending()).state,
        State::Anchored
    );
    assert_ne!(world.assert_anchored_once(), first.signature);
    assert_eq!(world.folder(day()).abandoned_attempts().unwrap().len(), 1);
}

#[test]
fn a_failed_transaction_is_not_an_anchor() {
    let (world, _) = with_a_day();
    world.anchor(Plan::at(0, Fault::Failed), &without_waiting());
    assert_eq!(
        world
            .resume(Plan::default(), &AnchorOptions::default())
            .state,
        State::Cleared
    );
    assert_eq!(world.named_memos(), [None; 2]);
    world.resume(Plan::default(), &sending());
    world.assert_anchored_once();
}

#[test]
fn a_memo_is_found_under_any_memo_program_and_beside_another_memo() {
    for program_id in MEMO_PROGRAMS {
        let (world, summary) = with_a_day();
        let instructions = [
            memo_instruction("one; [3] two"),
            Instruction {
                program_id,
                ..world.memo(&summary)
            },
        ];
        let signed = world.sign(&world.payer, &instructions);
        // The sandbox lacks the third program, so the ledger is told of the transaction directly.
        world.sandbox.record(&signed.transaction, true);
        assert_eq!(
            world.anchor(Plan::default(), &sending()).state,
            State::Anchored
        );
        assert_eq!(world.assert_anchored_once(), signed.signature());
    }
}

#[test]
fn a_strangers_memo_and_a_failed_one_are_ignored() {
    let (world, summary) = with_a_day();
    let stranger = Keypair::new();
    world.sandbox.set_balance(stranger.pubkey(), 1_000_000_000);
    let naming_us = transfer(&stranger.pubkey(), &world.payer.pubkey(), 1);
    let mut lookalike = None;
    for stated in [summary, with_root(summary, Root([9; 32]))] {
        lookalike =
            Some(world.land(&world.sign(&stranger, &[naming_us.clone(), world.memo(&stated)])));
        world.sandbox.record(
            &world.sign(&world.payer, &[world.memo(&stated)]).transaction,
            false,
        );
    }
    let supplied = AnchorOptions {
        memo_tx: lookalike,
        ..sending()
    };
    assert_stopped(
        &world.resume(Plan::default(), &supplied),
        Status::Error,
        "not a memo signer",
    );
    assert_eq!(
        world.anchor(Plan::default(), &sending()).state,
        State::Anchored
    );
    world.assert_anchored_once();
}

#[test]
fn an_account_posted_alone_gets_its_memo_only_on_request() {
    let (world, summary) = with_a_day();
    world
        .client()
        .post_root(&summary, &world.payer, &SendOptions::sending())
        .unwrap();
    assert_eq!(
        world.anchor(Plan::default(), &sending()).state,
        State::NeedsMemo
    );
    let alone = AnchorOptions {
        memo_only: true,
        ..sending()
    };
    assert_stopped(
        &world.anchor(Plan::at(0, Fault::PrunedHistory), &alone),
        Status::Unknown,
        "incomplete",
    );
    assert_eq!(world.memos(day()), []);
    assert_eq!(world.anchor(Plan::default(), &alone).state, State::Anchored);
    world.assert_anchored_once();
}

#[test]
fn a_flood_of_lookalikes_neither_hides_the_memo_nor_blocks_it() {
    let (world, summary) = with_a_day();
    let restored = world.twin();
    let stranger = Keypair::new();
    let instructions = [
        transfer(&stranger.pubkey(), &world.payer.pubkey(), 1),
        world.memo(&summary),
    ];
    (0..150).for_each(|_| {
        world
            .sandbox
            .record(&world.sign(&stranger, &instructions).transaction, true)
    });
    assert_eq!(
        world
            .anchor(
                Plan::default(),
                &AnchorOptions {
                    memo_only: true,
                    ..sending()
                }
            )
            .state,
        State::MemoOnly
    );
    assert_eq!(
        restored.anchor(Plan::default(), &sending()).state,
        State::Anchored
    );
    restored.assert_anchored_once();
}

#[test]
fn a_finished_memo_gets_its_account_after_the_node_has_pruned_it() {
    let (world, _) = with_a_day();
    world.anchor(
        Plan::default(),
        &AnchorOptions {
            memo_only: true,
            ..sending()
        },
    );
    assert_eq!(
        world
            .anchor(Plan::at(0, Fault::PrunedHistory), &sending())
            .state,
        State::Anchored
    );
    world.assert_anchored_once();
}
