use solana_program::instruction::InstructionError;
use solana_transaction_error::TransactionError;

use super::*;

#[test]
fn anyone_opens_a_log_for_its_rent_alone() {
    // The program is not initialized, since a log owes nothing to the upgrade authority.
    let mut bench = Bench::deployed();
    bench.set_upgrade_authority(PROGRAM_ID, None);
    let before = bench.0.get_balance(&STRANGER).unwrap();
    let run = bench.pass(create_log("reviews", DOCUMENTS));

    let (log, bump) =
        Pubkey::find_program_address(&[b"log", CREATOR.as_ref(), b"reviews"], &PROGRAM_ID);
    assert_emitted(&run, "LogCreated", (log, DOCUMENTS, OWNER, POSTER));
    let fields = (
        CREATOR, DOCUMENTS, OWNER, POSTER, 0_u32, 0_u64, bump, "reviews",
    );
    let mut expected = [
        hex::decode("ed0d8f2932446a7d").unwrap(),
        borsh::to_vec(&fields).unwrap(),
    ]
    .concat();
    expected.resize(220, 0);
    assert_eq!(bench.data(log), expected);
    assert_eq!(
        before - bench.0.get_balance(&STRANGER).unwrap(),
        bench.0.minimum_balance_for_rent_exemption(220)
    );
}

#[test]
fn nobody_else_can_take_its_address_and_it_is_never_replaced() {
    let mut bench = Bench::deployed();
    let create = || create_log("reviews", OBSERVATIONS);
    assert_eq!(bench.refuse(create().unsigned(1)), NOT_A_SIGNER);
    assert_eq!(bench.refuse(create().unsigned(2)), NOT_A_SIGNER);
    assert_eq!(bench.refuse(create().with(1, STRANGER)), WRONG_SEEDS);
    assert_eq!(
        bench.refuse(create().with(0, log_address(CREATOR, "other"))),
        WRONG_SEEDS
    );
    assert_eq!(bench.refuse(create().with(3, PROGRAM_ID)), WRONG_PROGRAM_ID);
    assert_eq!(bench.refuse(create_log("reviews", 2)), UNREADABLE);

    bench
        .0
        .airdrop(&log_address(CREATOR, "reviews"), 1_000_000)
        .unwrap();
    bench.pass(create());
    assert_eq!(bench.refuse(create()), ALREADY_IN_USE);
    assert_eq!(
        bench.refuse(create_log("reviews", DOCUMENTS)),
        ALREADY_IN_USE
    );
}

#[test]
fn a_name_takes_at_most_32_bytes() {
    let mut bench = Bench::deployed();
    let mut create = create_log(&"n".repeat(32), DOCUMENTS);
    bench.pass(create.clone());
    create.data.splice(8..12, [33, 0, 0, 0, b'n']);
    let failed = bench
        .0
        .send_transaction(bench.transaction(create))
        .unwrap_err();
    assert_eq!(
        failed.err,
        TransactionError::InstructionError(0, InstructionError::ProgramFailedToComplete)
    );
}
