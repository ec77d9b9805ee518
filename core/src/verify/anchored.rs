//! The `program` and `memo` checks. Either can show that a root is the day's.

use jiff::Timestamp;

use super::{
    report::{Check, CheckName, Concluded, Conclusion, Outcome, passed, pending, skipped},
    session::Session,
};
use crate::{
    chain::{Landed, MemoSearch, RootsReader, memo},
    deployment::Deployment,
    leaf::Leaf,
    primitives::{Digest, Error, Result, Signature, Status, Summary, iso_time},
    record::Anchor,
};

impl Session<'_> {
    pub(crate) async fn anchor_checks(&self, leaf: &Leaf, digest: Digest) -> [Check; 2] {
        let program = self.check_on_nodes(CheckName::Program, leaf, |node, _| {
            check_program(node, leaf, digest)
        });
        let mut program = program.await;
        let account = match program.outcome {
            Outcome::Passed => DayAccount::HoldsRoot,
            _ if self.runs(CheckName::Program) => DayAccount::NotShown,
            _ => DayAccount::NotAsked,
        };
        let memo = self.check_on_nodes(CheckName::Memo, leaf, |node, anchor| {
            check_memo(node, anchor, account)
        });
        let memo = memo.await;
        if program.outcome == Outcome::Pending && memo.outcome == Outcome::Passed {
            let reason = "the day has its memo and no account, so programs cannot read it";
            program = Check::new(CheckName::Program, skipped(reason));
        }

        let has_failed = program.outcome == Outcome::Failed || memo.outcome == Outcome::Failed;
        if has_failed && self.is_in_another_log(leaf).await {
            let name = &self.deployment.name;
            let mistake = || async {
                let cause = format!("its memo anchors it in another log than that of {name}");
                Err(Error::OtherDeployment { cause })
            };
            return [
                self.check(CheckName::Program, mistake()).await,
                self.check(CheckName::Memo, mistake()).await,
            ];
        }
        [program, memo]
    }

    /// Runs a check of a leaf's `anchor` block on every node, if it has one for this deployment.
    async fn check_on_nodes<'s, Asking: Future<Output = Conclusion>>(
        &'s self,
        name: CheckName,
        leaf: &'s Leaf,
        ask: impl Fn(&'s RootsReader, &'s Anchor) -> Asking,
    ) -> Check {
        let run = async move {
            let Some(anchor) = leaf.anchor() else {
                return pending("the record is in no root yet");
            };
            self.deployment.require_target_of(leaf)?;
            self.deployment.require_network(&anchor.network)?;
            self.conclude_on_all(move |node| ask(node, anchor)).await
        };
        self.check(name, run).await
    }

    /// A record does not name its log, and one from the publisher's other log is no forgery.
    async fn is_in_another_log(&self, leaf: &Leaf) -> bool {
        let Some(anchor) = leaf.anchor() else {
            return false;
        };
        let answer = self.ask_all(
            |node| async move {
                let landed = fetch_memo(node, anchor.tx.as_deref().unwrap_or_default()).await?;
                Ok(memo::is_for_another_log(
                    self.deployment,
                    &landed,
                    &anchor.summary(),
                ))
            },
            bool::clone,
        );
        answer.await.unwrap_or(false)
    }
}

/// What the `program` check has shown of the day's account. There is only one account, so without
/// it a second memo would be a second history.
#[derive(Clone, Copy, PartialEq)]
enum DayAccount {
    HoldsRoot,
    NotShown,
    NotAsked,
}

/// A memo that states a day's root: its transaction, and when that landed.
type GenuineMemo = (Signature, Timestamp);

pub(crate) async fn check_program(node: &RootsReader, leaf: &Leaf, digest: Digest) -> Conclusion {
    let Some((anchor, call)) = leaf
        .anchor()
        .zip(node.deployment().verify_call(leaf, digest))
    else {
        return pending("the record is in no root yet");
    };
    let ours = anchor.summary();
    let accounts = node.day_accounts(ours.day, 0).await?;
    let Some(posted) = accounts.posted_unless_passed(ours.day)? else {
        return pending(format_args!("{} has no account yet", ours.day));
    };
    ensure!(
        posted.summary == ours,
        Conflict,
        "the day's account holds `{}`, and the record has `{ours}`",
        posted.summary
    );
    let posting_key = accounts.head.map(|head| head.posting_key());
    let answer = node.ask_program(&call, posting_key, accounts.slot).await?;
    match (answer.status, answer.run) {
        (Status::Verified, Some((_, run))) => passed(format_args!(
            "{}, in {} compute units",
            answer.detail, run.compute_units
        )),
        (Status::Retracted, _) => Ok(Concluded {
            shows_retraction: true,
            ..passed(answer.detail)?
        }),
        (Status::Invalid, _) => Err(Error::Invalid(answer.detail)),
        (_, Some(_)) => Err(Error::Unavailable(answer.detail)),
        (_, None) => {
            leaf.check_inclusion(digest)?;
            passed(format_args!(
                "read from the day's account, not simulated: {}",
                answer.detail
            ))
        }
    }
}

