//! What the report, the check and the guard cost.

use serde::Deserialize;

use crate::{
    job::{RECORDS_A_DAY, days_ago},
    median,
    publisher::Publisher,
    typescript,
};

const ROUNDS: usize = 9;
const COMMANDS: [(&str, &str); 3] = [
    ("`report --offline`", "report --offline"),
    (
        "`check`, on the job's own purchases",
        "check https://api.seller-1.example/v1/market/summary",
    ),
    (
        "`check`, on its public folder",
        "check https://api.seller-1.example/v1/market/summary --in ../public --deployment ../deployment.json -u sandbox:../chain",
    ),
];

/// The two histories take turns, so that a slow spell of the machine falls on both.
pub fn costs() {
    let publishers = [100, 1_000].map(|length| {
        let publisher = Publisher::without_input();
        publisher.configure(days_ago(length), "on_empty = 'skip'");
        for day in (0..=length).map(days_ago) {
            publisher.write_purchases(&format!("input/{day}.jsonl"), day, RECORDS_A_DAY);
        }
        publisher.run("run --send", 2);
        publisher
    });
    println!("| On 30 days | In a history of 100 | Of 1,000 | Ratio |\n|---|---|---|---|");
    for (name, arguments) in COMMANDS {
        // A stranger has no config, and the folder of the input has none.
        let folder = if arguments.contains("--in") {
            "input"
        } else {
            "."
        };
        let round = |_| {
            publishers
                .each_ref()
                .map(|publisher| publisher.ask_in(folder, arguments).seconds)
        };
        let rounds = Vec::from_iter((0..ROUNDS).map(round));
        let [short, long] =
            [0, 1].map(|which| median(rounds.iter().map(|round| round[which]).collect()));
        println!(
            "| {name} | {short:.2} s | {long:.2} s | {:.2} |",
            long / short
        );
    }
    println!();
}

/// Medians and 99th percentiles, in milliseconds.
#[derive(Deserialize)]
struct GuardCosts {
    recorded: [f64; 2],
    guarded: [f64; 2],
}

pub fn guard() {
    let GuardCosts { recorded, guarded } = typescript("benches/guard.mts", &[]);
    println!("| The guard | Median | 99th percentile |\n|---|---|---|");
    for (name, [median, slow]) in [
        ("a recorded purchase without it", recorded),
        ("with it", guarded),
    ] {
        println!("| {name} | {median:.2} ms | {slow:.2} ms |");
    }
    println!("| what it adds | {:.2} ms | |\n", guarded[0] - recorded[0]);
}
