//! Reads who may post, and how far a log has come.

use anchor_lang::error::ErrorCode;

use crate::{
    Client, Day, Digest, Error, Pubkey, Result,
    target::{Head, Posted},
    verify::Question,
};

/// A day's account and the target's head, from one slot.
pub(crate) struct View {
    pub slot: u64,
    pub posted: Option<Posted>,
    /// `None` where the original roots are not set up, as for a publisher who sends only memos.
    pub head: Option<Head>,
}

impl View {
    /// The day's account. A day that has none, and that its log has passed, never will.
    pub fn posted_unless_passed(&self, day: Day) -> Result<Option<Posted>> {
        let last = self
            .head
            .as_ref()
            .and_then(Head::log)
            .and_then(|log| Day::from_yyyymmdd(log.last_day));
        if let Some(last) = last.filter(|last| self.posted.is_none() && day < *last) {
            fail!(
                Conflict,
                "the log has gone on to {last} without {day}, which can never be added"
            );
        }
        Ok(self.posted)
    }
}

impl Client {
    /// The key that may post roots now.
    pub fn posting_key(&self) -> Result<Pubkey> {
        Ok(self.head(0)?.posting_key())
    }

    pub(crate) fn head(&self, min_slot: u64) -> Result<Head> {
        let target = self.target();
        let account = self.account(target.head_address(), min_slot)?;
        target
            .head(account.as_ref())?
            .ok_or_else(|| self.not_set_up())
    }

    pub(crate) fn view(&self, day: Day, min_slot: u64) -> Result<View> {
        let target = self.target();
        let (slot, accounts) = self
            .chain()?
            .accounts(&[target.head_address(), target.day_address(day)], min_slot)?;
        let head = target.head(accounts[0].as_ref())?;
        if head.is_none() && target.log.is_some() {
            return Err(self.not_set_up());
        }
        Ok(View {
            slot,
            posted: target.posted(day, accounts[1].as_ref())?,
            head,
        })
    }

    pub(crate) fn not_set_up(&self) -> Error {
        let target = self.target();
        match target.log {
            None => Error::Input(format!(
                "program {} is not initialized on this cluster; see `init`",
                target.program
            )),
            Some(log) => self.no_log_at(log),
        }
    }

    /// Asks the program about a document, which a build without logs does not know how to answer.
    pub(crate) fn require_logs(&self, fee_payer: Option<Pubkey>) -> Result<()> {
        let (target, slot) = (self.target(), self.chain()?.tip()?.slot);
        let instruction = target.verify_document(Day::today(), 0, Digest([0; 32]), Vec::new());
        let answer = self.ask(
            &Question {
                instruction,
                expected: Vec::new(),
            },
            fee_payer,
            slot,
        )?;
        let code = answer.run.and_then(|(_, run)| run.failure?.program_code());
        ensure!(
            code != Some(ErrorCode::InstructionFallbackNotFound.into()),
            Input,
            "this deployment has no logs: the program at {} holds only the original roots",
            target.program
        );
        Ok(())
    }
}
