//! The copy of each root on Tempo, as anvil runs that chain with its own tokens.

use std::{
    process::{Child, Stdio},
    sync::{Arc, Mutex, mpsc},
};

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use crate::support::{
    anvil::{Anvil, PATH_USD, TEMPO_BANK, USDC_E, calldata, seconds_ago, words},
    node::{Node, Reply, forward},
    publisher::{Publisher, days_ago, observation, record},
    shell::Shell,
};

const WITH_MEMO: &str = "0x57bc7354aa85aed339e000bccffabbc529466af35f0772c8f8ee1145927de7f0";

fn fund(tempo: &Anvil, wallet: &str) {
    let transfer = calldata("transfer(address,uint256)", &[wallet, "ffffffff"]);
    assert_eq!(
        tempo.send(TEMPO_BANK, Some(USDC_E), &transfer)["status"],
        "0x1"
    );
}

/// A job that has a purchase on each of `days`, and a funded key for Tempo.
fn job_on(tempo: &Anvil, node: &str, days: &[Day]) -> Publisher {
    let job = Publisher::in_sandbox();
    let sender = job
        .run("keygen --out tempo.key")
        .exits(0)
        .stdout
        .trim()
        .to_owned();
    fund(tempo, &sender);
    job.edit("deployment.json", |file| {
        file["tempoSender"] = sender.into()
    });
    job.configure(days[0], &format!("on_empty = 'skip'\ntempo_key = 'tempo.key'\npayment_rpcs = {{ 'eip155:4217' = '{node}' }}"));
    days.iter()
        .for_each(|&day| job.write_input(day, [observation(day, 0)]));
    job
}

/// The chain has one copy of each day's root, and the index names it.
#[track_caller]
fn has_each_once(tempo: &Anvil, job: &Shell) {
    let logs = tempo.call(
        "eth_getLogs",
        json!([{"fromBlock": "0x0", "topics": [WITH_MEMO]}]),
    );
    let mut copies = Vec::from_iter(
        logs.as_array()
            .unwrap()
            .iter()
            .map(|log| json!([log["topics"][3], log["transactionHash"]]).to_string()),
    );
    let index = job.json("public/index.json");
    let mut named = Vec::from_iter(
        index["days"]
            .as_array()
            .unwrap()
            .iter()
            .map(|day| json!([day["root"], day["tempoAnchor"]["tx"]]).to_string()),
    );
    copies.sort();
    named.sort();
    assert_eq!(copies, named);
}

