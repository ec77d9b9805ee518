//! A real SPL token in the demo's sandbox, so that the demo's payments can be looked up like any other.

use std::path::{Path, PathBuf};

use anyhow::Result;
use observation_roots_sdk::{Pubkey, Signature, Signer, send_in_sandbox};
use serde_json::{Value, json};
use solana_keypair::Keypair;
use solana_system_interface::instruction::create_account;
use spl_associated_token_account_interface::{
    address::get_associated_token_address, instruction::create_associated_token_account_idempotent,
};
use spl_token_interface::{
    ID as TOKEN,
    instruction::{initialize_mint2, mint_to, transfer_checked},
};

const DECIMALS: u8 = 6;
const PRICE: u64 = 1_000;
const MINT_BYTES: u64 = 82;
/// This is well over a mint's rent.
const MINT_LAMPORTS: u64 = 10_000_000;

pub struct Token<'a> {
    sandbox: PathBuf,
    network: String,
    mint: Pubkey,
    buyer: &'a Keypair,
}

impl<'a> Token<'a> {
    /// Creates the token at the Unix `time`, and gives `buyer` enough of it.
    pub fn issue(sandbox: &Path, network: String, buyer: &'a Keypair, time: i64) -> Result<Self> {
        let mint_key = Keypair::new();
        let (mint, owner) = (mint_key.pubkey(), buyer.pubkey());
        let instructions = [
            create_account(&owner, &mint, MINT_LAMPORTS, MINT_BYTES, &TOKEN),
            initialize_mint2(&TOKEN, &mint, &owner, None, DECIMALS)?,
            create_associated_token_account_idempotent(&owner, &owner, &mint, &TOKEN),
            mint_to(
                &TOKEN,
                &mint,
                &get_associated_token_address(&owner, &mint),
                &owner,
                &[],
                1_000 * PRICE,
            )?,
        ];
        send_in_sandbox(sandbox, time, &instructions, &[buyer, &mint_key])?;
        Ok(Self {
            sandbox: sandbox.to_owned(),
            network,
            mint,
            buyer,
        })
    }

    /// Moves the price from one wallet to another at the Unix `time`. The buyer pays the fee.
    pub fn transfer(&self, owner: &Keypair, receiver: Pubkey, time: i64) -> Result<Signature> {
        let (mint, buyer, sender) = (self.mint, self.buyer.pubkey(), owner.pubkey());
        let [from, to] =
            [sender, receiver].map(|owner| get_associated_token_address(&owner, &mint));
        let instructions = [
            create_associated_token_account_idempotent(&buyer, &receiver, &mint, &TOKEN),
            transfer_checked(&TOKEN, &from, &mint, &to, &sender, &[], PRICE, DECIMALS)?,
        ];
        let signers: &[&dyn Signer] = if sender == buyer {
            &[owner]
        } else {
            &[self.buyer, owner]
        };
        Ok(send_in_sandbox(
            &self.sandbox,
            time,
            &instructions,
            signers,
        )?)
    }

    /// Pays `seller` at the Unix `time`, and returns the `payment` of a row.
    pub fn pay(&self, seller: Pubkey, time: i64) -> Result<Value> {
        let (mint, buyer) = (self.mint, self.buyer.pubkey());
        let transaction = self.transfer(self.buyer, seller, time)?;
        Ok(json!({
            "network": self.network,
            "transaction": transaction.to_string(),
            "payer": buyer.to_string(),
            "payTo": seller.to_string(),
            "asset": mint.to_string(),
            "amount": PRICE.to_string(),
            "decimals": DECIMALS,
            "assetSymbol": "DEMO",
        }))
    }
}
