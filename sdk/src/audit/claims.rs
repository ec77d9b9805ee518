//! What the index says about a day beside its root, held to the deployment and to the chain.

use std::collections::BTreeSet;

use super::{Issue, day::DayAudit};
use crate::{
    Client, EthAddress, Result, Signature, chain::Landed, index::ProgramRoot, record::AnchorStatus,
    target::Posted,
};

impl DayAudit<'_> {
    /// Checks the fields that need no chain.
    pub fn check_claims(&mut self) {
        let listed = self.listed.day;
        let deployment = &self.auditor.verifier.deployment;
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
    pub fn check_program_root(
        &mut self,
        named: &ProgramRoot,
        account: Option<Posted>,
        memo: Option<&Landed>,
    ) {
        let day = self.summary.day;
        let checked = self.auditor.verifier.agreed(
            |node| match account {
                Some(posted) => node.check_creator(named, &posted, memo),
                None => {
                    // A node that is behind the named slot fails here, and so accuses nobody.
                    let posted = node.posted(day, named.slot)?;
                    ensure!(
                        posted.is_none(),
                        Unavailable,
                        "the day's account arrived during the audit; run it again"
                    );
                    fail!(
                        Invalid,
                        "its programRoot names an account that the chain does not have"
                    )
                }
            },
            |_| (),
        );
        if self.findings.check(Issue::IndexInvalid, day, checked) == Some(false) {
            self.findings.add(
                Issue::CreatorNotChecked,
                day,
                "the node does not show which transaction made the account, so programRoot.tx is unchecked",
            );
        }
    }
}

impl Client {
    /// `false` if the node has forgotten which transaction made the account.
    fn check_creator(
        &self,
        named: &ProgramRoot,
        posted: &Posted,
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
            None => self.chain()?.transaction(&signature)?,
        };
        if let Some(landed) = &landed {
            if self.target().is_posted_by(posted, landed) {
                return Ok(true);
            }
            let account = self.target().day_address(posted.summary.day);
            ensure!(
                landed.succeeded
                    && landed.slot == posted.slot
                    && landed.accounts().contains(&account),
                Invalid,
                "programRoot.tx did not make the day's account"
            );
        }
        let Some(creator) = self.find_creator(posted)? else {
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
}
