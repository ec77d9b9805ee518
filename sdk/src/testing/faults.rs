//! Makes the n-th durable write or call to the chain go wrong.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use solana_transaction::versioned::VersionedTransaction;

use crate::{
    Error, Hash, Pubkey, Result, Signature,
    chain::{Account, Chain, HistoryEntry, Landed, Simulation, Tip, sandbox::Sandbox},
};

/// Longer than a blockhash lives.
const LONG_WAIT: Duration = Duration::from_secs(90);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    KilledBefore,
    KilledAfter,
    /// A lost request, a 429 or a 5xx: past the transport's retries they are the same.
    NoService,
    ReplyLost,
    /// For a few calls, a node that has not seen the last transaction.
    Lag,
    /// For the rest of the run.
    PrunedHistory,
    /// For the rest of the run, no transaction can be fetched.
    NullStatuses,
    /// The next transaction never lands.
    Dropped,
    /// The next transaction lands only when some later fault lets time pass, or the run ends.
    Delayed,
    /// The next transaction lands and fails.
    Failed,
    Expiry,
    /// For the rest of the run.
    FullDisk,
    /// The plan's rival runs to its end.
    Rival,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// By the number of the write or call, counted together from 0.
    pub faults: BTreeMap<usize, Fault>,
    pub rival: Option<Box<dyn FnOnce() + Send>>,
    pub alter_simulation: Option<fn(&mut Simulation)>,
    pub prices: Vec<u64>,
}

impl Plan {
    pub fn at(event: usize, fault: Fault) -> Self {
        Self {
            faults: [(event, fault)].into(),
            ..Self::default()
        }
    }
}

#[derive(Default)]
struct State {
    plan: Plan,
    events: usize,
    lasting: Vec<Fault>,
    lag_until: usize,
    before_last_send: Option<Arc<Sandbox>>,
    next_send: Option<Fault>,
    withheld: Vec<(VersionedTransaction, Fault)>,
}

#[derive(Clone)]
pub(crate) struct Faulty {
    sandbox: Arc<Sandbox>,
    state: Arc<Mutex<State>>,
}

struct Killed;

thread_local! {
    static RUNNING: RefCell<Option<Faulty>> = const { RefCell::new(None) };
}

pub(crate) fn disk_fault() -> io::Result<()> {
    let Some(faulty) = RUNNING.with_borrow(Clone::clone) else {
        return Ok(());
    };
    if faulty.next_event() == Some(Fault::KilledAfter) {
        die();
    }
    if faulty.suffers(Fault::FullDisk) {
        Err(io::ErrorKind::StorageFull.into())
    } else {
        Ok(())
    }
}

fn die() -> ! {
    panic::resume_unwind(Box::new(Killed))
}

impl Faulty {
    pub fn new(sandbox: Arc<Sandbox>, plan: Plan) -> Self {
        let state = State {
            plan,
            ..State::default()
        };
        Self {
            sandbox,
            state: Arc::new(Mutex::new(state)),
        }
    }

    /// Runs `job` as one process, with the disk under the plan too. `None` if it was killed.
    pub fn run<T>(&self, job: impl FnOnce() -> T) -> Option<T> {
        RUNNING.set(Some(self.clone()));
        let ended = panic::catch_unwind(AssertUnwindSafe(job));
        RUNNING.set(None);
        match ended {
            Err(cause) if !cause.is::<Killed>() => panic::resume_unwind(cause),
            ended => ended.ok(),
        }
    }

    pub fn events(&self) -> usize {
        self.state().events
    }

