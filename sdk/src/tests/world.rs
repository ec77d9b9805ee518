//! A publisher in a sandbox, with its files in a scratch folder.

use std::{fs, path::PathBuf, sync::Arc};

use observation_roots_core::chain::memo;
use serde_json::{Value, json};
use solana_instruction::Instruction;
use solana_keypair::Keypair;
use tempfile::TempDir;

use super::faults::{Faulty, Plan};
use crate::{
    AnchorOptions, BuildOptions, Client, Day, Deployment, Keys, Observer, ObserverKey, PROGRAM_ID,
    Record, SendOptions, Signature, Signer, Summary,
    io::utc_today,
    publisher::store::DayFolder,
    sandbox::Sandbox,
    send::{Connection, Intent, Signed, memo_instruction},
};

pub(crate) struct World {
    pub sandbox: Arc<Sandbox>,
    pub deployment: Deployment,
    pub payer: Keypair,
    pub observer: Observer,
    scratch: TempDir,
}

impl World {
    pub fn new() -> Self {
        let payer = Keypair::new();
        let key = ObserverKey::generate();
        let sandbox = Sandbox::in_memory(payer.pubkey(), &[]).unwrap();
        let mut deployment = Deployment::new("test", sandbox.genesis_hash(), PROGRAM_ID);
        deployment.memo_signers.push(payer.pubkey());
        deployment.observers.push(key.address().into());
        let world = Self {
            sandbox: Arc::new(sandbox),
            deployment,
            payer,
            observer: Observer::new(key, "did:web:observer.example").unwrap(),
            scratch: scratch(),
        };
        world
            .client()
            .initialize(&world.payer, world.payer.pubkey(), &SendOptions::sending())
            .unwrap();
        world
    }

    /// The same chain and files, from here on independent.
    pub fn fork(&self) -> Self {
        let scratch = scratch();
        copy(self.scratch.path().to_owned(), scratch.path().to_owned());
        Self {
            sandbox: Arc::new(self.sandbox.snapshot()),
            deployment: self.deployment.clone(),
            payer: self.payer.insecure_clone(),
            observer: self.observer.clone(),
            scratch,
        }
    }

    /// Another copy of the files, on the same chain.
    pub fn twin(&self) -> Self {
        Self {
            sandbox: self.sandbox.clone(),
            ..self.fork()
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn work(&self) -> PathBuf {
        self.path("work")
    }

    pub fn folder(&self, day: Day) -> DayFolder {
        DayFolder::new(&self.work(), day)
    }

    pub fn client(&self) -> Client {
        self.client_with(Faulty::new(self.sandbox.clone(), Plan::default()))
    }

    pub fn client_with(&self, node: Faulty) -> Client {
        Client(Connection::new(
            node.into_cluster(),
            self.deployment.clone(),
        ))
    }

    pub fn keys(&self) -> Keys<'_> {
        Keys::new(Some(&self.payer), None)
    }

    pub fn write_input(&self, day: Day, count: usize) -> PathBuf {
        let path = self.path(&format!("{day}.jsonl"));
        let rows: String = (0..count)
            .map(|n| format!("{}\n", observation(day, n)))
            .collect();
        fs::write(&path, rows).unwrap();
        path
    }

    pub fn build(&self, day: Day, count: usize) -> Summary {
        let options = BuildOptions {
            observer: Some(self.observer.clone()),
            ..BuildOptions::default()
        };
        let input = self.write_input(day, count);
        crate::build(&input, &self.work(), day, &self.deployment, &options)
            .unwrap()
            .summary
    }

    /// Builds, anchors and publishes a day.
    pub fn publish_day(&self, day: Day, count: usize) {
        self.build(day, count);
        self.client()
            .anchor(&self.work(), self.keys(), &sending())
            .unwrap();
        self.publish();
    }

    pub fn publish(&self) {
        crate::publish(
            &self.work(),
            &self.path("public"),
            &self.deployment,
            &Default::default(),
        )
        .unwrap();
    }

    pub fn records(&self, day: Day) -> Vec<Record> {
        let folder = self.folder(day);
        folder
            .ids()
            .unwrap()
            .into_iter()
            .map(|id| folder.item(id).unwrap().leaf.record().unwrap().clone())
            .collect()
    }

    /// Signs as the existing scripts do, with no compute budget.
    pub fn sign(&self, payer: &Keypair, instructions: &[Instruction]) -> Signed {
        self.sandbox.pause(std::time::Duration::from_millis(1));
        let (blockhash, last_valid_height) = self.sandbox.blockhash();
        let intent = Intent {
            fee_payer: payer.pubkey(),
            instructions: instructions.to_vec(),
            creates: None,
            gives: 0,
        };
        let mut transaction = intent.bare();
        transaction.message.set_recent_blockhash(blockhash);
        transaction.signatures = vec![payer.sign_message(&transaction.message.serialize())];
        Signed {
            transaction,
            last_valid_height,
        }
    }

    pub fn memo(&self, summary: &Summary) -> Instruction {
        memo_instruction(&memo::text(&self.deployment.target(), summary))
    }

    pub fn land(&self, signed: &Signed) -> Signature {
        self.sandbox.send(&signed.transaction).unwrap();
        signed.signature()
    }

    /// The payer's successful memos for `day`, read without the code under test.
    pub fn memos(&self, day: Day) -> Vec<Signature> {
        let history = self.sandbox.history(&self.payer.pubkey(), None);
        let is_ours = |signature| {
            self.sandbox.transaction(signature).unwrap().fee_payer() == self.payer.pubkey()
        };
        let needle = format!("day={day} ");
        history
            .iter()
            .filter(|entry| {
                entry.succeeded
                    && entry
                        .memo
                        .as_ref()
                        .is_some_and(|memo| memo.contains(&needle))
            })
            .filter(|entry| is_ours(&entry.signature))
            .map(|entry| entry.signature)
            .collect()
    }
}

pub(crate) fn days_ago(days: i32) -> Day {
    utc_today().offset(-days).unwrap()
}

pub(crate) fn sending() -> AnchorOptions {
    AnchorOptions {
        sending: SendOptions::sending(),
        ..AnchorOptions::default()
    }
}

pub(crate) fn observation(day: Day, n: usize) -> Value {
    json!({
        "time": format!("{day}T12:00:{n:02}Z"),
        "url": "https://seller.example/data",
        "payment": {
            "network": "demo:made-up", "transaction": format!("payment-{day}-{n}"),
            "payer": "buyer", "payTo": "seller", "asset": "token",
            "amount": "1000", "decimals": 6, "assetSymbol": "TEST",
        },
        "response": { "status": 200, "body": "ok" },
    })
}

/// The folder is in memory where the system offers that, since these tests sync to disk all the
/// time.
fn scratch() -> TempDir {
    TempDir::new_in("/dev/shm")
        .or_else(|_| TempDir::new())
        .unwrap()
}

fn copy(from: PathBuf, to: PathBuf) {
    if from.is_dir() {
        fs::create_dir_all(&to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            copy(entry.path(), to.join(entry.file_name()));
        }
    } else {
        fs::copy(from, to).unwrap();
    }
}
