//! A scratch folder with keys and an initialized deployment.

use std::ops::Deref;

use observation_roots_sdk::{Day, Pubkey, Signer};
use serde_json::{Value, json};
use solana_keypair::Keypair;

use super::shell::{Ran, Shell};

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

    /// As a third party, who has no key.
    pub fn ask(&self, arguments: &str) -> Ran {
        self.run(&format!(
            "{arguments} --deployment deployment.json -u {}",
            self.url
        ))
    }

    /// As the publisher.
    pub fn act(&self, arguments: &str) -> Ran {
        self.ask(&format!("{arguments} -k payer.json"))
    }

    /// Builds `count` purchases in `work`.
    pub fn build(&self, day: Day, count: usize) {
        self.write_input(day, (0..count).map(|n| observation(day, n)));
        self.build_from(&format!("input/{day}.jsonl"), day, "--dir work")
            .exits(0);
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
    Day::today().offset(-days).unwrap()
}

/// The path of a record, below a working or a public folder.
pub fn record(day: Day, sequence: u64) -> String {
    format!("{day}/obs_{day}_{sequence:06}.json")
}

/// A purchase that was delivered.
pub fn observation(day: Day, n: usize) -> Value {
    json!({
        "time": format!("{day}T{:02}:{:02}:{:02}Z", 1 + n / 3_600, n / 60 % 60, n % 60),
        "url": format!("https://seller-{}.example/data", n % 3),
        "payment": {
            "network": "test:made-up",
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
