//! `delivery-bond`, on the real SPL Token program.

mod claims;
mod rules;
mod walk;

use anchor_lang::system_program;
use observation_roots::{ObservationFields, StrField};
use observation_roots_sdk::{PROGRAM_ID, Pubkey};
use solana_account::Account;
use solana_program::instruction::{AccountMeta, Instruction};

use super::{bench::*, log::*, retract::*};

const BOND: Pubkey = Pubkey::from_str_const("De1iveryBond1111111111111111111111111111111");
const TOKEN: Pubkey = Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const ASSOCIATED: Pubkey = Pubkey::from_str_const("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");

const MINT: Pubkey = Pubkey::new_from_array([10; 32]);
const SELLER: Pubkey = Pubkey::new_from_array([11; 32]);
const BUYERS: [Pubkey; 2] = [
    Pubkey::new_from_array([12; 32]),
    Pubkey::new_from_array([13; 32]),
];
const NETWORK: &str = "demo:made-up";
const SUPPLY: u64 = 1_000_000;
/// The first second at which a term that ends on `DAY` takes no claim.
const CLOSING: i64 = MIDNIGHT + 7 * 86_400;

impl Bench {
    /// The seller holds all the tokens.
    fn market() -> Self {
        let mut bench = Self::initialized();
        bench
            .0
            .add_program(BOND, include_bytes!("../../programs/delivery_bond.so"))
            .unwrap();
        bench.0.airdrop(&SELLER, 1_000_000_000_000).unwrap();
        bench.set_token_state(
            MINT,
            borsh::to_vec(&([0_u8; 36], SUPPLY, 6_u8, true, [0_u8; 36])).unwrap(),
        );
        for (owner, amount) in [
            (SELLER, SUPPLY),
            (BUYERS[0], 0),
            (BUYERS[1], 0),
            (STRANGER, 0),
        ] {
            bench.set_tokens(tokens_of(owner), MINT, owner, amount);
        }
        bench
    }

    fn set_tokens(&mut self, address: Pubkey, mint: Pubkey, owner: Pubkey, amount: u64) {
        self.set_token_state(
            address,
            borsh::to_vec(&(mint, owner, amount, [0_u8; 36], 1_u8, [0_u8; 56])).unwrap(),
        );
    }

    fn set_token_state(&mut self, address: Pubkey, data: Vec<u8>) {
        let lamports = self.0.minimum_balance_for_rent_exemption(data.len());
        self.0
            .set_account(
                address,
                Account {
                    lamports,
                    data,
                    owner: TOKEN,
                    ..Account::default()
                },
            )
            .unwrap();
    }

    /// 0 for an account that is closed.
    fn tokens(&self, address: Pubkey) -> u64 {
        let data = self.0.get_account(&address).unwrap_or_default().data;
        data.get(64..72)
            .map_or(0, |amount| borsh::from_slice(amount).unwrap())
    }
}

fn tokens_of(owner: Pubkey) -> Pubkey {
    Pubkey::find_program_address(
        &[owner.as_ref(), TOKEN.as_ref(), MINT.as_ref()],
        &ASSOCIATED,
    )
    .0
}

fn raw(text: impl ToString) -> StrField {
    StrField::Raw(text.to_string())
}

/// A NOT_DELIVERED record of a payment to the seller.
fn failure(sequence: u64, buyer: Pubkey, amount: u64) -> ObservationFields {
    ObservationFields {
        id: raw(format_args!("obs_2026-09-28_{sequence:06}")),
        sequence,
        network: raw(NETWORK),
        payer: raw(buyer),
        pay_to: raw(SELLER),
        asset: raw(MINT),
        amount: raw(amount),
        transaction: raw(format_args!("payment-{sequence}")),
        ..records(1).remove(0)
    }
}

#[derive(Clone, Copy)]
struct Bond {
    id: u64,
    log: Option<Pubkey>,
    term: [u32; 2],
}

impl Bond {
    const USUAL: Self = Self {
        id: 1,
        log: None,
        term: [DAY - 1, DAY],
    };

    fn address(self) -> Pubkey {
        derive(&[b"bond", SELLER.as_ref(), &self.id.to_le_bytes()])
    }