    /// Delivers the transactions that were delayed. One that has expired is ignored as usual.
    pub fn deliver_late(&self) {
        for (transaction, fault) in &self.state().withheld {
            if *fault == Fault::Delayed {
                self.sandbox.send(transaction).unwrap();
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn suffers(&self, fault: Fault) -> bool {
        self.state().lasting.contains(&fault)
    }

    fn next_event(&self) -> Option<Fault> {
        let mut state = self.state();
        let fault = state.plan.faults.get(&state.events).copied();
        state.events += 1;
        match fault? {
            lasting @ (Fault::PrunedHistory | Fault::NullStatuses | Fault::FullDisk) => {
                state.lasting.push(lasting)
            }
            next @ (Fault::Dropped | Fault::Delayed | Fault::Failed) => {
                state.next_send = Some(next)
            }
            Fault::Lag => state.lag_until = state.events + 5,
            Fault::KilledAfter | Fault::NoService | Fault::ReplyLost => {}
            Fault::KilledBefore => {
                drop(state);
                die();
            }
            Fault::Expiry => {
                drop(state);
                self.deliver_late();
                self.sandbox.pause(LONG_WAIT);
            }
            Fault::Rival => {
                let (rival, running) = (state.plan.rival.take(), RUNNING.take());
                rival.into_iter().for_each(|rival| rival());
                RUNNING.set(running);
            }
        }
        fault
    }

    fn call<T>(&self, min_slot: u64, ask: impl FnOnce(&Sandbox) -> Result<T>) -> Result<T> {
        let unavailable = || Err(Error::Unavailable("injected".to_owned()));
        let fault = self.next_event();
        let state = self.state();
        let lagging = state
            .before_last_send
            .clone()
            .filter(|_| state.events <= state.lag_until);
        drop(state);
        let node = lagging.as_ref().unwrap_or(&self.sandbox);
        if fault == Some(Fault::NoService) || node.tip()?.slot < min_slot {
            return unavailable();
        }
        let answer = ask(node);
        match fault {
            Some(Fault::KilledAfter) => die(),
            Some(Fault::ReplyLost) => unavailable(),
            _ => answer,
        }
    }
}

impl Chain for Faulty {
    fn genesis_hash(&self) -> Result<Hash> {
        self.call(0, Sandbox::genesis_hash)
    }

    fn tip(&self) -> Result<Tip> {
        self.call(0, Sandbox::tip)
    }

    fn accounts(&self, addresses: &[Pubkey], min_slot: u64) -> Result<(u64, Vec<Option<Account>>)> {
        self.call(min_slot, |node| node.accounts(addresses, min_slot))
    }

    fn rent(&self, size: usize) -> Result<u64> {
        self.call(0, |node| node.rent(size))
    }

    fn validators(&self, slot: u64) -> Result<Vec<Pubkey>> {
        self.call(0, |node| node.validators(slot))
    }

    fn recent_prices(&self, _: &[Pubkey]) -> Result<Vec<u64>> {
        self.call(0, |_| Ok(self.state().plan.prices.clone()))
    }

    fn blockhash(&self, min_slot: u64) -> Result<(Hash, u64)> {
        self.call(min_slot, |node| node.blockhash(min_slot))
    }

    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        min_slot: u64,
    ) -> Result<Simulation> {
        let mut run = self.call(min_slot, |node| node.simulate(transaction, watch, min_slot))?;
        self.state()
            .plan
            .alter_simulation
            .into_iter()
            .for_each(|alter| alter(&mut run));
        Ok(run)
    }

    fn send(&self, transaction: &VersionedTransaction) -> Result<()> {
        self.call(0, |_| {
            let mut state = self.state();
            let is_new = self
                .sandbox
                .transaction(&transaction.signatures[0])?
                .is_none();
            if !is_new || state.withheld.iter().any(|(held, _)| held == transaction) {
                return Ok(());
            }
            state.before_last_send = Some(Arc::new(self.sandbox.snapshot()));
            match state.next_send.take() {
                Some(Fault::Failed) => self.sandbox.record(transaction, false),
                Some(fault) => state.withheld.push((transaction.clone(), fault)),
                None => self.sandbox.send(transaction)?,
            }
            Ok(())
        })
    }

    fn transaction(&self, signature: &Signature) -> Result<Option<Landed>> {
        let landed = self.call(0, |node| node.transaction(signature))?;
        Ok(landed
            .filter(|_| !self.suffers(Fault::PrunedHistory) && !self.suffers(Fault::NullStatuses)))
    }

    fn history(
        &self,
        address: &Pubkey,
        before: Option<Signature>,
        min_slot: u64,
    ) -> Result<Vec<HistoryEntry>> {
        let page = self.call(min_slot, |node| node.history(address, before, min_slot))?;
        Ok(if self.suffers(Fault::PrunedHistory) {
            Vec::new()
        } else {
            page
        })
    }

    fn history_start(&self) -> Result<Option<i64>> {
        let start = self.call(0, Sandbox::history_start)?;
        Ok(if self.suffers(Fault::PrunedHistory) {
            Some(i64::MAX)
        } else {
            start
        })
    }

    fn pause(&self, duration: Duration) {
        // Time runs fast here, so that an attempt expires within a few looks.
        self.sandbox.pause(duration * 10);
    }
}