#[test]
#[ignore = "needs `npm ci`"]
fn the_tempo_anchor_carries_the_root_from_the_sender_after_the_day() {
    let publisher = Publisher::in_sandbox();
    let (day, tempo) = (days_ago(1), Anvil::tempo(seconds_ago(3 * 86_400)));
    let sender = "0xAaAaAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1";
    fund(&tempo, sender);
    publisher.publish_day(day, 1);
    publisher.edit("deployment.json", |file| {
        file["tempoSender"] = sender.into();
        file["paymentRpcs"] = json!({"eip155:4217": tempo.url});
    });
    let root = publisher.json("public/index.json")["days"][0]["root"]
        .as_str()
        .unwrap()
        .to_owned();
    let send = |from, token, memo| {
        let transfer = calldata(
            "transferWithMemo(address,uint256,bytes32)",
            &[&publisher.observer, "1", memo],
        );
        tempo.send(from, Some(token), &transfer)
    };
    let early = send(sender, USDC_E, &root);
    tempo.call("evm_setNextBlockTimestamp", json!([seconds_ago(0)]));
    let verify = || publisher.ask(&format!("verify public/{} --json", record(day, 1)));
    verify().exits(0).finds("tempo", "skipped");
    tempo.send(
        TEMPO_BANK,
        Some(PATH_USD),
        &(calldata("transfer(address,uint256)", &[]) + &words(&[sender, "ffffffff"])),
    );

    for (receipt, block_error, holds) in [
        (send(sender, USDC_E, &root), 0, true),
        (send(sender, USDC_E, &root), 1, false),
        (early, 0, false),
        (send(TEMPO_BANK, USDC_E, &root), 0, false),
        (send(sender, PATH_USD, &root), 0, false),
        (send(sender, USDC_E, WITH_MEMO), 0, false),
    ] {
        assert_eq!(receipt["status"], "0x1");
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

#[test]
#[ignore = "needs `npm ci`"]
fn tempo_holds_nothing_back_and_its_missed_days_are_made_up() {
    let tempo = Anvil::tempo(seconds_ago(0));
    let job = job_on(&tempo, "http://127.0.0.1:1", &[3, 2, 1].map(days_ago));
    job.append("observation-roots.toml", "notify = '/bin/cat >>alerts'");
    job.run("run --send --rpc-timeout 1")
        .exits(0)
        .says("the copy on Tempo is still due for 3 days");
    assert!(
        job.read("alerts").contains("Tempo")
            && job
                .path(format!("public/{}", record(days_ago(1), 3)))
                .exists()
    );
    job.run("status")
        .exits(3)
        .says("its copy on Tempo is to be sent");

    job.write(
        "observation-roots.toml",
        job.read("observation-roots.toml")
            .replace("http://127.0.0.1:1", &tempo.url),
    );
    let file = job.read("deployment.json");
    job.edit("deployment.json", |file| {
        file["tempoSender"] = TEMPO_BANK.into()
    });
    job.run("run --send")
        .exits(0)
        .says("has to name the key's address");
    job.write("deployment.json", file);
    job.run("run --send").exits(0).omits("warning");
    has_each_once(&tempo, &job);
    job.run("status").exits(0);
    job.run(&format!("verify public/{} --json", record(days_ago(2), 2)))
        .exits(0)
        .finds("tempo", "passed");
    let as_a_stranger = format!(
        "audit public --deployment public/deployment.json -u sandbox:chain --payment-rpc eip155:4217={}",
        tempo.url
    );
    job.run(&as_a_stranger).exits(0).omits("tempo");

    job.remove("work");
    job.remove("public");
    job.run("run --send").exits(0);
    has_each_once(&tempo, &job);
}

/// Which call to Tempo the job is killed at, and whether the node still gets it.
type Ambush = Option<(usize, bool, mpsc::Sender<()>)>;

/// Each write is between two calls, so a kill on both sides of every call also falls before and after every write.
#[test]
#[ignore = "needs `npm ci`"]
fn killed_at_every_call_and_with_its_journal_lost_no_day_has_two() {
    let tempo = Anvil::tempo(seconds_ago(0));
    let ambush = Arc::new(Mutex::<Ambush>::new(None));
    let (url, shared) = (tempo.url.clone(), ambush.clone());
    let node = Node::start(move |call| {
        let answer = || Reply::body(forward(&url, &call.body).unwrap_or(Value::Null).to_string());
        let sprung = shared.lock().unwrap().take_if(|(calls_left, ..)| {
            calls_left
                .checked_sub(1)
                .map(|left| *calls_left = left)
                .is_none()
        });
        let Some((_, gets_through, kill)) = sprung else {
            return answer();
        };
        gets_through.then(answer);
        kill.send(()).unwrap();
        Reply::silence()
    });
    let day = days_ago(1);
    let start = job_on(&tempo, &node.url, &[day]);
    let mut kills = 0;
    'calls: for call in 0.. {
        for (gets_through, is_mined_late, loses_folder) in [
            (false, false, false),
            (true, false, false),
            (true, false, true),
            (true, true, true),
        ] {
            let (job, snapshot) = (start.fork(), tempo.call("evm_snapshot", json!([])));
            tempo.call("evm_setAutomine", json!([!is_mined_late]));
            let (kill, is_due) = mpsc::channel();
            *ambush.lock().unwrap() = Some((call, gets_through, kill));
            let doomed = job
                .command("run --send")
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            if !kill_when(doomed, &is_due) {
                break 'calls;
            }
            kills += 1;
            if loses_folder {
                job.remove("work");
            }
            if is_mined_late {
                // The first transaction still waits while a second, at another price, is signed and sent.
                tempo.call("anvil_setNextBlockBaseFeePerGas", json!(["0x300000000"]));
                job.run("run --send --rpc-timeout 1").exits(0);
                tempo.call("evm_setAutomine", json!([true]));
                tempo.call("anvil_mine", json!([2]));
            }
            job.run("run --send").exits(0);
            has_each_once(&tempo, &job);
            tempo.call("anvil_dropAllTransactions", json!([]));
            tempo.call("evm_revert", json!([snapshot]));
        }
    }
    assert!(kills >= 28, "{kills}");
}

/// Says whether it had to be killed.
fn kill_when(mut child: Child, is_due: &mpsc::Receiver<()>) -> bool {
    while is_due
        .recv_timeout(std::time::Duration::from_millis(20))
        .is_err()
    {
        if child.try_wait().unwrap().is_some() {
            return false;
        }
    }
    child.kill().unwrap();
    child.wait().is_ok()
}
