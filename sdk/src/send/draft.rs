//! Sizes, prices and checks a transaction before anything is signed.

use observation_roots_core::{
    ensure, fail,
    primitives::{Error, Hash, Pubkey, Result, Signature, Sol},
};
use serde::Serialize;
use solana_compute_budget_interface::ComputeBudgetInstruction;
use solana_instruction::Instruction;
use solana_message::{VersionedMessage, v0};
use solana_signer::Signer;
use solana_transaction::versioned::VersionedTransaction;

use super::connection::Connection;

const LAMPORTS_PER_SIGNATURE: u64 = 5_000;
/// An estimate takes one signature, and a priority fee on a quiet day.
pub(crate) const USUAL_FEE: u64 = LAMPORTS_PER_SIGNATURE + 1_000;
const MICRO_LAMPORTS: u64 = 1_000_000;
const MAX_COMPUTE_UNITS: u32 = 1_400_000;
/// Nodes report the lowest price of each block, which is often zero.
const MIN_PRICE: u64 = 10_000;

/// What we mean to do.
pub(crate) struct Intent {
    pub fee_payer: Pubkey,
    pub instructions: Vec<Instruction>,
    /// Who pays for a new account, and its size.
    pub creates: Option<(Pubkey, usize)>,
    /// Lamports that the fee payer hands to another wallet.
    pub gives: u64,
}

/// What a transaction costs, in lamports.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cost {
    /// What the validator gets, the priority fee included.
    pub fee: u64,
    /// What a new account must hold. It never comes back.
    pub rent: u64,
    /// The units that it takes, or 0 in an estimate for many transactions.
    pub compute_units: u64,
}

pub(crate) struct Draft {
    pub message: VersionedMessage,
    pub cost: Cost,
    /// The compute limit and its price.
    #[cfg(feature = "sandbox")]
    budget: (u32, u64),
    min_slot: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Signed {
    pub transaction: VersionedTransaction,
    pub last_valid_height: u64,
}

impl Signed {
    pub fn signature(&self) -> Signature {
        self.transaction.signatures[0]
    }
}

impl Intent {
    /// One instruction that creates nothing.
    pub fn plain(fee_payer: Pubkey, instruction: Instruction) -> Self {
        Self {
            fee_payer,
            instructions: vec![instruction],
            creates: None,
            gives: 0,
        }
    }

    /// One instruction that creates an account of `size` bytes, whose rent the fee payer pays.
    pub fn creating(fee_payer: Pubkey, instruction: Instruction, size: usize) -> Self {
        Self {
            creates: Some((fee_payer, size)),
            ..Self::plain(fee_payer, instruction)
        }
    }

    pub fn draft(&self, connection: &Connection, max_fee: u64, min_slot: u64) -> Result<Draft> {
        let trial = self.with_budget(MAX_COMPUTE_UNITS, 0);
        let base_fee = LAMPORTS_PER_SIGNATURE * trial.signatures.len() as u64;
        let Some(headroom) = max_fee.checked_sub(base_fee) else {
            fail!(
                Input,
                "the fee is at least {base_fee} lamports, over the cap of {max_fee}"
            );
        };
        let (spender, rent) = match self.creates {
            Some((payer, size)) => (payer, connection.rent(size)?),
            None => (self.fee_payer, self.gives),
        };
        let due = |payer: Pubkey, fee: u64| {
            let share = |of: Pubkey, amount: u64| if payer == of { amount } else { 0 };
            share(self.fee_payer, fee).saturating_add(share(spender, rent))
        };
        let payers = [spender, self.fee_payer];
        let minimum = connection.rent(0)?;
        let wallets = connection.accounts(&payers, min_slot)?;
        let balances: Vec<_> = wallets
            .iter()
            .map(|wallet| wallet.as_ref().map_or(0, |wallet| wallet.lamports))
            .collect();
        let require_funds = |fee| {
            payers
                .into_iter()
                .zip(&balances)
                .try_for_each(
                    |(payer, &balance)| match due(payer, fee).saturating_add(minimum) {
                        needed if balance < needed => Err(Error::Funds {
                            payer,
                            balance,
                            needed,
                        }),
                        _ => Ok(()),
                    },
                )
        };
        require_funds(base_fee)?;

        let run = connection.simulate(&trial, Some(spender), min_slot)?;
        if let Some(reason) = run.refusal() {
            return Err(Error::Refused(reason));
        }
        let (Some(balance_after), 1..) = (run.watched_balance, run.compute_units) else {
            fail!(
                Unavailable,
                "the node's simulation left out the balance or the compute units"
            );
        };
        // The program can be upgraded, and it is handed a signer.
        let spent = balances[0].saturating_sub(balance_after);
        let allowed = due(spender, base_fee);
        ensure!(
            spent <= allowed,
            Refused,
            "it takes {} from {spender}, where rent and fee come to {}",
            Sol(spent),
            Sol(allowed)
        );

        // Lamports sent to a new account's address in the meantime change the cost a little.
        let limit = (run.compute_units.saturating_mul(6) / 5).saturating_add(5_000);
        let limit = limit.min(MAX_COMPUTE_UNITS.into());
        let price =
            going_price(connection, &payers)?.min(headroom.saturating_mul(MICRO_LAMPORTS) / limit);
        let fee = base_fee + (price * limit).div_ceil(MICRO_LAMPORTS);
        require_funds(fee)?;
        Ok(Draft {
            message: self.with_budget(limit as u32, price).message,
            cost: Cost {
                fee,
                rent,
                compute_units: run.compute_units,
            },
            #[cfg(feature = "sandbox")]
            budget: (limit as u32, price),
            min_slot,
        })
    }

