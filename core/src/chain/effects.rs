//! What a node recorded while a transaction ran: the calls between programs, and the balances.

use serde::{Deserialize, Deserializer, de::Error as _};
use serde_with::{DisplayFromStr, serde_as};

use crate::primitives::{Pubkey, Result};

/// Part of `getTransaction`'s `meta`. Nodes that keep less leave fields out.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Effects {
    pub fee: u64,
    pub inner_instructions: Option<Vec<InnerInstructions>>,
    pub loaded_addresses: Option<LoadedAddresses>,
    pub pre_balances: Vec<u64>,
    pub post_balances: Vec<u64>,
    pub pre_token_balances: Option<Vec<TokenBalance>>,
    pub post_token_balances: Option<Vec<TokenBalance>>,
}

/// What one top-level instruction called, in order.
#[derive(Clone, Debug, Deserialize)]
pub struct InnerInstructions {
    pub index: usize,
    pub instructions: Vec<InnerInstruction>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InnerInstruction {
    pub program_id_index: u8,
    pub accounts: Vec<u8>,
    #[serde(deserialize_with = "base58")]
    pub data: Vec<u8>,
}

/// The addresses that lookup tables supplied, which follow the message's own.
#[serde_as]
#[derive(Clone, Debug, Deserialize)]
pub struct LoadedAddresses {
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub writable: Vec<Pubkey>,
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub readonly: Vec<Pubkey>,
}

#[serde_as]
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenBalance {
    pub account_index: u8,
    #[serde_as(as = "DisplayFromStr")]
    pub mint: Pubkey,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub owner: Option<Pubkey>,
    pub ui_token_amount: TokenAmount,
}

#[serde_as]
#[derive(Clone, Debug, Deserialize)]
pub struct TokenAmount {
    #[serde_as(as = "DisplayFromStr")]
    pub amount: u64,
}

fn base58<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    // A call carries at most 10 KiB, and decoding takes time by the square of the length.
    const MAX_LENGTH: usize = 14_000;
    let text = String::deserialize(input)?;
    if text.len() > MAX_LENGTH {
        return Err(D::Error::custom("an instruction's data is too long"));
    }
    bs58::decode(text).into_vec().map_err(D::Error::custom)
}
