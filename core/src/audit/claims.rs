//! What the index says about a day beside its root, held to the deployment and to the chain.

use std::collections::BTreeSet;

use super::{auditor::DayAudit, report::Issue};
use crate::{
    chain::{Landed, RootsReader},
    deployment::PostedDay,
    primitives::{Day, Error, EthAddress, Result, Signature},
    public::ProgramRoot,
    record::AnchorStatus,
};

impl DayAudit<'_> {
    /// Checks the fields that need no chain.
    pub fn check_claims(&mut self) {
        let listed = self.listed.day;
        let deployment = self.auditor.session.deployment;
        let network = deployment.network();
        let account = deployment.target().day_address(listed.day).to_string();
        let is_signature = |text: &String| text.parse::<Signature>().is_ok();
        let is_address = |text: &String| text.parse::<EthAddress>().is_ok();
        let memo = &listed.anchor;
        let root = listed.program_root.as_ref();
        let [first, last] = listed.sequence_range;
        let mut chunk_numbers = BTreeSet::new();
        #[rustfmt::skip]
        let rules = [
            ("anchor.network", memo.network == network, "the deployment's cluster"),
            ("anchor.status", memo.tx.is_some() == (memo.status == AnchorStatus::Anchored), "anchored exactly when there is a tx"),
            ("anchor.tx", memo.tx.iter().all(is_signature), "a transaction signature"),
            ("observerAddress", listed.observer_address.as_ref().map(is_address) == deployment.kind.is_signed().then_some(true), "an address for records, and absent for documents"),
            ("programRoot.network", root.is_none_or(|root| root.network == network), "the deployment's cluster"),
            ("programRoot.program", root.is_none_or(|root| root.program == deployment.program.to_string()), "the deployment's program"),
            ("programRoot.account", root.is_none_or(|root| root.account == account), "the day's account"),
            ("programRoot.tx", root.is_none_or(|root| is_signature(&root.tx)), "a transaction signature"),
            ("tempoAnchor.memo", listed.tempo_anchor.iter().all(|copy| copy.memo == listed.root), "the day's root"),
            ("each chunk's number", listed.chunks().iter().all(|chunk| chunk_numbers.insert(chunk.number)), "its own"),
            ("each chunk's sequenceRange", listed.chunks().iter().flat_map(|chunk| chunk.sequence_range).all(|end| (first..=last).contains(&end)), "within the day's"),
        ];
        for (field, _, expected) in rules.into_iter().filter(|(_, holds, _)| !holds) {
            self.findings.add(
                Issue::IndexInvalid,
                listed.day,
                format_args!("{field} must be {expected}"),
            );
        }
    }

    /// Checks the slot and the transaction of `named`. `memo` is the day's, if it was fetched.
    pub async fn check_program_root(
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
        // `check_claims` has reported it.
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
