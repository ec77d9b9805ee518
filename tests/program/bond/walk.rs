//! Random instructions, each held to a model of who is owed what.

use std::collections::BTreeMap;

use fastrand::Rng;
use observation_roots::Verdict;

use super::*;

const PURCHASES: u64 = 16;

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
        let amount = 10 + 7 * payment;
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

#[derive(Default)]
struct Model {
    tokens: BTreeMap<Pubkey, u64>,
    /// When each open bond's claims close.
    closing: BTreeMap<u64, i64>,
    /// How much of each payment has been refunded, from either bond.
    refunded: BTreeMap<u64, u64>,
    withdrawals: usize,
}

impl Model {
    fn held(&self, account: Pubkey) -> u64 {
        self.tokens.get(&account).copied().unwrap_or(0)
    }

    fn pay(&mut self, from: Pubkey, to: Pubkey, amount: u64) {
        *self.tokens.entry(from).or_default() -= amount;
        *self.tokens.entry(to).or_default() += amount;
    }
}

fn walk(seed: u64) -> Model {
    let mut bench = Bench::market();
    let mut rng = Rng::with_seed(seed);
    let mut model = Model::default();
    let purchases: Vec<_> = (1..=PURCHASES)
        .map(|n| Purchase::random(n, &mut rng))
        .collect();
    let records: Vec<_> = purchases.iter().map(|p| p.fields.clone()).collect();
    let log = bench.open_log("purchases", OBSERVATIONS);
    bench.post_to(log, DAY, &records);
    let tree = bench.post(DAY, &records);
    let seller = tokens_of(SELLER);
    let mut now = MIDNIGHT;
    model.tokens.insert(seller, SUPPLY);

    for step in 0..120 {
        now += rng.i64(0..16_000);
        bench.set_time(now);
        let id = rng.u64(..2);
        let bond = Bond {
            id,
            log: (id == 1).then_some(log),
            ..Bond::USUAL
        };
        let vault = bond.vault();
        let closing = model.closing.get(&id).copied();
        let (instruction, is_due) = match rng.u8(..10) {
            0..2 => {
                // The longer term lets a withdrawn bond open again, where old refunds still count.
                let extra = 2 * rng.u32(..2);
                let amount = rng.u64(..300);
                let closes = CLOSING + i64::from(extra) * 86_400;
                let is_due = closing.is_none() && now < closes && amount > 0;
                if is_due {
                    model.closing.insert(id, closes);
                    model.pay(seller, vault, amount);
                }
                (
                    Bond {
                        term: [DAY, DAY + extra],
                        ..bond
                    }
                    .open(amount),
                    is_due,
                )
            }
            2..4 => {
                let is_due = closing.is_some_and(|closes| now >= closes);
                if is_due {
                    model.closing.remove(&id);
                    model.pay(vault, seller, model.held(vault));
                    model.withdrawals += 1;
                }
                (bond.withdraw(), is_due)
            }
            _ => {
                let index = rng.usize(..purchases.len());
                let purchase = &purchases[index];
                let to = rng
                    .choice([purchase.buyer, BUYERS[0], BUYERS[1], STRANGER, SELLER])
                    .unwrap();
                let mut fields = purchase.fields.clone();
                if rng.bool() {
                    fields.transaction = StrField::Hashed(fields.transaction.word());
                }
                let refunded = model.refunded.get(&purchase.payment).copied().unwrap_or(0);
                let amount = (purchase.amount - refunded).min(model.held(vault));
                let is_due = closing.is_some_and(|closes| now < closes)
                    && purchase.is_refundable()
                    && to == purchase.buyer
                    && amount > 0;
                if is_due {
                    model.refunded.insert(purchase.payment, refunded + amount);
                    model.pay(vault, tokens_of(to), amount);
                }
                (bond.claim(DAY, &fields, &proof(&tree, index), to), is_due)
            }
        };
        assert_eq!(
            bench.run(instruction).is_ok(),
            is_due,
            "seed {seed}, step {step}"
        );
        // The model's accounts add up to the supply, so none is left for any other.
        for (&account, &amount) in &model.tokens {
            assert_eq!(bench.tokens(account), amount, "seed {seed}, step {step}");
        }
    }
    model
}

#[test]
fn each_claim_is_paid_once_and_only_to_its_payer() {
    let walks: Vec<_> = (0..20).map(walk).collect();
    assert!(
        walks
            .iter()
            .map(|model| model.refunded.len())
            .sum::<usize>()
            > 60
    );
    assert!(walks.iter().map(|model| model.withdrawals).sum::<usize>() > 20);
}
