//! Foundry's EVM node on loopback, with OpenZeppelin's contracts.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use super::{node::forward, read_json, repository, validator::wait_until};

pub const USDC_E: &str = "0x20c000000000000000000000b9537d11c60e8b50";
pub const PATH_USD: &str = "0x20c0000000000000000000000000000000000000";
const ALPHA_USD: &str = "0x20c0000000000000000000000000000000000001";
const FEE_MANAGER: &str = "0xfeec000000000000000000000000000000000000";
/// The first of anvil's accounts, which holds each of those tokens.
pub const TEMPO_BANK: &str = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";

pub struct Anvil {
    pub url: String,
    process: Child,
}

impl Anvil {
    /// Every block is final at once.
    pub fn start(chain_id: u64, time: i64) -> Self {
        Self::with(chain_id, time, "0")
    }

    /// A block is final after two epochs of `epoch` blocks.
    pub fn with(chain_id: u64, time: i64, epoch: &str) -> Self {
        Self::run(&format!(
            "--chain-id {chain_id} --timestamp {time} --slots-in-an-epoch {epoch}"
        ))
    }

    /// Tempo's own node, on which USDC.e is a copy of one of the TIP-20 tokens that anvil comes with.
    pub fn tempo(time: i64) -> Self {
        let tempo = Self::run(&format!(
            "--network tempo --chain-id 4217 --timestamp {time} --slots-in-an-epoch 0"
        ));
        let balance =
            solana_program::keccak::hash(&hex::decode(words(&[TEMPO_BANK, "9"])).unwrap())
                .to_bytes();
        tempo.call("anvil_setCode", json!([USDC_E, "0xef"]));
        for slot in (0..16)
            .map(word)
            .chain([hex::encode(balance)])
            .map(|slot| format!("0x{slot}"))
        {
            let value = tempo.call("eth_getStorageAt", json!([ALPHA_USD, slot, "latest"]));
            tempo.call("anvil_setStorageAt", json!([USDC_E, slot, value]));
        }
        // A fee in it is changed into the validator's token, for which there has to be a pool.
        let pool = calldata(
            "mint(address,address,uint256,address)",
            &[USDC_E, PATH_USD, "ffffffff", TEMPO_BANK],
        );
        assert_eq!(
            tempo.send(TEMPO_BANK, Some(FEE_MANAGER), &pool)["status"],
            "0x1"
        );
        tempo
    }

    fn run(chain: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        // This avoids npm's wrapper, whose child would outlive the test.
        let packages = std::fs::read_dir(repository("node_modules/@foundry-rs"))
            .expect("`npm ci` has been run");
        let binary = packages
            .map(|package| package.unwrap().path().join("bin/anvil"))
            .find(|path| path.is_file());
        let arguments = format!("--host 127.0.0.1 --port {port} --auto-impersonate {chain}");
        let process = Command::new(binary.unwrap())
            .args(arguments.split(' '))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let anvil = Self {
            url: format!("http://127.0.0.1:{port}"),
            process,
        };
        wait_until(|| anvil.call("eth_chainId", json!([])).is_string());
        anvil
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        forward(&self.url, &body).unwrap_or_default()["result"].take()
    }

    /// Returns the receipt. With no `to`, the data creates a contract.
    pub fn send(&self, from: &str, to: Option<&str>, data: &str) -> Value {
        self.call("anvil_setBalance", json!([from, "0xffffffffffffffffff"]));
        let transaction =
            json!({"from": from, "to": to, "data": format!("0x{data}"), "gas": "0x800000"});
        let hash = self.call("eth_sendTransaction", json!([transaction]));
        assert!(hash.is_string(), "anvil refused {transaction}");
        let receipt = || self.call("eth_getTransactionReceipt", json!([hash]));
        wait_until(|| receipt().is_object());
        receipt()
    }

