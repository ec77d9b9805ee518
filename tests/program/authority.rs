use anchor_lang::solana_program::bpf_loader_upgradeable::get_program_data_address;
use observation_roots_sdk::{PROGRAM_ID, Pubkey};
use solana_program::instruction::Instruction;

use super::bench::*;

fn propose(by: Pubkey, proposed: Pubkey) -> Instruction {
    let program_data = get_program_data_address(&PROGRAM_ID);
    let accounts = vec![
        writable(config()),
        signer(by),
        readonly(PROGRAM_ID),
        readonly(program_data),
    ];
    instruction("1494ecc64c77638e", proposed, accounts)
}

fn accept(by: Pubkey) -> Instruction {
    instruction("6b56c65b210c6ba0", (), vec![writable(config()), signer(by)])
}

#[test]
fn the_posting_key_changes_in_two_steps() {
    let mut bench = Bench::initialized();
    assert_emitted(
        &bench.pass(propose(UPGRADER, STRANGER)),
        "AuthorityProposed",
        (POSTER, STRANGER),
    );
    assert_eq!(
        bench.data(config())[40..],
        [&[1], STRANGER.as_ref(), &[252]].concat()
    );
    assert_eq!(bench.refuse(post_root(Root::VALID).with(2, STRANGER)), 6001);

    assert_emitted(
        &bench.pass(accept(STRANGER)),
        "AuthorityChanged",
        (Some(POSTER), STRANGER),
    );
    assert_eq!(
        bench.data(config())[8..42],
        [STRANGER.as_ref(), &[0, 252]].concat()
    );
    assert_eq!(bench.refuse(accept(STRANGER)), 6012);
    assert_eq!(bench.refuse(post_root(Root::VALID)), 6001);
    bench.pass(post_root(Root::VALID).with(2, STRANGER));
}

#[test]
fn only_the_upgrade_authority_proposes() {
    let mut bench = Bench::initialized();
    assert_eq!(bench.refuse(propose(POSTER, STRANGER)), 6000);
    assert_eq!(
        bench.refuse(propose(UPGRADER, STRANGER).unsigned(1)),
        NOT_A_SIGNER
    );
    let copy = bench.forge(get_program_data_address(&PROGRAM_ID), STRANGER);
    assert_eq!(
        bench.refuse(propose(UPGRADER, STRANGER).with(3, copy)),
        6000
    );
    let copy = bench.forge(config(), PROGRAM_ID);
    assert_eq!(
        bench.refuse(propose(UPGRADER, STRANGER).with(0, copy)),
        WRONG_SEEDS
    );
}

#[test]
fn only_the_latest_proposal_can_be_accepted() {
    let mut bench = Bench::initialized();
    assert_eq!(bench.refuse(accept(POSTER)), 6012);
    bench.pass(propose(UPGRADER, STRANGER));
    bench.pass(propose(UPGRADER, UPGRADER));
    assert_eq!(bench.refuse(accept(STRANGER)), 6012);
    assert_eq!(bench.refuse(accept(UPGRADER).unsigned(1)), NOT_A_SIGNER);
    let copy = bench.forge(config(), STRANGER);
    assert_eq!(bench.refuse(accept(UPGRADER).with(0, copy)), WRONG_OWNER);
    bench.pass(accept(UPGRADER));
}
