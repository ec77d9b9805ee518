use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use crate::{Cost, Day, Error, Pubkey, Signature, Status, Summary};

/// Where a day stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum State {
    Ready,
    Waiting,
    Lapsed,
    Cleared,
    Landed,
    NeedsAccount,
    NeedsMemo,
    MemoOnly,
    Anchored,
    /// See the report's `error`.
    Stopped,
}

display_as_serialized!(State);

impl State {
    /// What it means, and what comes next.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Ready => "nothing has been sent; `anchor --send` sends it",
            Self::Waiting => "a transaction is in flight; `resume --send` sees it through",
            Self::Lapsed => "the last attempt failed or expired; `resume --send` signs anew",
            Self::Cleared => {
                "the last attempt can never land and was set aside; `resume --send` signs anew"
            }
            Self::Landed => "the memo is on chain; `resume` marks the records",
            Self::NeedsAccount => {
                "the memo is on chain without its account; `resume --send` posts that"
            }
            Self::NeedsMemo => {
                "the account is on chain without a memo; `anchor --memo-only --send` sends one"
            }
            Self::MemoOnly => {
                "the memo is on chain; programs cannot read this day until it has an account"
            }
            Self::Anchored => "memo and account are on chain, and every record says so",
            Self::Stopped => "stopped",
        }
    }
}

#[serde_as]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DayReport {
    pub day: Day,
    pub status: Status,
    pub state: State,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub error: Option<Error>,
    /// `None` if the day's files could not be read.
    pub summary: Option<Summary>,
    /// The address of the day's account, whether or not it exists.
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    /// The confirmed memo.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub memo_tx: Option<Signature>,
    /// Of the last transaction that was prepared.
    pub cost: Option<Cost>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct AnchorReport {
    pub status: Status,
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
