//! Shared logs.

mod create;
mod post;
mod roles;
mod verify;

use anchor_lang::system_program;
use observation_roots::ObservationFields;
use observation_roots_sdk::{PROGRAM_ID, Pubkey, Tree};
use solana_program::instruction::Instruction;

use super::bench::*;

pub const CREATOR: Pubkey = Pubkey::new_from_array([5; 32]);
pub const OWNER: Pubkey = Pubkey::new_from_array([6; 32]);

pub const OBSERVATIONS: u8 = 0;
pub const DOCUMENTS: u8 = 1;

impl Bench {
    pub fn open_log(&mut self, name: &str, kind: u8) -> Pubkey {
        self.pass(create_log(name, kind));
        log_address(CREATOR, name)
    }

    /// Posts the tree of `records`, whose numbers must go on from the log's last.
    pub fn post_to(&mut self, log: Pubkey, day: u32, records: &[ObservationFields]) -> Tree {
        let tree = tree_of(records);
        let range = [records[0].sequence, records[records.len() - 1].sequence];
        self.pass(post_log_root(
            log,
            Root {
                day,
                root: tree.root().0,
                count: records.len() as u32,
                range,
                ..Root::VALID
            },
        ));
        tree
    }
}

/// The sample record under `count` sequence numbers, from 1.
pub fn first_records(count: u64) -> Vec<ObservationFields> {
    records(count)
        .into_iter()
        .zip(1..)
        .map(|(fields, sequence)| ObservationFields { sequence, ..fields })
        .collect()
}

pub fn log_address(creator: Pubkey, name: &str) -> Pubkey {
    Pubkey::find_program_address(&[b"log", creator.as_ref(), name.as_bytes()], &PROGRAM_ID).0
}

pub fn log_day(log: Pubkey, day: u32) -> Pubkey {
    Pubkey::find_program_address(&[b"day", log.as_ref(), &day.to_le_bytes()], &PROGRAM_ID).0
}

pub fn create_log(name: &str, kind: u8) -> Instruction {
    let accounts = vec![
        writable(log_address(CREATOR, name)),
        signer(CREATOR),
        payer(STRANGER),
        readonly(system_program::ID),
    ];
    instruction("d75ff87299ccd030", (name, kind, OWNER, POSTER), accounts)
}

pub fn post_log_root(log: Pubkey, root: Root) -> Instruction {
    let accounts = vec![
        writable(log),
        writable(log_day(log, root.day)),
        signer(POSTER),
        payer(STRANGER),
        readonly(system_program::ID),
    ];
    instruction("57baedc3b1febe9f", root, accounts)
}

pub fn verify_in_log(
    log: Pubkey,
    day: u32,
    fields: &ObservationFields,
    proof: &[[u8; 32]],
) -> Instruction {
    instruction(
        "294b7dd7dd09b8e5",
        (log, day, fields, proof),
        vec![readonly(log_day(log, day))],
    )
}

pub fn verify_document(
    log: Pubkey,
    day: u32,
    sequence: u64,
    digest: [u8; 32],
    proof: &[[u8; 32]],
) -> Instruction {
    instruction(
        "be5fa3dd93e539a2",
        (log, day, sequence, digest, proof),
        vec![readonly(log_day(log, day))],
    )
}
