//! A day's root in the index, against its account, its memo and its copy on Tempo.

use super::{auditor::DayAudit, chain_state::ChainState, report::Issue};
use crate::{
    chain::Landed,
    deployment::PostedDay,
    verify::{
        CheckName, Outcome,
        anchored::{fetch_memo, require_memo},
    },
};

impl DayAudit<'_> {
    pub fn has_matching_account(&self) -> bool {
        self.account()
            .is_some_and(|posted| posted.summary == self.summary)
    }

    pub async fn check_anchors(&mut self) {
        let auditor = self.auditor;
        let Some(chain) = &auditor.chain else {
            return;
        };
        self.check_account(chain);

        let found = chain
            .memo_stating(&self.summary)
            .map(|memo| memo.to_string());
        let named = self.listed.day.anchor.tx.clone();
        let memo = named.or(found).filter(|_| auditor.asks(CheckName::Memo));
        let landed = match &memo {
            Some(memo) => self.check_memo(memo).await,
            None => None,
        };
        if let Some(named) = &self.listed.day.program_root
            && auditor.asks(CheckName::Program)
        {
            self.check_program_root(named, self.account(), landed.as_ref())
                .await;
        }
        self.note_missing_anchors(memo.is_some());

        if auditor.asks(CheckName::Tempo) && auditor.session.deployment.tempo_sender.is_some() {
            self.check_tempo().await;
        }
    }

    pub fn account(&self) -> Option<PostedDay> {
        self.auditor
            .chain
            .as_ref()?
            .accounts
            .get(&self.summary.day)
            .copied()
    }

    fn check_account(&mut self, chain: &ChainState) {
        let ours = self.summary;
        if let Some(posted) = self.account().filter(|posted| posted.summary != ours) {
            let detail = format!(
                "the account holds `{}`, and the index has `{ours}`",
                posted.summary
            );
            self.findings.add(Issue::RootMismatch, ours.day, detail);
        }
        if let Some(later) = chain.day_that_passed(ours.day, self.auditor.session.deployment) {
            let detail = format!("the log has gone on to {later} without this day");
            self.findings.add(Issue::DayPassed, ours.day, detail);
        }
    }

    /// Gives the memo's transaction if it is the day's, and keeps its time.
    async fn check_memo(&mut self, memo: &str) -> Option<Landed> {
        let ours = self.summary;
        let fetched = self.auditor.session.ask_all(
            |node| async move {
                let landed = fetch_memo(node, memo).await?;
                let (_, time) = require_memo(node.deployment(), &landed, &ours)?;
                Ok((landed, time))
            },
            |(_, time)| *time,
        );
        let (landed, time) = self
            .findings
            .check(Issue::MemoInvalid, ours.day, fetched.await)?;
        self.result.memo_time = Some(time.as_second());
        Some(landed)
    }

    fn note_missing_anchors(&mut self, names_memo: bool) {
        let asks_program = self.auditor.asks(CheckName::Program);
        let asks_memo = self.auditor.asks(CheckName::Memo);
        let (issue, detail) = match (self.account().is_some(), names_memo) {
            (false, true) if asks_program && self.result.memo_time.is_some() => {
                (Issue::MemoWithoutAccount, "programs cannot read this day")
            }
            (true, false) if asks_memo => (
                Issue::AccountWithoutMemo,
                "the index names no memo, and none was found",
            ),
            (false, false) if asks_program || asks_memo => (
                Issue::NotAnchored,
                "nothing was found on chain for this day",
            ),
            _ => return,
        };
        self.findings.add(issue, self.summary.day, detail);
    }

    async fn check_tempo(&mut self) {
        let day = self.summary.day;
        let Some(named) = &self.listed.day.tempo_anchor else {
            return self
                .findings
                .add(Issue::NoTempoAnchor, day, "the index names none");
        };
        let copy = self.auditor.session.check_tempo(named, &self.summary).await;
        if let Some(copy) = self.findings.check(Issue::TempoInvalid, day, copy)
            && copy.outcome == Outcome::Pending
        {
            self.findings.add(Issue::NotFinal, day, copy.detail);
        }
    }
}
