//! What the buyer signed, as far as it tells who paid and how the payment can be found on its chain.

use alloy_primitives::U256;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::Value;
use serde_with::{DisplayFromStr, serde_as};
use solana_message::VersionedMessage;
use solana_transaction::versioned::VersionedTransaction;

use crate::primitives::{EthAddress, Hash32, Pubkey};

const TOKEN_PROGRAMS: [Pubkey; 2] = [
    Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"),
    Pubkey::from_str_const("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"),
];
const ASSOCIATED_TOKEN_PROGRAM: Pubkey =
    Pubkey::from_str_const("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
const TRANSFER_CHECKED: u8 = 12;

pub enum Payload {
    Eip3009(Authorization),
    /// The transaction's message, which has no signature and so cannot be spent.
    Solana(VersionedMessage),
    /// Such as Permit2, which leaves no event to find a payment by.
    Other {
        payer: Option<String>,
    },
}

#[serde_as]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    pub from: EthAddress,
    pub to: EthAddress,
    #[serde_as(as = "DisplayFromStr")]
    pub value: U256,
    #[serde_as(as = "DisplayFromStr")]
    pub valid_before: U256,
    pub nonce: Hash32,
}

struct TokenTransfer {
    program: Pubkey,
    mint: Pubkey,
    destination: Pubkey,
    authority: Pubkey,
    amount: u64,
}

impl Payload {
    pub(super) fn read(payload: &Value) -> Self {
        if let Ok(authorization) = Authorization::deserialize(&payload["authorization"]) {
            return Self::Eip3009(authorization);
        }
        if let Some(message) = payload["transaction"].as_str().and_then(message_in) {
            return Self::Solana(message);
        }
        let payer = payload["permit2Authorization"]["from"].as_str();
        Self::Other {
            payer: payer.map(str::to_owned),
        }
    }

    pub fn payer(&self) -> Option<String> {
        match self {
            Self::Eip3009(authorization) => Some(authorization.from.to_string()),
            Self::Solana(message) => Some(transfer_in(message)?.authority.to_string()),
            Self::Other { payer } => payer.clone(),
        }
    }

    /// Whether nothing in it contradicts these terms.
    pub(super) fn may_pay(&self, pay_to: &str, asset: &str, amount: &str) -> bool {
        match self {
            Self::Eip3009(Authorization { to, value, .. }) => {
                pay_to.parse().ok() == Some(*to) && amount.parse() == Ok(*value)
            }
            Self::Solana(message) => transfer_in(message).is_none_or(|transfer| {
                pay_to.parse().is_ok_and(|owner| transfer.reaches(owner))
                    && asset.parse() == Ok(transfer.mint)
                    && amount.parse() == Ok(transfer.amount)
            }),
            Self::Other { .. } => true,
        }
    }
}

impl TokenTransfer {
    fn reaches(&self, owner: Pubkey) -> bool {
        let seeds = [owner.as_ref(), self.program.as_ref(), self.mint.as_ref()];
        Pubkey::find_program_address(&seeds, &ASSOCIATED_TOKEN_PROGRAM).0 == self.destination
    }
}

fn message_in(base64: &str) -> Option<VersionedMessage> {
    let transaction: VersionedTransaction =
        wincode::deserialize(&BASE64_STANDARD.decode(base64).ok()?).ok()?;
    transaction.sanitize().ok()?;
    Some(transaction.message)
}

/// A smart wallet's transfer is an inner instruction, which a message does not show.
fn transfer_in(message: &VersionedMessage) -> Option<TokenTransfer> {
    let key = |index: &u8| {
        message
            .static_account_keys()
            .get(usize::from(*index))
            .copied()
    };
    message.instructions().iter().find_map(|instruction| {
        let account = |place: usize| key(instruction.accounts.get(place)?);
        let amount = instruction
            .data
            .strip_prefix(&[TRANSFER_CHECKED])?
            .first_chunk()?;
        Some(TokenTransfer {
            program: key(&instruction.program_id_index)
                .filter(|program| TOKEN_PROGRAMS.contains(program))?,
            mint: account(1)?,
            destination: account(2)?,
            authority: account(3)?,
            amount: u64::from_le_bytes(*amount),
        })
    })
}
