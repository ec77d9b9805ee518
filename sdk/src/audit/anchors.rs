//! A day's root in the index, against its account, its memo and its copy on Tempo.

use super::{Issue, day::DayAudit};
use crate::{CheckName, Client, Outcome, target::Posted};

impl DayAudit<'_> {
    fn account(&self) -> Option<&Posted> {
        self.auditor
            .survey
            .as_ref()?
            .accounts
            .get(&self.listed.day.day)
    }

    pub fn has_matching_account(&self) -> bool {
        self.account()
            .is_some_and(|posted| posted.summary == self.listed.day.summary())
    }

    pub fn check_anchors(&mut self) {
        let (auditor, listed) = (self.auditor, self.listed.day);
        let (verifier, ours, day) = (auditor.verifier, listed.summary(), listed.day);
        let (Some(survey), account) = (&auditor.survey, self.account().copied()) else {
            return;
        };
        if let Some(posted) = account.filter(|posted| posted.summary != ours) {
            self.findings.add(
                Issue::RootMismatch,
                day,
                format_args!(
                    "the account holds `{}`, and the index has `{ours}`",
                    posted.summary
                ),
            );
        }
        if let Some(later) = survey.day_that_passed(day, &verifier.deployment) {
            self.findings.add(
                Issue::DayPassed,
                day,
                format_args!("the log has gone on to {later} without this day"),
            );
        }
        let found = survey
            .memo_stating(&ours)
            .map(|signature| signature.to_string());
        let memo = listed
            .anchor
            .tx
            .clone()
            .or(found)
            .filter(|_| auditor.asks(CheckName::Memo));
        let landed = memo.as_ref().and_then(|memo| {
            let fetch = |node: &Client| {
                let landed = node.named_memo(memo)?;
                node.require_memo(&landed, &ours)
                    .map(|(_, time)| (landed, time))
            };
            self.findings.check(
                Issue::MemoInvalid,
                day,
                verifier.agreed(fetch, |(_, time)| *time),
            )
        });
        self.checked.memo_time = landed.as_ref().map(|(_, time)| time.as_second());
        if let Some(named) = &listed.program_root
            && auditor.asks(CheckName::Program)
        {
            self.check_program_root(named, account, landed.as_ref().map(|(landed, _)| landed));
        }
        let (asks_program, asks_memo) = (
            auditor.asks(CheckName::Program),
            auditor.asks(CheckName::Memo),
        );
        match (account, memo) {
            (None, Some(_)) if asks_program && self.checked.memo_time.is_some() => {
                self.findings.add(
                    Issue::MemoWithoutAccount,
                    day,
                    "programs cannot read this day",
                )
            }
            (Some(_), None) if asks_memo => self.findings.add(
                Issue::AccountWithoutMemo,
                day,
                "the index names no memo, and none was found",
            ),
            (None, None) if asks_program || asks_memo => self.findings.add(
                Issue::NotAnchored,
                day,
                "nothing was found on chain for this day",
            ),
            _ => {}
        }

        if auditor.asks(CheckName::Tempo) && verifier.deployment.tempo_sender.is_some() {
            match &listed.tempo_anchor {
                Some(named) => {
                    let copy = verifier.check_tempo(named, &ours);
                    if let Some((Outcome::Pending, why)) =
                        self.findings.check(Issue::TempoInvalid, day, copy)
                    {
                        self.findings.add(Issue::NotFinal, day, why);
                    }
                }
                None => self
                    .findings
                    .add(Issue::NoTempoAnchor, day, "the index names none"),
            }
        }
    }
}
