use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use solana_message::Message;
use solana_transaction::{Transaction, versioned::VersionedTransaction};

use super::Intent;
use crate::{Client, Error, Result, chain};

/// A legacy transaction with nothing but our instructions, for a multisig or an offline signer.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Unsigned {
    /// With blank signatures.
    pub transaction_base64: String,
    /// What is to be signed.
    pub message_base58: String,
}

impl Intent {
    pub fn unsigned(&self, client: &Client, min_slot: u64) -> Result<Unsigned> {
        let chain = client.chain()?;
        let message = Message::new_with_blockhash(
            &self.instructions,
            Some(&self.fee_payer),
            &chain.blockhash(min_slot)?.0,
        );
        let transaction = VersionedTransaction::from(Transaction::new_unsigned(message));
        let run = chain.simulate(&transaction, None, min_slot)?;
        // A multisig's vault need not be able to pay a fee, since a member does.
        if let Some(reason) = run
            .refusal()
            .filter(|_| !run.failure.iter().any(|failure| failure.is_fee_payers()))
        {
            return Err(Error::Refused(reason));
        }
        Ok(Unsigned {
            transaction_base64: BASE64_STANDARD.encode(chain::encode(&transaction)),
            message_base58: bs58::encode(transaction.message.serialize()).into_string(),
        })
    }
}
