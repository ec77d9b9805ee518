//! Wallets and mints on a cluster, and the instructions that move money between them.

use anchor_lang::solana_program::system_instruction;
use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Hash, Pubkey, Signer};
use serde_json::json;
use solana_keypair::Keypair;
use solana_program::instruction::Instruction;
use solana_transaction::Transaction;
use spl_associated_token_account_interface::{
    address::get_associated_token_address_with_program_id,
    instruction::create_associated_token_account_idempotent,
};
use spl_token_2022_interface::{
    extension::{ExtensionType, transfer_fee::instruction::initialize_transfer_fee_config},
    instruction as token, state,
};

use crate::support::validator::{Validator, wait_until};

pub const TOKEN: Pubkey = Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
pub const TOKEN_2022: Pubkey = spl_token_2022_interface::ID;
pub const DECIMALS: u8 = 6;
/// This is enough to keep any of our accounts open.
const RENT: u64 = 10_000_000;

pub trait Cluster {
    fn network(&self) -> String;

    fn blockhash(&mut self) -> Hash;

    /// Returns whether the transaction succeeded. One that fails lands too.
    fn land(&mut self, transaction: &Transaction) -> bool;
}

impl Cluster for Validator {
    fn network(&self) -> String {
        let genesis = self.call("getGenesisHash", json!([]));
        format!("solana:{:.32}", genesis.as_str().unwrap())
    }

    fn blockhash(&mut self) -> Hash {
        let latest = self.call("getLatestBlockhash", json!([{"commitment": "confirmed"}]));
        let text = latest["value"]["blockhash"].as_str().unwrap();
        text.parse().unwrap()
    }

    fn land(&mut self, transaction: &Transaction) -> bool {
        let wire = BASE64_STANDARD.encode(wincode::serialize(transaction).unwrap());
        let options = json!({"encoding": "base64", "skipPreflight": true});
        let signature = self.call("sendTransaction", json!([wire, options]));
        let asking = json!([signature, {"commitment": "confirmed"}]);
        wait_until(|| self.call("getTransaction", asking.clone()).is_object());
        self.call("getTransaction", asking)["meta"]["err"].is_null()
    }
}

#[derive(Clone, Copy)]
pub struct Mint {
    pub address: Pubkey,
    pub program: Pubkey,
}

impl Mint {
    pub fn account_of(self, wallet: Pubkey) -> Pubkey {
        get_associated_token_address_with_program_id(&wallet, &self.address, &self.program)
    }

    pub fn transfer(self, from: Pubkey, to: Pubkey, amount: u64) -> Instruction {
        self.transfer_by(from, from, to, amount)
    }

    pub fn transfer_by(self, by: Pubkey, from: Pubkey, to: Pubkey, amount: u64) -> Instruction {
        token::transfer_checked(
            &self.program,
            &self.account_of(from),
            &self.address,
            &self.account_of(to),
            &by,
            &[],
            amount,
            DECIMALS,
        )
        .unwrap()
    }
}

pub struct Market<'a> {
    pub cluster: &'a mut dyn Cluster,
    /// The first is the facilitator, which pays the fees and may mint.
    keys: Vec<Keypair>,
}

impl<'a> Market<'a> {
    pub fn new(cluster: &'a mut dyn Cluster, facilitator: Keypair) -> Self {
        let keys = vec![facilitator];
        Self { cluster, keys }
    }

    pub fn facilitator(&self) -> Pubkey {
        self.keys[0].pubkey()
    }

    fn new_key(&mut self) -> Pubkey {
        self.keys.push(Keypair::new());
        self.keys.last().unwrap().pubkey()
    }

    pub fn new_wallet(&mut self) -> Pubkey {
        let wallet = self.new_key();
        let funding = system_instruction::transfer(&self.facilitator(), &wallet, 10 * RENT);
        self.send(&[funding]);
        wallet
    }

    /// Gives each of `holders` an account with a million units. `fee` is in basis points.
    pub fn new_mint(&mut self, program: Pubkey, fee: Option<u16>, holders: &[Pubkey]) -> Mint {
        let address = self.new_key();
        let authority = self.facilitator();
        let extensions = Vec::from_iter(fee.map(|_| ExtensionType::TransferFeeConfig));
        let size = ExtensionType::try_calculate_account_len::<state::Mint>(&extensions).unwrap();
        let mut steps = vec![system_instruction::create_account(
            &authority,
            &address,
            RENT,
            size as u64,
            &program,
        )];
        steps.extend(fee.map(|fee| {
            initialize_transfer_fee_config(&program, &address, None, None, fee, u64::MAX).unwrap()
        }));
        steps
            .push(token::initialize_mint2(&program, &address, &authority, None, DECIMALS).unwrap());
        self.send(&steps);
        let mint = Mint { address, program };
        for &holder in holders {
            self.send(&[self.open(mint, holder), self.issue(mint, holder, 1_000_000)]);
        }
        mint
    }

    pub fn open(&self, mint: Mint, wallet: Pubkey) -> Instruction {
        let funder = self.facilitator();
        create_associated_token_account_idempotent(&funder, &wallet, &mint.address, &mint.program)
    }

    pub fn issue(&self, mint: Mint, wallet: Pubkey, amount: u64) -> Instruction {
        let account = mint.account_of(wallet);
        let authority = self.facilitator();
        token::mint_to(
            &mint.program,
            &mint.address,
            &account,
            &authority,
            &[],
            amount,
        )
        .unwrap()
    }

    /// Returns the signature of a transaction that must succeed.
    pub fn send(&mut self, steps: &[Instruction]) -> String {
        self.send_as(self.facilitator(), steps, true)
    }

    pub fn send_as(&mut self, fee_payer: Pubkey, steps: &[Instruction], succeeds: bool) -> String {
        let transaction = self.sign(fee_payer, steps);
        assert_eq!(self.cluster.land(&transaction), succeeds, "{steps:?}");
        transaction.signatures[0].to_string()
    }

    pub fn sign(&mut self, fee_payer: Pubkey, steps: &[Instruction]) -> Transaction {
        // As x402's clients do, a nonce tells two equal payments apart.
        let memo = Pubkey::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");
        let nonce = Pubkey::new_unique().to_string();
        let nonce = Instruction::new_with_bytes(memo, nonce.as_bytes(), Vec::new());
        let steps = [steps, &[nonce]].concat();
        let mut transaction = Transaction::new_with_payer(&steps, Some(&fee_payer));
        let needed = transaction.message.signer_keys();
        let signers = self.keys.iter();
        let signers: Vec<_> = signers
            .filter(|key| needed.contains(&&key.pubkey()))
            .collect();
        transaction.sign(&signers, self.cluster.blockhash());
        transaction
    }
}
