//! Made-up purchases from sellers that do not exist.

use std::{fs, path::Path};

use anyhow::Result;
use observation_roots_sdk::{
    BuildOptions, Day, Deployment, Observer, ObserverKey, Record, RecordId, VerdictCode, build,
    write_keypair,
};
use serde_json::{Value, json};
use solana_keypair::Keypair;

/// Each day's answers. The third is the one that the demo tampers with.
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

/// Writes `payer.json` and `observer.key`.
pub fn write_keys(folder: &Path) -> Result<Observer> {
    write_keypair(folder.join("payer.json"), &Keypair::new())?;
    let key = ObserverKey::generate();
    key.write(folder.join("observer.key"))?;
    Ok(Observer::new(key, "did:web:observer.example#demo")?)
}

/// Builds the days in `work`, and returns the id of a NOT_DELIVERED record of the last.
pub fn build_days(folder: &Path, days: &[Day], observer: Observer) -> Result<RecordId> {
    let deployment = Deployment::read(folder.join("deployment.json"))?;
    let mut options = BuildOptions::default();
    options.observer = Some(observer);
    fs::create_dir(folder.join("input"))?;
    let mut failure = None;
    for &day in days {
        let input = folder.join(format!("input/{day}.jsonl"));
        let rows: Vec<_> = (0..ANSWERS.len())
            .map(|n| format!("{}\n", observation(day, n)))
            .collect();
        fs::write(&input, rows.concat())?;
        let built = build(&input, &folder.join("work"), day, &deployment, &options)?;
        failure = Some(RecordId {
            kind: deployment.kind,
            day,
            sequence: built.summary.sequence_range[0] + 2,
        });
    }
    Ok(failure.expect("the demo has days"))
}

/// What a seller might try: the same record, made to say that it delivered.
pub fn tamper(genuine: &Path, forged: &Path) -> Result<()> {
    let mut record = Record::read(genuine)?;
    record.verdict.code = VerdictCode::Delivered;
    record.verdict.checks.http_status = Some(200);
    record.response.status = Some(200);
    Ok(fs::write(forged, record.to_bytes())?)
}

pub fn observation(day: Day, n: usize) -> Value {
    let (url, status, body) = ANSWERS[n];
    json!({
        "time": format!("{day}T09:0{n}:00Z"),
        "url": url,
        "method": "GET",
        "payment": {
            "network": "demo:made-up",
            "transaction": format!("payment-{day}-{n}"),
            "payer": "demo-buyer",
            "payTo": format!("demo-seller-{n}"),
            "asset": "demo-dollar",
            "amount": "1000",
            "decimals": 6,
            "assetSymbol": "DEMO",
        },
        "response": { "status": status, "body": body },
    })
}
