//! Which records a bond refunds, and by how much.

use observation_roots::Verdict;

use super::*;

const BUYER: Pubkey = BUYERS[0];

/// A bond with no wait.
fn bond(id: u64, log: Option<Pubkey>) -> Guarded {
    Guarded {
        bond: Bond {
            id,
            log,
            ..Bond::USUAL
        },
        wait: 0,
        observer: None,
    }
}

impl Bench {
    /// Files a claim for the only record of a day, and collects it.
    fn claim(&mut self, bond: Guarded, record: &ObservationFields, to: Pubkey) -> Result<(), u32> {
        self.run(bond.file(record, &[], to, None))?;
        self.run(bond.pay(record, to)).map(drop)
    }
}

#[test]
fn a_term_is_two_dates_in_order_whose_claims_are_still_open() {
    let mut bench = Bench::market();
    for term in [
        [DAY, DAY - 1],
        [0, DAY],
        [DAY, 20_261_301],
        [DAY - 9, DAY - 7],
    ] {
        let mut unsound = bond(1, None);
        unsound.bond.term = term;
        assert_eq!(bench.refuse(unsound.open(100)), 6000);
    }
}

#[test]
fn neither_dust_nor_a_false_log_uses_up_a_claim() {
    let mut bench = Bench::market();
    let rogue = bench.open_log("rogue", OBSERVATIONS);
    let [usual, dust, decoy] = [bond(1, None), bond(2, None), bond(3, Some(rogue))];
    let [record, to_a_friend] = [BUYER, STRANGER].map(|payer| failure(1, payer, 30));
    bench.post(DAY, std::slice::from_ref(&record));
    bench.post_to(rogue, DAY, std::slice::from_ref(&to_a_friend));
    for (bond, amount) in [(usual, 100), (dust, 1), (decoy, 30)] {
        bench.pass(bond.open(amount));
    }
    bench.claim(decoy, &to_a_friend, STRANGER).unwrap();
    bench.claim(dust, &record, BUYER).unwrap();
    bench.claim(usual, &record, BUYER).unwrap();
    assert_eq!(
        [tokens_of(BUYER), usual.bond.vault()].map(|account| bench.tokens(account)),
        [30, 71]
    );
}

#[test]
fn a_genuine_record_of_anything_else_is_not_refunded() {
    type Change = fn(&mut ObservationFields);
    let changes: [(Change, u32); 10] = [
        (|f| f.network = raw("solana:other"), 6005),
        (|f| f.pay_to = raw(STRANGER), 6005),
        (|f| f.asset = raw(STRANGER), 6005),
        (|f| f.id = raw("obs_2026-01-01_000001"), 6004),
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
        bench.pass(bond(1, None).open(100));
        bench.post(DAY, std::slice::from_ref(&record));
        assert_eq!(bench.claim(bond(1, None), &record, BUYER), Err(error));
    }
}

#[test]
fn a_record_of_a_day_outside_the_term_is_not_refunded() {
    let mut bench = Bench::market();
    let record = failure(1, BUYER, 30);
    bench.post(DAY, std::slice::from_ref(&record));
    for (id, day) in [(1, DAY - 1), (2, DAY + 1)] {
        let mut other = bond(id, None);
        other.bond.term = [day; 2];
        bench.pass(other.open(100));
        assert_eq!(bench.claim(other, &record, BUYER), Err(6004));
    }
}

#[test]
fn only_the_log_that_the_bond_names_counts() {
    let mut bench = Bench::market();
    let records = [failure(1, BUYER, 30)];
    let [trusted, rogue] = ["trusted", "rogue"].map(|name| bench.open_log(name, OBSERVATIONS));
    let on_log = bond(1, Some(trusted));
    bench.pass(on_log.open(100));
    bench.post(DAY, &records);
    bench.post_to(rogue, DAY, &records);
    for (day, error) in [
        (log_day(rogue, DAY), 6018),
        (day_root(DAY), WRONG_DISCRIMINATOR),
    ] {
        assert_eq!(
            bench.refuse(on_log.file(&records[0], &[], BUYER, None).with(3, day)),
            error
        );
    }
    bench.post_to(trusted, DAY, &records);
    bench.claim(on_log, &records[0], BUYER).unwrap();
}
