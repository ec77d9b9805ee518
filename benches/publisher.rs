//! One day of made-up purchases in a sandbox, and the built command to time on it.

use std::{
    fmt,
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
    process::{Command, Stdio},
    time::Instant,
};

use observation_roots_sdk::ObserverKey;
use serde_json::{Value, json};
use tempfile::TempDir;
use wait4::Wait4;

pub const COMMAND: &str = env!("CARGO_BIN_EXE_observation-roots");
const DAY: &str = "2026-09-28";

pub const STEPS: [(&str, &str); 4] = [
    (
        "build",
        "build input.jsonl --dir work --day 2026-09-28 --packed --observer-key observer.key --observer-id did:web:observer.example#key-1",
    ),
    ("anchor", "anchor --dir work -k payer.json --send"),
    ("publish", "publish --dir work --out public"),
    ("audit", "audit public"),
];

pub struct Publisher(TempDir);

/// What the whole process took, from its start to its exit.
pub struct Usage {
    pub seconds: f64,
    peak_bytes: u64,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.1} s, {} MB",
            self.seconds,
            self.peak_bytes / 1_000_000
        )
    }
}

impl Publisher {
    pub fn new(purchases: usize) -> Self {
        let publisher = Self(TempDir::new().unwrap());
        let folder = publisher.0.path();
        let key = ObserverKey::generate();
        key.write(folder.join("observer.key")).unwrap();
        publisher.run("keygen --solana --out payer.json", 1);
        publisher.run(
            &format!(
                "init -k payer.json --observer {} --out deployment.json --send",
                key.address()
            ),
            1,
        );

        let mut input = BufWriter::new(File::create(folder.join("input.jsonl")).unwrap());
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..purchases {
            writeln!(input, "{}", purchase(&mut rng)).unwrap();
        }
        input.into_inner().unwrap().sync_all().unwrap();
        publisher
    }

    pub fn first_chunk(&self) -> PathBuf {
        self.0
            .path()
            .join(format!("public/{DAY}/chunk-00001.jsonl"))
    }

    pub fn run(&self, arguments: &str, cores: usize) -> Usage {
        self.run_with(COMMAND, arguments, cores)
    }

    pub fn run_with(&self, command: &str, arguments: &str, cores: usize) -> Usage {
        let start = Instant::now();
        let mut child = Command::new(command)
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env("OBSERVATION_ROOTS_URL", "sandbox:chain")
            .env("OBSERVATION_ROOTS_DEPLOYMENT", "deployment.json")
            .env("RAYON_NUM_THREADS", cores.to_string())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let ended = child.wait4().unwrap();
        assert!(ended.status.success(), "{arguments}: {}", ended.status);
        Usage {
            seconds: start.elapsed().as_secs_f64(),
            peak_bytes: ended.rusage.maxrss,
        }
    }
}

/// Makes a purchase on Solana, whose strings are the longest, at a random time.
fn purchase(rng: &mut fastrand::Rng) -> Value {
    let second = rng.u32(..86_400);
    let seller = rng.u32(..500);
    let time = format!(
        "{DAY}T{:02}:{:02}:{:02}Z",
        second / 3_600,
        second / 60 % 60,
        second % 60
    );
    let mut base58 =
        |bytes| bs58::encode(Vec::from_iter((0..bytes).map(|_| rng.u8(..)))).into_string();
    json!({
        "time": time,
        "url": format!("https://api.seller-{seller}.example/v1/market/summary"),
        "method": "GET",
        "payment": {
            "network": "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp",
            "transaction": base58(64),
            "payer": base58(32),
            "payTo": base58(32),
            "asset": "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
            "amount": "1000",
            "decimals": 6,
            "assetSymbol": "USDC",
            "settledAt": time,
        },
        "response": {"status": 200, "body": "{\"ok\":true}", "contentType": "application/json", "receivedAt": time, "latencyMs": 182},
    })
}
