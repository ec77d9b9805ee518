//! Looks up the recorded attempts whose settlement never came back, each on its payment's chain.

use std::{collections::btree_map::Entry, sync::Arc};

use jiff::Timestamp;
use observation_roots_core::{
    chain::{Fate, PaymentChain, Rpc},
    primitives::{Count, Day, Error, Result, iso_time},
    verify::DEFAULT_DEADLINE,
};
use pollster::block_on;

use super::{night::Night, report::OpenAttempt};
use crate::{
    io::{Limits, ThisMachine},
    publisher::input::{Attempt, Fates, Input},
    send::Cluster,
};

/// A day waits this long after its end for a chain to decide. A seller chooses how long a payment stays
/// valid, and must not be able to hold the history up.
const SECONDS_TO_WAIT: i64 = 20 * 3_600;
/// After this many days an open attempt stays listed, and only a deep check asks about it again.
const DAYS_TO_ASK: i32 = 7;

/// Why a chain has not said whether an attempt was paid.
struct Doubt {
    reason: String,
    kind: DoubtKind,
}

#[derive(Clone, Copy, PartialEq)]
enum DoubtKind {
    NotYet,
    NodeIsDown,
    CannotBeAsked,
}

/// What one pass over a day's attempts has left undone.
#[derive(Default)]
struct Unresolved {
    open: Vec<OpenAttempt>,
    worth_waiting_for: usize,
}

