//! A transaction for a program that asks about a record, whatever the length of its proof.

use std::collections::BTreeSet;

use observation_roots_core::{
    chain::{version_0, version_1},
    fail,
    primitives::{Error, Pubkey, Result},
};
use solana_instruction::Instruction;
use solana_signer::Signer;
use solana_transaction::versioned::VersionedTransaction;

use super::{
    budget::{Budget, base_fee},
    connection::Connection,
    draft::Signed,
};

pub(crate) fn caller_transaction(
    connection: &Connection,
    instructions: &[Instruction],
    signers: &[&dyn Signer],
    max_fee: u64,
) -> Result<VersionedTransaction> {
    let Some(payer) = signers.first().map(|signer| signer.pubkey()) else {
        fail!(Input, "a transaction needs a signer to pay its fee");
    };
    let slot = connection.tip()?.slot;
    let trial = compile(instructions, &payer, Budget::TRIAL)?;
    let max_priority_fee = max_fee - base_fee(&trial, max_fee)?;
    let run = connection.simulate(&trial, None, slot)?;
    if let Some(reason) = run.refusal() {
        return Err(Error::Refused(reason));
    }
    let accounts = instructions
        .iter()
        .flat_map(|instruction| &instruction.accounts);
    let written = accounts
        .filter(|account| account.is_writable)
        .map(|account| account.pubkey);
    let written = Vec::from_iter(BTreeSet::from_iter(written.chain([payer])));
    let budget = Budget::for_run(connection, run.compute_units, &written, max_priority_fee)?;
    let message = compile(instructions, &payer, budget)?.message;
    Ok(Signed::new(message, connection.blockhash(slot)?, signers)?.transaction)
}

fn compile(
    instructions: &[Instruction],
    payer: &Pubkey,
    budget: Budget,
) -> Result<VersionedTransaction> {
    version_0(&[&budget.instructions(), instructions].concat(), payer)
        .or_else(|| version_1(instructions, payer, budget.limit, budget.priority_fee()))
        .ok_or_else(|| {
            Error::Input(
                "the instructions fit in no transaction: one holds 4,096 bytes and 64 addresses"
                    .to_owned(),
            )
        })
}
