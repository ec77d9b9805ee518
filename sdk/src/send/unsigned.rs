use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_core::{
    chain::encode_transaction,
    primitives::{Error, Result},
};
use serde::Serialize;
use solana_message::Message;
use solana_transaction::{Transaction, versioned::VersionedTransaction};

use super::{connection::Connection, draft::Intent};

/// A legacy transaction with nothing but our instructions, for a multisig or an offline signer.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Unsigned {
    /// The whole transaction, with blank signatures.
    pub transaction_base64: String,
    /// What is to be signed.
    pub message_base58: String,
}

impl Intent {
    pub fn unsigned(&self, connection: &Connection, min_slot: u64) -> Result<Unsigned> {
        let message = Message::new_with_blockhash(
            &self.instructions,
            Some(&self.fee_payer),
            &connection.blockhash(min_slot)?.0,
        );
        let transaction = VersionedTransaction::from(Transaction::new_unsigned(message));
        let run = connection.simulate(&transaction, None, min_slot)?;
        // A multisig's vault need not be able to pay a fee, since a member does.
        if let Some(reason) = run.refusal().filter(|_| !run.lacks_fee_payer()) {
            return Err(Error::Refused(reason));
        }
        Ok(Unsigned {
            transaction_base64: BASE64_STANDARD.encode(encode_transaction(&transaction)),
            message_base58: bs58::encode(transaction.message.serialize()).into_string(),
        })
    }
}
