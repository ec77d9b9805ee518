//! A claim from its filing to its payment, and with it the interface's two guards.

use observation_roots_sdk::{Deployment, Encoding, ObserverKey, Record};

use super::*;
use crate::{
    program::ceilings::{deepest, lifelike},
    support::SAMPLE,
};

const WAIT: u32 = 3 * 86_400;
const USUAL: Guarded = Guarded {
    bond: Bond::USUAL,
    wait: WAIT,
    observer: None,
};
const OTHER: Guarded = Guarded {
    bond: Bond {
        id: 2,
        ..Bond::USUAL
    },
    ..USUAL
};
const BUYER: Pubkey = BUYERS[0];
const DUE: i64 = MIDNIGHT + WAIT as i64;

const WRONG_RETRACTION_ACCOUNT: u32 = 6020;

const NOT_SIGNED: u32 = 6022;

/// An open bond of 100, and a posted failure for 30.
fn market_with(bond: Guarded) -> (Bench, ObservationFields) {
    let mut bench = Bench::market();
    let record = failure(1, BUYER, 30);
    bench.pass(bond.open(100));
    bench.post(DAY, std::slice::from_ref(&record));
    (bench, record)
}

#[test]
fn only_the_seller_opens_it_and_only_once() {
    let mut bench = Bench::market();
    let backwards = Bond {
        term: [DAY, DAY - 1],
        ..Bond::USUAL
    };
    let copy = bench.forge(MINT, BOND);
    for (instruction, error) in [
        (
            Guarded {
                bond: backwards,
                ..USUAL
            }
            .open(100),
            6000,
        ),
        (USUAL.open(0), 6001),
        (USUAL.open(100).unsigned(4), NOT_A_SIGNER),
        (USUAL.open(100).with(4, STRANGER), WRONG_SEEDS),
        (USUAL.open(100).with(1, OTHER.bond.vault()), WRONG_SEEDS),
        (USUAL.open(100).with(2, copy), WRONG_OWNER),
        (USUAL.open(100).with(3, tokens_of(BUYER)), 2015),
    ] {
        assert_eq!(bench.refuse(instruction), error);
    }
    for address in [USUAL.bond.address(), USUAL.bond.vault()] {
        bench.0.airdrop(&address, 1_000_000).unwrap();
    }
    bench.pass(USUAL.open(100));
    assert_eq!(bench.tokens(USUAL.bond.vault()), 100);
    assert_eq!(bench.refuse(USUAL.open(100)), ALREADY_IN_USE);
}

#[test]
fn a_claim_is_filed_once_for_a_covered_record_that_is_in_the_root() {
    let (mut bench, record) = market_with(USUAL);
    let rogue = bench.open_log("rogue", OBSERVATIONS);
    bench.post_to(rogue, DAY, std::slice::from_ref(&record));
    let file = || USUAL.file(&record, &[], BUYER, None);
    let forged_bond = bench.forge(USUAL.bond.address(), STRANGER);
    let forged_day = bench.forge(day_root(DAY), STRANGER);
    for (instruction, error) in [
        (file().unsigned(6), NOT_A_SIGNER),
        (file().with(0, forged_bond), WRONG_OWNER),
        (
            file().with(1, OTHER.claim_address(record.digest())),
            WRONG_SEEDS,
        ),
        (file().with(2, STRANGER), 6006),
        (file().with(3, forged_day), WRONG_OWNER),
        (file().with(3, log_day(rogue, DAY)), WRONG_DISCRIMINATOR),
        (file().with(5, BOND), 6010),
        (USUAL.file(&failure(1, BUYER, 31), &[], BUYER, None), 6009),
    ] {
        assert_eq!(bench.refuse(instruction), error);
    }
    bench
        .0
        .airdrop(&USUAL.claim_address(record.digest()), 1_000_000)
        .unwrap();
    println!(
        "file_claim: {} units",
        bench.pass(file()).compute_units_consumed
    );
    assert_eq!(bench.refuse(file()), ALREADY_IN_USE);
    assert_eq!(bench.tokens(tokens_of(BUYER)), 0);
}

