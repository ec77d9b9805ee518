//! Checking on one core against bare signature recovery, and a history from a host that is far away.

use std::{fs, thread, time::Duration};

use crate::{
    ROUNDS, SPEED_RECORDS, bare_recovery, median,
    publisher::{DAY, Publisher, STEPS},
    server::serve,
};

const FILES: usize = 10_000;
const PURCHASES: usize = 120;
const LATENCY: Duration = Duration::from_millis(50);

/// The `builds` are commands with their names. They take turns with each other and with their rival.
pub fn costs(builds: &[(&str, &str)]) {
    let (packed, files) = (
        published(Publisher::new(SPEED_RECORDS), true),
        published(Publisher::new(FILES), false),
    );
    let few = Publisher::new(PURCHASES);
    let rows = fs::read_to_string(few.path("input.jsonl")).unwrap();
    let rows = rows.replace("https://api.", "https://one.example/");
    fs::write(few.path("input.jsonl"), rows).unwrap();
    let few = published(few, false);
    let folder = few.path("public");
    let (host, _sizes) = serve(move |path, _| {
        thread::sleep(LATENCY);
        fs::read(folder.join(&path[1..])).ok()
    });
    let history = format!("find --seller one.example --in {host} --offline");
    let verify = format!(
        "verify --offline {}",
        Vec::from_iter((1..=FILES).map(file)).join(" ")
    );

    let mut recoveries = Vec::new();
    let mut rounds = vec![[const { Vec::new() }; 3]; builds.len()];
    for _ in 0..ROUNDS {
        recoveries.push(bare_recovery(1));
        for ((_, command), [audits, verifies, histories]) in builds.iter().zip(&mut rounds) {
            let audit = packed.run_with(command, "audit public --offline", 1);
            audits.push(SPEED_RECORDS as f64 / audit.seconds);
            verifies.push(FILES as f64 / files.run_with(command, &verify, 1).seconds);
            histories.push(few.run_with(command, &history, 2).seconds);
        }
    }
    let recovery = median(recoveries);
    println!("Bare libsecp256k1 recovery makes {recovery:.0} a second.\n");
    println!("| Build | `audit --offline` | `verify --offline` | A history |\n|---|---|---|---|");
    for ((name, _), figures) in builds.iter().zip(rounds) {
        let [audit, verify, history] = figures.map(median);
        let [audit, verify] =
            [audit, verify].map(|rate| format!("{rate:.0}, {:.0}%", 100.0 * rate / recovery));
        println!("| {name} | {audit} | {verify} | {history:.2} s |");
    }
}

fn file(sequence: usize) -> String {
    format!("public/{DAY}/obs_{DAY}_{sequence:06}.json")
}

fn published(publisher: Publisher, is_packed: bool) -> Publisher {
    for (_, arguments) in &STEPS[..3] {
        publisher.run(
            &arguments.replace(" --packed", if is_packed { " --packed" } else { "" }),
            2,
        );
    }
    publisher
}
