//! Carries out the steps. All writing and sending is here.

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    primitives::{Error, Remedy, Result, Signature},
};

use super::{
    anchoring::{Anchoring, Mode},
    day_state::ObservedDay,
    report::State,
    step::{Doubt, Fate, Parts, Step, next_step},
};
use crate::{
    publisher::store::{Journal, Receipt, SentTransaction},
    send::RetryPolicy,
};

/// A node may index a transaction late, but one that has pruned it will not relent.
const MAX_DOUBTS: u32 = 6;

enum Flow {
    Continue,
    Wait,
    Doubt(Doubt),
    End(State),
}

impl Anchoring<'_> {
    pub(super) fn drive(&mut self) -> Result<State> {
        let mut retries = RetryPolicy::new(self.connection, &self.options.sending);
        let mut doubts = 0;
        loop {
            match self.advance(&mut retries) {
                Ok(Flow::Continue) => {}
                Ok(Flow::Wait) if retries.wait() => doubts = 0,
                Ok(Flow::Wait) => return Ok(State::Waiting),
                Ok(Flow::Doubt(_)) if doubts < MAX_DOUBTS && retries.wait() => doubts += 1,
                Ok(Flow::Doubt(Doubt {
                    cause,
                    can_be_named,
                })) => {
                    let doubt =
                        Error::Unavailable(format!("{cause}; use a node with full history"));
                    return Err(if can_be_named {
                        doubt.with_remedy(Remedy::NameMemo)
                    } else {
                        doubt
                    });
                }
                Ok(Flow::End(state)) => return Ok(state),
                Err(error) => retries.endure(error)?,
            }
        }
    }

    fn advance(&mut self, retries: &mut RetryPolicy) -> Result<Flow> {
        let observed = self.read_day_state(self.seen_slot)?;
        self.seen_slot = observed.slot;
        let sends = self.options.sending.send;
        let writes = sends || self.mode == Mode::Resume;
        Ok(
            match next_step(&observed.situation, self.options.memo_only) {
                Step::Sign(parts) => self.sign(parts, observed.slot)?,
                Step::Resend(journal) if sends => self.resend(journal)?,
                Step::Resend(_) => Flow::End(State::Waiting),
                Step::SetAside(journal, fate) if writes => {
                    self.set_aside(journal, fate, retries)?
                }
                Step::SetAside(..) => Flow::End(State::Lapsed),
                Step::Mark(memo, time) if writes => self.mark(memo, time)?,
                Step::Mark(..) => Flow::End(State::Landed),
                Step::Finish => self.finish(&observed, writes)?,
                Step::AskForMemo => Flow::End(State::NeedsMemo),
                Step::Doubt(reason) => Flow::Doubt(reason),
            },
        )
    }

    fn sign(&mut self, parts: Parts, slot: u64) -> Result<Flow> {
        let has_memo = parts != Parts::AccountAlone;
        let ready = Flow::End(if has_memo {
            State::Ready
        } else {
            State::NeedsAccount
        });
        let sending = &self.options.sending;
        if has_memo
            && self.mode == Mode::Resume
            && !self.folder.is_ours()
            && self.folder.abandoned_attempts()?.is_empty()
        {
            return Err(Error::Input(
                "nothing to resume: there is no journal and no memo".to_owned(),
            )
            .with_remedy(Remedy::Anchor));
        }
        if !sending.send && self.mode != Mode::Anchor {
            return Ok(ready);
        }
        let summary = self.contents.summary;
        ensure!(
            summary.day.end() <= Timestamp::now().as_second(),
            Input,
            "the day has not ended in UTC"
        );
        if let Some(observer) = summary.observer {
            self.connection
                .deployment()
                .require_observer(observer, summary.day)?;
        }
        if has_memo && !(self.options.has_seen_to_sources && self.folder.is_ours()) {
            self.folder
                .check_sources(self.options.sources_dir.as_deref(), false)?;
        }
        let intent = self.new_intent(parts)?;
        self.check_continuity(parts, slot)?;
        let draft = intent.draft(self.connection, sending.max_fee, slot)?;
        self.cost = Some(draft.cost);
        if !sending.send {
            return Ok(ready);
        }
        let keys: Vec<_> = self
            .keys
            .posting
            .into_iter()
            .chain(self.keys.memo)
            .collect();
        let signed = draft.sign(self.connection, &keys)?;
        let attempt =
            SentTransaction::sending(&summary, has_memo.then(|| self.memo_text()), &signed);
        // It is on disk before it leaves, so that nothing is ever in flight without our knowledge.
        self.folder.open_attempt(parts.journal(), &attempt)?;
        self.connection.report(format_args!(
            "{}: sending {}",
            summary.day, attempt.signature
        ));
        self.resend(parts.journal())
    }

    fn resend(&mut self, journal: Journal) -> Result<Flow> {
        let recognised = self
            .attempt(journal)?
            .and_then(|attempt| self.recognise(&attempt));
        let Some((_, transaction)) = recognised.filter(|(parts, _)| parts.journal() == journal)
        else {
            fail!(
                Conflict,
                "{} does not hold this day's transaction, so it is not sent; run again when it has expired",
                self.folder.file(&journal.file_name()).display()
            );
        };
        if !self.sent.contains(&transaction.signatures[0]) {
            self.sent.push(transaction.signatures[0]);
        }
        self.connection.send(&transaction)?;
        Ok(Flow::Wait)
    }

    fn set_aside(&self, journal: Journal, fate: Fate, retries: &mut RetryPolicy) -> Result<Flow> {
        let word = if fate == Fate::Failed {
            "failed"
        } else {
            "expired"
        };
        self.folder.set_aside(journal, word)?;
        self.connection
            .report(format_args!("{}: the last attempt {word}", self.folder.day));
        if fate == Fate::Failed {
            retries.count_failure()?;
        }
        Ok(if self.options.sending.send {
            Flow::Continue
        } else {
            Flow::End(State::Cleared)
        })
    }

    fn mark(&mut self, memo: Signature, time: Timestamp) -> Result<Flow> {
        self.folder.mark(memo, time, &self.connection.reporter)?;
        self.contents.memo = Some(memo);
        self.contents.all_marked = true;
        let attempt = self
            .attempt(Journal::Memo)?
            .filter(|own| own.signature == memo)
            .unwrap_or_else(|| {
                SentTransaction::of_another(&self.contents.summary, Some(self.memo_text()), memo)
            });
        // This comes last, because `sent` promises that every record is marked.
        self.folder.settle(attempt, time)?;
        Ok(Flow::Continue)
    }

    fn finish(&self, observed: &ObservedDay, writes: bool) -> Result<Flow> {
        if let Some((tx, slot)) = observed.creator.filter(|_| writes) {
            let target = self.connection.target();
            let summary = &self.contents.summary;
            self.folder.save_receipt(&Receipt {
                status: "posted".to_owned(),
                day: summary.day,
                root: summary.root,
                network: self.contents.network.clone(),
                program: target.program,
                account: target.day_address(summary.day),
                tx,
                slot,
            })?;
        }
        Ok(Flow::End(if observed.situation.has_account {
            State::Anchored
        } else {
            State::MemoOnly
        }))
    }
}
