use observation_roots::Verdict;

use super::*;
use crate::program::ceilings::{deepest, lifelike};

const USUAL: Bond = Bond::USUAL;
const BUYER: Pubkey = BUYERS[0];

const HAS_ANOTHER: u32 = 2001;
const WRONG_MINT: u32 = 2014;
const WRONG_TOKEN_OWNER: u32 = 2015;

#[test]
fn only_the_seller_locks_its_tokens_and_only_on_sound_terms() {
    let mut bench = Bench::market();
    for term in [
        [DAY, DAY - 1],
        [0, DAY],
        [DAY, 20_261_301],
        [DAY - 9, DAY - 7],
    ] {
        assert_eq!(bench.refuse(Bond { term, ..USUAL }.open(100)), 6000);
    }
    assert_eq!(bench.refuse(USUAL.open(0)), 6001);
    assert_eq!(bench.refuse(USUAL.open(100).unsigned(4)), NOT_A_SIGNER);
    assert_eq!(bench.refuse(USUAL.open(100).with(4, STRANGER)), WRONG_SEEDS);
    assert_eq!(
        bench.refuse(USUAL.open(100).with(3, tokens_of(BUYER))),
        WRONG_TOKEN_OWNER
    );
    assert_eq!(
        bench.refuse(USUAL.open(100).with(5, BOND)),
        WRONG_PROGRAM_ID
    );
    let copy = bench.forge(MINT, BOND);
    assert_eq!(bench.refuse(USUAL.open(100).with(2, copy)), WRONG_OWNER);

    bench.pass(USUAL.open(100));
    assert_eq!(bench.tokens(USUAL.vault()), 100);
    assert_eq!(bench.refuse(USUAL.open(100)), ALREADY_IN_USE);
}

#[test]
fn a_refund_goes_to_the_records_payer_and_only_once() {
    let mut bench = Bench::market();
    let record = failure(1, BUYER, 30);
    let other = Bond { id: 2, ..USUAL };
    bench.pass(USUAL.open(100));
    bench.pass(other.open(100));
    bench.post(DAY, std::slice::from_ref(&record));
    let claim = || USUAL.claim(DAY, &record, &[], BUYER);

    let out_of_sight = Pubkey::new_unique();
    bench.set_tokens(out_of_sight, MINT, BUYER, 0);
    let copy = bench.forge(USUAL.address(), Pubkey::new_unique());
    for (index, account, error) in [
        (0, copy, WRONG_OWNER),
        (1, other.vault(), WRONG_SEEDS),
        (2, Pubkey::new_unique(), WRONG_SEEDS),
        (3, tokens_of(STRANGER), WRONG_SEEDS),
        (5, BOND, 6010),
        (7, BOND, WRONG_PROGRAM_ID),
    ] {
        assert_eq!(
            bench.refuse(claim().with(index, account)),
            error,
            "account {index}"
        );
    }
    assert_eq!(bench.refuse(claim().unsigned(6)), NOT_A_SIGNER);
    assert_eq!(bench.refuse(USUAL.claim(DAY, &record, &[], STRANGER)), 6006);
    let hidden = claim()
        .with(2, refund(out_of_sight, &record))
        .with(3, out_of_sight);
    assert_eq!(bench.refuse(hidden), 6006);
    for forged in [failure(1, BUYER, 31), failure(1, STRANGER, 30)] {
        let to = if forged.payer == record.payer {
            BUYER
        } else {
            STRANGER
        };
        assert_eq!(bench.refuse(USUAL.claim(DAY, &forged, &[], to)), 6009);
    }

    bench.pass(claim());
    assert_eq!(
        [tokens_of(BUYER), USUAL.vault()].map(|a| bench.tokens(a)),
        [30, 70]
    );
    assert_eq!(bench.refuse(claim()), 6001);
    assert_eq!(bench.refuse(other.claim(DAY, &record, &[], BUYER)), 6001);
    let hashed = ObservationFields {
        transaction: StrField::Hashed(record.transaction.word()),
        ..record.clone()
    };
    assert_eq!(bench.refuse(USUAL.claim(DAY, &hashed, &[], BUYER)), 6001);
}

#[test]
fn neither_dust_nor_a_false_log_uses_up_a_claim() {
    let mut bench = Bench::market();
    let record = failure(1, BUYER, 30);
    let rogue = bench.open_log("rogue", OBSERVATIONS);
    let dust = Bond { id: 2, ..USUAL };
    let decoy = Bond {
        id: 3,
        log: Some(rogue),
        ..USUAL
    };
    let to_a_friend = failure(1, STRANGER, 30);
    bench.post(DAY, std::slice::from_ref(&record));
    bench.post_to(rogue, DAY, std::slice::from_ref(&to_a_friend));
    for (bond, amount) in [(USUAL, 100), (dust, 1), (decoy, 30)] {
        bench.pass(bond.open(amount));
    }
    bench.pass(decoy.claim(DAY, &to_a_friend, &[], STRANGER));
    bench.pass(dust.claim(DAY, &record, &[], BUYER));
    bench.pass(USUAL.claim(DAY, &record, &[], BUYER));
    assert_eq!(
        [tokens_of(BUYER), USUAL.vault()].map(|a| bench.tokens(a)),
        [30, 71]
    );
}

