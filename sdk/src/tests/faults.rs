//! Makes the n-th durable write or call to the chain go wrong.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use solana_transaction::versioned::VersionedTransaction;

use crate::{
    CallError, Result, Transport, async_trait,
    io::durable::INTERRUPTION,
    sandbox::{Sandbox, transaction_in},
    send::Cluster,
};

/// This is longer than a blockhash lives.
const LONG_WAIT: Duration = Duration::from_secs(90);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    KilledBefore,
    KilledAfter,
    /// A lost request, a 429 or a 5xx: past the transport's retries they are the same.
    NoService,
    ReplyLost,
    /// A few calls reach a node that has not seen the last transaction.
    Lag,
    /// The node has no history for the rest of the run.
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
    /// Every write fails for the rest of the run.
    FullDisk,
    /// The plan's rival runs to its end.
    Rival,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// A fault's key is the number of its write or call, which are counted together from 0.
    pub faults: BTreeMap<usize, Fault>,
    pub rival: Option<Box<dyn FnOnce() + Send>>,
    pub alter_simulation: Option<fn(&mut Value)>,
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

fn disk_fault() -> io::Result<()> {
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
        INTERRUPTION.set(disk_fault);
        RUNNING.set(Some(self.clone()));
        let ended = panic::catch_unwind(AssertUnwindSafe(job));
        RUNNING.set(None);
        match ended {
            Err(cause) if !cause.is::<Killed>() => panic::resume_unwind(cause),
            ended => ended.ok(),
        }
    }

    pub fn into_cluster(self) -> Cluster {
        let sandbox = self.sandbox.clone();
        Cluster {
            // Time runs fast here, so that an attempt expires within a few looks.
            pause: Arc::new(move |duration| sandbox.pause(duration * 10)),
            is_sandbox: true,
            ..Cluster::behind(Arc::new(self))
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
                let rival = state.plan.rival.take();
                let running = RUNNING.take();
                rival.into_iter().for_each(|rival| rival());
                RUNNING.set(running);
            }
        }
        fault
    }

    /// The node that answers, which during a lag has not seen the last transaction.
    fn node(&self) -> Arc<Sandbox> {
        let state = self.state();
        let lagging = state
            .before_last_send
            .clone()
            .filter(|_| state.events <= state.lag_until);
        lagging.unwrap_or_else(|| self.sandbox.clone())
    }

    fn answer(&self, node: &Sandbox, method: &str, params: &Value) -> Result<Value> {
        let is_pruned = self.suffers(Fault::PrunedHistory);
        Ok(match method {
            "getTransaction" if is_pruned || self.suffers(Fault::NullStatuses) => Value::Null,
            "getSignaturesForAddress" if is_pruned => json!([]),
            "getFirstAvailableBlock" if is_pruned => node.slot().into(),
            "getBlockTime" => i64::MAX.into(),
            "getRecentPrioritizationFees" => {
                let prices = self.state().plan.prices.clone();
                prices
                    .iter()
                    .map(|price| json!({ "prioritizationFee": price }))
                    .collect()
            }
            "simulateTransaction" => {
                let mut reply = node.answer(method, params)?;
                if let Some(alter) = self.state().plan.alter_simulation {
                    alter(&mut reply["value"]);
                }
                reply
            }
            "sendTransaction" => {
                self.send(transaction_in(&params[0])?)?;
                Value::Null
            }
            _ => node.answer(method, params)?,
        })
    }

    fn send(&self, transaction: VersionedTransaction) -> Result<()> {
        let mut state = self.state();
        let has_landed = self
            .sandbox
            .transaction(&transaction.signatures[0])
            .is_some();
        if has_landed || state.withheld.iter().any(|(held, _)| *held == transaction) {
            return Ok(());
        }
        state.before_last_send = Some(Arc::new(self.sandbox.snapshot()));
        match state.next_send.take() {
            Some(Fault::Failed) => self.sandbox.record(&transaction, false),
            Some(fault) => state.withheld.push((transaction, fault)),
            None => self.sandbox.send(&transaction)?,
        }
        Ok(())
    }
}

#[async_trait]
impl Transport for Faulty {
    fn name(&self) -> String {
        self.sandbox.name()
    }

    async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>, CallError> {
        let unanswered = || Err(CallError::Unanswered("injected".to_owned()));
        let fault = self.next_event();
        let node = self.node();
        let min_slot = params
            .as_array()
            .and_then(|params| params.last()?["minContextSlot"].as_u64());
        if fault == Some(Fault::NoService) || Some(node.slot()) < min_slot {
            return unanswered();
        }
        let answer = self
            .answer(&node, method, &params)
            .map_err(CallError::Local)?;
        match fault {
            Some(Fault::KilledAfter) => die(),
            Some(Fault::ReplyLost) => unanswered(),
            _ => Ok(to_raw_value(&answer).unwrap()),
        }
    }
}
