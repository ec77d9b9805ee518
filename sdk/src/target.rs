//! Where roots go: the addresses, instructions, accounts and memo of one deployment.

use anchor_lang::solana_program::bpf_loader_upgradeable::get_program_data_address;
use anchor_lang::{
    AccountDeserialize, Discriminator, InstructionData, Space, ToAccountMetas, system_program,
};
use observation_roots::{
    CONFIG_SEED, Config, DayRoot, ObservationFields, PostRootArgs, ROOT_SEED, accounts, instruction,
};
use solana_program::instruction::Instruction;

use crate::{
    Day, Error, EthAddress, Pubkey, Result, Root, Summary,
    chain::{Account, Landed},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target {
    pub program: Pubkey,
}

/// A day's account.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Posted {
    pub summary: Summary,
    pub slot: u64,
    pub time: i64,
}

pub(crate) const fn account_size<T: Discriminator + Space>() -> usize {
    T::DISCRIMINATOR.len() + T::INIT_SPACE
}

impl Target {
    pub fn new(program: Pubkey) -> Self {
        Self { program }
    }

    pub fn config_address(&self) -> Pubkey {
        self.derive(&[CONFIG_SEED])
    }

    pub fn day_address(&self, day: Day) -> Pubkey {
        self.derive(&[ROOT_SEED, &day.yyyymmdd().to_le_bytes()])
    }

    pub fn day_size(&self) -> usize {
        account_size::<DayRoot>()
    }

    pub fn memo_prefix(&self) -> String {
        "x402-observation/v0 ".to_owned()
    }

    /// From the account at `config_address`.
    pub fn posting_key(&self, account: Option<&Account>) -> Result<Pubkey> {
        match self.decode::<Config>(account)? {
            Some(config) => Ok(config.authority),
            None => fail!(
                Input,
                "program {} is not initialized on this cluster; see `init`",
                self.program
            ),
        }
    }

    /// From the account at `day_address(day)`.
    pub fn posted(&self, day: Day, account: Option<&Account>) -> Result<Option<Posted>> {
        let Some(stored) = self.decode::<DayRoot>(account)? else {
            return Ok(None);
        };
        ensure!(
            stored.day == day.yyyymmdd(),
            Unavailable,
            "asked for the account of {day}, the node returned another day's"
        );
        let (range, observer) = (
            [stored.seq_start, stored.seq_end],
            EthAddress(stored.observer),
        );
        Ok(Some(Posted {
            summary: Summary::new(day, Root(stored.root), stored.count, range, Some(observer)),
            slot: stored.posted_slot,
            time: stored.posted_at,
        }))
    }

    pub fn initialize(&self, upgrade_authority: Pubkey, authority: Pubkey) -> Instruction {
        let accounts = accounts::Initialize {
            config: self.config_address(),
            payer: upgrade_authority,
            program: self.program,
            program_data: get_program_data_address(&self.program),
            system_program: system_program::ID,
        };
        self.instruction(accounts, instruction::Initialize { authority })
    }

    pub fn post(&self, summary: &Summary, authority: Pubkey) -> Instruction {
        let accounts = accounts::PostRoot {
            config: self.config_address(),
            day_root: self.day_address(summary.day),
            authority,
            system_program: system_program::ID,
        };
        let args = PostRootArgs {
            day: summary.day.yyyymmdd(),
            root: summary.root.0,
            count: summary.count,
            seq_start: summary.first(),
            seq_end: summary.last(),
            observer: summary.observer.map_or([0; 20], |observer| observer.0),
        };
        self.instruction(accounts, instruction::PostRoot { args })
    }

    /// Whether `landed` is the transaction that created the account.
    pub fn is_posted_by(&self, posted: &Posted, landed: &Landed) -> bool {
        // The key is among the accounts, so any gives the same data.
        let data = self.post(&posted.summary, Pubkey::default()).data;
        landed.succeeded
            && landed.slot == posted.slot
            && landed
                .instructions()
                .any(|found| found == (&self.program, &data[..]))
    }

    pub fn verify(&self, day: Day, fields: ObservationFields, proof: Vec<[u8; 32]>) -> Instruction {
        let day_root = self.day_address(day);
        let day = day.yyyymmdd();
        self.instruction(
            accounts::Verify { day_root },
            instruction::Verify { day, fields, proof },
        )
    }

    fn derive(&self, seeds: &[&[u8]]) -> Pubkey {
        Pubkey::find_program_address(seeds, &self.program).0
    }

    fn instruction(
        &self,
        accounts: impl ToAccountMetas,
        args: impl InstructionData,
    ) -> Instruction {
        Instruction {
            program_id: self.program,
            accounts: accounts.to_account_metas(None),
            data: args.data(),
        }
    }

    /// Anyone can send lamports to an address, so one that the program does not own is still empty.
    pub fn decode<T: AccountDeserialize>(&self, account: Option<&Account>) -> Result<Option<T>> {
        account
            .filter(|account| account.owner == self.program)
            .map(|account| T::try_deserialize(&mut &account.data[..]))
            .transpose()
            .map_err(|_| Error::Unavailable("the node returned a malformed account".to_owned()))
    }
}
