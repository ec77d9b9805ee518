//! Payments on Base and Tempo, and the Tempo anchor, against a local EVM node with their chain ids.

use serde_json::{Value, json};

use crate::support::{
    anvil::Anvil,
    publisher::{Publisher, days_ago, observation, record},
};

const TRANSFER: &str = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const WITH_MEMO: &str = "0x57bc7354aa85aed339e000bccffabbc529466af35f0772c8f8ee1145927de7f0";
const TOKEN: &str = "0x20c000000000000000000000b9537d11c60e8b50";
const PAYER: &str = "0xAaAaAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1";
const SELLER: &str = "0xbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb2";
const OTHER: &str = "0xccccccccccccccccccccccccccccccccccccccc3";

fn seconds_ago(seconds: i64) -> i64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 - seconds
}

#[test]
#[ignore = "needs `npm ci`"]
fn only_that_transfer_on_that_chain_and_day_is_the_payment() {
    for (chain_id, other_id) in [(8453, 4217), (4217, 8453)] {
        let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
        let chain = Anvil::start(chain_id, seconds_ago(5 * 86_400));
        let stale = chain.emit(PAYER, TOKEN, &[TRANSFER, PAYER, SELLER], 1000, true);
        chain.call("evm_setNextBlockTimestamp", json!([seconds_ago(86_400)]));
        let receipts = [
            chain.emit(PAYER, TOKEN, &[TRANSFER, PAYER, SELLER], 1000, true),
            stale,
            chain.emit(PAYER, TOKEN, &[TRANSFER, PAYER, SELLER], 1000, false),
            chain.emit(PAYER, TOKEN, &[TRANSFER, PAYER, SELLER], 999, true),
            chain.emit(PAYER, OTHER, &[TRANSFER, PAYER, SELLER], 1000, true),
            chain.emit(PAYER, TOKEN, &[TRANSFER, OTHER, SELLER], 1000, true),
            chain.emit(PAYER, TOKEN, &[TRANSFER, PAYER, OTHER], 1000, true),
            chain.emit(PAYER, TOKEN, &[WITH_MEMO, PAYER, SELLER], 1000, true),
            json!({"transactionHash": WITH_MEMO}),
        ];
        let row = |(n, receipt): (usize, &Value)| {
            let mut row = observation(day, n);
            let paid = [
                ("network", json!(format!("eip155:{chain_id}"))),
                ("transaction", receipt["transactionHash"].clone()),
            ];
            let parties = [("payer", PAYER), ("payTo", SELLER), ("asset", TOKEN)]
                .map(|(key, address)| (key, json!(address)));
            paid.into_iter()
                .chain(parties)
                .for_each(|(key, value)| row["payment"][key] = value);
            row
        };
        publisher.write_input(day, receipts.iter().enumerate().map(row));
        publisher.configure(day, "");
        publisher.run("run --send").exits(0);

        let node = |anvil: &Anvil| format!("--json --payment-rpc eip155:{chain_id}={}", anvil.url);
        let verify = |sequence, more: &str| {
            publisher.ask(&format!("verify public/{} {more}", record(day, sequence)))
        };
        verify(1, &node(&chain)).exits(0).finds("payment", "passed");
        for sequence in 2..=8 {
            verify(sequence, &node(&chain))
                .exits(1)
                .finds("payment", "failed");
        }
        verify(9, &node(&chain))
            .exits(4)
            .finds("payment", "unknown");
        verify(1, &node(&Anvil::start(other_id, 0)))
            .exits(4)
            .says("it is on chain");
        verify(1, "").exits(4).says("--payment-rpc");
        publisher
            .ask(&format!("audit public {}", node(&chain)))
            .exits(0);
        publisher
            .ask(&format!("audit public --payments {}", node(&chain)))
            .exits(1)
            .reports("payment-invalid", format!("obs_{day}_000004"));
    }
}

#[test]
#[ignore = "needs `npm ci`"]
fn the_tempo_anchor_carries_the_root_from_the_sender_after_the_day() {
    let (publisher, day, tempo) = (
        Publisher::in_sandbox(),
        days_ago(1),
        Anvil::start(4217, seconds_ago(3 * 86_400)),
    );
    publisher.publish_day(day, 1);
    publisher.edit("deployment.json", |file| {
        (file["tempoSender"], file["paymentRpcs"]) =
            (PAYER.into(), json!({"eip155:4217": tempo.url}));
    });
    let root = publisher.json("public/index.json")["days"][0]["root"]
        .as_str()
        .unwrap()
        .to_owned();
    let send = |from, memo| {
        tempo.emit(
            from,
            TOKEN,
            &[WITH_MEMO, PAYER, &publisher.observer, memo],
            1,
            true,
        )
    };
    let early = send(PAYER, &root);
    tempo.call("evm_setNextBlockTimestamp", json!([seconds_ago(0)]));
    let verify = || publisher.ask(&format!("verify public/{} --json", record(day, 1)));
    verify().exits(0).finds("tempo", "skipped");
    for (receipt, block_error, holds) in [
        (send(PAYER, &root), 0, true),
        (send(PAYER, &root), 1, false),
        (early, 0, false),
        (send(OTHER, &root), 0, false),
        (send(PAYER, TRANSFER), 0, false),
    ] {
        let block = u64::from_str_radix(&receipt["blockNumber"].as_str().unwrap()[2..], 16)
            .unwrap()
            + block_error;
        publisher.edit("public/index.json", |index| {
            index["days"][0]["tempoAnchor"] =
                json!({"tx": receipt["transactionHash"], "memo": root, "block": block})
        });
        verify().finds("tempo", if holds { "passed" } else { "failed" });
        publisher.ask("audit public").exits(i32::from(!holds));
    }
}