    fn vault(self) -> Pubkey {
        derive(&[b"vault", self.address().as_ref()])
    }
}

/// A bond that waits, and may pin an observer.
#[derive(Clone, Copy)]
struct Guarded {
    bond: Bond,
    wait: u32,
    observer: Option<[u8; 20]>,
}

impl Guarded {
    /// The first second at which it pays no claim. Its term must end in the month of `DAY`.
    fn ends_at(self) -> i64 {
        let extra_days = i64::from(self.bond.term[1]) - i64::from(DAY);
        CLOSING + i64::from(self.wait) + (7 + extra_days) * 86_400
    }

    fn claim_address(self, digest: [u8; 32]) -> Pubkey {
        derive(&[
            b"claim",
            self.bond.address().as_ref(),
            &self.ends_at().to_le_bytes(),
            &digest,
        ])
    }

    fn open(self, amount: u64) -> Instruction {
        let Bond { id, log, term } = self.bond;
        let arguments = (id, log, NETWORK, term, self.wait, self.observer, amount);
        let accounts = vec![
            writable(self.bond.address()),
            writable(self.bond.vault()),
            readonly(MINT),
            writable(tokens_of(SELLER)),
            payer(SELLER),
            readonly(TOKEN),
            readonly(system_program::ID),
        ];
        call("077b3adf1d2e73ad", arguments, accounts)
    }

    fn file(
        self,
        fields: &ObservationFields,
        proof: &[[u8; 32]],
        buyer: Pubkey,
        signature: Option<[u8; 65]>,
    ) -> Instruction {
        let log = self.bond.log;
        let accounts = vec![
            readonly(self.bond.address()),
            writable(self.claim_address(fields.digest())),
            readonly(buyer),
            readonly(day_account(log, DAY)),
            readonly(retraction(log, fields.digest())),
            readonly(PROGRAM_ID),
            payer(STRANGER),
            readonly(system_program::ID),
        ];
        call(
            "bbfe280d92dfe661",
            (DAY, fields, proof, signature),
            accounts,
        )
    }

    fn pay(self, fields: &ObservationFields, to: Pubkey) -> Instruction {
        let accounts = vec![
            readonly(self.bond.address()),
            readonly(self.claim_address(fields.digest())),
            writable(self.bond.vault()),
            writable(refund(tokens_of(to), fields)),
            writable(tokens_of(to)),
            readonly(retraction(self.bond.log, fields.digest())),
            payer(STRANGER),
            readonly(TOKEN),
            readonly(system_program::ID),
        ];
        call("497fb06e4308ddaa", (), accounts)
    }

    fn withdraw(self) -> Instruction {
        let accounts = vec![
            writable(self.bond.address()),
            writable(self.bond.vault()),
            writable(tokens_of(SELLER)),
            payer(SELLER),
            readonly(TOKEN),
        ];
        call("e10a6b9a09f53ff5", (), accounts)
    }
}

/// The seller, the token and the buyer of a record that [`market_and_claim`] takes.
pub const PARTIES: [Pubkey; 3] = [SELLER, MINT, BUYERS[0]];

/// A market with an open bond, and the instruction that shows that bond a record.
pub fn market_and_claim(fields: &ObservationFields, proof: &[[u8; 32]]) -> (Bench, Instruction) {
    let bond = Guarded {
        bond: Bond::USUAL,
        wait: 0,
        observer: None,
    };
    let mut bench = Bench::market();
    bench.pass(bond.open(100));
    (bench, bond.file(fields, proof, BUYERS[0], None))
}

fn refund(payer_tokens: Pubkey, fields: &ObservationFields) -> Pubkey {
    derive(&[
        b"refund",
        SELLER.as_ref(),
        payer_tokens.as_ref(),
        &fields.transaction.word(),
    ])
}

fn derive(seeds: &[&[u8]]) -> Pubkey {
    Pubkey::find_program_address(seeds, &BOND).0
}

fn call(
    discriminator: &str,
    args: impl borsh::BorshSerialize,
    accounts: Vec<AccountMeta>,
) -> Instruction {
    Instruction {
        program_id: BOND,
        ..instruction(discriminator, args, accounts)
    }
}