impl Night<'_> {
    pub fn look_up_attempts(&mut self) {
        let newest = self.listed.keys().max().copied();
        let recent = Day::today().offset(-DAYS_TO_ASK);
        let is_due = |day: &Day| {
            self.is_thorough
                || Some(*day) > newest
                || (Some(*day) >= recent && self.state.attempts.contains_key(day))
        };
        let days = self.inputs.range(self.job.first_day..).map(|(day, _)| *day);
        for day in Vec::from_iter(days.filter(is_due)) {
            // An input that cannot be read is reported when its day is built.
            self.look_up_attempts_of(day).ok();
        }
        self.report.open_attempts = self.state.attempts.values().flatten().cloned().collect();
    }

    /// What this run or an earlier one has found of a day's attempts.
    pub fn fates_of(&self, day: Day) -> Result<Fates> {
        match self.fates.get(&day) {
            Some(fates) => Ok(fates.clone()),
            None => Fates::load(&self.job.folder, day),
        }
    }

    pub fn input_of(&self, day: Day) -> Result<Input> {
        let input = Input::open(self.inputs_of(day), self.connection.deployment().kind)?;
        Ok(input.with_fates(self.fates_of(day)?))
    }

    pub fn look_up_attempts_of(&mut self, day: Day) -> Result<()> {
        if self.fates.contains_key(&day) {
            return Ok(());
        }
        let known = self.fates_of(day)?;
        let mut fates = known.clone();
        let may_wait = !self.built.contains(&day)
            && Timestamp::now().as_second() < day.end() + SECONDS_TO_WAIT;
        // A payment that is found may cast doubt on a settlement that names its transaction.
        let Unresolved {
            open,
            worth_waiting_for,
        } = loop {
            let paid = fates.paid.len();
            let unresolved = self.pass_over(day, &mut fates, may_wait)?;
            if fates.paid.len() == paid {
                break unresolved;
            }
        };
        if fates != known && !self.is_dry {
            fates.save(&self.job.folder, day)?;
        }
        if fates.paid != known.paid {
            self.newly_paid.insert(day);
        }
        if worth_waiting_for > 0 && may_wait {
            self.waiting.insert(
                day,
                format!(
                    "it waits for the outcome of {}",
                    Count(worth_waiting_for, "payment")
                ),
            );
        }
        self.fates.insert(day, fates);
        self.state.attempts.insert(day, open);
        self.state.attempts.retain(|_, open| !open.is_empty());
        Ok(())
    }

    fn pass_over(&mut self, day: Day, fates: &mut Fates, may_wait: bool) -> Result<Unresolved> {
        // A built day must go on taking the seller's word where it has, and nowhere else.
        if !self.built.contains(&day) {
            fates.trusted.clear();
            fates.doubted.clear();
        }
        let now = Timestamp::now().as_second();
        let mut unresolved = Unresolved::default();
        let input = self.input_of(day)?.with_fates(fates.clone());
        for attempt in input.doubtful_attempts()? {
            if fates.knows(&attempt.id) || fates.trusted.contains(&attempt.id) {
                continue;
            }
            if attempt.is_under_way(now) {
                unresolved.worth_waiting_for += 1;
                continue;
            }
            let is_hopeless = |kind| {
                kind == DoubtKind::CannotBeAsked || (kind == DoubtKind::NodeIsDown && !may_wait)
            };
            match self.ask_chain(&attempt) {
                Ok(Some(transaction)) => {
                    fates.paid.insert(attempt.id, transaction);
                }
                Ok(None) => {
                    fates.unpaid.insert(attempt.id);
                }
                Err(doubt) if attempt.is_settled() && is_hopeless(doubt.kind) => {
                    fates.trusted.insert(attempt.id);
                }
                Err(Doubt { reason, kind }) => {
                    fates.doubted.insert(attempt.id.clone());
                    unresolved.worth_waiting_for += usize::from(!is_hopeless(kind));
                    unresolved.open.push(OpenAttempt {
                        day,
                        time: iso_time(attempt.time),
                        url: attempt.resource_url().to_owned(),
                        id: attempt.id,
                        reason,
                    });
                }
            }
        }
        Ok(unresolved)
    }

    /// Gives the transaction, or `None` if the payment has not been made and no longer can be.
    fn ask_chain(&mut self, attempt: &Attempt) -> Result<Option<String>, Doubt> {
        use DoubtKind::*;
        let (reason, kind) = match self.fate_of(attempt) {
            Ok(Fate::Paid(transaction)) => return Ok(Some(transaction)),
            Ok(Fate::Unpaid) => return Ok(None),
            Ok(Fate::Undecided) => (
                "its payment is not final, and has not expired".to_owned(),
                NotYet,
            ),
            Ok(Fate::Unknowable(reason)) => (reason.to_owned(), CannotBeAsked),
            Err(error @ Error::NoNode { .. }) => (
                format!("{error}; name one under payment_rpcs"),
                CannotBeAsked,
            ),
            Err(error @ Error::Unavailable(_)) => (error.to_string(), NodeIsDown),
            Err(error) => (error.to_string(), CannotBeAsked),
        };
        Err(Doubt { reason, kind })
    }

    fn fate_of(&mut self, attempt: &Attempt) -> Result<Fate> {
        let exchange = attempt.exchange()?;
        let entry = exchange.entry()?;
        if !attempt.can_be_looked_up() {
            return Ok(Fate::Unknowable(
                "only an `exact` payment, by EIP-3009 or on Solana, can be looked up",
            ));
        }
        let network = &entry.network;
        let chain = match self.payment_chains.entry(network.clone()) {
            Entry::Occupied(chain) => chain.into_mut(),
            Entry::Vacant(place) => {
                let transport = match self.job.deployment.payment_rpcs.get(network) {
                    Some(node) => Cluster::open(node, Limits::within(DEFAULT_DEADLINE))?.transport,
                    None if *network == self.job.deployment.network() => {
                        self.connection.cluster.transport.clone()
                    }
                    None => {
                        return Err(Error::NoNode {
                            network: Some(network.clone()),
                        });
                    }
                };
                let rpc = Rpc::resting_after_outage(transport, Arc::new(ThisMachine));
                place.insert(PaymentChain::new(network, rpc))
            }
        };
        block_on(chain.fate_of(&entry, &exchange.payload(), attempt.time.as_second()))
    }
}
