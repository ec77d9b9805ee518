use anchor_lang::solana_program::bpf_loader_upgradeable::get_program_data_address;
use observation_roots_sdk::{PROGRAM_BYTES, PROGRAM_ID, Pubkey};

use super::bench::*;

#[test]
fn it_writes_the_published_layout() {
    let mut bench = Bench::deployed();
    let run = bench.pass(initialize(UPGRADER));
    let expected = format!(
        "9b0caae01efacc82{}00fc{}",
        hex::encode(POSTER),
        "00".repeat(32)
    );
    assert_eq!(hex::encode(bench.data(config())), expected);
    assert_emitted(&run, "AuthorityChanged", (None::<Pubkey>, POSTER));
}

#[test]
fn only_the_upgrade_authority_may() {
    let mut bench = Bench::deployed();
    assert_eq!(bench.refuse(initialize(STRANGER)), 6000);
    assert_eq!(bench.refuse(initialize(UPGRADER).unsigned(1)), NOT_A_SIGNER);
    bench.set_upgrade_authority(PROGRAM_ID, None);
    assert_eq!(bench.refuse(initialize(UPGRADER)), 6000);
}

#[test]
fn the_authority_of_another_program_may_not() {
    let mut bench = Bench::deployed();
    let other = Pubkey::new_unique();
    bench.0.add_program(other, PROGRAM_BYTES).unwrap();
    bench.set_upgrade_authority(other, Some(STRANGER));
    let with_its_data = initialize(STRANGER).with(3, get_program_data_address(&other));
    assert_eq!(bench.refuse(with_its_data.clone()), 6000);
    assert_eq!(bench.refuse(with_its_data.with(2, other)), WRONG_PROGRAM_ID);
}

#[test]
fn it_happens_once_and_at_one_address() {
    let mut bench = Bench::initialized();
    assert_eq!(bench.refuse(initialize(UPGRADER)), ALREADY_IN_USE);
    assert_eq!(
        bench.refuse(initialize(UPGRADER).with(0, Pubkey::new_unique())),
        WRONG_SEEDS
    );
}

#[test]
fn the_bytecode_carries_a_security_txt() {
    let text = String::from_utf8_lossy(PROGRAM_BYTES);
    let (_, rest) = text
        .split_once("=======BEGIN SECURITY.TXT V1=======\0")
        .unwrap();
    let (fields, _) = rest
        .split_once("=======END SECURITY.TXT V1=======\0")
        .unwrap();
    let keys: Vec<_> = fields.split('\0').step_by(2).collect();
    assert_eq!(keys[..4], ["name", "project_url", "contacts", "policy"]);
}
