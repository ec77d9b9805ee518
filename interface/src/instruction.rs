//! What the program's instructions take and return. An instruction's data is its discriminator,
//! and then its arguments in Borsh.

use crate::{
    observation::Verdict,
    serialize::{Deserialize, Serialize},
};

/// The discriminator of `verify`.
pub const VERIFY: &[u8] = &[133, 161, 141, 48, 120, 198, 88, 150];
/// The discriminator of `verify_in_log`.
pub const VERIFY_IN_LOG: &[u8] = &[41, 75, 125, 215, 221, 9, 184, 229];
/// The discriminator of `verify_document`.
pub const VERIFY_DOCUMENT: &[u8] = &[190, 95, 163, 221, 147, 229, 57, 162];
/// The discriminator of `initialize`.
pub const INITIALIZE: &[u8] = &[175, 175, 109, 31, 13, 152, 155, 237];
/// The discriminator of `propose_authority`.
pub const PROPOSE_AUTHORITY: &[u8] = &[20, 148, 236, 198, 76, 119, 99, 142];
/// The discriminator of `accept_authority`.
pub const ACCEPT_AUTHORITY: &[u8] = &[107, 86, 198, 91, 33, 12, 107, 160];
/// The discriminator of `post_root`.
pub const POST_ROOT: &[u8] = &[154, 210, 156, 158, 199, 27, 174, 35];
/// The discriminator of `create_log`.
pub const CREATE_LOG: &[u8] = &[215, 95, 248, 114, 153, 204, 208, 48];
/// The discriminator of `propose_log_role`.
pub const PROPOSE_LOG_ROLE: &[u8] = &[76, 71, 243, 18, 67, 213, 85, 141];
/// The discriminator of `accept_log_role`.
pub const ACCEPT_LOG_ROLE: &[u8] = &[134, 45, 251, 99, 233, 137, 130, 135];
/// The discriminator of `post_log_root`.
pub const POST_LOG_ROOT: &[u8] = &[87, 186, 237, 195, 177, 254, 190, 159];
/// The discriminator of `retract`.
pub const RETRACT: &[u8] = &[42, 252, 223, 45, 145, 179, 159, 157];

/// The discriminator of `apply_retraction`.
pub const APPLY_RETRACTION: &[u8] = &[150, 27, 126, 100, 70, 3, 113, 188];

/// The argument of `post_root` and `post_log_root`.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub struct PostRootArgs {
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
    /// The address of the key that signed the records, or all zero for documents.
    pub observer: [u8; 20],
}

/// The first argument of `retract`. The record's proof follows it.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub struct RetractArgs {
    /// The digest of the record or the document.
    pub digest: [u8; 32],
    /// The day whose root holds it, as `yyyymmdd`.
    pub day: u32,
    /// Its sequence number.
    pub sequence: u64,
    /// The SHA-256 of the reason, in UTF-8.
    pub reason_hash: [u8; 32],
}

/// The return data of `verify` and `verify_in_log`.
#[derive(Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "solana"), derive(Serialize))]
pub struct VerifyResult {
    /// The day whose root holds the record, as `yyyymmdd`.
    pub day: u32,
    /// What the record says came back.
    pub verdict: Verdict,
    /// The record's sequence number.
    pub sequence: u64,
    /// The record's digest.
    pub digest: [u8; 32],
}

/// The return data of `verify_document`.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct DocumentResult {
    /// The day whose root holds the document, as `yyyymmdd`.
    pub day: u32,
    /// The document's sequence number.
    pub sequence: u64,
    /// The document's digest.
    pub digest: [u8; 32],
}
