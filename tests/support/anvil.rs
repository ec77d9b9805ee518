//! Foundry's EVM node on loopback, with a stand-in for a token that only emits events.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use super::{node::forward, repository, validator::wait_until};

pub struct Anvil {
    pub url: String,
    process: Child,
}

impl Anvil {
    pub fn start(chain_id: u64, time: i64) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        // Not npm's wrapper, whose child would outlive the test.
        let packages = std::fs::read_dir(repository("node_modules/@foundry-rs"))
            .expect("`npm ci` has been run");
        let binary = packages
            .map(|package| package.unwrap().path().join("bin/anvil"))
            .find(|path| path.is_file());
        let arguments = format!(
            "--host 127.0.0.1 --port {port} --chain-id {chain_id} --timestamp {time} --auto-impersonate"
        );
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

    /// Has `from` make `token` log `amount` under `topics`, and returns the receipt.
    pub fn emit(
        &self,
        from: &str,
        token: &str,
        topics: &[&str],
        amount: u64,
        succeeds: bool,
    ) -> Value {
        let store_amount = format!("67{amount:016x}600052");
        let push_topics: String = topics
            .iter()
            .rev()
            .map(|topic| format!("7f{:0>64}", &topic[2..]))
            .collect();
        let (log, end) = (0xa0 + topics.len(), if succeeds { "00" } else { "fe" });
        self.call(
            "anvil_setCode",
            json!([
                token,
                format!("0x{store_amount}{push_topics}60206000{log:x}{end}")
            ]),
        );
        self.call("anvil_setBalance", json!([from, "0xffffffffffffffffff"]));
        let hash = self.call(
            "eth_sendTransaction",
            json!([{"from": from, "to": token, "gas": "0x30000"}]),
        );
        let receipt = || self.call("eth_getTransactionReceipt", json!([hash]));
        wait_until(|| receipt().is_object());
        receipt()
    }
}

impl Drop for Anvil {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