#[test]
fn a_claim_fits_in_a_transaction() {
    let fields = lifelike().fields(observation_roots_sdk::Encoding::Smallest);
    assert_eq!(
        deepest(|proof| USUAL.claim(DAY, &fields, proof, BUYER).with(6, FEE_PAYER)),
        14
    );
}

#[test]
fn a_genuine_record_of_anything_else_is_not_refunded() {
    type Change = fn(&mut ObservationFields);
    let changes: [(Change, u32); 9] = [
        (|f| f.network = raw("solana:other"), 6005),
        (|f| f.pay_to = raw(STRANGER), 6005),
        (|f| f.asset = raw(STRANGER), 6005),
        (|f| f.amount = StrField::Hashed(f.amount.word()), 6007),
        (|f| f.amount = raw(u128::MAX), 6007),
        (|f| f.amount = raw(0), 6001),
        (|f| f.verdict = Verdict::Delivered, 6008),
        (|f| f.verdict = Verdict::Mismatch, 6008),
        (|f| f.verdict = Verdict::Unclear, 6008),
    ];
    for (change, error) in changes {
        let mut bench = Bench::market();
        let mut record = failure(1, BUYER, 30);
        change(&mut record);
        bench.pass(USUAL.open(100));
        bench.post(DAY, std::slice::from_ref(&record));
        assert_eq!(bench.refuse(USUAL.claim(DAY, &record, &[], BUYER)), error);
    }
    let mut bench = Bench::market();
    let record = failure(1, BUYER, 30);
    let bond = Bond {
        term: [DAY - 1, DAY - 1],
        ..USUAL
    };
    bench.pass(bond.open(100));
    for day in [DAY - 2, DAY] {
        bench.post(day, std::slice::from_ref(&record));
        assert_eq!(bench.refuse(bond.claim(day, &record, &[], BUYER)), 6004);
    }
}

#[test]
fn only_the_roots_that_the_bond_names_count() {
    let mut bench = Bench::market();
    let records = [failure(1, BUYER, 30)];
    let [trusted, rogue] = ["trusted", "rogue"].map(|name| bench.open_log(name, OBSERVATIONS));
    let on_log = Bond {
        id: 2,
        log: Some(trusted),
        ..USUAL
    };
    bench.pass(USUAL.open(100));
    bench.pass(on_log.open(100));
    bench.post(DAY, &records);
    bench.post_to(rogue, DAY, &records);
    let claim = |bond: Bond| bond.claim(DAY, &records[0], &[], BUYER);

    assert_eq!(
        bench.refuse(claim(on_log).with(4, log_day(rogue, DAY))),
        6018
    );
    assert_eq!(
        bench.refuse(claim(on_log).with(4, day_root(DAY))),
        WRONG_DISCRIMINATOR
    );
    assert_eq!(
        bench.refuse(claim(USUAL).with(4, log_day(rogue, DAY))),
        WRONG_DISCRIMINATOR
    );
    bench.post_to(trusted, DAY, &records);
    bench.pass(claim(on_log));
}

#[test]
fn claims_end_in_the_second_that_withdrawal_begins() {
    let mut bench = Bench::market();
    let records = [failure(1, BUYER, 30), failure(2, BUYER, 5)];
    let other = Bond { id: 2, ..USUAL };
    bench.pass(USUAL.open(100));
    bench.pass(other.open(1));
    let tree = bench.post(DAY, &records);
    let claim = |index: usize| USUAL.claim(DAY, &records[index], &proof(&tree, index), BUYER);

    bench.set_time(CLOSING - 1);
    assert_eq!(bench.refuse(USUAL.withdraw()), 6003);
    bench.pass(claim(0));
    bench.set_time(CLOSING);
    assert_eq!(bench.refuse(claim(1)), 6002);

    let other_token = Pubkey::new_unique();
    bench.set_tokens(other_token, STRANGER, SELLER, 0);
    let copy = bench.forge(USUAL.address(), Pubkey::new_unique());
    for (index, account, error) in [
        (0, copy, WRONG_OWNER),
        (1, other.vault(), WRONG_SEEDS),
        (2, tokens_of(STRANGER), WRONG_TOKEN_OWNER),
        (2, other_token, WRONG_MINT),
        (3, STRANGER, HAS_ANOTHER),
    ] {
        assert_eq!(
            bench.refuse(USUAL.withdraw().with(index, account)),
            error,
            "account {index}"
        );
    }
    assert_eq!(bench.refuse(USUAL.withdraw().unsigned(3)), NOT_A_SIGNER);
    bench.pass(USUAL.withdraw());
    assert_eq!(bench.tokens(tokens_of(SELLER)), SUPPLY - 31);
    assert_eq!(bench.refuse(USUAL.withdraw()), NOT_INITIALIZED);
}
