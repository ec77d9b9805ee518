//! What the buyer signed, as far as it tells who paid and how the payment can be found on its chain.

use alloy_primitives::U256;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::Value;
use serde_with::{DisplayFromStr, serde_as};
use solana_message::VersionedMessage;
use solana_transaction::versioned::VersionedTransaction;

use crate::primitives::{EthAddress, Hash32, Pubkey};

pub(crate) const TOKEN_PROGRAMS: [Pubkey; 2] = [
    Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"),
    Pubkey::from_str_const("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"),
];
const ASSOCIATED_TOKEN_PROGRAM: Pubkey =
    Pubkey::from_str_const("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
const TRANSFER_CHECKED: u8 = 12;

#[derive(Clone, Default)]
pub enum Payload {
    Eip3009(Box<Authorization>),
    Permit2(Box<Permit>),
    /// The transaction's message, which has no signature and so cannot be spent.
    Solana(Box<VersionedMessage>),
    Mpp(Box<Charge>),
    /// Nothing is known of it that would tell its payment from another.
    #[default]
    Other,
}

#[serde_as]
#[derive(Clone, Deserialize)]
pub struct Permit {
    pub from: EthAddress,
    #[serde_as(as = "DisplayFromStr")]
    pub nonce: U256,
    #[serde_as(as = "DisplayFromStr")]
    pub deadline: U256,
}

#[serde_as]
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    pub from: EthAddress,
    pub to: EthAddress,
    #[serde_as(as = "DisplayFromStr")]
    pub value: U256,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub valid_after: Option<U256>,
    #[serde_as(as = "DisplayFromStr")]
    pub valid_before: U256,
    pub nonce: Hash32,
}

#[derive(Clone)]
pub struct Charge {
    pub from: EthAddress,
    /// A seller may give several charges the same one, so it can only rule a transfer out.
    pub memo: Option<Hash32>,
    pub identity: Hash32,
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
            return Self::Eip3009(authorization.into());
        }
        if let Some(message) = payload["transaction"].as_str().and_then(message_in) {
            return Self::Solana(message.into());
        }
        Box::deserialize(&payload["permit2Authorization"]).map_or(Self::Other, Self::Permit2)
    }

    pub fn payer(&self) -> Option<String> {
        match self {
            Self::Eip3009(authorization) => Some(authorization.from.to_string()),
            Self::Permit2(permit) => Some(permit.from.to_string()),
            Self::Mpp(charge) => Some(charge.from.to_string()),
            Self::Solana(message) => Some(transfer_in(message)?.authority.to_string()),
            Self::Other => None,
        }
    }

    /// It is the same for every sending of one payment.
    pub fn identity(&self) -> Option<Hash32> {
        Some(match self {
            Self::Eip3009(signed) => Hash32::sha256([&signed.from.0[..], &signed.nonce.0].concat()),
            Self::Permit2(signed) => Hash32::sha256(format!("{} {}", signed.from, signed.nonce)),
            Self::Solana(message) => Hash32::sha256(message.serialize()),
            Self::Mpp(charge) => charge.identity,
            Self::Other => return None,
        })
    }

    /// Whether nothing in it contradicts these terms.
    pub(super) fn may_pay(&self, pay_to: &str, asset: &str, amount: &str) -> bool {
        match self {
            Self::Eip3009(signed) => {
                pay_to.parse().ok() == Some(signed.to) && amount.parse() == Ok(signed.value)
            }
            Self::Solana(message) => transfer_in(message).is_none_or(|transfer| {
                pay_to.parse().is_ok_and(|owner| transfer.reaches(owner))
                    && asset.parse() == Ok(transfer.mint)
                    && amount.parse() == Ok(transfer.amount)
            }),
            Self::Permit2(_) | Self::Mpp(_) | Self::Other => true,
        }
    }
}

impl TokenTransfer {
    fn reaches(&self, owner: Pubkey) -> bool {
        associated_account(owner, self.program, self.mint) == self.destination
    }
}

/// The usual account in which `owner` holds a token.
pub(crate) fn associated_account(owner: Pubkey, program: Pubkey, mint: Pubkey) -> Pubkey {
    let seeds = [owner.as_ref(), program.as_ref(), mint.as_ref()];
    Pubkey::find_program_address(&seeds, &ASSOCIATED_TOKEN_PROGRAM).0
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
