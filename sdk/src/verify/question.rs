//! From a record to what the program, or a program that calls it, is given.

use observation_roots::{DocumentResult, ObservationFields, VerifyResult};
use solana_program::instruction::Instruction;

use crate::{Deployment, Digest, Encoding, Pubkey, Record, entry::Entry};

/// What a calling program needs from its client in order to ask about a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallerArguments {
    /// The day's account, in the deployment's log or among its original roots.
    pub account: Pubkey,
    /// `yyyymmdd`.
    pub day: u32,
    pub fields: ObservationFields,
    pub proof: Vec<[u8; 32]>,
}

/// One instruction to simulate, and the only return data that passes.
pub(crate) struct Question {
    pub instruction: Instruction,
    pub expected: Vec<u8>,
}

impl Deployment {
    /// `None` if the record is in no root.
    pub fn caller_arguments(&self, record: &Record, encoding: Encoding) -> Option<CallerArguments> {
        let anchor = record.anchor.as_ref()?;
        Some(CallerArguments {
            account: self.target().day_address(anchor.day),
            day: anchor.day.yyyymmdd(),
            fields: record.fields(encoding),
            proof: anchor.steps(),
        })
    }

    /// `verify` or `verify_in_log` for a record, or `None` if the record is in no root.
    pub fn verify_instruction(&self, record: &Record, encoding: Encoding) -> Option<Instruction> {
        let anchor = record.anchor.as_ref()?;
        Some(
            self.target()
                .verify(anchor.day, record.fields(encoding), anchor.steps()),
        )
    }

    pub(crate) fn question(&self, entry: &Entry, digest: Digest) -> Option<Question> {
        let anchor = entry.anchor()?;
        let day = anchor.day.yyyymmdd();
        let (instruction, expected) = match entry {
            Entry::Observation(record) => (
                self.verify_instruction(record, Encoding::Smallest)?,
                borsh::to_vec(&VerifyResult {
                    day,
                    verdict: record.verdict.code.into(),
                    sequence: record.observer.sequence,
                    digest: digest.0,
                }),
            ),
            Entry::Document(proof) => (
                self.target().verify_document(
                    anchor.day,
                    proof.id.sequence,
                    digest,
                    anchor.steps(),
                ),
                borsh::to_vec(&DocumentResult {
                    day,
                    sequence: proof.id.sequence,
                    digest: digest.0,
                }),
            ),
        };
        Some(Question {
            instruction,
            expected: expected.expect("a vector takes any write"),
        })
    }
}
