//! What a day's transaction holds: made for a new attempt, and recognised in an old one.

use observation_roots_core::{
    chain::{decode_transaction, memo},
    ensure, fail,
    primitives::{Error, Pubkey, Remedy, Result},
};
use solana_transaction::versioned::VersionedTransaction;

use super::{anchoring::Anchoring, step::Parts};
use crate::{
    publisher::store::{Journal, SentTransaction},
    send::{Intent, memo_instruction},
};

impl Anchoring<'_> {
    /// The open attempt in a journal, which must be about this very day.
    pub(super) fn attempt(&self, journal: Journal) -> Result<Option<SentTransaction>> {
        let attempt = self.folder.attempt(journal)?;
        let ours = &self.contents.summary;
        if let Some(SentTransaction { day, root, .. }) = attempt {
            ensure!(
                (day, root) == (ours.day, ours.root),
                Conflict,
                "{} is about root {root} of {day}, and the records make {} of {}",
                self.folder.file(&journal.file_name()).display(),
                ours.root,
                ours.day
            );
        }
        Ok(attempt)
    }

    pub(super) fn memo_text(&self) -> String {
        memo::text(&self.connection.target(), &self.contents.summary)
    }

    /// Checks the keys against the deployment and the chain. A dry run needs none.
    pub(super) fn new_intent(&self, parts: Parts) -> Result<Intent> {
        let trusted = &self.connection.deployment().memo_signers;
        let memo_signer = || match self
            .keys
            .memo
            .or(self.keys.posting)
            .map(|key| key.pubkey())
            .or(trusted.first().copied())
        {
            Some(key) if trusted.contains(&key) => Ok(key),
            Some(key) => Err(Error::Input(format!(
                "{key} is not a memo signer of this deployment"
            ))
            .with_remedy(Remedy::NameMemoSigner)),
            None => fail!(Input, "this deployment lists no memo signer"),
        };
        let authority = || match self.keys.posting.map(|key| key.pubkey()) {
            Some(key) => self.connection.require_posting_key(key).map(|()| key),
            None => self.connection.posting_key(),
        };
        let (fee_payer, authority) = match parts {
            Parts::Both => (memo_signer()?, authority()?),
            Parts::MemoAlone => (memo_signer()?, Pubkey::default()),
            Parts::AccountAlone => authority().map(|key| (key, key))?,
        };
        Ok(self.intent(parts, &self.memo_text(), fee_payer, authority))
    }

    /// An attempt's transaction, if it is properly signed and holds just what we would send.
    pub(super) fn recognise(
        &self,
        attempt: &SentTransaction,
    ) -> Option<(Parts, VersionedTransaction)> {
        let transaction = decode_transaction(&attempt.wire)?;
        let signers = &transaction.message.static_account_keys()[..transaction.signatures.len()];
        let fee_payer = *signers.first()?;
        let authority = *signers.last()?;
        // Another writer may have spelt the observer's address in another case.
        let text = attempt.memo.as_deref().unwrap_or_default();
        let memo_holds = self
            .connection
            .deployment()
            .memo_signers
            .contains(&fee_payer)
            && memo::parse(&self.connection.target(), text) == Some(self.contents.summary);
        let parts = [Parts::Both, Parts::MemoAlone, Parts::AccountAlone]
            .into_iter()
            .filter(|&parts| memo_holds || parts == Parts::AccountAlone)
            .find(|&parts| {
                self.intent(parts, text, fee_payer, authority)
                    .is_carried_by(&transaction)
            })?;
        (transaction.signatures[0] == attempt.signature).then_some((parts, transaction))
    }

    fn intent(&self, parts: Parts, memo: &str, fee_payer: Pubkey, authority: Pubkey) -> Intent {
        let target = self.connection.target();
        let memo = (parts != Parts::AccountAlone).then(|| memo_instruction(memo));
        let post =
            (parts != Parts::MemoAlone).then(|| target.post(&self.contents.summary, authority));
        Intent {
            fee_payer,
            creates: post.is_some().then(|| (authority, target.day_size())),
            gives: 0,
            instructions: memo.into_iter().chain(post).collect(),
        }
    }
}
