//! Random instructions, each held to a model of who is owed what.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use observation_roots::Verdict;
use observation_roots_sdk::Tree;

use super::*;

const PURCHASES: u64 = 6;

struct Purchase {
    fields: ObservationFields,
    buyer: Pubkey,
    amount: u64,
    /// Some payments are in two records.
    payment: u64,
}

impl Purchase {
    fn random(sequence: u64, rng: &mut Rng) -> Self {
        let payment = rng.u64(..10);
        let buyer = BUYERS[payment as usize % 2];
        let amount = 10 + 3 * payment;
        let mut fields = failure(sequence, buyer, amount);
        fields.transaction = raw(format_args!("payment-{payment}"));
        match rng.u8(..8) {
            0 => fields.verdict = Verdict::Delivered,
            1 => fields.pay_to = raw(STRANGER),
            _ => {}
        }
        Self {
            fields,
            buyer,
            amount,
            payment,
        }
    }

    fn is_refundable(&self) -> bool {
        self.fields.verdict == Verdict::NotDelivered && self.fields.pay_to == raw(SELLER)
    }
}

/// The odd ones trust the log.
const BONDS: u64 = 3;
const WAIT: u32 = 2 * 86_400;

#[derive(Default)]
struct Model {
    tokens: BTreeMap<Pubkey, u64>,
    /// The last day of each open bond's term.
    last_days: BTreeMap<u64, u32>,
    /// How much of each payment has been refunded, from any bond.
    refunded: BTreeMap<u64, u64>,
    /// The purchases that are retracted, from the log or from the original roots.
    retracted: BTreeSet<(Option<Pubkey>, usize)>,
    /// When each filed claim is due, by its address.
    filed: BTreeMap<Pubkey, i64>,
    withdrawals: usize,

    /// How many claims were due but for a retraction.
    stopped: usize,
}

impl Model {
    fn held(&self, account: Pubkey) -> u64 {
        self.tokens.get(&account).copied().unwrap_or(0)
    }

    fn pay(&mut self, from: Pubkey, to: Pubkey, amount: u64) {
        *self.tokens.entry(from).or_default() -= amount;
        *self.tokens.entry(to).or_default() += amount;
    }

    fn owed(&self, purchase: &Purchase, bond: Bond) -> u64 {
        let refunded = self.refunded.get(&purchase.payment).copied().unwrap_or(0);
        (purchase.amount - refunded).min(self.held(bond.vault()))
    }

    fn refund(&mut self, purchase: &Purchase, bond: Bond) {
        let amount = self.owed(purchase, bond);
        *self.refunded.entry(purchase.payment).or_default() += amount;
        self.pay(bond.vault(), tokens_of(purchase.buyer), amount);
    }
}

/// An instruction, and whether the model has it succeed.
type Step = (Instruction, bool);

struct Walk {
    rng: Rng,
    model: Model,
    purchases: Vec<Purchase>,
    tree: Tree,
    log: Pubkey,
    now: i64,
}

fn guarded(bond: Bond) -> Guarded {
    Guarded {
        bond,
        wait: WAIT,
        observer: None,
    }
}

fn closing(bond: Bond) -> i64 {
    CLOSING + i64::from(bond.term[1] - DAY) * 86_400
}

impl Walk {
    fn step(&mut self) -> Step {
        let id = self.rng.u64(..BONDS);
        let last_day = self.model.last_days.get(&id).copied();
        let bond = Bond {
            id,
            log: (id % 2 == 1).then_some(self.log),
            term: [DAY, last_day.unwrap_or(DAY)],
        };
        let is_open = last_day.is_some();
        let index = self.rng.usize(..self.purchases.len());
        let buyer = self.purchases[index].buyer;
        let to = self
            .rng
            .choice([
                buyer, buyer, buyer, buyer, BUYERS[0], BUYERS[1], STRANGER, SELLER,
            ])
            .unwrap();
        match self.rng.u8(..20) {
            0..2 => self.open(bond, is_open),
            2..4 => self.withdraw(bond, is_open),
            4 if self.now > MIDNIGHT + 86_400 => self.retract(bond.log, index),
            4..11 => self.file(guarded(bond), is_open, index, to),
            _ => self.collect(guarded(bond), is_open, index, to),
        }
    }

