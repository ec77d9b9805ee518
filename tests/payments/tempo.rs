//! The Tempo anchor, against a local EVM node with that chain's id. Tempo's tokens are built into
//! its node, so a stand-in logs their events.

use serde_json::json;

use crate::support::{
    anvil::{Anvil, seconds_ago},
    publisher::{Publisher, days_ago, record},
};

const TRANSFER: &str = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const WITH_MEMO: &str = "0x57bc7354aa85aed339e000bccffabbc529466af35f0772c8f8ee1145927de7f0";
const TOKEN: &str = "0x20c000000000000000000000b9537d11c60e8b50";
const PAYER: &str = "0xAaAaAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1";
const OTHER: &str = "0xccccccccccccccccccccccccccccccccccccccc3";

#[test]
#[ignore = "needs `npm ci`"]
fn the_tempo_anchor_carries_the_root_from_the_sender_after_the_day() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let tempo = Anvil::start(4217, seconds_ago(3 * 86_400));
    publisher.publish_day(day, 1);
    publisher.edit("deployment.json", |file| {
        file["tempoSender"] = PAYER.into();
        file["paymentRpcs"] = json!({"eip155:4217": tempo.url});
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
        // A wrong anchor is the index's fault, and says nothing about the record.
        verify().finds("tempo", if holds { "passed" } else { "unknown" });
        let audit = publisher.ask("audit public --json");
        match holds {
            true => audit.exits(0).omits("tempo-invalid"),
            false => audit.exits(1).reports("tempo-invalid", day),
        };
    }
}
