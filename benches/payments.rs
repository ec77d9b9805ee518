//! How many requests a day of purchases on Base takes. The node is a stand-in with Base's pace and limit.

use std::{collections::BTreeMap, fs};

use jiff::Timestamp;
use observation_roots_sdk::Day;
use serde_json::{Value, json};

use crate::{job::days_ago, publisher::Publisher, server::serve};

const PURCHASES: i64 = 10_000;
const SECONDS_A_BLOCK: i64 = 2;
const USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const PAYER: i64 = 0xb0b;
const TRANSFER: &str = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const NONCE_USED: &str = "0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5";

/// A purchase has its number as its nonce and as its transaction.
#[derive(Clone, Copy)]
struct Purchase {
    number: i64,
    time: i64,
}

impl Purchase {
    fn all(day: Day) -> impl Iterator<Item = Self> {
        (1..=PURCHASES).map(move |number| Self {
            number,
            time: day.start() + number * 86_399 / PURCHASES,
        })
    }

    fn is_paid(self) -> bool {
        self.number % 50 != 0
    }

    /// One call in 25 is cut, and half of those were paid.
    fn is_answered(self) -> bool {
        self.number % 25 != 0
    }

    fn payee(self) -> i64 {
        0x05e1_1000 + self.number % 500
    }

    fn block(self) -> i64 {
        self.time / SECONDS_A_BLOCK + 1
    }

    fn logs(self) -> [Value; 2] {
        [
            (NONCE_USED, self.number, "0x".to_owned()),
            (TRANSFER, self.payee(), word(1_000)),
        ]
        .map(|(event, second, data)| {
            json!({
                "address": USDC, "topics": [event, word(PAYER), word(second)], "data": data,
                "transactionHash": word(self.number), "blockNumber": format!("{:#x}", self.block()),
            })
        })
    }

    fn lines(self, is_recorded: bool) -> Vec<Value> {
        let (payer, payee) = (format!("{PAYER:#042x}"), format!("{:#042x}", self.payee()));
        let time = Timestamp::from_second(self.time).unwrap().to_string();
        let url = format!("https://seller-{}.example/data", self.payee());
        let accepted = json!({"scheme": "exact", "network": "base", "asset": USDC, "payTo": payee, "amount": "1000"});
        let settlement = self.is_answered().then(|| json!({"success": true, "network": "base", "payer": payer, "transaction": word(self.number)}));
        let status = self.is_answered().then_some(200);
        if !is_recorded {
            let x402 = json!({"accepted": accepted, "payer": payer, "settlement": settlement});
            return vec![
                json!({"time": time, "url": url, "x402": x402, "response": {"status": status}}),
            ];
        }
        let authorization = json!({
            "from": payer, "to": payee, "value": "1000", "nonce": word(self.number),
            "validAfter": (self.time - 600).to_string(), "validBefore": (self.time + 300).to_string(),
        });
        let x402 =
            json!({"accepted": accepted, "payment": {"payload": {"authorization": authorization}}});
        let id = self.number.to_string();
        let attempt = json!({"type": "x402-attempt", "id": id, "time": time, "version": 1, "url": url, "x402": x402});
        let answer = status.map(|status| json!({"type": "x402-answer", "id": id, "time": time, "status": status, "settlement": settlement}));
        let ending = if self.is_answered() {
            "complete"
        } else {
            "cut"
        };
        let end = json!({"type": "x402-end", "id": id, "time": time, "ending": ending});
        [Some(attempt), answer, Some(end)]
            .into_iter()
            .flatten()
            .collect()
    }
}

pub fn requests() {
    println!("| Most blocks in a search | A recording | Rows |\n|---|---|---|");
    for most_blocks in [2_000, 500, 10] {
        let [recording, rows] = [true, false].map(|is_recorded| measure(is_recorded, most_blocks));
        println!("| {most_blocks} | {recording} | {rows} |");
    }
}

fn measure(is_recorded: bool, most_blocks: i64) -> String {
    let day = days_ago(2);
    let paid = Vec::from_iter(Purchase::all(day).filter(|purchase| purchase.is_paid()));
    let due = paid.len();
    let by_block = BTreeMap::from_iter(
        paid.into_iter()
            .map(|purchase| (purchase.block(), purchase)),
    );
    let (url, served) = serve(move |_, body| {
        let call = serde_json::from_slice(body).ok()?;
        Some(
            answer(&call, &by_block, most_blocks)
                .to_string()
                .into_bytes(),
        )
    });
    let publisher = Publisher::without_input();
    publisher.configure(
        day,
        &format!("on_empty = 'skip'\npayment_rpcs = {{ base = '{url}' }}"),
    );
    let lines = Purchase::all(day).flat_map(|purchase| purchase.lines(is_recorded));
    fs::write(
        publisher.path(&format!("input/{day}.jsonl")),
        String::from_iter(lines.map(|line| format!("{line}\n"))),
    )
    .unwrap();

    let usage = publisher.run("run --send", 2);
    let index: Value =
        serde_json::from_slice(&fs::read(publisher.path("public/index.json")).unwrap()).unwrap();
    assert_eq!(index["days"][0]["inRoot"], due);
    format!(
        "{} requests, {:.1} s",
        served.try_iter().count(),
        usage.cpu_seconds
    )
}

fn answer(call: &Value, paid: &BTreeMap<i64, Purchase>, most_blocks: i64) -> Value {
    let first = &call["params"][0];
    let number = |text: &Value| i64::from_str_radix(text.as_str()?.strip_prefix("0x")?, 16).ok();
    let result = match call["method"].as_str().unwrap() {
        "eth_chainId" => json!("0x2105"),
        "eth_getBlockByNumber" => {
            let block = number(first).unwrap_or(days_ago(0).start() / SECONDS_A_BLOCK);
            json!({"number": format!("{block:#x}"), "hash": word(block), "timestamp": format!("{:#x}", block * SECONDS_A_BLOCK)})
        }
        "eth_getLogs" => {
            let [from, to] = ["fromBlock", "toBlock"].map(|end| number(&first[end]).unwrap());
            if to - from >= most_blocks {
                return json!({"error": {"code": -32614, "message": "too many blocks"}});
            }
            paid.range(from..=to)
                .flat_map(|(_, purchase)| purchase.logs())
                .collect()
        }
        "eth_getTransactionReceipt" => {
            let found = paid
                .values()
                .find(|purchase| Some(purchase.number) == number(first));
            json!(found.map(|purchase| json!({
                "transactionHash": first, "status": "0x1", "logs": purchase.logs(),
                "blockNumber": format!("{:#x}", purchase.block()), "blockHash": word(purchase.block()),
            })))
        }
        "eth_call" => {
            let data = first["data"].as_str().unwrap();
            let nonce = i64::from_str_radix(&data[data.len() - 64..], 16).unwrap();
            word(
                paid.values()
                    .any(|purchase| purchase.number == nonce)
                    .into(),
            )
            .into()
        }
        other => panic!("the stand-in has no answer to {other}"),
    };
    json!({"result": result})
}

fn word(number: i64) -> String {
    format!("{number:#066x}")
}
