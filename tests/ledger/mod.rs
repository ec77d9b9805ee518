//! The records are the payments: nothing unpaid is signed, and nothing paid is lost.

mod answers;
mod assets;
mod base;
mod books;
mod calls;
mod late;
mod month;
mod permits;
mod providers;
mod rivals;
mod rows;
mod settlements;
mod solana;
mod tricks;

use observation_roots_sdk::Day;
use serde_json::Value;

use self::{base::Base, calls::Call};
use crate::support::{
    publisher::{Publisher, days_ago},
    shell::Shell,
};

const FORGIVING: &str = "on_empty = 'skip'\non_bad_row = 'set-aside'";

/// A chain on which one buyer pays, and whose clock the test sets.
trait Chain {
    fn network(&self) -> String;
    fn url(&self) -> &str;
    /// The buyer signs a payment to a seller, and nothing moves yet.
    fn sign(&mut self, seller: usize, time: i64) -> Signed;
    /// The seller takes the money. Returns the transaction.
    fn collect(&mut self, payment: &Signed, time: i64) -> String;
    /// Somebody else pays that seller the same.
    fn payment_of_a_stranger(&mut self, seller: usize, time: i64) -> String;
    /// That seller sends the price back.
    fn refund(&mut self, seller: usize, time: i64) -> String;
    /// By how much the buyer's balance has fallen.
    fn outflow(&self) -> u64;
    fn invented_transaction(&self, rng: &mut fastrand::Rng) -> String;
    /// Makes all so far final, and lets what was not collected expire.
    fn pass_time_until(&mut self, time: i64);
    /// Each transaction in which money left the buyer's wallet, as the chain lists them.
    fn payments(&self) -> Vec<String>;
}

#[derive(Clone)]
struct Signed {
    payer: String,
    /// The entry of the seller's terms.
    accepted: Value,
    /// What a recorder keeps of the payment.
    payload: Value,
    /// What the seller sends to the chain.
    wire: Vec<u8>,
}

/// The day of the purchases, which leaves two more that have ended.
fn day() -> Day {
    days_ago(3)
}

fn noon() -> i64 {
    day().start() + 43_200
}

/// A job in a sandbox that asks `node` about payments on Base.
fn job_with(node: &str) -> Publisher {
    let publisher = Publisher::in_sandbox();
    publisher.configure(
        day(),
        &format!("{FORGIVING}\npayment_rpcs = {{ base = '{node}' }}"),
    );
    let config = publisher.read("observation-roots.toml");
    publisher.write(
        "observation-roots.toml",
        config.replace("{day}.jsonl", "{day}*"),
    );
    publisher
}

fn job_without_nodes(more: &str) -> Publisher {
    let job = Publisher::in_sandbox();
    job.configure(day(), &format!("{FORGIVING}\n{more}"));
    job
}

fn append(shell: &Shell, file: &str, lines: impl IntoIterator<Item = impl ToString>) {
    let before = std::fs::read_to_string(shell.path(file)).unwrap_or_default();
    let added = lines.into_iter().map(|line| line.to_string() + "\n");
    shell.write(file, before + &added.collect::<String>());
}

/// Writes a call as the recorder in `process` would.
fn record(shell: &Shell, process: &str, call: &Call) {
    append(
        shell,
        &format!("input/{}.{process}.jsonl", call.day()),
        call.events(),
    );
}

/// Runs the job on recorded calls, after all their payments have expired.
fn run_on(base: &mut Base, calls: &[Call]) -> (Publisher, Value) {
    base.pass_time_until(days_ago(0).start());
    let job = job_with(base.url());
    calls.iter().for_each(|call| record(&job, "a", call));
    let ledger = run(&job);
    (job, ledger)
}

/// The same on rows.
fn run_on_rows(base: &mut Base, rows: impl IntoIterator<Item = Value>) -> (Publisher, Value) {
    base.pass_time_until(days_ago(0).start());
    let job = job_with(base.url());
    job.write_input(day(), rows);
    let ledger = run(&job);
    (job, ledger)
}

/// Runs the job, and gives its ledger.
#[track_caller]
fn run(job: &Shell) -> Value {
    job.run("run --send --json").exits(0).json()["ledger"].take()
}

/// How many purchases are anchored, waiting, unpaid and unrecordable.
fn counts(ledger: &Value) -> [u64; 4] {
    ["anchored", "waiting", "unpaid", "unrecordable"].map(|state| ledger[state].as_u64().unwrap())
}

fn reason(ledger: &Value, position: usize) -> &str {
    ledger["entries"][position]["reason"].as_str().unwrap()
}

/// Every record in order, the withheld ones too.
fn records(job: &Shell) -> Vec<Value> {
    let files = job.files("work").into_iter();
    let records = files.filter(|(name, _)| name.starts_with("work/2") && name.contains("/obs_"));
    records
        .map(|(_, bytes)| serde_json::from_slice(&bytes).unwrap())
        .collect()
}

/// One field of every record, by JSON pointer.
fn each(job: &Shell, pointer: &str) -> Vec<String> {
    let text = |record: Value| {
        record
            .pointer(pointer)
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    };
    records(job).into_iter().map(text).collect()
}

fn verdicts(job: &Shell) -> Vec<String> {
    each(job, "/verdict/code")
}

fn transactions(job: &Shell) -> Vec<String> {
    each(job, "/payment/transaction")
}

/// Loses both folders, and has the job bring every record back.
#[track_caller]
fn comes_back(job: &Shell) {
    let before = records(job);
    job.remove("work");
    job.remove("public");
    run(job);
    assert_eq!(records(job), before);
}
