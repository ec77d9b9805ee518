use observation_roots_core::{
    display_as_serialized,
    primitives::{Day, Error, Pubkey, Result, Signature, Status, Summary},
};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use crate::send::Cost;

/// Where a day stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum State {
    /// Nothing has been sent.
    Ready,
    /// A transaction is in flight.
    Waiting,
    /// The last attempt failed or expired.
    Lapsed,
    /// The last attempt can never land, and has been set aside.
    Cleared,
    /// The memo is on chain, and the records do not say so yet.
    Landed,
    /// The memo is on chain without its account.
    NeedsAccount,
    /// The account is on chain without a memo.
    NeedsMemo,
    /// The memo is on chain, and no account was asked for.
    MemoOnly,
    /// The memo and the account are on chain, and every record says so.
    Anchored,
    /// An error stopped the day. The report's `error` says which.
    Stopped,
}

display_as_serialized!(State);

impl State {
    /// What the state means, in words.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Ready => "nothing has been sent",
            Self::Waiting => "a transaction is in flight",
            Self::Lapsed => "the last attempt failed or expired",
            Self::Cleared => "the last attempt can never land and was set aside",
            Self::Landed => "the memo is on chain",
            Self::NeedsAccount => "the memo is on chain without its account",
            Self::NeedsMemo => "the account is on chain without a memo",
            Self::MemoOnly => {
                "the memo is on chain; programs cannot read this day until it has an account"
            }
            Self::Anchored => "memo and account are on chain, and every record says so",
            Self::Stopped => "stopped",
        }
    }
}

/// How far one day has come.
#[serde_as]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DayReport {
    /// The UTC day.
    pub day: Day,
    /// It is `Done` once the day is anchored.
    pub status: Status,
    /// Where the day stands.
    pub state: State,
    /// What stopped it.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub error: Option<Error>,
    /// Its root, unless the day's files could not be read.
    pub summary: Option<Summary>,
    /// The address of the day's account, whether or not it exists.
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    /// The confirmed memo.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub memo_tx: Option<Signature>,
    /// The transactions that this run sent for the day, in order, whatever became of them.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub sent_txs: Vec<Signature>,
    /// The cost of the last transaction that was prepared.
    pub cost: Option<Cost>,
}

/// How far the days of a working folder have come.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct AnchorReport {
    /// The worst status of any day.
    pub status: Status,
    /// The days that were looked at, oldest first.
    pub days: Vec<DayReport>,
}

impl DayReport {
    pub(super) fn new(day: Day, account: Pubkey, outcome: Result<State, Error>) -> Self {
        let status = match &outcome {
            Ok(State::Anchored | State::MemoOnly) => Status::Done,
            Ok(_) => Status::Pending,
            Err(error) => error.status(),
        };
        Self {
            day,
            status,
            state: *outcome.as_ref().unwrap_or(&State::Stopped),
            error: outcome.err(),
            summary: None,
            account,
            memo_tx: None,
            sent_txs: Vec::new(),
            cost: None,
        }
    }
}

impl AnchorReport {
    pub(super) fn new(days: Vec<DayReport>) -> Self {
        let status = days
            .iter()
            .map(|day| day.status)
            .max()
            .unwrap_or(Status::Done);
        Self { status, days }
    }
}
