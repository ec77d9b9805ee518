//! The `program` and `memo` checks. Either can show that a root is the day's.

use jiff::Timestamp;

use super::{Check, CheckName, Conclusion, Outcome, Verifier, passed, pending, skipped};
use crate::{
    Client, Digest, Error, Result, Signature, Status, Summary, chain::Landed, day::iso_time,
    entry::Entry, memo, record::Anchor, search::MemoSearch,
};

impl Verifier {
    pub(super) fn anchor_checks(&self, entry: &Entry, digest: Digest) -> [Check; 2] {
        let ask = |name, check: &dyn Fn(&Client, &Anchor) -> Conclusion| {
            self.unless_skipped(name, || {
                let Some(anchor) = entry.anchor() else {
                    return pending("the record is in no root yet");
                };
                self.deployment.require_target_of(entry)?;
                self.deployment.require_network(&anchor.network)?;
                self.agreed_outcome(|node| check(node, anchor))
            })
        };
        let mut program = ask(CheckName::Program, &|node, _| {
            node.check_program(entry, digest)
        });
        let has_account = program.outcome == Outcome::Passed;
        let memo = ask(CheckName::Memo, &|node, anchor| {
            node.check_memo(anchor, has_account, !self.runs(CheckName::Program))
        });
        if (program.outcome, memo.outcome) == (Outcome::Pending, Outcome::Passed) {
            program = Check::new(
                CheckName::Program,
                skipped("the day has its memo and no account, so programs cannot read it"),
            );
        }
        let has_failed = [&program, &memo]
            .iter()
            .any(|check| check.outcome == Outcome::Failed);
        if has_failed
            && entry
                .anchor()
                .is_some_and(|anchor| self.is_in_another_log(anchor))
        {
            let mistake = |_: &Client, _: &Anchor| {
                fail!(
                    Input,
                    "its memo anchors it in another log than that of {}; check --deployment",
                    self.deployment.name
                )
            };
            return [CheckName::Program, CheckName::Memo].map(|name| ask(name, &mistake));
        }
        [program, memo]
    }

    /// A record does not name its log, and one from the publisher's other log is no forgery.
    fn is_in_another_log(&self, anchor: &Anchor) -> bool {
        let ask = |node: &Client| {
            let landed = node.named_memo(anchor.tx.as_deref().unwrap_or_default())?;
            Ok(memo::is_for_another_log(
                &self.deployment,
                &landed,
                &anchor.summary(),
            ))
        };
        self.agreed(ask, Clone::clone).unwrap_or(false)
    }
}

impl Client {
    pub(crate) fn check_program(&self, entry: &Entry, digest: Digest) -> Conclusion {
        let Some((anchor, question)) = entry
            .anchor()
            .zip(self.deployment().question(entry, digest))
        else {
            return pending("the record is in no root yet");
        };
        let (ours, view) = (anchor.summary(), self.view(anchor.day, 0)?);
        let Some(posted) = view.posted_unless_passed(ours.day)? else {
            return pending(format_args!("{} has no account yet", ours.day));
        };
        ensure!(
            posted.summary == ours,
            Conflict,
            "the day's account holds `{}`, and the record has `{ours}`",
            posted.summary
        );
        let answer = self.ask(
            &question,
            view.head.map(|head| head.posting_key()),
            view.slot,
        )?;
        match (answer.status, answer.run) {
            (Status::Verified, Some((_, run))) => passed(format_args!(
                "{}, in {} compute units",
                answer.detail, run.compute_units
            )),
            (Status::Invalid, _) => Err(Error::Invalid(answer.detail)),
            (_, Some(_)) => Err(Error::Unavailable(answer.detail)),
            (_, None) => {
                entry.check_inclusion(digest)?;
                passed(format_args!(
                    "read from the day's account, not simulated: {}",
                    answer.detail
                ))
            }
        }
    }

