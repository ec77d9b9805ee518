//! A fresh `solana-test-validator` on loopback.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{PROGRAM_BYTES, PROGRAM_ID, Pubkey, Signer};
use serde_json::{Value, json};
use solana_keypair::Keypair;
use solana_program::instruction::Instruction;
use solana_transaction::Transaction;
use tempfile::TempDir;

use super::{node::forward, publisher::Publisher};

/// Two at once would starve each other of time.
static TURN: Mutex<()> = Mutex::new(());

pub struct Validator {
    pub url: String,
    /// Holds all the SOL, and is the program's upgrade authority.
    pub payer: Keypair,
    process: Child,
    _ledger: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Validator {
    pub fn with_program() -> Self {
        Self::start(true)
    }

    pub fn start(has_program: bool) -> Self {
        Self::with_programs(
            has_program
                .then_some((PROGRAM_ID, PROGRAM_BYTES))
                .as_slice(),
        )
    }

    pub fn with_programs(programs: &[(Pubkey, &[u8])]) -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let ledger = TempDir::new().unwrap();
        let payer = Keypair::new();
        let binary = std::env::var("SOLANA_TEST_VALIDATOR");
        let mut command = Command::new(binary.as_deref().unwrap_or("solana-test-validator"));
        let port = free_ports();
        let address = payer.pubkey().to_string();
        command
            .args([
                "--quiet",
                "--bind-address",
                "127.0.0.1",
                "--ticks-per-slot",
                "16",
            ])
            .args(["--limit-ledger-size", "100000000", "--mint", &address])
            .args([
                "--rpc-port",
                &port.to_string(),
                "--faucet-port",
                &(port + 2).to_string(),
            ])
            .args(["--gossip-port", &(port + 3).to_string()])
            .args([
                "--dynamic-port-range",
                &format!("{}-{}", port + 4, port + 40),
            ])
            .current_dir(ledger.path())
            .stdout(Stdio::null());
        for (program, bytes) in programs {
            let file = format!("{program}.so");
            std::fs::write(ledger.path().join(&file), bytes).unwrap();
            command.args([
                "--upgradeable-program",
                &program.to_string(),
                &file,
                &address,
            ]);
        }
        let validator = Self {
            url: format!("http://127.0.0.1:{port}"),
            payer,
            process: command.spawn().expect("solana-test-validator starts"),
            _ledger: ledger,
            _turn: turn,
        };
        // A program can be called from the slot after its deployment.
        wait_until(|| validator.call("getSlot", json!([])).as_u64() > Some(2));
        validator
    }

    pub fn publisher(&self) -> Publisher {
        Publisher::at(&self.url, self.payer.insecure_clone())
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        forward(&self.url, &body).unwrap_or_default()["result"].take()
    }

    /// A program can be called from the slot after its upgrade.
    pub fn wait_for_the_next_slot(&self) {
        let slot = || self.call("getSlot", json!([])).as_u64();
        let upgraded = slot();
        wait_until(|| slot() > upgraded);
    }

    /// The error with which a simulation of the instruction ends, or null.
    pub fn refusal_of(&self, instruction: &Instruction) -> Value {
        let transaction = Transaction::new_with_payer(
            std::slice::from_ref(instruction),
            Some(&self.payer.pubkey()),
        );
        let wire = BASE64_STANDARD.encode(wincode::serialize(&transaction).unwrap());
        let options = json!({"encoding": "base64", "replaceRecentBlockhash": true});
        let mut run = self.call("simulateTransaction", json!([wire, options]))["value"].take();
        assert!(run.is_object());
        run["err"].take()
    }

    /// Signs an unsigned transaction as its holder would, and waits until it is final.
    pub fn sign_and_send(&self, mut transaction: Transaction, key: &Keypair) {
        transaction.sign(&[key], transaction.message.recent_blockhash);
        let wire = BASE64_STANDARD.encode(wincode::serialize(&transaction).unwrap());
        let signature = self.call("sendTransaction", json!([wire, {"encoding": "base64"}]));
        assert!(signature.is_string());
        wait_until(|| self.call("getTransaction", json!([signature])).is_object());
    }

    /// The signatures of the payer's successful transactions whose memo holds `text`.
    pub fn memos(&self, text: &str) -> Vec<String> {
        let history = self.call(
            "getSignaturesForAddress",
            json!([self.payer.pubkey().to_string(), {"commitment": "confirmed"}]),
        );
        history
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| {
                entry["err"].is_null()
                    && entry["memo"]
                        .as_str()
                        .is_some_and(|memo| memo.contains(text))
            })
            .map(|entry| entry["signature"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Drop for Validator {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    for _ in 0..30_000 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting");
}

/// The first of a run of ports, below those that the system hands out by itself.
fn free_ports() -> u16 {
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut starts = (0..200).map(|_| fastrand::u16(200..600) * 50);
    starts
        .find(|&start| (start..start + 4).all(is_free))
        .expect("a free port")
}
