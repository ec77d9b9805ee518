//! Reads a day's journal and the chain, and changes neither.

use jiff::Timestamp;
use observation_roots_core::{
    chain::{Landed, Tip, memo},
    deployment::PostedDay,
    ensure, fail,
    primitives::{Error, Result, Signature, Summary},
};

use super::{
    anchoring::Anchoring,
    step::{Fate, Memo, Parts, Situation},
};
use crate::publisher::store::{AttemptStatus, Journal, SentTransaction};

/// What the journal and the chain say of a day.
pub(super) struct ObservedDay {
    pub situation: Situation,
    /// Every answer is from this slot or a later one.
    pub slot: u64,
    /// The transaction that created the account, and its slot.
    pub creator: Option<(Signature, u64)>,
}

/// The transactions that our own files and the account point to.
struct KnownTransactions {
    /// The transaction of the open attempt with a memo.
    own: Option<Landed>,
    creator: Option<Landed>,
}

impl Anchoring<'_> {
    pub(super) fn read_day_state(&self, min_slot: u64) -> Result<ObservedDay> {
        // The tip comes first. An attempt that had expired by then, and left no trace in a later
        // read, can never land.
        let tip = self.connection.tip()?;
        let slot = tip.slot.max(min_slot);
        let posted = self.connection.posted_as(&self.contents.summary, slot)?;

        let fetch = |attempt: &Option<SentTransaction>| match attempt {
            Some(attempt) => self.connection.transaction(&attempt.signature),
            None => Ok(None),
        };
        let with_memo = self.attempt(Journal::Memo)?;
        let with_account = self.attempt(Journal::Account)?;
        let own = fetch(&with_memo)?;
        let own_account = fetch(&with_account)?;
        let memo_attempt = with_memo
            .as_ref()
            .map(|attempt| fate(attempt, own.as_ref(), tip));
        let account_attempt = with_account.map(|attempt| fate(&attempt, own_account.as_ref(), tip));
        let creator = match &posted {
            Some(posted) => self.creator(posted, own.iter().chain(&own_account))?,
            None => None,
        };

        let known = KnownTransactions { own, creator };
        let memo = match self.find_memo(
            with_memo.as_ref(),
            memo_attempt,
            &known,
            posted.is_some(),
            slot,
        )? {
            // It landed after the account was read, and may have brought the account with it.
            Ok(landed) if posted.is_none() && landed.slot > slot => {
                return self.read_day_state(landed.slot);
            }
            Ok(landed) => self.landed(&landed, posted.as_ref())?,
            Err(other) => other,
        };
        Ok(ObservedDay {
            situation: Situation {
                memo,
                has_account: posted.is_some(),
                memo_attempt,
                account_attempt,
            },
            slot,
            creator: known
                .creator
                .map(|landed| (landed.signature(), landed.slot)),
        })
    }

    fn creator<'t>(
        &self,
        posted: &PostedDay,
        mut own: impl Iterator<Item = &'t Landed>,
    ) -> Result<Option<Landed>> {
        match own.find(|landed| landed.has_posted(posted, self.connection.target())) {
            Some(landed) => Ok(Some(landed.clone())),
            None => self.connection.find_creator(posted),
        }
    }

    /// The day's memo, or else what can be said without it.
    fn find_memo(
        &self,
        attempt: Option<&SentTransaction>,
        fate: Option<Fate>,
        known: &KnownTransactions,
        has_account: bool,
        slot: u64,
    ) -> Result<Result<Landed, Memo>> {
        let sent = attempt
            .filter(|a| a.status == AttemptStatus::Sent)
            .map(|a| a.signature);
        if let Some(named) = self.contents.memo.or(sent) {
            return Ok(match self.named_memo(named, "the day's files name")? {
                Some(landed) => Ok(landed),
                // It was confirmed before the records were marked, and no second one can follow.
                None if self.is_marked(named)? => Err(Memo::Marked),
                None => Err(not_shown(named)),
            });
        }
        for landed in known.creator.iter().chain(&known.own) {
            match memo::stated(self.connection.deployment(), landed) {
                Ok(stated) => {
                    return self
                        .require_ours(&stated, landed)
                        .map(|()| Ok(landed.clone()));
                }
                Err(unlisted @ Error::OtherDeployment { .. }) => return Err(unlisted),
                Err(_) => {}
            }
        }
        if let Some(own) = known.own.as_ref().filter(|own| own.succeeded) {
            // Signing again would put a second memo beside it.
            self.named_memo(own.signature(), "the journal names")?;
        }
        if let Some(supplied) = self.options.memo_tx {
            return Ok(self
                .named_memo(supplied, "you named")?
                .ok_or_else(|| not_shown(supplied)));
        }

        let rests_on_history =
            has_account || self.options.memo_only || self.may_have_lone_memo(attempt)?;
        if !rests_on_history && fate.is_some() {
            return Ok(Err(Memo::Absent));
        }
        let found = self.search(slot, rests_on_history, fate.is_some())?;
        if has_account && known.creator.is_none() && matches!(found, Err(Memo::Absent)) {
            return Ok(Err(Memo::unfound("the account holds our root, but the node does not show the transaction that created it".to_owned())));
        }
        Ok(found)
    }

    /// Unless `must_be_complete`, this is only a precaution, against a copy of the folder that
    /// sent the memo alone, and a node without history does not hold us up.
    fn search(
        &self,
        slot: u64,
        must_be_complete: bool,
        has_attempt: bool,
    ) -> Result<Result<Landed, Memo>> {
        let ours = &self.contents.summary;
        let is_relevant = |stated: &Summary| stated.day == ours.day || self.clashes_with(stated);
        let search = match self
            .connection
            .search_memos(ours.day.start(), slot, is_relevant)
        {
            Err(_) if !must_be_complete => return Ok(Err(Memo::Absent)),
            search => search?,
        };
        for (stated, landed) in &search.memos {
            if stated.day != ours.day {
                return Err(self.break_with(stated, "would be used twice"));
            }
            self.require_ours(stated, landed)?;
        }
        Ok(match (search.gap, search.memos.into_iter().next()) {
            (_, Some((_, landed))) if !has_attempt => Ok(landed),
            (Some(gap), _) if must_be_complete || search.saw_unfetched => Err(Memo::unfound(
                format!("the search for an earlier memo is incomplete: {gap}"),
            )),
            (_, Some((_, landed))) => Ok(landed),
            (_, None) => Err(Memo::Absent),
        })
    }

    /// Whether a memo may have been sent without the account to guard it.
    fn may_have_lone_memo(&self, open: Option<&SentTransaction>) -> Result<bool> {
        let abandoned = self.folder.abandoned_attempts()?;
        let mut attempts = abandoned
            .iter()
            .map(Option::as_ref)
            .chain(open.map(Some))
            .peekable();
        if attempts.peek().is_none() {
            return Ok(!self.folder.is_ours());
        }
        let is_guarded = |attempt| {
            self.recognise(attempt)
                .is_some_and(|(parts, _)| parts == Parts::Both)
        };
        Ok(!attempts.all(|attempt| attempt.is_some_and(is_guarded)))
    }

    /// Fetches a transaction that is said to be the day's memo, and holds it to that.
    fn named_memo(&self, signature: Signature, who_names: &str) -> Result<Option<Landed>> {
        let Some(landed) = self.connection.transaction(&signature)? else {
            return Ok(None);
        };
        match memo::stated(self.connection.deployment(), &landed) {
            Ok(stated) => self.require_ours(&stated, &landed).map(|()| Some(landed)),
            Err(Error::Invalid(reason)) => fail!(Conflict, "{who_names} a memo, but {reason}"),
            Err(unlisted) => Err(unlisted),
        }
    }

    fn require_ours(&self, stated: &Summary, landed: &Landed) -> Result<()> {
        let ours = &self.contents.summary;
        ensure!(
            stated == ours,
            Conflict,
            "transaction {} states `{stated}`, and we have `{ours}`; find the records that it was made from",
            landed.signature()
        );
        Ok(())
    }

    fn landed(&self, landed: &Landed, posted: Option<&PostedDay>) -> Result<Memo> {
        let signature = landed.signature();
        if self.is_marked(signature)? {
            return Ok(Memo::Marked);
        }
        let account_time = posted.filter(|p| p.slot == landed.slot).map(|p| p.time);
        Ok(
            match landed.time.or(account_time).map(Timestamp::from_second) {
                Some(Ok(time)) => Memo::Landed(signature, time),
                _ => Memo::unshown(format!("the node gives no block time for {signature}")),
            },
        )
    }

    fn is_marked(&self, memo: Signature) -> Result<bool> {
        let settled = self.folder.settled_memo()?;
        if let Some(other) = settled.filter(|settled| *settled != memo) {
            fail!(
                Conflict,
                "the records name memo {memo}, and the journal names {other}"
            );
        }
        Ok(self.contents.all_marked && settled.is_some())
    }
}

fn not_shown(memo: Signature) -> Memo {
    Memo::unshown(format!("the node does not show memo {memo}"))
}

fn fate(attempt: &SentTransaction, landed: Option<&Landed>, tip: Tip) -> Fate {
    match landed {
        Some(landed) if !landed.succeeded => Fate::Failed,
        _ if tip.is_past(attempt.last_valid_block_height) => Fate::Expired,
        _ => Fate::InFlight,
    }
}
