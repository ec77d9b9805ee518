//! The program's address, and those of its accounts.
//!
//! Deriving an address off chain needs the feature `client`.

use solana_address::Address;

/// The program on mainnet. The same bytes run at any other address, which a caller names itself.
pub const ID: Address = Address::from_str_const("EvDMa6KWbFGT48L9oce8U9SwxCWaAKR2aZEJNX8JeZC3");

/// The only seed of the `Config` account.
pub const CONFIG_SEED: &[u8] = b"config";
/// The first seed of a `DayRoot`. The day follows, as a little-endian `u32`.
pub const ROOT_SEED: &[u8] = b"root";
/// The first seed of a `Log`. The creator's address and the log's name follow.
pub const LOG_SEED: &[u8] = b"log";
/// The first seed of a `LogDay`. The log's address and the day follow.
pub const LOG_DAY_SEED: &[u8] = b"day";
/// The first seed of a `Retraction`. The history's address and the record's digest follow.
pub const RETRACTION_SEED: &[u8] = b"retraction";
/// The first seed of a `RetractionList`. The history's address follows.
pub const RETRACTION_LIST_SEED: &[u8] = b"list";

#[cfg(any(feature = "client", target_os = "solana"))]
pub use self::derived::*;

#[cfg(any(feature = "client", target_os = "solana"))]
mod derived {
    use super::*;

    /// The account that names the posting key of the original roots.
    pub fn config(program: &Address) -> Address {
        Address::find_program_address(&[CONFIG_SEED], program).0
    }

    /// The account of one day of the original roots. `day` is `yyyymmdd`.
    pub fn day_root(program: &Address, day: u32) -> Address {
        Address::find_program_address(&[ROOT_SEED, &day.to_le_bytes()], program).0
    }

    /// The account of a log.
    ///
    /// # Panics
    ///
    /// If `name` is over 32 bytes, which no seed can be.
    pub fn log(program: &Address, creator: &Address, name: &str) -> Address {
        Address::find_program_address(&[LOG_SEED, creator.as_ref(), name.as_bytes()], program).0
    }

    /// The account of one day of a log. `day` is `yyyymmdd`.
    pub fn log_day(program: &Address, log: &Address, day: u32) -> Address {
        Address::find_program_address(&[LOG_DAY_SEED, log.as_ref(), &day.to_le_bytes()], program).0
    }

    /// The account that stands for a history: its log, or `Config` for the original roots.
    pub fn history(program: &Address, log: Option<&Address>) -> Address {
        log.copied().unwrap_or_else(|| config(program))
    }

    /// The account that a record has once it is retracted.
    pub fn retraction(program: &Address, history: &Address, digest: &[u8; 32]) -> Address {
        Address::find_program_address(&[RETRACTION_SEED, history.as_ref(), digest], program).0
    }

    /// The account that lists a history's retractions, once it has any.
    pub fn retraction_list(program: &Address, history: &Address) -> Address {
        Address::find_program_address(&[RETRACTION_LIST_SEED, history.as_ref()], program).0
    }
}
