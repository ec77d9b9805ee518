//! Carries out the steps. All writing and sending is here.

use jiff::Timestamp;

use super::{
    Anchoring, Mode, State,
    step::{self, Fate, Parts, Step},
    survey::Survey,
};
use crate::{
    Error, Result, Signature,
    send::Patience,
    store::journal::{Attempt, Journal, Receipt},
};

/// A node may index a transaction late, but one that has pruned it will not relent.
const MAX_DOUBTS: u32 = 6;

enum Flow {
    Continue,
    Wait,
    Doubt(String),
    End(State),
}

impl Anchoring<'_> {
    pub(super) fn drive(&mut self) -> Result<State> {
        let mut patience = Patience::new(self.client, &self.options.sending);
        let mut doubts = 0;
        loop {
            match self.advance(&mut patience) {
                Ok(Flow::Continue) => {}
                Ok(Flow::Wait) if patience.wait() => doubts = 0,
                Ok(Flow::Wait) => return Ok(State::Waiting),
                Ok(Flow::Doubt(_)) if doubts < MAX_DOUBTS && patience.wait() => doubts += 1,
                Ok(Flow::Doubt(reason)) => return Err(Error::Unavailable(reason)),
                Ok(Flow::End(state)) => return Ok(state),
                Err(error) => patience.endure(error)?,
            }
        }
    }

    fn advance(&mut self, patience: &mut Patience) -> Result<Flow> {
        let survey = self.survey(self.seen_slot)?;
        self.seen_slot = survey.slot;
        let sends = self.options.sending.send;
        let writes = sends || self.mode == Mode::Resume;
        Ok(
            match step::next(&survey.situation, self.options.memo_only) {
                Step::Sign(parts) => self.sign(parts, survey.slot)?,
                Step::Resend(journal) if sends => self.resend(journal)?,
                Step::Resend(_) => Flow::End(State::Waiting),
                Step::SetAside(journal, fate) if writes => {
                    self.set_aside(journal, fate, patience)?
                }
                Step::SetAside(..) => Flow::End(State::Lapsed),
                Step::Mark(memo, time) if writes => self.mark(memo, time)?,
                Step::Mark(..) => Flow::End(State::Landed),
                Step::Finish => self.finish(&survey, writes)?,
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
        ensure!(
            !(has_memo && self.mode == Mode::Resume)
                || self.folder.is_ours()
                || !self.folder.abandoned_attempts()?.is_empty(),
            Input,
            "nothing to resume: there is no journal and no memo; use `anchor`"
        );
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
            self.client
                .deployment()
                .require_observer(observer, summary.day)?;
        }
        if has_memo {
            self.folder
                .check_sources(self.options.sources_dir.as_deref())?;
        }
        let intent = self.new_intent(parts)?;
        self.check_continuity(parts, slot)?;
        let draft = intent.draft(self.client, sending.max_fee, slot)?;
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
        let signed = draft.sign(self.client, &keys)?;
        let attempt = Attempt::sending(&summary, has_memo.then(|| self.memo_text()), &signed);
        // On disk before it leaves, so that nothing is ever in flight without our knowledge.
        self.folder.open_attempt(parts.journal(), &attempt)?;
        self.client.report(format_args!(
            "{}: sending {}",
            summary.day, attempt.signature
        ));
        self.resend(parts.journal())
    }

    fn resend(&self, journal: Journal) -> Result<Flow> {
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
        self.client.chain()?.send(&transaction)?;
        Ok(Flow::Wait)
    }

    fn set_aside(&self, journal: Journal, fate: Fate, patience: &mut Patience) -> Result<Flow> {
        let word = if fate == Fate::Failed {
            "failed"
        } else {
            "expired"
        };
        self.folder.set_aside(journal, word)?;
        self.client
            .report(format_args!("{}: the last attempt {word}", self.folder.day));
        if fate == Fate::Failed {
            patience.count_failure()?;
        }
        Ok(if self.options.sending.send {
            Flow::Continue
        } else {
            Flow::End(State::Cleared)
        })
    }

    fn mark(&mut self, memo: Signature, time: Timestamp) -> Result<Flow> {
        self.folder.mark(memo, time)?;
        (self.contents.memo, self.contents.all_marked) = (Some(memo), true);
        let attempt = (self
            .attempt(Journal::Memo)?
            .filter(|own| own.signature == memo))
        .unwrap_or_else(|| {
            Attempt::of_another(&self.contents.summary, Some(self.memo_text()), memo)
        });
        // Last, because `sent` promises that every record is marked.
        self.folder.settle(attempt, time)?;
        Ok(Flow::Continue)
    }

    fn finish(&self, survey: &Survey, writes: bool) -> Result<Flow> {
        if let Some((tx, slot)) = survey.creator.filter(|_| writes) {
            let (target, summary) = (self.client.target(), &self.contents.summary);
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
        Ok(Flow::End(if survey.situation.has_account {
            State::Anchored
        } else {
            State::MemoOnly
        }))
    }
}
