//! A record's payment, read as the identifiers of its chain. `build` and `verify` both read it
//! here, so the first cannot accept what the second would refuse.

use std::{ops::Range, str::FromStr, sync::LazyLock};

use alloy_primitives::U256;
use jiff::Timestamp;

use super::parts::Payment;
use crate::primitives::{Day, EthAddress, Hash32, Pubkey, Result, Signature, iso_time};

/// A purchase near midnight, or one that settles later, is paid on a neighbouring day.
const SETTLEMENT_SLACK: i64 = 86_400;
/// How many characters of its genesis hash name a Solana cluster.
const CLUSTER_ID_LENGTH: usize = 32;
/// SOL as a token. A payment in SOL may move either form.
pub const WRAPPED_SOL: Pubkey =
    Pubkey::from_str_const("So11111111111111111111111111111111111111112");
/// What MPP calls SOL itself.
const SOL: &str = "sol";
/// What wallets often write for it.
const SYSTEM_PROGRAM: &str = "11111111111111111111111111111111";
/// What programs print in place of a value that they do not have.
const NOTHING: [&str; 7] = [
    "undefined",
    "null",
    "none",
    "nil",
    "nan",
    "n/a",
    "[object Object]",
];

/// The kinds of chain whose payments can be looked up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Solana,
    Evm,
}

impl Family {
    pub fn of(network: &str) -> Option<Self> {
        match network.split_once(':')?.0 {
            "solana" => Some(Self::Solana),
            "eip155" => Some(Self::Evm),
            _ => None,
        }
    }
}

/// Who is said to have paid whom, in which transaction.
pub struct Terms<Id, Address, Amount> {
    pub transaction: Id,
    pub payer: Address,
    pub pay_to: Address,
    pub asset: Address,
    pub amount: Amount,
    /// Under MPP the amount is the payer's total, of which others may get a part.
    pub allows_splits: bool,
}

pub type SolanaTerms = Terms<Signature, Pubkey, u64>;
pub type EvmTerms = Terms<Hash32, EthAddress, U256>;

impl Payment {
    pub(crate) fn solana_terms(&self) -> Result<SolanaTerms> {
        const ADDRESS: &str = "a Solana address, 32 bytes in base58";
        Ok(Terms {
            transaction: field(
                "transaction",
                &self.transaction,
                "a Solana signature, 64 bytes in base58",
            )?,
            payer: field("payer", &self.payer, ADDRESS)?,
            pay_to: field("payTo", &self.pay_to, ADDRESS)?,
            asset: if self.is_in_sol() || self.asset == SYSTEM_PROGRAM {
                WRAPPED_SOL
            } else {
                field("asset", &self.asset, "a mint's address, or `sol`")?
            },
            amount: field("amount", &self.amount, "a whole number below 2^64")?,
            allows_splits: self.allows_splits(),
        })
    }

    pub(crate) fn evm_terms(&self) -> Result<EvmTerms> {
        const ADDRESS: &str = "0x and 40 hex digits";
        Ok(Terms {
            transaction: field("transaction", &self.transaction, "0x and 64 hex digits")?,
            payer: field("payer", &self.payer, ADDRESS)?,
            pay_to: field("payTo", &self.pay_to, ADDRESS)?,
            asset: field("asset", &self.asset, ADDRESS)?,
            amount: field("amount", &self.amount, "a whole number below 2^256")?,
            allows_splits: self.allows_splits(),
        })
    }

    /// Its asset, with one name for all the spellings of SOL.
    pub(crate) fn chain_asset(&self) -> &str {
        match Family::of(&self.network) {
            Some(Family::Solana) => solana_asset(&self.asset),
            _ => &self.asset,
        }
    }

    fn is_in_sol(&self) -> bool {
        self.asset.eq_ignore_ascii_case(SOL)
    }

    pub(crate) fn allows_splits(&self) -> bool {
        self.scheme == "mpp-charge"
    }

