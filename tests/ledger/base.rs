//! Base on anvil, with an EIP-3009 token at USDC's address.

use std::{process::Command, sync::LazyLock};

use secp256k1::{Message, SECP256K1, SecretKey};
use serde_json::{Value, json};
use solana_program::keccak;

use super::{Call, Chain, Signed, day};
use crate::support::{
    anvil::{Anvil, calldata, word, words},
    repository,
    shell::Ran,
};

pub const USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
pub const FACILITATOR: &str = "0x00000000000000000000000000000000000fac11";
pub const PRICE: usize = 1_000;
pub const SECONDS_VALID: i64 = 300;
const BUYER: u8 = 1;
const STRANGER: u8 = 2;
const AUTHORIZATION: &str =
    "address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce";

static TOKEN_CODE: LazyLock<String> = LazyLock::new(|| {
    let mut compiler = Command::new("node");
    compiler
        .arg("js/tests/support/compile-token.mjs")
        .current_dir(repository(""));
    Ran::from(compiler.output().unwrap()).exits(0).stdout
});

pub struct Base {
    pub anvil: Anvil,
    time: i64,
    nonces: usize,
}

impl Base {
    pub fn start() -> Self {
        Self::since(day().start() - 86_400)
    }

    pub fn since(time: i64) -> Self {
        let anvil = Anvil::start(8453, time);
        anvil.call("anvil_setCode", json!([USDC, *TOKEN_CODE]));
        for holder in [BUYER, STRANGER] {
            let minting = calldata("mint(address,uint256)", &[&address_of(holder), "ffffffff"]);
            anvil.send(FACILITATOR, Some(USDC), &minting);
        }
        Self {
            anvil,
            time: time + 3_600,
            nonces: 0,
        }
    }

    /// A delivery whose seller has not taken the money.
    pub fn unpaid(&mut self, seller: usize, time: i64) -> Call {
        Call::new(self.sign(seller, time), seller, time)
    }

    /// A delivery whose seller has taken it, and says so truly.
    pub fn paid(&mut self, seller: usize, time: i64) -> Call {
        let call = self.unpaid(seller, time);
        let transaction = self.collect(&call.payment, time);
        call.naming(&transaction)
    }

    /// Dates the next block. Some empty ones come before it, so that a search has ranges to cover.
    pub fn come_to(&mut self, time: i64) {
        if time > self.time + 60 {
            self.anvil
                .call("evm_setNextBlockTimestamp", json!([time - 40]));
            self.anvil.call("anvil_mine", json!([12, 1]));
        }
        self.time = time.max(self.time + 1);
        self.anvil
            .call("evm_setNextBlockTimestamp", json!([self.time]));
    }

    fn sign_as(&mut self, holder: u8, seller: usize, time: i64) -> Signed {
        self.nonces += 1;
        let (from, to, nonce) = (
            address_of(holder),
            payee(seller),
            format!("0x{}", word(self.nonces)),
        );
        let [after, before] = [time - 600, time + SECONDS_VALID];
        let fields = words(&[
            &from,
            &to,
            &word(PRICE),
            &word(after as usize),
            &word(before as usize),
            &nonce,
        ]);
        let domain = hash_of_hex(&words(&[
            &hash(
                "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)",
            ),
            &hash("USD Coin"),
            &hash("2"),
            &word(8453),
            USDC,
        ]));
        let content =
            hash_of_hex(&(hash(format!("TransferWithAuthorization({AUTHORIZATION})")) + &fields));
        let digest = hex::decode(hash_of_hex(&format!("1901{domain}{content}"))).unwrap();
        let signature = SECP256K1.sign_ecdsa_recoverable(
            Message::from_digest(digest.try_into().unwrap()),
            &key_of(holder),
        );
        let (parity, signature) = signature.serialize_compact();
        let function = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)";
        let call = calldata(function, &[])
            + &fields
            + &word(27 + i32::from(parity) as usize)
            + &hex::encode(signature);
        let authorization = json!({
            "from": from, "to": to, "value": PRICE.to_string(),
            "validAfter": after.to_string(), "validBefore": before.to_string(), "nonce": nonce,
        });
        Signed {
            accepted: json!({"scheme": "exact", "network": self.network(), "asset": USDC, "payTo": to, "amount": PRICE.to_string()}),
            payload: json!({"authorization": authorization}),
            wire: hex::decode(call).unwrap(),
            payer: from,
        }
    }
}

impl Chain for Base {
    fn network(&self) -> String {
        "eip155:8453".to_owned()
    }

    fn url(&self) -> &str {
        &self.anvil.url
    }

    fn sign(&mut self, seller: usize, time: i64) -> Signed {
        self.sign_as(BUYER, seller, time)
    }

    fn collect(&mut self, payment: &Signed, time: i64) -> String {
        self.come_to(time + 1);
        transaction_of(
            self.anvil
                .send(FACILITATOR, Some(USDC), &hex::encode(&payment.wire)),
        )
    }

    fn payment_of_a_stranger(&mut self, seller: usize, time: i64) -> String {
        let payment = self.sign_as(STRANGER, seller, time);
        self.collect(&payment, time)
    }

    fn refund(&mut self, seller: usize, time: i64) -> String {
        self.come_to(time);
        let transfer = calldata("transfer(address,uint256)", &[&buyer(), &word(PRICE)]);
        transaction_of(self.anvil.send(&payee(seller), Some(USDC), &transfer))
    }

    fn outflow(&self) -> u64 {
        let asking = json!({"to": USDC, "data": format!("0x{}", calldata("balanceOf(address)", &[&buyer()]))});
        let balance = self.anvil.call("eth_call", json!([asking, "latest"]));
        0xffff_ffff - u64::from_str_radix(&balance.as_str().unwrap()[2..], 16).unwrap()
    }

    fn invented_transaction(&self, rng: &mut fastrand::Rng) -> String {
        format!("0x{}", hash(rng.u64(..).to_be_bytes()))
    }

    fn pass_time_until(&mut self, time: i64) {
        self.come_to(time);
        self.anvil.call("anvil_mine", json!([1]));
    }

    fn payments(&self) -> Vec<String> {
        let topics = [transfer_topic(), format!("0x{}", words(&[&buyer()]))];
        let logs = self.anvil.call(
            "eth_getLogs",
            json!([{"fromBlock": "0x0", "topics": topics}]),
        );
        let transaction = |log: &Value| log["transactionHash"].as_str().unwrap().to_owned();
        logs.as_array().unwrap().iter().map(transaction).collect()
    }
}

pub fn buyer() -> String {
    address_of(BUYER)
}

pub fn stranger() -> String {
    address_of(STRANGER)
}

pub fn payee(seller: usize) -> String {
    format!("0x{:040x}", 0x777_000 + seller)
}

pub fn transfer_topic() -> String {
    format!("0x{}", hash("Transfer(address,address,uint256)"))
}

#[track_caller]
pub fn transaction_of(receipt: Value) -> String {
    assert_eq!(receipt["status"], "0x1");
    receipt["transactionHash"].as_str().unwrap().to_owned()
}

fn key_of(holder: u8) -> SecretKey {
    SecretKey::from_byte_array([holder; 32]).unwrap()
}

fn address_of(holder: u8) -> String {
    let public = key_of(holder)
        .public_key(SECP256K1)
        .serialize_uncompressed();
    format!("0x{}", &hash(&public[1..])[24..])
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(keccak::hash(bytes.as_ref()).to_bytes())
}

fn hash_of_hex(digits: &str) -> String {
    hash(hex::decode(digits).unwrap())
}