#[test]
fn it_pays_the_payer_once_from_the_second_that_the_wait_is_over() {
    let (mut bench, record) = market_with(USUAL);

    bench.pass(OTHER.open(100));
    let pay = || USUAL.pay(&record, BUYER);
    assert_eq!(bench.refuse(pay()), NOT_INITIALIZED);
    bench.pass(USUAL.file(&record, &[], BUYER, None));
    bench.set_time(DUE - 1);
    assert_eq!(bench.refuse(pay()), 6009);

    bench.set_time(DUE);
    let claim = USUAL.claim_address(record.digest());
    let forged_bond = bench.forge(USUAL.bond.address(), STRANGER);
    let forged_claim = bench.forge(claim, STRANGER);
    let out_of_sight = Pubkey::new_unique();
    bench.set_tokens(out_of_sight, MINT, BUYER, 0);
    for (instruction, error) in [
        (pay().unsigned(6), NOT_A_SIGNER),
        (pay().with(0, forged_bond), WRONG_OWNER),
        (pay().with(1, forged_claim), WRONG_OWNER),
        (OTHER.pay(&record, BUYER).with(1, claim), WRONG_SEEDS),
        (pay().with(2, OTHER.bond.vault()), WRONG_SEEDS),
        (pay().with(3, Pubkey::new_unique()), WRONG_SEEDS),
        (USUAL.pay(&record, STRANGER), 6006),
        (
            pay()
                .with(3, refund(out_of_sight, &record))
                .with(4, out_of_sight),
            6006,
        ),
        (pay().with(7, BOND), WRONG_PROGRAM_ID),
    ] {
        assert_eq!(bench.refuse(instruction), error);
    }
    // The buyer's associated account can be signed over to somebody else.
    bench.set_tokens(tokens_of(BUYER), MINT, STRANGER, 0);
    assert_eq!(bench.refuse(pay()), 6006);
    bench.set_tokens(tokens_of(BUYER), MINT, BUYER, 0);
    for address in [
        refund(tokens_of(BUYER), &record),
        retraction(None, record.digest()),
    ] {
        bench.0.airdrop(&address, 1_000_000).unwrap();
    }
    bench.pass(pay());
    assert_eq!(
        [tokens_of(BUYER), USUAL.bond.vault()].map(|account| bench.tokens(account)),
        [30, 70]
    );
    assert_eq!(bench.refuse(pay()), 6001);
    bench.pass(OTHER.file(&record, &[], BUYER, None));
    bench.set_time(DUE + i64::from(WAIT));
    assert_eq!(bench.refuse(OTHER.pay(&record, BUYER)), 6001);
}

#[test]
fn a_retraction_stops_a_claim_whatever_account_is_passed_for_it() {
    for is_in_log in [false, true] {
        let mut bench = Bench::market();
        let [trusted, rogue] = ["trusted", "rogue"].map(|name| bench.open_log(name, OBSERVATIONS));
        let log = is_in_log.then_some(trusted);
        let bond = Guarded {
            bond: Bond { log, ..Bond::USUAL },
            ..USUAL
        };
        let records = [1, 2, 3].map(|sequence| failure(sequence, BUYER, 30));
        let tree = bench.post(DAY, &records);
        for log in [trusted, rogue] {
            bench.post_to(log, DAY, &records);
        }
        bench.pass(bond.open(100));
        let file = |index: usize| bond.file(&records[index], &proof(&tree, index), BUYER, None);
        let take_back =
            |log, index: usize| retract(log, Taken::of(&records[index]), &proof(&tree, index));
        for instruction in [
            file(0),
            file(2),
            take_back(log, 0),
            take_back(log, 1),
            take_back(Some(rogue), 2),
        ] {
            bench.pass(instruction);
        }
        bench.set_time(DUE);

        assert_eq!(bench.refuse(file(1)), RETRACTED);
        let instruction = bond.pay(&records[0], BUYER);
        assert_eq!(bench.refuse(instruction.clone()), RETRACTED);
        let digest = records[0].digest();
        let elsewhere = if is_in_log { None } else { Some(trusted) };
        for stand_in in [
            Pubkey::new_unique(),
            BOND,
            retraction(log, records[2].digest()),
            retraction(elsewhere, digest),
            retraction(Some(rogue), digest),
        ] {
            assert_eq!(
                bench.refuse(instruction.clone().with(5, stand_in)),
                WRONG_RETRACTION_ACCOUNT
            );
        }
        // Another log's retraction is not this bond's business.
        bench.pass(bond.pay(&records[2], BUYER));
    }
}