async fn check_memo(node: &RootsReader, anchor: &Anchor, account: DayAccount) -> Conclusion {
    let ours = anchor.summary();
    let has_account = account == DayAccount::HoldsRoot;
    let mut found = match &anchor.tx {
        Some(named) => Some(require_memo(
            node.deployment(),
            &fetch_memo(node, named).await?,
            &ours,
        )?),
        None if has_account => memo_of_creator(node, &ours).await?,
        None => None,
    };
    let mut doubt = None;
    if found.is_none() || !has_account {
        let has_memo = found.is_some();
        let is_news = |stated: &Summary| stated.day == ours.day && (!has_memo || *stated != ours);
        let search = node.search_memos(ours.day.start(), 0, is_news).await;
        let search = search.unwrap_or_else(|error| MemoSearch::failed(&error));
        for (_, landed) in &search.memos {
            found.get_or_insert(require_memo(node.deployment(), landed, &ours)?);
        }
        doubt = search.doubt_about(ours.day, found.map(|(signature, _)| signature));
    }
    match (found, doubt) {
        (Some(memo), None) => passed(describe_memo(memo, anchor)),
        (Some(memo @ (signature, _)), Some(doubt)) => {
            ensure!(
                account_settles(node, &ours, account).await,
                Unavailable,
                "{signature} states the root, but no account of the day was read and a second memo \
                 could not be ruled out: {doubt}"
            );
            let memo = describe_memo(memo, anchor);
            passed(format_args!(
                "{memo}; a second memo could not be ruled out: {doubt}"
            ))
        }
        (None, _) if has_account => {
            skipped("this copy names no memo and none was found; the account anchors the day")
        }
        (None, Some(doubt)) => fail!(
            Unavailable,
            "the search for the day's memo is incomplete: {doubt}"
        ),
        (None, None) => pending(format_args!("{} has no memo yet", ours.day)),
    }
}

/// The memo that travelled with the day's account, as it does as a rule.
async fn memo_of_creator(node: &RootsReader, ours: &Summary) -> Result<Option<GenuineMemo>> {
    let Some(posted) = node.posted_day(ours.day, 0).await? else {
        return Ok(None);
    };
    let creator = node.find_creator(&posted).await.ok().flatten();
    Ok(creator.and_then(|landed| require_memo(node.deployment(), &landed, ours).ok()))
}

/// The account settles a doubt about a second memo, so it is tried even if the `program` check is
/// skipped. Whether it must be readable is for that check alone to say.
async fn account_settles(node: &RootsReader, ours: &Summary, account: DayAccount) -> bool {
    if account == DayAccount::HoldsRoot {
        return true;
    }
    match node.posted_day(ours.day, 0).await {
        Ok(posted) => posted.is_some_and(|posted| posted.summary == *ours),
        Err(_) => account == DayAccount::NotAsked,
    }
}

fn describe_memo((signature, time): GenuineMemo, anchor: &Anchor) -> String {
    let time = iso_time(time);
    match &anchor.anchored_at {
        Some(claimed) if *claimed != time => {
            format!("{signature} at {time}, which is not the record's anchoredAt")
        }
        _ => format!("{signature} at {time}"),
    }
}

/// Fetches the transaction that a record or an index names as the memo's.
pub(crate) async fn fetch_memo(node: &RootsReader, named: &str) -> Result<Landed> {
    let Ok(signature) = named.parse() else {
        fail!(Invalid, "anchor.tx is not a transaction signature")
    };
    match node.transaction(&signature).await? {
        Some(landed) => Ok(landed),
        None => fail!(
            Unavailable,
            "the node does not show {signature}; ask one with full history"
        ),
    }
}

/// Holds a transaction to being the memo of `ours`. Another root is a `Conflict`, and any other
/// fault `Invalid`.
pub(crate) fn require_memo(
    deployment: &Deployment,
    landed: &Landed,
    ours: &Summary,
) -> Result<GenuineMemo> {
    let signature = landed.signature();
    let stated = memo::stated(deployment, landed)?;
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