    fn open(&mut self, bond: Bond, is_open: bool) -> Step {
        // The longer term lets a withdrawn bond open again, where old refunds still count.
        let bond = Bond {
            term: [DAY, DAY + 2 * self.rng.u32(..2)],
            ..bond
        };
        let amount = self.rng.u64(..300);
        let is_due = !is_open && self.now < closing(bond) && amount > 0;
        if is_due {
            self.model.last_days.insert(bond.id, bond.term[1]);
            self.model.pay(tokens_of(SELLER), bond.vault(), amount);
        }
        (guarded(bond).open(amount), is_due)
    }

    fn withdraw(&mut self, bond: Bond, is_open: bool) -> Step {
        let model = &mut self.model;
        let is_due = is_open && self.now >= guarded(bond).ends_at();
        if is_due {
            model.last_days.remove(&bond.id);
            model.pay(bond.vault(), tokens_of(SELLER), model.held(bond.vault()));
            model.withdrawals += 1;
        }
        (guarded(bond).withdraw(), is_due)
    }

    fn retract(&mut self, log: Option<Pubkey>, index: usize) -> Step {
        let record = Taken::of(&self.purchases[index].fields);
        (
            retract(log, record, &proof(&self.tree, index)),
            self.model.retracted.insert((log, index)),
        )
    }

    fn file(&mut self, bond: Guarded, is_open: bool, index: usize, to: Pubkey) -> Step {
        let purchase = &self.purchases[index];
        let claim = bond.claim_address(purchase.fields.digest());
        let is_due = is_open
            && self.now < closing(bond.bond)
            && purchase.is_refundable()
            && to == purchase.buyer
            && !self.model.retracted.contains(&(bond.bond.log, index))
            && !self.model.filed.contains_key(&claim);
        if is_due {
            self.model.filed.insert(claim, self.now + i64::from(WAIT));
        }
        (
            bond.file(
                &self.in_any_encoding(index),
                &proof(&self.tree, index),
                to,
                None,
            ),
            is_due,
        )
    }

    fn collect(&mut self, bond: Guarded, is_open: bool, index: usize, to: Pubkey) -> Step {
        let model = &mut self.model;
        let purchase = &self.purchases[index];
        let due_at = model
            .filed
            .get(&bond.claim_address(purchase.fields.digest()));
        let is_ripe = is_open
            && due_at.is_some_and(|due_at| (*due_at..bond.ends_at()).contains(&self.now))
            && to == purchase.buyer
            && model.owed(purchase, bond.bond) > 0;
        let is_due = is_ripe && !model.retracted.contains(&(bond.bond.log, index));
        model.stopped += usize::from(is_ripe && !is_due);
        if is_due {
            model.refund(purchase, bond.bond);
        }
        (bond.pay(&purchase.fields, to), is_due)
    }

    fn in_any_encoding(&mut self, index: usize) -> ObservationFields {
        let mut fields = self.purchases[index].fields.clone();
        if self.rng.bool() {
            fields.transaction = StrField::Hashed(fields.transaction.word());
        }
        fields
    }
}

fn walk(seed: u64) -> Model {
    let mut bench = Bench::market();
    let mut rng = Rng::with_seed(seed);
    let purchases = Vec::from_iter((1..=PURCHASES).map(|n| Purchase::random(n, &mut rng)));
    let records = Vec::from_iter(purchases.iter().map(|purchase| purchase.fields.clone()));
    let log = bench.open_log("purchases", OBSERVATIONS);
    bench.post_to(log, DAY, &records);
    let mut walk = Walk {
        rng,
        model: Model::default(),
        purchases,
        tree: bench.post(DAY, &records),
        log,
        now: MIDNIGHT,
    };
    walk.model.tokens.insert(tokens_of(SELLER), SUPPLY);
    for step in 0..300 {
        walk.now += walk.rng.i64(0..12_500);
        bench.set_time(walk.now);
        let (instruction, is_due) = walk.step();
        assert_eq!(
            bench.run(instruction).is_ok(),
            is_due,
            "seed {seed}, step {step}"
        );
        // The model's accounts add up to the supply, so none is left for any other.
        for (&account, &amount) in &walk.model.tokens {
            assert_eq!(bench.tokens(account), amount, "seed {seed}, step {step}");
        }
    }
    walk.model
}

#[test]
fn each_claim_is_paid_once_and_only_to_its_payer() {
    let walks = Vec::from_iter((0..20).map(walk));
    let total = |count: fn(&Model) -> usize| walks.iter().map(count).sum::<usize>();
    let reached = [
        total(|model| model.refunded.len()),
        total(|model| model.withdrawals),
        total(|model| model.stopped),
    ];
    assert!(
        reached
            .iter()
            .zip([20, 20, 5])
            .all(|(count, least)| *count >= least),
        "{reached:?}"
    );
}
