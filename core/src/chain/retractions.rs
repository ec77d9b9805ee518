//! Reads retractions from one node.

use observation_roots_interface::instruction;

use super::{reader::RootsReader, solana::MAX_ACCOUNTS_PER_READ};
use crate::{
    deployment::Retraction,
    primitives::{Digest, Pubkey, RecordId, Result},
};

/// The memo that travels with a retraction, so that its reason can be read without the folder.
pub fn reason_memo(id: RecordId, reason: &str) -> String {
    format!("{}{reason}", start_of_memo(id))
}

fn start_of_memo(id: RecordId) -> String {
    format!("retracted {id}: ")
}

impl RootsReader {
    pub async fn retraction(&self, digest: Digest, min_slot: u64) -> Result<Option<Retraction>> {
        let target = self.target();
        let account = self
            .account(target.retraction_address(digest), min_slot)
            .await?;
        target.read_retraction(digest, account.as_ref())
    }

    /// Every retraction of the deployment whose digest is `wanted`, oldest first and without its
    /// reason. The program lists them, so a node cannot leave one out unnoticed.
    pub async fn retractions(&self, wanted: impl Fn(&Digest) -> bool) -> Result<Vec<Retraction>> {
        let target = self.target();
        let node = self.node().await?;
        let (slot, list) = node
            .accounts(&[target.retraction_list_address()], 0)
            .await?;
        let mut digests = target.read_retraction_list(list[0].as_ref())?;
        digests.retain(wanted);
        let mut retractions = Vec::new();
        for digests in digests.chunks(MAX_ACCOUNTS_PER_READ) {
            let addresses = Vec::from_iter(
                digests
                    .iter()
                    .map(|&digest| target.retraction_address(digest)),
            );
            let (_, accounts) = node.accounts(&addresses, slot).await?;
            for (&digest, account) in digests.iter().zip(&accounts) {
                let Some(retraction) = target.read_retraction(digest, account.as_ref())? else {
                    fail!(
                        Unavailable,
                        "{digest} is listed as retracted, and the node does not show its account"
                    );
                };
                retractions.push(retraction);
            }
        }
        Ok(retractions)
    }

    /// The reason in a retraction's memo, if it had one and the node still lists it.
    pub async fn reason_in_memo(&self, retraction: &Retraction) -> Option<String> {
        let node = self.node().await.ok()?;
        let history = node
            .history(&retraction.account, None, retraction.slot)
            .await
            .ok()?;
        let start = start_of_memo(retraction.id);
        history.iter().find_map(|entry| {
            let (_, rest) = entry.memo.as_ref()?.split_once(&start)?;
            // A node joins a transaction's memos with this, and a reason may hold it too.
            let ends = rest.match_indices("; ").map(|(end, _)| end);
            let mut candidates = ends.chain([rest.len()]).map(|end| &rest[..end]);
            candidates
                .find(|text| retraction.has_reason(text))
                .map(str::to_owned)
        })
    }

    /// Whether the program is a build that passes retracted records.
    pub async fn passes_retracted(&self, fee_payer: Pubkey) -> Result<bool> {
        self.lacks_instruction(instruction::APPLY_RETRACTION, Some(fee_payer))
            .await
    }

    /// Whether the program is a build from before retractions. If it cannot be asked, it is taken
    /// to have them.
    pub async fn lacks_retractions(&self, fee_payer: Option<Pubkey>) -> bool {
        if let Some(&known) = self.lacks_retractions.get() {
            return known;
        }
        let lacks = self
            .lacks_instruction(instruction::RETRACT, fee_payer)
            .await;
        *self
            .lacks_retractions
            .get_or_init(|| lacks.unwrap_or(false))
    }
}
