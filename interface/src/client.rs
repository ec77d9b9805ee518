//! Whole instructions for a client to send or to simulate, with their accounts derived.

use alloc::{vec, vec::Vec};

use borsh::BorshSerialize;
use solana_address::Address;
use solana_instruction::{AccountMeta, Instruction};
use solana_sdk_ids::{bpf_loader_upgradeable, system_program};

use crate::{
    account::{LogKind, LogRole},
    address,
    instruction::{self, DocumentResult, PostRootArgs, RetractArgs},
    observation::ObservationFields,
};

/// Builds the instructions of the program at this address.
#[derive(Clone, Copy, Debug)]
pub struct Program(pub Address);

impl Program {
    /// Asks whether a record is in the original root of `day`.
    pub fn verify(self, day: u32, fields: &ObservationFields, proof: &[[u8; 32]]) -> Instruction {
        let accounts = vec![readonly(address::day_root(&self.0, day))];
        self.instruction(instruction::VERIFY, (day, fields, proof), accounts)
    }

    /// Asks whether a record is in that day of `log`.
    pub fn verify_in_log(
        self,
        log: Address,
        day: u32,
        fields: &ObservationFields,
        proof: &[[u8; 32]],
    ) -> Instruction {
        let accounts = vec![readonly(address::log_day(&self.0, &log, day))];
        self.instruction(
            instruction::VERIFY_IN_LOG,
            (log, day, fields, proof),
            accounts,
        )
    }

    /// Asks whether `log` holds a document with the day, the number and the digest of `claim`.
    pub fn verify_document(
        self,
        log: Address,
        claim: &DocumentResult,
        proof: &[[u8; 32]],
    ) -> Instruction {
        let accounts = vec![readonly(address::log_day(&self.0, &log, claim.day))];
        self.instruction(instruction::VERIFY_DOCUMENT, (log, claim, proof), accounts)
    }

    /// Names the first posting key of the original roots.
    pub fn initialize(self, upgrade_authority: Address, posting_key: Address) -> Instruction {
        let accounts = vec![
            writable(address::config(&self.0)),
            payer(upgrade_authority),
            readonly(self.0),
            readonly(self.program_data()),
            readonly(system_program::ID),
        ];
        self.instruction(instruction::INITIALIZE, posting_key, accounts)
    }

    /// Offers the posting role of the original roots to another key.
    pub fn propose_authority(self, upgrade_authority: Address, proposed: Address) -> Instruction {
        let accounts = vec![
            writable(address::config(&self.0)),
            signer(upgrade_authority),
            readonly(self.0),
            readonly(self.program_data()),
        ];
        self.instruction(instruction::PROPOSE_AUTHORITY, proposed, accounts)
    }

    /// Takes up the posting role of the original roots.
    pub fn accept_authority(self, proposed: Address) -> Instruction {
        let accounts = vec![writable(address::config(&self.0)), signer(proposed)];
        self.instruction(instruction::ACCEPT_AUTHORITY, (), accounts)
    }

    /// Stores a day among the original roots. The posting key pays the rent.
    pub fn post_root(self, posting_key: Address, root: &PostRootArgs) -> Instruction {
        let accounts = vec![
            readonly(address::config(&self.0)),
            writable(address::day_root(&self.0, root.day)),
            payer(posting_key),
            readonly(system_program::ID),
        ];
        self.instruction(instruction::POST_ROOT, root, accounts)
    }

    /// Opens a log.
    ///
    /// # Panics
    ///
    /// If `name` is over 32 bytes.
    pub fn create_log(
        self,
        creator: Address,
        rent_payer: Address,
        name: &str,
        kind: LogKind,
        owner: Address,
        posting_key: Address,
    ) -> Instruction {
        let accounts = vec![
            writable(address::log(&self.0, &creator, name)),
            signer(creator),
            payer(rent_payer),
            readonly(system_program::ID),
        ];
        self.instruction(
            instruction::CREATE_LOG,
            (name, kind, owner, posting_key),
            accounts,
        )
    }

