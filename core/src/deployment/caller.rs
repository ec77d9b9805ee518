//! Turns a record into the arguments of the program, or of a program that calls it.

use observation_roots_interface::{
    ObservationFields,
    instruction::{DocumentResult, VerifyResult},
};
use solana_instruction::Instruction;

use super::file::Deployment;
use crate::{
    leaf::Leaf,
    primitives::{Digest, Pubkey, decode_hex},
    record::{Encoding, Record},
};

/// What a calling program needs from its client in order to ask about a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallerArguments {
    /// The day's account, in the deployment's log or among its original roots.
    pub account: Pubkey,
    /// The day, as `yyyymmdd`.
    pub day: u32,
    /// The record's signed fields, from which the program works out its digest.
    pub fields: ObservationFields,
    /// The siblings on the way from the record's leaf up to the root.
    pub proof: Vec<[u8; 32]>,
    /// Where the record's retraction would be, for a caller that honours those.
    pub retraction: Pubkey,
    /// The observer's signature as `r`, `s` and `v`, for a caller that pins an observer. It is
    /// `None` if the record has none of that form.
    pub signature: Option<[u8; 65]>,
}

/// One instruction to simulate, and the only return data that passes.
pub(crate) struct VerifyCall {
    pub instruction: Instruction,
    pub expected: Vec<u8>,
}

impl Deployment {
    /// The account and the arguments for a program that is to ask about `record` by CPI. It is
    /// `None` if the record is in no root.
    pub fn caller_arguments(&self, record: &Record, encoding: Encoding) -> Option<CallerArguments> {
        let anchor = record.anchor.as_ref()?;
        Some(CallerArguments {
            account: self.target().day_address(anchor.day),
            day: anchor.day.yyyymmdd(),
            fields: record.fields(encoding),
            proof: anchor.steps(),
            retraction: self.target().retraction_address(record.digest()),
            signature: record
                .signature
                .as_ref()
                .and_then(|signed| decode_hex(&signed.signature)),
        })
    }

    /// The `verify` or `verify_in_log` instruction for a record, or `None` if the record is in no
    /// root.
    pub fn verify_instruction(&self, record: &Record, encoding: Encoding) -> Option<Instruction> {
        let anchor = record.anchor.as_ref()?;
        Some(
            self.target()
                .verify(anchor.day, &record.fields(encoding), &anchor.steps()),
        )
    }

    pub(crate) fn verify_call(&self, leaf: &Leaf, digest: Digest) -> Option<VerifyCall> {
        let anchor = leaf.anchor()?;
        let day = anchor.day.yyyymmdd();
        let (instruction, expected) = match leaf {
            Leaf::Observation(record) => (
                self.verify_instruction(record, Encoding::Smallest)?,
                borsh::to_vec(&VerifyResult {
                    day,
                    verdict: record.verdict.code.into(),
                    sequence: record.observer.sequence,
                    digest: digest.0,
                }),
            ),
            Leaf::Document(proof) => {
                let claim = DocumentResult {
                    day,
                    sequence: proof.id.sequence,
                    digest: digest.0,
                };
                (
                    self.target().verify_document(&claim, &anchor.steps()),
                    borsh::to_vec(&claim),
                )
            }
        };
        Some(VerifyCall {
            instruction,
            expected: expected.expect("a vector takes any write"),
        })
    }
}
