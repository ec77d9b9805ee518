//! Purchases from sellers that do not exist.

use std::{fs, path::Path};

use anyhow::Result;
use jiff::Timestamp;
use observation_roots_sdk::{
    BuildOptions, Day, EthAddress, Job, ObserverKey, Pubkey, ReadFile, Record, RecordId, Signer,
    VerdictCode, WriteFile, build, create_sandbox, utc_today, write_keypair,
};
use serde_json::{Value, json};
use solana_keypair::Keypair;

use super::token::Token;
use crate::context::DEFAULT_CONFIG;

/// The answer that fails, and that the demo tampers with.
const FAILING: usize = 2;
/// Each day's answers.
const ANSWERS: [(&str, u16, &str); 5] = [
    (
        "https://weather.example/forecast?city=Lisbon",
        200,
        r#"{"high":21}"#,
    ),
    ("https://rates.example/v1/eur", 200, r#"{"usd":1.09}"#),
    (
        "https://news.example/headlines",
        503,
        "upstream unavailable",
    ),
    (
        "https://maps.example/geocode?q=Kyoto",
        200,
        r#"{"lat":35.01}"#,
    ),
    ("https://rates.example/v1/jpy", 200, r#"{"usd":0.0066}"#),
];

/// Writes the job's keys and config, starts a sandbox, and returns the observer's address.
pub fn set_up(folder: &Path, first_day: Day, buyer: Pubkey) -> Result<EthAddress> {
    let payer = Keypair::new();
    write_keypair(folder.join("payer.json"), &payer)?;
    create_sandbox(&folder.join("chain"), payer.pubkey(), &[buyer])?;
    let key = ObserverKey::generate();
    key.write(folder.join("observer.key"))?;
    let config = include_str!("config.toml").replace("{first_day}", &first_day.to_string());
    fs::write(folder.join(DEFAULT_CONFIG), config)?;
    Ok(key.address())
}

/// Makes each day's purchases, writes their rows and signs them. It adds a refund, a payment that has no
/// row, and two failures of today. Returns the id of a NOT_DELIVERED record of the last day.
pub fn buy_and_sign(folder: &Path, days: &[Day], buyer: &Keypair) -> Result<RecordId> {
    let job = Job::read(folder.join(DEFAULT_CONFIG))?;
    let token = Token::issue(
        &folder.join("chain"),
        job.deployment.network(),
        buyer,
        days[0].start(),
    )?;
    let sellers = ANSWERS.map(|_| Keypair::new());
    let mut options = BuildOptions::default();
    options.observer = job.observer().cloned();
    fs::create_dir(folder.join("input"))?;
    let mut failure = None;
    for &day in days {
        let mut rows = String::new();
        for (n, seller) in sellers.iter().enumerate() {
            let payment = token.pay(seller.pubkey(), time_of(day, n))?;
            rows += &format!("{}\n", observation(day, n, payment));
        }
        let input = folder.join(format!("input/{day}.jsonl"));
        fs::write(&input, rows)?;
        let built = build(&input, &folder.join("work"), day, &job.deployment, &options)?;
        failure = Some(RecordId {
            kind: job.deployment.kind,
            day,
            sequence: built.summary.sequence_range[0] + FAILING as u64,
        });
    }
    let last = *days.last().expect("the demo has days");
    token.transfer(&sellers[FAILING], buyer.pubkey(), time_of(last, 60))?;
    token.transfer(buyer, Keypair::new().pubkey(), time_of(last, 120))?;
    fail_today(folder, &token, sellers[FAILING].pubkey())?;
    Ok(failure.expect("the demo has days"))
}

/// A call that has just failed, and its retry. Neither has a record yet.
fn fail_today(folder: &Path, token: &Token, seller: Pubkey) -> Result<()> {
    let today = utc_today();
    let mut rows = String::new();
    for ago in [2, 1] {
        let time = Timestamp::from_second((Timestamp::now().as_second() - ago).max(today.start()))?;
        let mut row = observation(today, FAILING, token.pay(seller, time.as_second())?);
        row["time"] = json!(time);
        rows += &format!("{row}\n");
    }
    Ok(fs::write(
        folder.join(format!("input/{today}.jsonl")),
        rows,
    )?)
}

/// What a seller might try: the same record, made to say that it delivered.
pub fn tamper(genuine: &Path, forged: &Path) -> Result<()> {
    let mut record = Record::read(genuine)?;
    record.verdict.code = VerdictCode::Delivered;
    record.verdict.checks.http_status = Some(200);
    record.response.status = Some(200);
    Ok(fs::write(forged, record.to_bytes())?)
}

fn time_of(day: Day, n: usize) -> i64 {
    day.start() + 9 * 3_600 + 60 * n as i64
}

pub fn observation(day: Day, n: usize, payment: Value) -> Value {
    let (url, status, body) = ANSWERS[n];
    json!({
        "time": Timestamp::from_second(time_of(day, n)).expect("a recent day"),
        "url": url,
        "method": "GET",
        "seller": url.split('/').nth(2),
        "payment": payment,
        "response": { "status": status, "body": body },
    })
}