    /// Whether `transaction` is this intent, with nothing added but a compute budget.
    pub fn is_carried_by(&self, transaction: &VersionedTransaction) -> bool {
        let budgeted = || {
            let [limit, price, ..] = transaction.message.instructions() else {
                return None;
            };
            let (_tag, limit) = borsh::from_slice::<(u8, u32)>(&limit.data).ok()?;
            let (_tag, price) = borsh::from_slice::<(u8, u64)>(&price.data).ok()?;
            Some(self.with_budget(limit, price))
        };
        let mut expected = budgeted().unwrap_or_else(|| self.bare());
        expected
            .message
            .set_recent_blockhash(*transaction.message.recent_blockhash());
        expected.message == transaction.message
    }

    fn with_budget(&self, limit: u32, price: u64) -> VersionedTransaction {
        let budget = [
            ComputeBudgetInstruction::set_compute_unit_limit(limit),
            ComputeBudgetInstruction::set_compute_unit_price(price),
        ];
        self.compile(&budget)
    }

    /// The transaction with no compute budget.
    pub fn bare(&self) -> VersionedTransaction {
        self.compile(&[])
    }

    /// A version 0 transaction with blank signatures and blockhash.
    fn compile(&self, budget: &[Instruction]) -> VersionedTransaction {
        let instructions = [budget, &self.instructions].concat();
        let message =
            v0::Message::try_compile(&self.fee_payer, &instructions, &[], Hash::default())
                .expect("our transactions name only a few accounts");
        VersionedTransaction {
            signatures: vec![Signature::default(); message.header.num_required_signatures.into()],
            message: VersionedMessage::V0(message),
        }
    }
}

/// A price that got into three of every four recent blocks.
fn going_price(connection: &Connection, writable: &[Pubkey]) -> Result<u64> {
    let mut prices = connection.recent_prices(writable)?;
    prices.sort_unstable();
    Ok(prices
        .get(prices.len() * 3 / 4)
        .map_or(MIN_PRICE, |&price| price.max(MIN_PRICE)))
}

impl Draft {
    /// The draft of another intent that costs the same.
    #[cfg(feature = "sandbox")]
    pub fn for_same_cost(&self, intent: &Intent) -> Self {
        Self {
            message: intent.with_budget(self.budget.0, self.budget.1).message,
            ..*self
        }
    }

    /// Signs with whichever of `keys` the message needs.
    pub fn sign(self, connection: &Connection, keys: &[&dyn Signer]) -> Result<Signed> {
        let blockhash = connection.blockhash(self.min_slot)?;
        self.sign_at(blockhash, keys)
    }

    pub fn sign_at(
        mut self,
        (blockhash, last_valid_height): (Hash, u64),
        keys: &[&dyn Signer],
    ) -> Result<Signed> {
        let needed = usize::from(self.message.header().num_required_signatures);
        let signers = self.message.static_account_keys()[..needed]
            .iter()
            .map(|address| {
                let key = keys.iter().find(|key| key.pubkey() == *address);
                key.copied().ok_or_else(|| {
                    Error::Input(format!(
                        "{address} must sign, and its keypair was not given"
                    ))
                })
            });
        let signers: Vec<_> = signers.collect::<Result<_>>()?;
        self.message.set_recent_blockhash(blockhash);
        let transaction = VersionedTransaction::try_new(self.message, &signers)
            .map_err(|error| Error::Input(format!("cannot sign: {error}")))?;
        Ok(Signed {
            transaction,
            last_valid_height,
        })
    }
}
