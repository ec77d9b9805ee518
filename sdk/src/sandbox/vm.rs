//! Runs transactions against a ledger, on the real bytecode.

use std::sync::LazyLock;

use jiff::Timestamp;
use litesvm::LiteSVM;
use observation_roots_core::{
    chain::{Failure, Simulation, encode_transaction},
    deployment::Account,
    fail,
    primitives::{Pubkey, Result},
};
use solana_account::ReadableAccount;
use solana_clock::Clock;
use solana_loader_v3_interface::{get_program_data_address, state::UpgradeableLoaderState};
use solana_sdk_ids::{bpf_loader_upgradeable as loader, system_program};
use solana_transaction::versioned::VersionedTransaction;

use super::{
    effects::effects_of,
    ledger::{Entry, Ledger},
};
use crate::program::{PROGRAM_BYTES, PROGRAM_ID};

/// Where the upgrade authority's `Option<Pubkey>` starts in a ProgramData account.
const AUTHORITY_OFFSET: usize = 12;

/// Signatures, blockhashes and replays are left to the sandbox, which has to remember them.
static WITH_PROGRAMS: LazyLock<LiteSVM> = LazyLock::new(|| {
    let mut svm = LiteSVM::default()
        .with_mainnet_features()
        .with_builtins()
        .with_sysvars()
        .with_transaction_history(0);
    svm.warp_to_slot(0);
    svm = svm.with_default_programs();
    svm.add_program(PROGRAM_ID, PROGRAM_BYTES)
        .expect("the embedded program loads");
    svm
});

pub(super) struct Vm {
    svm: LiteSVM,
    pub ledger: Ledger,
}

impl Vm {
    pub fn boot(ledger: Ledger) -> Result<Self> {
        let mut svm = WITH_PROGRAMS.clone();
        set_upgrade_authority(&mut svm, PROGRAM_ID, ledger.upgrade_authority);
        let mut vm = Self { svm, ledger };
        let mut accounts = Vec::from_iter(vm.ledger.accounts.clone());
        // A program is loaded from its data account, which must be there first.
        accounts.sort_by_key(|(_, account)| is_program(account));
        accounts
            .into_iter()
            .try_for_each(|(address, account)| vm.set(address, account))?;
        Ok(vm)
    }

    pub fn add_program(&mut self, address: Pubkey, bytes: &[u8]) -> Result<()> {
        if let Err(error) = self.svm.add_program(address, bytes) {
            fail!(
                Input,
                "the file is no program that Solana can load: {error}"
            );
        }
        set_upgrade_authority(&mut self.svm, address, self.ledger.upgrade_authority);
        Ok(())
    }

    pub fn account(&self, address: &Pubkey) -> Option<Account> {
        self.svm.get_account(address).map(|account| Account {
            lamports: account.lamports,
            owner: account.owner,
            data: account.data,
        })
    }

    pub fn rent(&self, size: usize) -> u64 {
        self.svm.minimum_balance_for_rent_exemption(size)
    }

    /// Makes `address` a plain wallet with this balance.
    pub fn set_balance(&mut self, address: Pubkey, lamports: u64) -> Result<()> {
        let wallet = Account {
            lamports,
            owner: system_program::ID,
            data: Vec::new(),
        };
        self.set(address, wallet)
    }

    fn set(&mut self, address: Pubkey, account: Account) -> Result<()> {
        let stored = solana_account::Account {
            lamports: account.lamports,
            owner: account.owner,
            data: account.data.clone(),
            executable: is_program(&account),
            ..Default::default()
        };
        if let Err(error) = self.svm.set_account(address, stored) {
            fail!(Input, "the sandbox cannot hold account {address}: {error}");
        }
        self.ledger.accounts.insert(address, account);
        Ok(())
    }

    pub fn simulate(
        &mut self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
    ) -> Simulation {
        self.set_clock(Timestamp::now().as_second());
        let (failure, meta, accounts) = match self.svm.simulate_transaction(transaction.clone()) {
            Ok(run) => (None, run.meta, run.post_accounts),
            Err(run) => (
                Some(Failure(serde_json::json!(run.err))),
                run.meta,
                Vec::new(),
            ),
        };
        let returned = meta.return_data;
        Simulation {
            failure,
            logs: meta.logs,
            compute_units: meta.compute_units_consumed,
            return_data: (!returned.data.is_empty())
                .then_some((returned.program_id, returned.data)),
            watched_balance: accounts
                .iter()
                .find(|(address, _)| Some(*address) == watch)
                .map(|(_, account)| account.lamports()),
        }
    }

    /// Runs a transaction in a block of its own. As on a cluster, one that cannot pay is dropped.
    pub fn execute(&mut self, transaction: &VersionedTransaction, time: i64) {
        self.ledger.slot += 1;
        self.set_clock(time);
        let keys = transaction.message.static_account_keys();
        let balance = self.svm.get_balance(&keys[0]);
        let accounts = |vm: &Self| Vec::from_iter(keys.iter().map(|key| vm.account(key)));
        let before = accounts(self);
        let run = self.svm.send_transaction(transaction.clone()).ok();
        let succeeded = run.is_some();
        let effects = run.and_then(|run| effects_of(&run, &before, &accounts(self)));
        if !succeeded && self.svm.get_balance(&keys[0]) == balance {
            return;
        }
        let message = &transaction.message;
        let written = keys.iter().enumerate().filter(|&(index, _)| {
            message.is_maybe_writable_with_reserved_addresses(
                index,
                None::<&std::collections::HashSet<_>>,
            )
        });
        for (_, address) in written {
            match self.account(address) {
                Some(account) => self.ledger.accounts.insert(*address, account),
                None => self.ledger.accounts.remove(address),
            };
        }
        self.ledger.transactions.push(Entry {
            slot: self.ledger.slot,
            time,
            succeeded,
            wire: encode_transaction(transaction),
            effects,
        });
    }

    fn set_clock(&mut self, unix_timestamp: i64) {
        self.svm.set_sysvar(&Clock {
            slot: self.ledger.slot,
            unix_timestamp,
            ..Default::default()
        });
    }
}

fn is_program(account: &Account) -> bool {
    account.owner == loader::ID && account.data.len() == UpgradeableLoaderState::size_of_program()
}

fn set_upgrade_authority(svm: &mut LiteSVM, program: Pubkey, authority: Pubkey) {
    let address = get_program_data_address(&program);
    let mut program_data = svm.get_account(&address).expect("the program was added");
    let authority = [&[1], authority.as_ref()].concat();
    program_data.data[AUTHORITY_OFFSET..][..authority.len()].copy_from_slice(&authority);
    svm.set_account(address, program_data)
        .expect("only a header has changed");
}
