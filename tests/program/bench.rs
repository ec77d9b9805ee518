use std::sync::LazyLock;

use anchor_lang::{
    solana_program::bpf_loader_upgradeable::get_program_data_address, system_program,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use borsh::BorshSerialize;
use litesvm::{LiteSVM, types::TransactionMetadata};
use observation_roots::ObservationFields;
use observation_roots_sdk::{Digest, Encoding, PROGRAM_BYTES, PROGRAM_ID, Pubkey, Record, Tree};
use solana_program::{
    clock::Clock,
    instruction::{AccountMeta, Instruction, InstructionError},
};
use solana_transaction::{Message, Transaction};
use solana_transaction_error::TransactionError;

use crate::support::SAMPLE;

pub const DAY: u32 = 20_260_928;
/// The first second after `DAY`.
pub const MIDNIGHT: i64 = 1_790_640_000;
pub const UPGRADER: Pubkey = Pubkey::new_from_array([1; 32]);
pub const POSTER: Pubkey = Pubkey::new_from_array([2; 32]);
pub const STRANGER: Pubkey = Pubkey::new_from_array([3; 32]);
pub const FEE_PAYER: Pubkey = Pubkey::new_from_array([4; 32]);

pub const ALREADY_IN_USE: u32 = 0;
pub const UNREADABLE: u32 = 102;
pub const WRONG_SEEDS: u32 = 2006;
pub const WRONG_DISCRIMINATOR: u32 = 3002;
pub const WRONG_OWNER: u32 = 3007;
pub const WRONG_PROGRAM_ID: u32 = 3008;
pub const NOT_A_SIGNER: u32 = 3010;
pub const NOT_INITIALIZED: u32 = 3012;

/// Signatures are not checked, so that an account marked as a signer is one.
pub struct Bench(pub LiteSVM);

impl Bench {
    pub fn deployed() -> Self {
        static DEPLOYED: LazyLock<LiteSVM> = LazyLock::new(|| {
            let svm = LiteSVM::new()
                .with_sigverify(false)
                .with_transaction_history(0);
            let mut bench = Bench(svm);
            bench.0.add_program(PROGRAM_ID, PROGRAM_BYTES).unwrap();
            bench.set_upgrade_authority(PROGRAM_ID, Some(UPGRADER));
            bench.set_time(MIDNIGHT);
            for wallet in [UPGRADER, POSTER, STRANGER, FEE_PAYER] {
                bench.0.airdrop(&wallet, 1_000_000_000_000).unwrap();
            }
            bench.0
        });
        Self(DEPLOYED.clone())
    }

    pub fn initialized() -> Self {
        let mut bench = Self::deployed();
        bench.pass(initialize(UPGRADER));
        bench
    }

    pub fn set_upgrade_authority(&mut self, program: Pubkey, authority: Option<Pubkey>) {
        let address = get_program_data_address(&program);
        let mut account = self.0.get_account(&address).unwrap();
        authority.serialize(&mut &mut account.data[12..]).unwrap();
        self.0.set_account(address, account).unwrap();
    }

    pub fn set_time(&mut self, unix_timestamp: i64) {
        let clock = Clock {
            unix_timestamp,
            ..self.0.get_sysvar()
        };
        self.0.set_sysvar(&clock);
    }

    pub fn data(&self, address: Pubkey) -> Vec<u8> {
        self.0.get_account(&address).unwrap().data
    }

    /// A copy of an account at a new address, under `owner`.
    pub fn forge(&mut self, original: Pubkey, owner: Pubkey) -> Pubkey {
        let address = Pubkey::new_unique();
        let account = self.0.get_account(&original).unwrap();
        self.0
            .set_account(address, solana_account::Account { owner, ..account })
            .unwrap();
        address
    }

    pub fn transaction(&self, instruction: Instruction) -> Transaction {
        let blockhash = self.0.latest_blockhash();
        Transaction::new_unsigned(Message::new_with_blockhash(
            &[instruction],
            Some(&FEE_PAYER),
            &blockhash,
        ))
    }

    /// The error is the program's number.
    #[track_caller]
    pub fn run(&mut self, instruction: Instruction) -> Result<TransactionMetadata, u32> {
        match self.0.send_transaction(self.transaction(instruction)) {
            Ok(run) => Ok(run),
            Err(failed) => match failed.err {
                TransactionError::InstructionError(0, InstructionError::Custom(code)) => Err(code),
                other => panic!("{other}: {:#?}", failed.meta.logs),
            },
        }
    }

    #[track_caller]
    pub fn pass(&mut self, instruction: Instruction) -> TransactionMetadata {
        self.run(instruction).unwrap()
    }

    #[track_caller]
    pub fn refuse(&mut self, instruction: Instruction) -> u32 {
        self.run(instruction)
            .expect_err("it should have been refused")
    }

    /// Posts the tree of `records`, which must be in sequence order.
    pub fn post(&mut self, day: u32, records: &[ObservationFields]) -> Tree {
        let tree = tree_of(records);
        let count = records.len() as u32;
        let first = records[0].sequence;
        let range = [first, first + u64::from(count) - 1];
        self.pass(post_root(Root {
            day,
            root: tree.root().0,
            count,
            range,
            ..Root::VALID
        }));
        tree
    }
}

#[derive(Clone, Copy, BorshSerialize)]
pub struct Root {
    pub day: u32,
    pub root: [u8; 32],
    pub count: u32,
    pub range: [u64; 2],
    pub observer: [u8; 20],
}

impl Root {
    pub const VALID: Self = Self {
        day: DAY,
        root: [0xaa; 32],
        count: 165,
        range: [1, 165],
        observer: [0xbb; 20],
    };
}

/// The sample record under `count` sequence numbers, from 101.
pub fn records(count: u64) -> Vec<ObservationFields> {
    let sample = Record::parse(SAMPLE.as_bytes())
        .unwrap()
        .fields(Encoding::Readable);
    (101..101 + count)
        .map(|sequence| ObservationFields {
            sequence,
            ..sample.clone()
        })
        .collect()
}

pub fn tree_of(records: &[ObservationFields]) -> Tree {
    Tree::new(records.iter().map(|fields| Digest(fields.digest()))).unwrap()
}

pub fn proof(tree: &Tree, index: usize) -> Vec<[u8; 32]> {
    tree.proof(index)
        .unwrap()
        .iter()
        .map(|step| step.0)
        .collect()
}

pub fn config() -> Pubkey {
    Pubkey::from_str_const("4RtLJj4r2t3Fscn5Vmu3SpMRNv9XLkkZvHeugaPjZMCY")
}

pub fn day_root(day: u32) -> Pubkey {
    Pubkey::find_program_address(&[b"root", &day.to_le_bytes()], &PROGRAM_ID).0
}

pub fn writable(address: Pubkey) -> AccountMeta {
    AccountMeta::new(address, false)
}

pub fn readonly(address: Pubkey) -> AccountMeta {
    AccountMeta::new_readonly(address, false)
}

pub fn signer(address: Pubkey) -> AccountMeta {
    AccountMeta::new_readonly(address, true)
}

pub fn payer(address: Pubkey) -> AccountMeta {
    AccountMeta::new(address, true)
}

pub fn instruction(
    discriminator: &str,
    args: impl BorshSerialize,
    accounts: Vec<AccountMeta>,
) -> Instruction {
    let data = [
        hex::decode(discriminator).unwrap(),
        borsh::to_vec(&args).unwrap(),
    ]
    .concat();
    Instruction {
        program_id: PROGRAM_ID,
        accounts,
        data,
    }
}

pub fn initialize(by: Pubkey) -> Instruction {
    let program_data = get_program_data_address(&PROGRAM_ID);
    let accounts = vec![
        writable(config()),
        payer(by),
        readonly(PROGRAM_ID),
        readonly(program_data),
        readonly(system_program::ID),
    ];
    instruction("afaf6d1f0d989bed", POSTER, accounts)
}

pub fn post_root(root: Root) -> Instruction {
    let accounts = vec![
        readonly(config()),
        writable(day_root(root.day)),
        payer(POSTER),
        readonly(system_program::ID),
    ];
    instruction("9ad29c9ec71bae23", root, accounts)
}

pub fn verify(day: u32, fields: &ObservationFields, proof: &[[u8; 32]]) -> Instruction {
    instruction(
        "85a18d3078c65896",
        (day, fields, proof),
        vec![readonly(day_root(day))],
    )
}

/// An instruction with one account swapped for another, or no longer signing.
pub trait Tamper {
    fn with(self, index: usize, address: Pubkey) -> Self;
    fn unsigned(self, index: usize) -> Self;
}

impl Tamper for Instruction {
    fn with(mut self, index: usize, address: Pubkey) -> Self {
        self.accounts[index].pubkey = address;
        self
    }

    fn unsigned(mut self, index: usize) -> Self {
        self.accounts[index].is_signer = false;
        self
    }
}

/// Checks that a run emitted just this event.
#[track_caller]
pub fn assert_emitted(run: &TransactionMetadata, name: &str, fields: impl BorshSerialize) {
    let discriminator = solana_program::hash::hash(format!("event:{name}").as_bytes());
    let expected = [
        &discriminator.as_ref()[..8],
        &borsh::to_vec(&fields).unwrap(),
    ]
    .concat();
    let events: Vec<_> = run
        .logs
        .iter()
        .filter_map(|line| line.strip_prefix("Program data: "))
        .collect();
    assert_eq!(events, [BASE64_STANDARD.encode(expected)]);
}
