//! Holds a day's root in the index to its account, its memo and its copy on Tempo.

use super::{auditor::Auditor, chain_state::ChainState, findings::Findings, report::Issue};
use crate::{
    chain::{Landed, RootsReader},
    deployment::PostedDay,
    primitives::{Day, Error, Result, Signature, Summary},
    public::{ListedDay, ProgramRoot},
    verify::{
        CheckName, Outcome,
        anchored::{fetch_memo, require_memo},
    },
};

/// Returns the Unix time of the day's memo, if that holds.
pub(super) async fn check_anchors(
    auditor: &Auditor<'_>,
    entry: &ListedDay,
    findings: &mut Findings,
) -> Option<i64> {
    let mut anchors = Anchors {
        auditor,
        entry,
        summary: entry.summary(),
        findings,
        memo_time: None,
    };
    anchors.check().await;
    anchors.memo_time
}

struct Anchors<'a> {
    auditor: &'a Auditor<'a>,
    entry: &'a ListedDay,
    summary: Summary,
    findings: &'a mut Findings,
    memo_time: Option<i64>,
}

impl Anchors<'_> {
    async fn check(&mut self) {
        let auditor = self.auditor;
        let Some(chain) = &auditor.chain else {
            return;
        };
        self.check_account(chain);

        let found = chain
            .memo_stating(&self.summary)
            .map(|memo| memo.to_string());
        let named = self.entry.anchor.tx.clone();
        let memo = named.or(found).filter(|_| auditor.asks(CheckName::Memo));
        let landed = match &memo {
            Some(memo) => self.check_memo(memo).await,
            None => None,
        };
        if let Some(named) = &self.entry.program_root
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

    fn account(&self) -> Option<PostedDay> {
        self.auditor.account(self.summary.day)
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
        self.memo_time = Some(time.as_second());
        Some(landed)
    }

    fn note_missing_anchors(&mut self, names_memo: bool) {
        let asks_program = self.auditor.asks(CheckName::Program);
        let asks_memo = self.auditor.asks(CheckName::Memo);
        let (issue, detail) = match (self.account().is_some(), names_memo) {
            (false, true) if asks_program && self.memo_time.is_some() => {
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
        let Some(named) = &self.entry.tempo_anchor else {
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

    /// Checks the slot and the transaction of `named`. `memo` is the day's, if it was fetched.
    async fn check_program_root(
        &mut self,
        named: &ProgramRoot,
        account: Option<PostedDay>,
        memo: Option<&Landed>,
    ) {
        let day = self.summary.day;
        let checked = self.auditor.session.ask_all(
            |node| async move {
                match &account {
                    Some(posted) => check_creator(node, named, posted, memo).await,
                    None => Err(why_no_account(node, named, day).await),
                }
            },
            |_| (),
        );
        let checked = checked.await;
        if self.findings.check(Issue::IndexInvalid, day, checked) == Some(false) {
            self.findings.add(
                Issue::CreatorNotChecked,
                day,
                "the node does not show which transaction made the account, so programRoot.tx is unchecked",
            );
        }
    }
}

/// The index names an account that the audit did not find.
async fn why_no_account(node: &RootsReader, named: &ProgramRoot, day: Day) -> Error {
    // A node that is behind the named slot fails here, and so accuses nobody.
    match node.posted_day(day, named.slot).await {
        Err(error) => error,
        Ok(Some(_)) => Error::Unavailable(
            "the day's account arrived during the audit; run it again".to_owned(),
        ),
        Ok(None) => Error::Invalid(
            "its programRoot names an account that the chain does not have".to_owned(),
        ),
    }
}

/// Gives `false` if the node has forgotten which transaction made the account.
async fn check_creator(
    node: &RootsReader,
    named: &ProgramRoot,
    posted: &PostedDay,
    memo: Option<&Landed>,
) -> Result<bool> {
    ensure!(
        named.slot == posted.slot,
        Invalid,
        "programRoot.slot is {}, and the account was made in slot {}",
        named.slot,
        posted.slot
    );
    let Ok(signature) = named.tx.parse::<Signature>() else {
        // `check_entry` has reported it.
        return Ok(true);
    };
    // As a rule the memo travels with the account, which saves a call.
    let landed = match memo.filter(|memo| memo.signature() == signature) {
        Some(memo) => Some(memo.clone()),
        None => node.transaction(&signature).await?,
    };
    if let Some(landed) = &landed {
        if landed.has_posted(posted, node.target()) {
            return Ok(true);
        }
        let account = node.target().day_address(posted.summary.day);
        ensure!(
            landed.succeeded && landed.slot == posted.slot && landed.accounts().contains(&account),
            Invalid,
            "programRoot.tx did not make the day's account"
        );
    }
    let Some(creator) = node.find_creator(posted).await? else {
        return Ok(false);
    };
    ensure!(
        creator.signature() == signature,
        Invalid,
        "programRoot.tx did not make the day's account; {} did",
        creator.signature()
    );
    Ok(true)
}
