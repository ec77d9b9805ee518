use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use observation_roots_core::{
    chain::{
        HISTORY_PAGE, HistoryEntry, Landed, Simulation, decode_transaction, encode_transaction,
    },
    deployment::Account,
    json,
    primitives::{AtPath, Error, Hash, Pubkey, Remedy, Result, Signature, parent_folder},
    verify::DEFAULT_DEADLINE,
};
use solana_instruction::Instruction;
use solana_message::{Message, VersionedMessage};
use solana_signer::Signer;
use solana_transaction::versioned::VersionedTransaction;

use super::{
    ledger::{Ledger, listed},
    vm::Vm,
};
use crate::io::{durable, load_json};

const FILE: &str = "sandbox.json";
const MAX_FILE_BYTES: usize = 500_000_000;
const LAMPORTS_PER_SOL: u64 = 1_000_000_000;
const SLOT_MILLIS: u64 = 400;
pub(super) const VALIDATOR: Pubkey =
    Pubkey::from_str_const("SandboxVa1idator111111111111111111111111111");

/// Starts a sandbox in `folder`, unless one is there, with the program deployed at
/// [`PROGRAM_ID`](crate::PROGRAM_ID). Its upgrade authority and the `funded` wallets get 100 SOL.
pub fn create_sandbox(folder: &Path, upgrade_authority: Pubkey, funded: &[Pubkey]) -> Result<()> {
    // One that is there may be open in this process, which then holds the lock.
    if folder.join(FILE).exists() {
        return Ok(());
    }
    fs::create_dir_all(folder).at(folder)?;
    let _lock = durable::when_unlocked(DEFAULT_DEADLINE, || durable::lock(folder))?;
    if folder.join(FILE).exists() {
        return Ok(());
    }
    let sandbox = Sandbox::in_memory(upgrade_authority, funded)?;
    durable::write(&folder.join(FILE), &json::pretty(&sandbox.vm().ledger))
}

/// Runs instructions in the sandbox in `folder` as if it were the Unix `time`, which gives sample
/// purchases of earlier days their payments. The first signer pays.
#[doc(hidden)]
pub fn send_in_sandbox(
    folder: &Path,
    time: i64,
    instructions: &[Instruction],
    signers: &[&dyn Signer],
) -> Result<Signature> {
    let sandbox = Sandbox::open(folder, DEFAULT_DEADLINE)?;
    let message = Message::new_with_blockhash(
        instructions,
        Some(&signers[0].pubkey()),
        &sandbox.blockhash().0,
    );
    let transaction = VersionedTransaction::try_new(VersionedMessage::Legacy(message), signers)
        .map_err(|error| Error::Input(error.to_string()))?;
    sandbox.send_at(&transaction, time)?;
    let landed = sandbox
        .transaction(&transaction.signatures[0])
        .filter(|landed| landed.succeeded);
    landed
        .map(|landed| landed.signature())
        .ok_or_else(|| Error::Input("the sandbox refused the transaction".to_owned()))
}

/// Simulates a transaction on a program that is deployed nowhere, as its upgrade authority.
pub(crate) fn rehearse(
    address: Pubkey,
    program: &[u8],
    transaction: &VersionedTransaction,
) -> Result<Simulation> {
    let sandbox = Sandbox::in_memory(transaction.message.static_account_keys()[0], &[])?;
    sandbox.vm().add_program(address, program)?;
    Ok(sandbox.simulate(transaction, None))
}

pub(crate) struct Sandbox {
    vm: Mutex<Vm>,
    /// The file, and the lock that makes other processes wait their turn.
    home: Option<(PathBuf, durable::Lock)>,
}

impl Sandbox {
    pub fn in_memory(upgrade_authority: Pubkey, funded: &[Pubkey]) -> Result<Self> {
        let mut vm = Vm::boot(Ledger::new(upgrade_authority))?;
        for &wallet in funded.iter().chain(&[upgrade_authority, VALIDATOR]) {
            vm.set_balance(wallet, 100 * LAMPORTS_PER_SOL)?;
        }
        Ok(Self {
            vm: Mutex::new(vm),
            home: None,
        })
    }

    /// Opens the sandbox in `folder`, or shares it if this process has it open already.
    pub fn open(folder: &Path, deadline: Duration) -> Result<Arc<Self>> {
        Self::file_in(folder)?;
        durable::when_unlocked(deadline, || Self::open_unless_locked(folder))
    }

    /// The file of the sandbox in `folder`, which has to be there.
    pub(super) fn file_in(folder: &Path) -> Result<PathBuf> {
        let file = Some(folder.join(FILE)).filter(|file| file.exists());
        file.ok_or_else(|| {
            Error::Input(format!("there is no sandbox in {}", folder.display()))
                .with_remedy(Remedy::Initialize)
        })
    }