    /// Offers one of a log's roles to a key or, with `None`, withdraws the offer.
    pub fn propose_log_role(
        self,
        log: Address,
        owner: Address,
        role: LogRole,
        proposed: Option<Address>,
    ) -> Instruction {
        let accounts = vec![writable(log), signer(owner)];
        self.instruction(instruction::PROPOSE_LOG_ROLE, (role, proposed), accounts)
    }

    /// Takes up one of a log's roles.
    pub fn accept_log_role(self, log: Address, proposed: Address, role: LogRole) -> Instruction {
        let accounts = vec![writable(log), signer(proposed)];
        self.instruction(instruction::ACCEPT_LOG_ROLE, role, accounts)
    }

    /// Adds a day to a log.
    pub fn post_log_root(
        self,
        log: Address,
        posting_key: Address,
        rent_payer: Address,
        root: &PostRootArgs,
    ) -> Instruction {
        let accounts = vec![
            writable(log),
            writable(address::log_day(&self.0, &log, root.day)),
            signer(posting_key),
            payer(rent_payer),
            readonly(system_program::ID),
        ];
        self.instruction(instruction::POST_LOG_ROOT, root, accounts)
    }

    /// Takes back a record of `log` or, with `None`, of the original roots.
    pub fn retract(
        self,
        log: Option<Address>,
        posting_key: Address,
        rent_payer: Address,
        record: &RetractArgs,
        proof: &[[u8; 32]],
    ) -> Instruction {
        let history = address::history(&self.0, log.as_ref());
        let accounts = vec![
            readonly(history),
            writable(self.day_account(log, record.day)),
            writable(address::retraction(&self.0, &history, &record.digest)),
            writable(address::retraction_list(&self.0, &history)),
            signer(posting_key),
            payer(rent_payer),
            readonly(system_program::ID),
        ];
        self.instruction(instruction::RETRACT, (record, proof), accounts)
    }

    /// Has a day of `log`, or of the original roots, refuse a record that has been retracted. Anyone
    /// can send it.
    pub fn apply_retraction(
        self,
        log: Option<Address>,
        rent_payer: Address,
        day: u32,
        digest: &[u8; 32],
    ) -> Instruction {
        let history = address::history(&self.0, log.as_ref());
        let accounts = vec![
            readonly(address::retraction(&self.0, &history, digest)),
            writable(self.day_account(log, day)),
            payer(rent_payer),
            readonly(system_program::ID),
        ];
        self.instruction(instruction::APPLY_RETRACTION, (), accounts)
    }

    fn day_account(self, log: Option<Address>, day: u32) -> Address {
        match &log {
            Some(log) => address::log_day(&self.0, log, day),
            None => address::day_root(&self.0, day),
        }
    }

    /// The loader's account that holds the program's bytes and names its upgrade authority.
    pub fn program_data(self) -> Address {
        Address::find_program_address(&[self.0.as_ref()], &bpf_loader_upgradeable::ID).0
    }

    fn instruction(
        self,
        discriminator: &[u8],
        arguments: impl BorshSerialize,
        accounts: Vec<AccountMeta>,
    ) -> Instruction {
        let mut data = discriminator.to_vec();
        arguments
            .serialize(&mut data)
            .expect("a vector takes any write");
        Instruction {
            program_id: self.0,
            accounts,
            data,
        }
    }
}

fn readonly(address: Address) -> AccountMeta {
    AccountMeta::new_readonly(address, false)
}

fn writable(address: Address) -> AccountMeta {
    AccountMeta::new(address, false)
}

fn signer(address: Address) -> AccountMeta {
    AccountMeta::new_readonly(address, true)
}

fn payer(address: Address) -> AccountMeta {
    AccountMeta::new(address, true)
}
