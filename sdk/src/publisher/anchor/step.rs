//! The next step for a day, as a pure function of its journal and of what the chain said.
//!
//! Memo and account travel in one transaction, and the program creates the account only once, so
//! the memo lands only once. Everything else here deals with days where the two came apart.

use jiff::Timestamp;
use observation_roots_core::primitives::Signature;

use crate::publisher::store::Journal;

/// What one transaction holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Parts {
    Both,
    MemoAlone,
    AccountAlone,
}

impl Parts {
    pub fn journal(self) -> Journal {
        match self {
            Self::Both | Self::MemoAlone => Journal::Memo,
            Self::AccountAlone => Journal::Account,
        }
    }
}

/// What became of an attempt that is not known to have succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    InFlight,
    Failed,
    Expired,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Memo {
    /// It is finalized, and every record names it.
    Marked,
    /// It was finalized at this time, and some records do not say so yet.
    Landed(Signature, Timestamp),
    /// None has landed.
    Absent,
    /// One may have landed, for this reason.
    InDoubt(Doubt),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Doubt {
    pub cause: String,
    /// Whether it ends once the operator names the memo.
    pub can_be_named: bool,
}

impl Memo {
    /// A search has not found the memo, and may have missed it.
    pub fn unfound(cause: String) -> Self {
        Self::InDoubt(Doubt {
            cause,
            can_be_named: true,
        })
    }

    /// It is known which memo is meant, and the node does not show enough of it.
    pub fn unshown(cause: String) -> Self {
        Self::InDoubt(Doubt {
            cause,
            can_be_named: false,
        })
    }
}

/// A conflict never gets this far: the read that finds one ends with it.
#[derive(Clone, Debug)]
pub(super) struct Situation {
    pub memo: Memo,
    pub has_account: bool,
    pub memo_attempt: Option<Fate>,
    pub account_attempt: Option<Fate>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Sign(Parts),
    Resend(Journal),
    SetAside(Journal, Fate),
    Mark(Signature, Timestamp),
    Finish,
    /// The account was posted alone. A memo goes alone only on request.
    AskForMemo,
    Doubt(Doubt),
}

pub(super) fn next_step(situation: &Situation, memo_only: bool) -> Step {
    let pursue = |journal, attempt, otherwise| match attempt {
        Some(Fate::InFlight) => Step::Resend(journal),
        Some(fate) => Step::SetAside(journal, fate),
        None => otherwise,
    };
    match &situation.memo {
        Memo::InDoubt(reason) => Step::Doubt(reason.clone()),
        Memo::Landed(signature, time) => Step::Mark(*signature, *time),
        Memo::Marked if situation.has_account || memo_only => Step::Finish,
        Memo::Marked => pursue(
            Journal::Account,
            situation.account_attempt,
            Step::Sign(Parts::AccountAlone),
        ),
        Memo::Absent => {
            let fresh = match (memo_only, situation.has_account) {
                (true, _) => Step::Sign(Parts::MemoAlone),
                (false, true) => Step::AskForMemo,
                (false, false) => Step::Sign(Parts::Both),
            };
            pursue(Journal::Memo, situation.memo_attempt, fresh)
        }
    }
}