    /// A sandbox as its file has it now. Nothing that is done to it is saved.
    pub(super) fn copy_of(file: &Path) -> Result<Self> {
        let vm = Mutex::new(Vm::boot(load_json(file, MAX_FILE_BYTES)?)?);
        Ok(Self { vm, home: None })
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
        let sandbox = Arc::new(Self {
            home: Some((file.clone(), lock)),
            ..Self::copy_of(&file)?
        });
        open.insert(file, Arc::downgrade(&sandbox));
        Ok(sandbox)
    }

    fn vm(&self) -> MutexGuard<'_, Vm> {
        self.vm.lock().expect("no panic while the sandbox ran")
    }

    /// Where it is kept, which is also its name in messages.
    pub(super) fn folder(&self) -> &Path {
        self.home
            .as_ref()
            .map_or(Path::new("memory"), |(file, _)| parent_folder(file))
    }

    pub fn genesis_hash(&self) -> Hash {
        self.vm().ledger.genesis_hash
    }

    /// The slot, which is also the block height.
    pub fn slot(&self) -> u64 {
        self.vm().ledger.slot
    }

    /// Reads accounts, all from the slot that it returns.
    pub fn accounts(&self, addresses: &[Pubkey]) -> (u64, Vec<Option<Account>>) {
        let vm = self.vm();
        let accounts = addresses.iter().map(|address| vm.account(address));
        (vm.ledger.slot, accounts.collect())
    }

    pub fn rent(&self, size: usize) -> u64 {
        self.vm().rent(size)
    }

    pub fn blockhash(&self) -> (Hash, u64) {
        self.vm().ledger.blockhash()
    }

    pub fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
    ) -> Simulation {
        self.vm().simulate(transaction, watch)
    }

    /// Runs a transaction and saves the result. As on a cluster, an unfit one is dropped unsaid.
    pub fn send(&self, transaction: &VersionedTransaction) -> Result<()> {
        self.send_at(transaction, jiff::Timestamp::now().as_second())
    }

    fn send_at(&self, transaction: &VersionedTransaction, time: i64) -> Result<()> {
        let mut vm = self.vm();
        let wire = encode_transaction(transaction);
        let is_replay = vm
            .ledger
            .transactions
            .iter()
            .any(|entry| entry.wire == wire);
        let is_recent = vm.ledger.is_recent(transaction.message.recent_blockhash());
        if is_replay || !is_recent || decode_transaction(&wire).is_none() {
            return Ok(());
        }
        let before = vm.ledger.clone();
        vm.execute(transaction, time);
        if let Some((file, _)) = &self.home
            && let Err(error) =
                durable::write_within(file, &json::pretty(&vm.ledger), MAX_FILE_BYTES)
        {
            // What was not saved did not happen.
            *vm = Vm::boot(before)?;
            return Err(error);
        }
        Ok(())
    }

    pub fn transaction(&self, signature: &Signature) -> Option<Landed> {
        self.vm()
            .ledger
            .landed()
            .find(|landed| landed.signature() == *signature)
    }

    /// What is known of a transaction's balances and inner calls.
    pub(super) fn effects(&self, landed: &Landed) -> Option<serde_json::Value> {
        let vm = self.vm();
        vm.ledger
            .transactions
            .iter()
            .rfind(|entry| entry.slot == landed.slot)?
            .effects
            .clone()
    }

    /// One page of the transactions that name `address`, newest first.
    pub fn history(&self, address: &Pubkey, before: Option<Signature>) -> Vec<HistoryEntry> {
        let vm = self.vm();
        let mut newest_first = vm.ledger.landed();
        if let Some(before) = before {
            newest_first.find(|landed| landed.signature() == before);
        }
        newest_first
            .filter(|landed| landed.accounts().contains(address))
            .take(HISTORY_PAGE)
            .map(|landed| listed(&landed))
            .collect()
    }

    /// Lets time pass on the cluster, which takes none.
    pub fn pause(&self, duration: Duration) {
        self.vm().ledger.slot += (duration.as_millis() as u64).div_ceil(SLOT_MILLIS);
    }
}

#[cfg(test)]
impl Sandbox {
    pub fn set_balance(&self, address: Pubkey, lamports: u64) {
        self.vm().set_balance(address, lamports).unwrap();
    }

    pub fn snapshot(&self) -> Self {
        let vm = Mutex::new(Vm::boot(self.vm().ledger.clone()).unwrap());
        Self { vm, home: None }
    }

    /// Enters a transaction in the history without running it.
    pub fn record(&self, transaction: &VersionedTransaction, succeeded: bool) {
        let ledger = &mut self.vm().ledger;
        ledger.slot += 1;
        let slot = ledger.slot;
        let time = jiff::Timestamp::now().as_second();
        ledger.transactions.push(super::ledger::Entry {
            slot,
            time,
            succeeded,
            wire: encode_transaction(transaction),
            effects: None,
        });
    }
}
