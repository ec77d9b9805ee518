//! The program's accounts. Each is eight bytes that name its type, and then Borsh.

use alloc::{string::String, vec::Vec};

use borsh::{BorshDeserialize, BorshSerialize};
use solana_address::Address as Pubkey;

use crate::serialize::{Deserialize, Serialize};

/// What a log's leaves stand for.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// Signed records of purchases.
    Observations,
    /// Any JSON, by its digest.
    Documents,
}

#[cfg(feature = "anchor")]
impl anchor_lang::Space for LogKind {
    const INIT_SPACE: usize = 1;
}

/// One of the two keys of a log.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogRole {
    /// Offers either role to another key.
    Owner,
    /// Posts roots.
    Authority,
}

/// Declares the accounts with one more attribute. Rust lets only the program implement Anchor's
/// traits with the program's own address, so the program declares its types from this text too.
#[doc(hidden)]
#[macro_export]
macro_rules! declare_accounts {
    (#[$attribute:meta]) => {
        /// Who may post the original roots.
        #[$attribute]
        #[derive(Debug)]
        pub struct Config {
            /// The posting key.
            pub authority: Pubkey,
            /// The key that has been offered that role.
            pub pending_authority: Option<Pubkey>,
            /// The bump of this account's address.
            pub bump: u8,
        }

        /// The root of one UTC day.
        #[$attribute]
        #[derive(Debug)]
        pub struct DayRoot {
            /// The day, as `yyyymmdd`.
            pub day: u32,
            /// The top of the day's tree.
            pub root: [u8; 32],
            /// How many records the tree holds.
            pub count: u32,
            /// The first record's sequence number.
            pub seq_start: u64,
            /// The last record's sequence number.
            pub seq_end: u64,
            /// The Ethereum-style address of the key that signed the day's records.
            pub observer: [u8; 20],
            /// The slot in which the root was posted.
            pub posted_slot: u64,
            /// The Unix time at which the root was posted.
            pub posted_at: i64,
            /// The bump of this account's address.
            pub bump: u8,
        }

        /// One publisher's history, which can only be added to.
        #[$attribute]
        #[derive(Debug)]
        pub struct Log {
            /// The key that opened the log. It keeps no power over it.
            pub creator: Pubkey,
            /// What the log holds.
            pub kind: LogKind,
            /// The key that can offer either role to another.
            pub owner: Pubkey,
            /// The posting key.
            pub authority: Pubkey,
            /// The newest day, or 0 before the first.
            pub last_day: u32,
            /// The newest sequence number, or 0 before the first day.
            pub last_sequence: u64,
            /// The bump of this account's address.
            pub bump: u8,
            /// A name of at most 32 bytes.
            pub name: String,
            /// The key that has been offered ownership.
            pub pending_owner: Option<Pubkey>,
            /// The key that has been offered the posting role.
            pub pending_authority: Option<Pubkey>,
        }

        /// One day of a log. It is a type of its own, so that it can never pass for an original
        /// day.
        #[$attribute]
        #[derive(Debug)]
        pub struct LogDay {
            /// The log that the day belongs to.
            pub log: Pubkey,
            /// What that log holds.
            pub kind: LogKind,
            /// The log's day before this one, or 0.
            pub previous_day: u32,
            /// The root. Its observer is all zero in a log of documents.
            pub day_root: DayRoot,
        }

        /// The posting key has taken a record back. The record stays in its root.
        #[$attribute]
        #[derive(Debug)]
        pub struct Retraction {
            /// The log that holds the record, or `Config` for the original roots.
            pub history: Pubkey,
            /// The record's digest.
            pub digest: [u8; 32],
            /// The day whose root holds it, as `yyyymmdd`.
            pub day: u32,
            /// Its sequence number. That of a signed record is the posting key's word.
            pub sequence: u64,
            /// The SHA-256 of the reason, in UTF-8.
            pub reason_hash: [u8; 32],
            /// The slot in which it was retracted.
            pub retracted_slot: u64,
            /// The Unix time at which it was retracted.
            pub retracted_at: i64,
        }
    };
}

declare_accounts!(#[derive(BorshSerialize, BorshDeserialize, Clone)]);

/// The digests of all of one history's retractions, so that a reader can know that it has seen
/// them all. The account grows by 32 bytes with each.
#[derive(BorshSerialize, BorshDeserialize, Clone, Debug)]
pub struct RetractionList {
    /// The oldest comes first.
    pub digests: Vec<[u8; 32]>,
}

impl RetractionList {
    /// The most that an account holds. A list with no room for another digest may lack later ones.
    pub const MAX_SIZE: usize = 10 * 1_024 * 1_024;
}

/// The digests of the records that a day's account refuses, in ascending order. They follow the
/// `size` bytes of its layout, which is a `DayRoot` or a `LogDay`.
pub fn retracted_digests(data: &[u8], size: usize) -> &[[u8; 32]] {
    data.get(size..).unwrap_or_default().as_chunks().0
}

/// How one type of account is stored.
pub trait Layout: BorshDeserialize {
    /// The first eight bytes of the account's data.
    const DISCRIMINATOR: [u8; 8];
    /// The length of a new account's data, the discriminator included.
    const SIZE: usize;

    /// Reads an account's data. It means nothing until the caller has checked the account's owner.
    fn from_data(data: &[u8]) -> Option<Self> {
        Self::deserialize(&mut data.strip_prefix(&Self::DISCRIMINATOR)?).ok()
    }
}

impl Layout for Config {
    const DISCRIMINATOR: [u8; 8] = [155, 12, 170, 224, 30, 250, 204, 130];
    const SIZE: usize = 74;
}

impl Layout for DayRoot {
    const DISCRIMINATOR: [u8; 8] = [72, 198, 223, 70, 76, 246, 214, 206];
    const SIZE: usize = 101;
}

impl Layout for Log {
    const DISCRIMINATOR: [u8; 8] = [237, 13, 143, 41, 50, 68, 106, 125];
    const SIZE: usize = 220;
}

impl Layout for LogDay {
    const DISCRIMINATOR: [u8; 8] = [56, 178, 71, 15, 228, 200, 144, 39];
    const SIZE: usize = 138;
}

impl Layout for Retraction {
    const DISCRIMINATOR: [u8; 8] = [116, 193, 213, 195, 210, 167, 108, 4];
    const SIZE: usize = 132;
}

impl Layout for RetractionList {
    const DISCRIMINATOR: [u8; 8] = [91, 90, 124, 255, 101, 127, 95, 146];
    /// This is the size of an empty list.
    const SIZE: usize = 12;
}
