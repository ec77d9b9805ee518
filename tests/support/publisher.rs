//! A scratch folder with keys and an initialized deployment.

use std::ops::Deref;

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Day, Pubkey, Signer, utc_today};
use serde_json::{Value, json};
use solana_keypair::Keypair;
use solana_program::instruction::Instruction;
use solana_transaction::Transaction;

use super::{
    node::forward,
    shell::{Ran, Shell},
    validator::wait_until,
};

pub struct Publisher {
    shell: Shell,
    pub payer: Keypair,
    pub observer: String,
    pub url: String,
}

impl Deref for Publisher {
    type Target = Shell;

    fn deref(&self) -> &Shell {
        &self.shell
    }
}

impl Publisher {
    pub fn in_sandbox() -> Self {
        Self::at("sandbox:chain", Keypair::new())
    }

    /// `payer` is the upgrade authority, the posting key and the memo signer.
    pub fn at(url: &str, payer: Keypair) -> Self {
        let publisher = Self::uninitialized(url, payer);
        let observer = &publisher.observer;
        publisher
            .run(&format!(
                "init -u {url} -k payer.json --observer {observer} --out deployment.json --send"
            ))
            .exits(0);
        publisher
    }

    pub fn uninitialized(url: &str, payer: Keypair) -> Self {
        let shell = Shell::new();
        write_keypair(&shell, "payer.json", &payer);
        let observer = shell.run("keygen").exits(0).stdout.trim().to_owned();
        Self {
            shell,
            payer,
            observer,
            url: url.to_owned(),
        }
    }

    pub fn new_keypair(&self, name: &str) -> Pubkey {
        let keypair = Keypair::new();
        write_keypair(self, name, &keypair);
        keypair.pubkey()
    }

    /// Opens a log, and makes it the deployment. That of the original roots becomes `roots.json`.
    pub fn into_log(self, kind: &str) -> Self {
        let observer = if kind == "documents" {
            String::new()
        } else {
            format!("--observer {}", self.observer)
        };
        self.act(&format!(
            "log create first --kind {kind} {observer} --out log.json --send"
        ))
        .exits(0);
        self.copy("deployment.json", "roots.json");
        self.copy("log.json", "deployment.json");
        self
    }

    /// Runs a command as a third party, who has no key.
    pub fn ask(&self, arguments: &str) -> Ran {
        self.run(&format!(
            "{arguments} --deployment deployment.json -u {}",
            self.url
        ))
    }

    /// Runs a command as the publisher.
    pub fn act(&self, arguments: &str) -> Ran {
        self.ask(&format!("{arguments} -k payer.json"))
    }

    /// Builds `count` purchases in `work`.
    pub fn build(&self, day: Day, count: usize) {
        self.build_rows(day, (0..count).map(|n| observation(day, n)))
            .exits(0);
    }

    pub fn build_rows(&self, day: Day, rows: impl IntoIterator<Item = Value>) -> Ran {
        self.write_input(day, rows);
        self.build_from(&format!("input/{day}.jsonl"), day, "--dir work")
    }

    /// Builds, anchors and publishes a day.
    pub fn publish_day(&self, day: Day, count: usize) {
        self.publish_rows(day, (0..count).map(|n| observation(day, n)));
    }

    pub fn publish_rows(&self, day: Day, rows: impl IntoIterator<Item = Value>) {
        self.build_rows(day, rows).exits(0);
        self.act("anchor --dir work --send").exits(0);
        self.ask("publish --dir work --out public").exits(0);
    }

    /// Retracts a record of `work`.
    pub fn retract(&self, id: &str, reason: &str) -> Ran {
        let reason = shlex::try_quote(reason).unwrap();
        self.act(&format!("retract {id} --dir work --reason {reason} --send"))
    }

