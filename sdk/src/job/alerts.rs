//! What the operator is told. An alert is saved before it is sent and dropped only after, so a
//! crash may repeat one and never loses one.

use std::collections::BTreeSet;

use observation_roots_core::primitives::{Day, Error, Hash32, Status};
use serde::{Deserialize, Serialize};

/// While the command keeps failing, older alerts are only counted.
const MAX_UNSENT: usize = 1_000;
const MAX_MESSAGE_CHARS: usize = 4_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum AlertKind {
    Anchored,
    Stopped,
    LateRows,
    SetAside,
    LowFunds,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Alert {
    pub kind: AlertKind,
    pub day: Option<Day>,
    pub message: String,
}

impl Alert {
    pub fn new(kind: AlertKind, day: Option<Day>, message: impl ToString) -> Self {
        let message = format!("{:.MAX_MESSAGE_CHARS$}", message.to_string());
        Self { kind, day, message }
    }
}

/// Something that stays wrong from run to run.
pub(super) struct Problem {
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

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Outbox {
    /// The newest day whose anchoring needs no further alert.
    pub announced: Option<Day>,
    standing: BTreeSet<Hash32>,
    pub unsent: Vec<Alert>,
    pub dropped: u64,
}

impl Outbox {
    pub fn add(&mut self, alert: Alert) {
        if self.unsent.len() == MAX_UNSENT {
            self.unsent.remove(0);
            self.dropped += 1;
        }
        self.unsent.push(alert);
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
        self.standing
            .retain(|key| problems.iter().any(|problem| problem.key == *key));
        self.add_problems(problems);
    }

    pub fn mark_sent(&mut self) {
        self.unsent.clear();
        self.dropped = 0;
    }
}
