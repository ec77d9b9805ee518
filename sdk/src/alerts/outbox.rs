//! An alert is saved before it is sent and dropped only after, so a crash may repeat one and never
//! loses one.

use std::{cmp::Reverse, collections::BTreeSet};

use observation_roots_core::primitives::{Day, Error, Hash32, Status};
use serde::{Deserialize, Serialize};

use super::alert::{Alert, AlertKind};

const MAX_BATCH: usize = 50;
/// A batch has each message twice, so it stays near 30 KB.
const MAX_BATCH_BYTES: usize = 12_000;

/// Something that stays wrong from run to run.
pub(crate) struct Problem {
    /// It is the same for as long as the problem is.
    pub key: Hash32,
    pub alert: Alert,
}

impl Problem {
    pub fn stop(error: &Error, day: Option<Day>) -> Self {
        let message = error.to_string();
        // A node's complaints and a wallet's balance differ each time, for one and the same cause.
        let cause = match error {
            Error::Funds { payer, .. } => format!("funds of {payer}"),
            _ if error.status() == Status::Unknown => "no answer".to_owned(),
            _ => message.clone(),
        };
        let message = day.map_or(message.clone(), |day| format!("{day}: {message}"));
        Self {
            key: Hash32::sha256(cause),
            alert: Alert::new(AlertKind::Stopped, day, message),
        }
    }
}

/// While the command keeps failing, the least grave alerts past `MAX_UNSENT` are only counted.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outbox<const MAX_UNSENT: usize> {
    standing: BTreeSet<Hash32>,
    pub unsent: Vec<Alert>,
    pub dropped: u64,
}

impl<const MAX_UNSENT: usize> Outbox<MAX_UNSENT> {
    pub fn add(&mut self, alert: Alert) {
        self.unsent.push(alert);
        if self.unsent.len() > MAX_UNSENT {
            let least = self
                .unsent
                .iter()
                .enumerate()
                .min_by_key(|(_, alert)| Reverse(alert.kind.rank()));
            self.unsent
                .remove(least.map_or(0, |(position, _)| position));
            self.dropped += 1;
        }
    }

    /// The gravest alerts, as many as any webhook takes at once.
    pub fn next_batch(&mut self) -> &[Alert] {
        self.unsent.sort_by_key(|alert| alert.kind.rank());
        let mut bytes = 0;
        let fits = |alert: &&Alert| {
            bytes += alert.message.len();
            bytes <= MAX_BATCH_BYTES
        };
        let count = self.unsent.iter().take(MAX_BATCH).take_while(fits).count();
        &self.unsent[..count.max(1).min(self.unsent.len())]
    }

    /// Adds an alert for each problem that is new.
    pub fn add_problems(&mut self, problems: Vec<Problem>) {
        for problem in problems {
            if self.standing.insert(problem.key) {
                self.add(problem.alert);
            }
        }
    }

    /// Takes all the problems that there are now. One that has gone is new if it comes back.
    pub fn replace_problems(&mut self, problems: Vec<Problem>) {
        let keys = BTreeSet::from_iter(problems.iter().map(|problem| problem.key));
        self.retain_problems(|key| keys.contains(key));
        self.add_problems(problems);
    }

    /// Forgets the problems that no longer stand.
    pub fn retain_problems(&mut self, stands: impl FnMut(&Hash32) -> bool) {
        self.standing.retain(stands);
    }

    /// Drops the first `count` alerts.
    pub fn mark_sent(&mut self, count: usize) {
        self.unsent.drain(..count);
        self.dropped = 0;
    }
}
