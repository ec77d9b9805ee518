//! A cluster in a folder: the built program in LiteSVM, for rehearsing without a validator.

mod ledger;
mod machine;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use solana_program::native_token::LAMPORTS_PER_SOL;
use solana_transaction::versioned::VersionedTransaction;

use self::{ledger::Ledger, machine::Machine};
use super::{Account, Chain, HISTORY_PAGE, HistoryEntry, Landed, Simulation, Tip, decode, encode};
use crate::{Client, Hash, Pubkey, Result, Signature, error::AtPath, json, store::durable};

const FILE: &str = "sandbox.json";
const MAX_FILE_BYTES: usize = 500_000_000;
const SLOT_MILLIS: u64 = 400;
const VALIDATOR: Pubkey = Pubkey::from_str_const("SandboxVa1idator111111111111111111111111111");

/// Starts a sandbox in `folder`, unless one is there, with the program deployed at
/// [`PROGRAM_ID`](crate::PROGRAM_ID). Its upgrade authority and the `funded` wallets get 100 SOL.
pub fn create_sandbox(folder: &Path, upgrade_authority: Pubkey, funded: &[Pubkey]) -> Result<()> {
    // One that is there may be open in this process, which then holds the lock.
    if folder.join(FILE).exists() {
        return Ok(());
    }
    fs::create_dir_all(folder).at(folder)?;
    let _lock = durable::when_unlocked(Client::DEADLINE, || durable::lock(folder))?;
    if folder.join(FILE).exists() {
        return Ok(());
    }
    let sandbox = Sandbox::in_memory(upgrade_authority, funded)?;
    durable::write(
        &folder.join(FILE),
        &json::published(&sandbox.machine().ledger),
    )
}

/// Simulates a transaction on a program that is deployed nowhere, as its upgrade authority.
pub(crate) fn rehearse(
    address: Pubkey,
    program: &[u8],
    transaction: &VersionedTransaction,
) -> Result<Simulation> {
    let sandbox = Sandbox::in_memory(transaction.message.static_account_keys()[0], &[])?;
    sandbox.machine().add_program(address, program)?;
    sandbox.simulate(transaction, None, 0)
}

pub(crate) struct Sandbox {
    machine: Mutex<Machine>,
    /// The file, and the lock that makes other processes wait their turn.
    home: Option<(PathBuf, File)>,
}

impl Sandbox {
    pub fn in_memory(upgrade_authority: Pubkey, funded: &[Pubkey]) -> Result<Self> {
        let mut machine = Machine::boot(Ledger::new(upgrade_authority))?;
        for &wallet in funded.iter().chain(&[upgrade_authority, VALIDATOR]) {
            machine.set_balance(wallet, 100 * LAMPORTS_PER_SOL)?;
        }
        Ok(Self {
            machine: Mutex::new(machine),
            home: None,
        })
    }

    /// Opens the sandbox in `folder`, or shares it if this process has it open already.
    pub fn open(folder: &Path, deadline: Duration) -> Result<Arc<Self>> {
        ensure!(
            folder.join(FILE).exists(),
            Input,
            "there is no sandbox in {}; `init` starts one",
            folder.display()
        );
        durable::when_unlocked(deadline, || Self::open_unless_locked(folder))
    }

    fn open_unless_locked(folder: &Path) -> Result<Arc<Self>> {
        static OPEN: Mutex<BTreeMap<PathBuf, Weak<Sandbox>>> = Mutex::new(BTreeMap::new());

        let file = folder.canonicalize().at(folder)?.join(FILE);
        let mut open = OPEN.lock().expect("no panic while a sandbox opened");
        open.retain(|_, sandbox| sandbox.strong_count() > 0);
        if let Some(shared) = open.get(&file).and_then(Weak::upgrade) {
            return Ok(shared);
        }
        let lock = durable::lock(folder)?;
        let ledger = json::load(&file, MAX_FILE_BYTES)?;
        let sandbox = Arc::new(Self {
            machine: Mutex::new(Machine::boot(ledger)?),
            home: Some((file.clone(), lock)),
        });
        open.insert(file, Arc::downgrade(&sandbox));
        Ok(sandbox)
    }

    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().expect("no panic while the sandbox ran")
    }
}

