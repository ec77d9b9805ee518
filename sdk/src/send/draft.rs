//! Sizes, prices and checks a transaction before anything is signed.

use observation_roots_core::{
    chain::version_0,
    ensure, fail,
    primitives::{Error, Hash, Pubkey, Result, Signature, Sol},
};
use serde::Serialize;
use solana_instruction::Instruction;
use solana_message::VersionedMessage;
use solana_signer::Signer;
use solana_transaction::versioned::VersionedTransaction;

use super::{
    budget::{Budget, LAMPORTS_PER_SIGNATURE, base_fee},
    connection::Connection,
};

/// An estimate takes one signature, and a priority fee on a quiet day.
pub(crate) const USUAL_FEE: u64 = LAMPORTS_PER_SIGNATURE + 1_000;

const FITS: &str = "our own instructions fit in 1,232 bytes";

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
#[derive(Clone, Copy, Debug, Default, Serialize)]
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
    #[cfg(feature = "sandbox")]
    budget: Budget,
    min_slot: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Signed {
    pub transaction: VersionedTransaction,
    pub last_valid_height: u64,
}

impl Signed {
    /// Signs with whichever of `keys` the message needs.
    pub fn new(
        mut message: VersionedMessage,
        (blockhash, last_valid_height): (Hash, u64),
        keys: &[&dyn Signer],
    ) -> Result<Self> {
        let needed = usize::from(message.header().num_required_signatures);
        let signers = message.static_account_keys()[..needed]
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
        message.set_recent_blockhash(blockhash);
        let transaction = VersionedTransaction::try_new(message, &signers)
            .map_err(|error| Error::Input(format!("cannot sign: {error}")))?;
        Ok(Self {
            transaction,
            last_valid_height,
        })
    }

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
        let trial = self.with_budget(Budget::TRIAL);
        let base_fee = base_fee(&trial, max_fee)?;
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

        let budget = Budget::for_run(connection, run.compute_units, &payers, max_fee - base_fee)?;
        let fee = base_fee + budget.priority_fee();
        require_funds(fee)?;
        Ok(Draft {
            message: self.with_budget(budget).message,
            cost: Cost {
                fee,
                rent,
                compute_units: run.compute_units,
            },
            #[cfg(feature = "sandbox")]
            budget,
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
            Some(self.with_budget(Budget { limit, price }))
        };
        let mut expected = budgeted().unwrap_or_else(|| self.bare());
        expected
            .message
            .set_recent_blockhash(*transaction.message.recent_blockhash());
        expected.message == transaction.message
    }

    /// Whether it fits in a transaction, with its compute budget.
    pub fn fits(&self) -> bool {
        self.compile(&Budget::TRIAL.instructions()).is_some()
    }

    fn with_budget(&self, budget: Budget) -> VersionedTransaction {
        self.compile(&budget.instructions()).expect(FITS)
    }

    /// The transaction with no compute budget.
    pub fn bare(&self) -> VersionedTransaction {
        self.compile(&[]).expect(FITS)
    }

    fn compile(&self, budget: &[Instruction]) -> Option<VersionedTransaction> {
        version_0(&[budget, &self.instructions].concat(), &self.fee_payer)
    }
}

impl Draft {
    /// The draft of another intent that costs the same.
    #[cfg(feature = "sandbox")]
    pub fn for_same_cost(&self, intent: &Intent) -> Self {
        Self {
            message: intent.with_budget(self.budget).message,
            ..*self
        }
    }

    pub fn sign(self, connection: &Connection, keys: &[&dyn Signer]) -> Result<Signed> {
        let blockhash = connection.blockhash(self.min_slot)?;
        self.sign_at(blockhash, keys)
    }

    pub fn sign_at(self, blockhash: (Hash, u64), keys: &[&dyn Signer]) -> Result<Signed> {
        Signed::new(self.message, blockhash, keys)
    }
}

/// It names no account, because the fee payer's signature vouches for it.
#[expect(deprecated, reason = "the crate moved, and the program did not")]
pub(crate) fn memo_instruction(text: &str) -> Instruction {
    spl_memo::build_memo(text.as_bytes(), &[])
}
