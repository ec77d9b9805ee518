//! Puts instructions into a transaction. Whatever fits in 1,232 bytes keeps a format that every
//! node knows, and the rest takes version 1, which holds 4,096.

use solana_instruction::Instruction;
use solana_message::{VersionedMessage, legacy, v0, v1};
use solana_transaction::versioned::VersionedTransaction;

use crate::primitives::{Hash, Pubkey, Signature};

pub const MAX_COMPUTE_UNITS: u32 = 1_400_000;
const MAX_OLD_FORMAT_BYTES: usize = 1_232;
/// This is the most, and what the older formats get without asking. A program's own bytes count.
const MAX_LOADED_BYTES: u32 = 64 * 1_024 * 1_024;

/// A version 0 transaction with blank signatures and blockhash, if the instructions fit in one.
pub fn version_0(instructions: &[Instruction], payer: &Pubkey) -> Option<VersionedTransaction> {
    let message = v0::Message::try_compile(payer, instructions, &[], Hash::default()).ok()?;
    unsigned_within(VersionedMessage::V0(message), MAX_OLD_FORMAT_BYTES)
}

/// The same in version 1, which states its limits itself. `priority_fee` is in lamports.
pub fn version_1(
    instructions: &[Instruction],
    payer: &Pubkey,
    compute_units: u32,
    priority_fee: u64,
) -> Option<VersionedTransaction> {
    // A limit that is left out is 0.
    let config = v1::TransactionConfig::empty()
        .with_compute_unit_limit(compute_units)
        .with_loaded_accounts_data_size_limit(MAX_LOADED_BYTES)
        .with_priority_fee(priority_fee);
    let message =
        v1::Message::try_compile_with_config(payer, instructions, Hash::default(), config).ok()?;
    message.validate().ok()?;
    unsigned_within(VersionedMessage::V1(message), v1::MAX_TRANSACTION_SIZE)
}

/// The transaction in which to simulate our own instructions, if they fit in any.
pub(super) fn for_simulation(
    instructions: &[Instruction],
    payer: &Pubkey,
) -> Option<VersionedTransaction> {
    // A legacy message is two bytes shorter than version 0.
    let message = VersionedMessage::Legacy(legacy::Message::new(instructions, Some(payer)));
    unsigned_within(message, MAX_OLD_FORMAT_BYTES)
        .or_else(|| version_1(instructions, payer, MAX_COMPUTE_UNITS, 0))
}

pub(super) fn is_version_1(transaction: &VersionedTransaction) -> bool {
    matches!(transaction.message, VersionedMessage::V1(_))
}

fn unsigned_within(message: VersionedMessage, max_bytes: usize) -> Option<VersionedTransaction> {
    let transaction = VersionedTransaction {
        signatures: vec![Signature::default(); message.header().num_required_signatures.into()],
        message,
    };
    let wire = wincode::serialize(&transaction).ok()?;
    (wire.len() <= max_bytes).then_some(transaction)
}