#[cfg(test)]
impl Sandbox {
    pub fn set_balance(&self, address: Pubkey, lamports: u64) {
        self.machine().set_balance(address, lamports).unwrap();
    }

    pub fn snapshot(&self) -> Self {
        let machine = Mutex::new(Machine::boot(self.machine().ledger.clone()).unwrap());
        Self {
            machine,
            home: None,
        }
    }

    /// Enters a transaction in the history without running it.
    pub fn record(&self, transaction: &VersionedTransaction, succeeded: bool) {
        let ledger = &mut self.machine().ledger;
        ledger.slot += 1;
        let (slot, time) = (ledger.slot, jiff::Timestamp::now().as_second());
        ledger.transactions.push(ledger::Entry {
            slot,
            time,
            succeeded,
            wire: encode(transaction),
        });
    }
}

impl Chain for Sandbox {
    fn genesis_hash(&self) -> Result<Hash> {
        Ok(self.machine().ledger.genesis_hash)
    }

    fn tip(&self) -> Result<Tip> {
        let slot = self.machine().ledger.slot;
        Ok(Tip {
            slot,
            block_height: slot,
        })
    }

    fn accounts(&self, addresses: &[Pubkey], _: u64) -> Result<(u64, Vec<Option<Account>>)> {
        let machine = self.machine();
        let accounts = addresses.iter().map(|address| machine.account(address));
        Ok((machine.ledger.slot, accounts.collect()))
    }

    fn rent(&self, size: usize) -> Result<u64> {
        Ok(self.machine().rent(size))
    }

    fn validators(&self, _: u64) -> Result<Vec<Pubkey>> {
        Ok(vec![VALIDATOR])
    }

    fn recent_prices(&self, _: &[Pubkey]) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    fn blockhash(&self, _: u64) -> Result<(Hash, u64)> {
        Ok(self.machine().ledger.blockhash())
    }

    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        _: u64,
    ) -> Result<Simulation> {
        Ok(self.machine().simulate(transaction, watch))
    }

    fn send(&self, transaction: &VersionedTransaction) -> Result<()> {
        let mut machine = self.machine();
        let wire = encode(transaction);
        let is_replay = machine
            .ledger
            .transactions
            .iter()
            .any(|entry| entry.wire == wire);
        let is_recent = machine
            .ledger
            .is_recent(transaction.message.recent_blockhash());
        if is_replay || !is_recent || decode(&wire).is_none() {
            return Ok(());
        }
        let before = machine.ledger.clone();
        machine.execute(transaction);
        if let Some((file, _)) = &self.home
            && let Err(error) = durable::write(file, &json::published(&machine.ledger))
        {
            // What was not saved did not happen.
            *machine = Machine::boot(before)?;
            return Err(error);
        }
        Ok(())
    }

    fn transaction(&self, signature: &Signature) -> Result<Option<Landed>> {
        Ok((self.machine().ledger.landed()).find(|landed| landed.signature() == *signature))
    }

    fn history(
        &self,
        address: &Pubkey,
        before: Option<Signature>,
        _: u64,
    ) -> Result<Vec<HistoryEntry>> {
        let machine = self.machine();
        let mut newest_first = machine.ledger.landed();
        if let Some(before) = before {
            newest_first.find(|landed| landed.signature() == before);
        }
        Ok(newest_first
            .filter(|landed| {
                landed
                    .transaction
                    .message
                    .static_account_keys()
                    .contains(address)
            })
            .take(HISTORY_PAGE)
            .map(|landed| ledger::listed(&landed))
            .collect())
    }

    fn history_start(&self) -> Result<Option<i64>> {
        Ok(Some(0))
    }

    fn pause(&self, duration: Duration) {
        self.machine().ledger.slot += (duration.as_millis() as u64).div_ceil(SLOT_MILLIS);
    }
}
