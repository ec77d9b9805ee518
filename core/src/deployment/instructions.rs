//! Chooses between the instructions of the original roots and those of a log.

use observation_roots_interface::{
    ObservationFields,
    client::Program,
    instruction::{DocumentResult, PostRootArgs},
};
use solana_instruction::Instruction;

use super::{
    logs::{NewLog, Role},
    target::Target,
};
use crate::primitives::{Day, Pubkey, Summary};

impl Target {
    pub fn initialize(&self, upgrade_authority: Pubkey, posting_key: Pubkey) -> Instruction {
        Program(self.program).initialize(upgrade_authority, posting_key)
    }

    pub fn create_log(&self, new: &NewLog, creator: Pubkey, payer: Pubkey) -> Instruction {
        let kind = new.kind.into();
        Program(self.program).create_log(
            creator,
            payer,
            &new.name,
            kind,
            new.owner,
            new.posting_key,
        )
    }

    /// The original roots cannot withdraw an offer, so theirs goes to the `holder` instead.
    pub fn propose(
        &self,
        role: Role,
        proposed: Option<Pubkey>,
        holder: Pubkey,
        signer: Pubkey,
    ) -> Instruction {
        let program = Program(self.program);
        match self.log {
            Some(log) => program.propose_log_role(log, signer, role.into(), proposed),
            None => program.propose_authority(signer, proposed.unwrap_or(holder)),
        }
    }

    pub fn accept(&self, role: Role, signer: Pubkey) -> Instruction {
        let program = Program(self.program);
        match self.log {
            Some(log) => program.accept_log_role(log, signer, role.into()),
            None => program.accept_authority(signer),
        }
    }

    /// Posts a day, with the posting key paying its rent.
    pub fn post(&self, summary: &Summary, posting_key: Pubkey) -> Instruction {
        let program = Program(self.program);
        let root = PostRootArgs {
            day: summary.day.yyyymmdd(),
            root: summary.root.0,
            count: summary.count,
            seq_start: summary.first(),
            seq_end: summary.last(),
            observer: summary.observer.map_or([0; 20], |observer| observer.0),
        };
        match self.log {
            Some(log) => program.post_log_root(log, posting_key, posting_key, &root),
            None => program.post_root(posting_key, &root),
        }
    }

    pub fn verify(&self, day: Day, fields: &ObservationFields, proof: &[[u8; 32]]) -> Instruction {
        let program = Program(self.program);
        match self.log {
            Some(log) => program.verify_in_log(log, day.yyyymmdd(), fields, proof),
            None => program.verify(day.yyyymmdd(), fields, proof),
        }
    }

    pub fn verify_document(&self, claim: &DocumentResult, proof: &[[u8; 32]]) -> Instruction {
        Program(self.program).verify_document(self.head_address(), claim, proof)
    }
}