    /// Returns the address of one of OpenZeppelin's contracts. Each argument is a word in hex.
    pub fn deploy(&self, from: &str, name: &str, arguments: &[&str]) -> String {
        let artifact = artifact(name);
        let code = &artifact["bytecode"].as_str().unwrap()[2..];
        let receipt = self.send(from, None, &format!("{code}{}", words(arguments)));
        assert_eq!(receipt["status"], "0x1", "deploying {name}");
        receipt["contractAddress"].as_str().unwrap().to_owned()
    }

    /// Has a `TimelockController` make several calls to `target` in one transaction.
    pub fn call_through(
        &self,
        from: &str,
        timelock: &str,
        target: &str,
        calls: &[String],
    ) -> Value {
        let count = calls.len();
        let list = |item: &str| word(count) + &words(&vec![item; count]);
        let mut offsets = word(count);
        let mut payloads = String::new();
        for call in calls {
            offsets += &word(32 * count + payloads.len() / 2);
            let padded = call.len().next_multiple_of(64);
            payloads += &format!("{}{call:0<padded$}", word(call.len() / 2));
        }
        let tails = list(target) + &list("0") + &offsets + &payloads;
        let salt = word(fastrand::usize(..));
        let encode = |function: &str, rest: &[&str]| {
            let head = 32 * (3 + rest.len());
            let starts = [0, 1, 2].map(|n| word(head + n * 32 * (count + 1)));
            calldata(function, &[]) + &starts.concat() + &words(rest) + &tails
        };
        let batch = "Batch(address[],uint256[],bytes[],bytes32,bytes32";
        let scheduling = encode(&format!("schedule{batch},uint256)"), &["0", &salt, "0"]);
        assert_eq!(
            self.send(from, Some(timelock), &scheduling)["status"],
            "0x1"
        );
        let executing = encode(&format!("execute{batch})"), &["0", &salt]);
        let receipt = self.send(from, Some(timelock), &executing);
        assert_eq!(receipt["status"], "0x1");
        receipt
    }

    /// Deploys at an address of the caller's choice. The constructor runs there as its code.
    pub fn deploy_at(&self, address: &str, from: &str, name: &str, arguments: &[&str]) {
        let artifact = artifact(name);
        let constructor = artifact["bytecode"].as_str().unwrap().to_owned() + &words(arguments);
        self.call("anvil_setCode", json!([address, constructor]));
        assert_eq!(self.send(from, Some(address), "")["status"], "0x1");
        self.call(
            "anvil_setCode",
            json!([address, artifact["deployedBytecode"]]),
        );
    }

    /// Has `from` make a stand-in at `token` log `amount` under `topics`, and returns the receipt.
    pub fn emit(&self, from: &str, token: &str, topics: &[&str], amount: u64) -> Value {
        let store_amount = format!("67{amount:016x}600052");
        let push_topics: String = topics
            .iter()
            .rev()
            .map(|topic| format!("7f{}", words(&[topic])))
            .collect();
        let log = 0xa0 + topics.len();
        let code = format!("0x{store_amount}{push_topics}60206000{log:x}00");
        self.call("anvil_setCode", json!([token, code]));
        self.send(from, Some(token), "")
    }
}

fn artifact(name: &str) -> Value {
    let built = repository("node_modules/@openzeppelin/contracts/build/contracts");
    read_json(built.join(format!("{name}.json")))
}

pub fn seconds_ago(seconds: i64) -> i64 {
    jiff::Timestamp::now().as_second() - seconds
}

pub fn word(number: usize) -> String {
    format!("{number:064x}")
}

pub fn words(values: &[&str]) -> String {
    let padded = |value: &&str| format!("{:0>64}", value.trim_start_matches("0x"));
    values.iter().map(padded).collect()
}

/// A call of `function`, whose arguments are words in hex.
pub fn calldata(function: &str, arguments: &[&str]) -> String {
    let hash = solana_program::keccak::hash(function.as_bytes()).to_bytes();
    hex::encode(&hash[..4]) + &words(arguments)
}

impl Drop for Anvil {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