#[test]
fn a_pinned_observer_keeps_a_stolen_posting_key_from_its_money() {
    let [observer, thief] = [(); 2].map(|()| ObserverKey::generate());
    let signed_by = |key: &ObserverKey, sequence: u64| {
        let mut record = Record::parse(SAMPLE.as_bytes()).unwrap();
        record.id = format!("obs_2026-09-28_{sequence:06}").parse().unwrap();
        record.observer.sequence = sequence;
        let payment = &mut record.payment;
        payment.network = NETWORK.to_owned();
        payment.payer = BUYER.to_string();
        payment.pay_to = SELLER.to_string();
        payment.asset = MINT.to_string();
        record.sign(key);
        let arguments = Deployment::vet402()
            .caller_arguments(&record, Encoding::Smallest)
            .unwrap();
        assert_eq!(arguments.retraction, retraction(None, record.digest().0));
        (arguments.fields, arguments.signature.unwrap())
    };
    let (genuine, signature) = signed_by(&observer, 1);
    let (invented, thiefs) = signed_by(&thief, 2);
    let bond = Guarded {
        observer: Some(observer.address().0),
        ..USUAL
    };
    let mut bench = Bench::market();
    bench.pass(bond.open(100));
    let tree = bench.post(DAY, &[genuine.clone(), invented.clone()]);

    for attempt in [None, Some(thiefs), Some(signature), Some([0; 65])] {
        assert_eq!(
            bench.refuse(bond.file(&invented, &proof(&tree, 1), BUYER, attempt)),
            NOT_SIGNED
        );
    }
    let file = |signature| bond.file(&genuine, &proof(&tree, 0), BUYER, Some(signature));
    let with_v =
        |v: u8| std::array::from_fn(|index| if index == 64 { v } else { signature[index] });
    for v in [55 - signature[64], 2, 29] {
        assert_eq!(bench.refuse(file(with_v(v))), NOT_SIGNED);
    }
    Bench(bench.0.clone()).pass(file(with_v(signature[64] - 27)));
    println!(
        "file_claim with a signature: {} units",
        bench.pass(file(signature)).compute_units_consumed
    );
}

#[test]
fn payments_end_in_the_second_that_withdrawal_begins() {
    let mut bench = Bench::market();
    let records = [1, 2, 3].map(|sequence| failure(sequence, BUYER, 30));
    let tree = bench.post(DAY, &records);
    let file = |index: usize| USUAL.file(&records[index], &proof(&tree, index), BUYER, None);
    bench.pass(USUAL.open(100));
    bench.pass(OTHER.open(1));
    bench.set_time(CLOSING - 1);
    bench.pass(file(0));
    bench.pass(file(1));
    bench.set_time(CLOSING);
    assert_eq!(bench.refuse(file(2)), 6002);

    bench.set_time(USUAL.ends_at() - 1);
    assert_eq!(bench.refuse(USUAL.withdraw()), 6003);
    bench.pass(USUAL.pay(&records[0], BUYER));
    bench.set_time(USUAL.ends_at());
    assert_eq!(bench.refuse(USUAL.pay(&records[1], BUYER)), 6002);
    let forged = bench.forge(USUAL.bond.address(), STRANGER);
    for (instruction, error) in [
        (USUAL.withdraw().unsigned(3), NOT_A_SIGNER),
        (USUAL.withdraw().with(0, forged), WRONG_OWNER),
        (USUAL.withdraw().with(1, OTHER.bond.vault()), WRONG_SEEDS),
        (USUAL.withdraw().with(2, tokens_of(STRANGER)), 2015),
        (
            USUAL
                .withdraw()
                .with(2, tokens_of(STRANGER))
                .with(3, STRANGER),
            2001,
        ),
    ] {
        assert_eq!(bench.refuse(instruction), error);
    }
    bench.pass(USUAL.withdraw());
    assert_eq!(bench.tokens(tokens_of(SELLER)), SUPPLY - 31);
    assert_eq!(bench.refuse(USUAL.withdraw()), NOT_INITIALIZED);

    // A claim that was never collected means nothing to a later bond at the same address.
    let later = Guarded {
        bond: Bond {
            term: [20_261_101, 20_261_130],
            ..Bond::USUAL
        },
        ..USUAL
    };
    bench.pass(later.open(100));
    assert_eq!(bench.refuse(USUAL.pay(&records[1], BUYER)), WRONG_SEEDS);
}

#[test]
fn a_claim_with_its_signature_fits_in_a_legacy_transaction() {
    let fields = lifelike().fields(Encoding::Smallest);
    assert_eq!(
        deepest(|proof| USUAL
            .file(&fields, proof, BUYER, Some([1; 65]))
            .with(6, FEE_PAYER)),
        13
    );
}
