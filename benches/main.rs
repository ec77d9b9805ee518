//! `cargo bench` prints the timed figures of docs/performance.md. `cargo bench -- speed`, `verifying`, `wasm`,
//! `recorder`, `guard`, `books`, `scale`, `years`, `payments` or `watch` runs one part, and `days=N` one length of history.
//! `cargo bench -- against=FILE` instead compares this build with another build of the command,
//! and with `verifying` beside it does so in that part alone. Beside `wasm`, FILE is another package's `index.js`.

mod books;
mod job;
mod payments;
mod publisher;
mod recorder;
mod server;
mod verifying;
mod wasm;
mod watch;

use std::{hint::black_box, path::Path, process::Command, thread, time::Instant};

use secp256k1::{Message, SECP256K1, SecretKey};
use serde::{Deserialize, de::DeserializeOwned};

use self::publisher::{COMMAND, Publisher, STEPS};

const SPEED_RECORDS: usize = 20_000;
const ROUNDS: usize = 5;

/// Records a second.
#[derive(Clone, Copy, Default, Deserialize)]
struct Rates {
    audit: f64,
    build: f64,
}

fn main() {
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    if let Some(other) = named.iter().find_map(|word| word.strip_prefix("against=")) {
        if named.iter().any(|word| word == "verifying") {
            return verifying::costs(&[("The other build", other), ("This build", COMMAND)]);
        }
        if named.iter().any(|word| word == "wasm") {
            return wasm::package_and_page(&[("The other", other), ("This one", wasm::PACKAGE)]);
        }
        against(other);
        return job::large_day_against(other);
    }
    if let Some(days) = named.iter().find_map(|word| word.strip_prefix("days=")) {
        return job::years(&[days.parse().expect("a number of days")]);
    }
    let years = || job::years(&[100, 1_000, 3_650]);
    for (name, part) in [
        ("speed", speed as fn()),
        ("verifying", || verifying::costs(&[("This build", COMMAND)])),
        ("wasm", || {
            wasm::package_and_page(&[("This one", wasm::PACKAGE)])
        }),
        ("recorder", recorder::costs),
        ("guard", books::guard),
        ("books", books::costs),
        ("scale", scale),
        ("years", years),
        ("payments", payments::requests),
        ("watch", watch::costs),
    ] {
        if named.is_empty() || named.iter().any(|word| word == name) {
            part();
        }
    }
}

/// The rivals take turns, so that a slow spell of the machine falls on all of them.
fn speed() {
    let publisher = Publisher::new(SPEED_RECORDS);
    for (_, arguments) in STEPS {
        publisher.run(arguments, 2);
    }
    let rate =
        |arguments: &str, cores| SPEED_RECORDS as f64 / publisher.run(arguments, cores).seconds;
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|round| {
            let viem = viem(&publisher);
            let audit = "audit public --offline";
            let build = STEPS[0].1.replace("work", &format!("work-{round}"));
            [
                viem.audit,
                bare_recovery(1),
                bare_recovery(2),
                rate(audit, 1),
                rate(audit, 2),
                viem.build,
                rate(&build, 1),
            ]
        })
        .collect();
    let [
        viem_audit,
        recovery,
        recovery_on_two,
        audit,
        audit_on_two,
        viem_build,
        build,
    ] = std::array::from_fn(|column| median(rounds.iter().map(|round| round[column]).collect()));

    println!("| Work | Records a second | Against |\n|---|---|---|");
    println!("| audit in viem | {viem_audit:.0} | |");
    println!("| bare libsecp256k1 recovery, one core | {recovery:.0} | |");
    println!(
        "| bare libsecp256k1 recovery, two cores | {recovery_on_two:.0} | {:.2} times one core |",
        recovery_on_two / recovery
    );
    println!(
        "| `audit --offline`, one core | {audit:.0} | {:.1} times viem, {:.0}% of bare recovery |",
        audit / viem_audit,
        100.0 * audit / recovery
    );
    println!(
        "| `audit --offline`, two cores | {audit_on_two:.0} | {:.2} times one core |",
        audit_on_two / audit
    );
    println!("| build in viem | {viem_build:.0} | |");
    println!(
        "| `build --packed`, one core | {build:.0} | {:.1} times viem |\n",
        build / viem_build
    );
}

/// The two builds take turns on the same files.
fn against(other: &str) {
    let publisher = Publisher::new(SPEED_RECORDS);
    for (_, arguments) in STEPS {
        publisher.run(arguments, 2);
    }
    let mut folders = (0..).map(|number| format!("work-{number}"));
    println!("| Work | Cores | The other build | This build | Ratio |\n|---|---|---|---|---|");
    for (name, arguments) in [STEPS[0], ("audit", "audit public --offline")] {
        for cores in [1, 2] {
            let mut rate = |command| {
                let arguments = arguments.replace("work", &folders.next().unwrap());
                SPEED_RECORDS as f64 / publisher.run_with(command, &arguments, cores).seconds
            };
            let (theirs, ours) = (0..ROUNDS).map(|_| (rate(other), rate(COMMAND))).unzip();
            let [theirs, ours] = [theirs, ours].map(median);
            println!(
                "| `{name}` | {cores} | {theirs:.0} | {ours:.0} | {:.2} |",
                ours / theirs
            );
        }
    }
}

fn scale() {
    let [small, large] = [100_000, 1_000_000].map(|records| {
        let publisher = Publisher::new(records);
        STEPS.map(|(_, arguments)| publisher.run(arguments, 2))
    });
    println!("| Step | 100,000 records | 1,000,000 records | Times as long |\n|---|---|---|---|");
    for (((name, _), small), large) in STEPS.iter().zip(small).zip(large) {
        println!(
            "| `{name}` | {small} | {large} | {:.1} |",
            large.seconds / small.seconds
        );
    }
}

fn viem(publisher: &Publisher) -> Rates {
    typescript("benches/viem.mts", &[&publisher.first_chunk()])
}

/// Runs a script on files or folders, and reads the JSON that it prints.
fn typescript<T: DeserializeOwned>(script: &str, paths: &[&Path]) -> T {
    let output = Command::new("npx")
        .args(["--no-install", "tsx", script])
        .args(paths)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .output()
        .expect("Node.js is installed");
    assert!(
        output.status.success(),
        "run `npm ci && npm run build` first: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

/// On two cores it shows how much the machine has to give.
fn bare_recovery(cores: usize) -> f64 {
    let key = SecretKey::from_byte_array([7; 32]).unwrap();
    let signed: Vec<_> = (0..SPEED_RECORDS)
        .map(|_| Message::from_digest(std::array::from_fn(|_| fastrand::u8(..))))
        .map(|message| (message, SECP256K1.sign_ecdsa_recoverable(message, &key)))
        .collect();
    let start = Instant::now();
    thread::scope(|scope| {
        for share in signed.chunks(signed.len() / cores) {
            scope.spawn(move || {
                for (message, signature) in share {
                    black_box(SECP256K1.recover_ecdsa(*message, signature).unwrap());
                }
            });
        }
    });
    signed.len() as f64 / start.elapsed().as_secs_f64()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