    /// Gives each identifier the one spelling of its chain, because a program that asks about a
    /// purchase compares text. What is no identifier is left for [`Payment::check`] to name.
    #[doc(hidden)]
    pub fn normalize(&mut self) {
        let family = Family::of(self.network.trim());
        let addresses = [&mut self.payer, &mut self.pay_to, &mut self.asset];
        for address in addresses {
            trim(address);
            if family == Some(Family::Evm) {
                address.make_ascii_lowercase();
                if let Ok(parsed) = address.parse::<EthAddress>() {
                    *address = parsed.to_string();
                }
            }
        }
        for text in [&mut self.network, &mut self.transaction, &mut self.amount] {
            trim(text);
        }
        while self.amount.len() > 1 && self.amount.starts_with('0') {
            self.amount.remove(0);
        }
        match family {
            Some(Family::Evm) => self.transaction.make_ascii_lowercase(),
            Some(Family::Solana) if self.is_in_sol() => self.asset = SOL.to_owned(),
            _ => {}
        }
    }

    /// Refuses a payment of `day` that no chain could ever show.
    #[doc(hidden)]
    pub fn check(&self, day: Day) -> Result<()> {
        for (name, text) in [
            ("transaction", &self.transaction),
            ("payer", &self.payer),
            ("payTo", &self.pay_to),
            ("asset", &self.asset),
        ] {
            let is_nothing = NOTHING.iter().any(|word| word.eq_ignore_ascii_case(text));
            ensure!(
                !is_nothing,
                Invalid,
                "payment.{name} is {text:?}, which names nothing"
            );
        }
        let chain = self.network.split_once(':').map_or("", |(_, chain)| chain);
        let is_all_zeros = match Family::of(&self.network) {
            Some(Family::Solana) => {
                ensure!(
                    chain.len() == CLUSTER_ID_LENGTH && bs58::decode(chain).into_vec().is_ok(),
                    Invalid,
                    "payment.network must be `solana:` and the first 32 characters of a genesis hash"
                );
                self.solana_terms()?.transaction == Signature::default()
            }
            Some(Family::Evm) => {
                ensure!(
                    chain.parse::<u64>().is_ok() && !chain.starts_with('0'),
                    Invalid,
                    "payment.network must be `eip155:` and a chain id in decimal"
                );
                let terms = self.evm_terms()?;
                ensure!(
                    !terms.is_in_native_coin(),
                    Invalid,
                    "payment.asset must be a token, since the chain's own coin logs no transfer"
                );
                terms.transaction == Hash32([0; 32])
            }
            None => false,
        };
        ensure!(
            !is_all_zeros,
            Invalid,
            "payment.transaction is all zeros, which names nothing"
        );
        match self.settled_at.as_deref().map(str::parse) {
            Some(Ok(time)) => {
                require_paid_around(day, time).map_err(|error| error.within("payment.settledAt"))
            }
            _ => Ok(()),
        }
    }

    /// The same for any two spellings of one transaction. Salts derive from it, so it never
    /// changes.
    #[doc(hidden)]
    pub fn transaction_key(&self) -> String {
        match Family::of(&self.network) {
            Some(Family::Evm) => format!("{} {}", self.network, self.transaction.to_lowercase()),
            _ => format!("{} {}", self.network, self.transaction),
        }
    }
}

impl EvmTerms {
    /// Whether the asset is one of the two addresses that wallets write for the chain's own coin.
    pub fn is_in_native_coin(&self) -> bool {
        [[0; 20], [0xee; 20]].contains(&self.asset.0)
    }
}

/// A mint's address, or `sol` for SOL in either form.
pub(crate) fn solana_asset(asset: &str) -> &str {
    static WRAPPED: LazyLock<String> = LazyLock::new(|| WRAPPED_SOL.to_string());
    match asset == SYSTEM_PROGRAM || asset == *WRAPPED || asset.eq_ignore_ascii_case(SOL) {
        true => SOL,
        false => asset,
    }
}

/// The Unix times at which a purchase of `day` may have been paid.
pub(crate) fn payment_times(day: Day) -> Range<i64> {
    day.start() - SETTLEMENT_SLACK..day.end() + SETTLEMENT_SLACK
}

pub fn require_paid_around(day: Day, time: Timestamp) -> Result<()> {
    ensure!(
        payment_times(day).contains(&time.as_second()),
        Invalid,
        "it was paid at {}, over a day away from {day}",
        iso_time(time)
    );
    Ok(())
}

fn field<T: FromStr>(name: &str, text: &str, expected: &str) -> Result<T> {
    match text.parse() {
        Ok(value) => Ok(value),
        Err(_) => fail!(Invalid, "payment.{name} must be {expected} on that network"),
    }
}

fn trim(text: &mut String) {
    if text.trim().len() < text.len() {
        *text = text.trim().to_owned();
    }
}