    /// `has_account` says that the day's account is known to hold this root. There is only one
    /// account, so without it a second memo would be a second history.
    fn check_memo(&self, anchor: &Anchor, has_account: bool, skips_program: bool) -> Conclusion {
        let ours = anchor.summary();
        let mut found = anchor
            .tx
            .as_deref()
            .map(|named| self.require_memo(&self.named_memo(named)?, &ours))
            .transpose()?;
        if found.is_none()
            && has_account
            && let Some(posted) = self.posted(ours.day, 0)?
        {
            let creator = self.find_creator(&posted).ok().flatten();
            found = creator.and_then(|landed| self.require_memo(&landed, &ours).ok());
        }
        let mut gap = None;
        if found.is_none() || !has_account {
            let is_news =
                |stated: &Summary| stated.day == ours.day && (found.is_none() || *stated != ours);
            let search = self
                .search_memos(ours.day.start(), 0, is_news)
                .unwrap_or_else(|error| MemoSearch::failed(&error));
            for (_, landed) in &search.memos {
                found.get_or_insert(self.require_memo(landed, &ours)?);
            }
            gap = search.doubt_about(ours.day, found.map(|(signature, _)| signature));
        }
        if let (Some((signature, _)), Some(gap)) = (found, &gap) {
            // The account settles the doubt, so it is tried even if the `program` check is skipped.
            // Whether it must be readable is for that check alone to say.
            let is_settled = has_account
                || match self.posted(ours.day, 0) {
                    Ok(posted) => posted.is_some_and(|posted| posted.summary == ours),
                    Err(_) => skips_program,
                };
            ensure!(
                is_settled,
                Unavailable,
                "{signature} states the root, but no account of the day was read and a second memo \
                 could not be ruled out: {gap}"
            );
        }
        match (found, gap) {
            (Some((signature, time)), gap) => {
                let time = iso_time(time);
                let misdated = anchor
                    .anchored_at
                    .as_ref()
                    .is_some_and(|claimed| *claimed != time);
                let misdated = if misdated {
                    ", which is not the record's anchoredAt"
                } else {
                    ""
                };
                let gap = gap.map(|gap| format!("; a second memo could not be ruled out: {gap}"));
                passed(format_args!(
                    "{signature} at {time}{misdated}{}",
                    gap.unwrap_or_default()
                ))
            }
            (None, _) if has_account => {
                skipped("this copy names no memo and none was found; the account anchors the day")
            }
            (None, Some(gap)) => fail!(
                Unavailable,
                "the search for the day's memo is incomplete: {gap}"
            ),
            (None, None) => pending(format_args!("{} has no memo yet", ours.day)),
        }
    }

    /// Fetches the transaction that a record or an index names as the memo's.
    pub(crate) fn named_memo(&self, named: &str) -> Result<Landed> {
        let Ok(signature) = named.parse() else {
            fail!(Invalid, "anchor.tx is not a transaction signature")
        };
        match self.chain()?.transaction(&signature)? {
            Some(landed) => Ok(landed),
            None => fail!(
                Unavailable,
                "the node does not show {signature}; ask one with full history"
            ),
        }
    }

    /// Another root is a `Conflict`, and any other fault `Invalid`.
    pub(crate) fn require_memo(
        &self,
        landed: &Landed,
        ours: &Summary,
    ) -> Result<(Signature, Timestamp)> {
        let (signature, stated) = (landed.signature(), memo::stated(self.deployment(), landed)?);
        ensure!(
            stated == *ours,
            Conflict,
            "memo {signature} states `{stated}`, not `{ours}`"
        );
        let Some(Ok(time)) = landed.time.map(Timestamp::from_second) else {
            fail!(Unavailable, "the node gives no block time for {signature}");
        };
        ensure!(
            time.as_second() >= ours.day.end(),
            Invalid,
            "memo {signature} landed at {time}, before the day had ended"
        );
        Ok((signature, time))
    }
}