    /// Lands any text as a memo, which our own commands would refuse to. Returns its signature.
    pub fn send_memo(&self, signer: &Keypair, text: &str) -> String {
        let call = |method: &str, params: Value| {
            forward(
                &self.url,
                &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
            )
            .unwrap()["result"]
                .take()
        };
        let sandbox = self.url.strip_prefix("sandbox:");
        let blockhash = match sandbox {
            Some(_) => Default::default(),
            None => call("getLatestBlockhash", json!([]))["value"]["blockhash"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap(),
        };
        let program = Pubkey::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");
        let memo = Instruction::new_with_bytes(program, text.as_bytes(), Vec::new());
        let signed = Transaction::new_signed_with_payer(
            &[memo],
            Some(&signer.pubkey()),
            &[signer],
            blockhash,
        );
        let wire = BASE64_STANDARD.encode(wincode::serialize(&signed).unwrap());
        let signature = signed.signatures[0].to_string();
        if let Some(folder) = sandbox {
            self.edit(&format!("{folder}/sandbox.json"), |ledger| {
                let time = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
                let entry =
                    json!({"slot": ledger["slot"], "time": time, "succeeded": true, "wire": wire});
                ledger["transactions"].as_array_mut().unwrap().push(entry);
            });
        } else {
            call("sendTransaction", json!([wire, {"encoding": "base64"}]));
            wait_until(|| call("getTransaction", json!([signature])).is_object());
        }
        signature
    }

    /// The memo of a day that has one made-up record.
    pub fn rival_memo(&self, day: Day) -> String {
        format!(
            "x402-observation/v0 day={day} root=0x{} n=1 seq=1-1 observer={}",
            "7".repeat(64),
            self.observer
        )
    }

    /// Writes the config of `run`, with `more` as its last line.
    pub fn configure(&self, first_day: Day, more: &str) {
        let config = format!(
            "version = 1\ndeployment = 'deployment.json'\ndir = 'work'\nout = 'public'\n\
             input = 'input/{{day}}.jsonl'\nfirst_day = {first_day}\nkeypair = 'payer.json'\n\
             observer_key = 'observer.key'\nobserver_id = 'did:web:observer.example#1'\n{more}\n"
        );
        self.write("observation-roots.toml", config);
    }

    pub fn write_input(&self, day: Day, rows: impl IntoIterator<Item = Value>) {
        self.write(
            &format!("input/{day}.jsonl"),
            rows.into_iter()
                .map(|row| format!("{row}\n"))
                .collect::<String>(),
        );
    }

    pub fn build_from(&self, input: &str, day: Day, more: &str) -> Ran {
        let observer = "--observer-key observer.key --observer-id did:web:observer.example#1";
        self.ask(&format!("build {input} --day {day} {observer} {more}"))
    }
}

fn write_keypair(shell: &Shell, name: &str, keypair: &Keypair) {
    shell.write(name, json!(keypair.to_bytes()[..]).to_string());
}

pub fn days_ago(days: i32) -> Day {
    utc_today().offset(-days).unwrap()
}

/// The path of a record, below a working or a public folder.
pub fn record(day: Day, sequence: u64) -> String {
    format!("{day}/obs_{day}_{sequence:06}.json")
}

pub fn id(day: Day, sequence: u64) -> String {
    format!("obs_{day}_{sequence:06}")
}

/// A purchase that was delivered.
pub fn observation(day: Day, n: usize) -> Value {
    json!({
        "time": format!("{day}T{:02}:{:02}:{:02}Z", 1 + n / 3_600, n / 60 % 60, n % 60),
        "url": format!("https://seller-{}.example/data", n % 3),
        "payment": {
            "network": "demo:made-up",
            "transaction": format!("payment-{day}-{n}"),
            "payer": "buyer",
            "payTo": format!("seller-{}", n % 3),
            "asset": "token",
            "amount": "1000",
            "decimals": 6,
            "assetSymbol": "TEST",
        },
        "response": { "status": 200, "body": "ok" },
    })
}
