//! Made-up purchases in a sandbox, and the built command to time on them.

use std::{
    fmt,
    fs::{self, File},
    io::{BufWriter, Write},
    path::PathBuf,
    process::{Command, Stdio},
    time::Instant,
};

use observation_roots_sdk::{Day, ObserverKey, WriteFile};
use serde_json::{Value, json};
use tempfile::TempDir;
use wait4::Wait4;

pub const COMMAND: &str = env!("CARGO_BIN_EXE_observation-roots");
pub const DAY: &str = "2026-09-28";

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
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
    pub written_bytes: u64,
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
    /// Has one day of purchases in `input.jsonl`.
    pub fn new(purchases: usize) -> Self {
        let publisher = Self::without_input();
        publisher.write_purchases("input.jsonl", DAY.parse().unwrap(), purchases);
        publisher
    }

    pub fn without_input() -> Self {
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
        publisher
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_purchases(&self, name: &str, day: Day, purchases: usize) {
        let mut input = BufWriter::new(File::create(self.path(name)).unwrap());
        let mut rng = fastrand::Rng::with_seed(day.yyyymmdd().into());
        for _ in 0..purchases {
            writeln!(input, "{}", purchase(day, &mut rng)).unwrap();
        }
        input.into_inner().unwrap().sync_all().unwrap();
    }

    /// Writes the config of a job whose inputs are `input/<day>.jsonl`.
    pub fn configure(&self, first_day: Day, more: &str) {
        fs::create_dir_all(self.path("input")).unwrap();
        let config = format!(
            "version = 1\ndeployment = 'deployment.json'\ndir = 'work'\nout = 'public'\n\
             input = 'input/{{day}}.jsonl'\nfirst_day = {first_day}\nkeypair = 'payer.json'\n\
             observer_key = 'observer.key'\nobserver_id = 'did:web:observer.example#key-1'\n{more}\n"
        );
        fs::write(self.path("observation-roots.toml"), config).unwrap();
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
        let mut command = Command::new(command);
        command
            .current_dir(self.0.path())
            .env("OBSERVATION_ROOTS_URL", "sandbox:chain")
            .env("OBSERVATION_ROOTS_DEPLOYMENT", "deployment.json")
            .env("RAYON_NUM_THREADS", cores.to_string());
        Usage::of(command, arguments, &[0])
    }

    /// Runs a command below the publisher's folder, whose answer may be `unknown`.
    pub fn ask_in(&self, folder: &str, arguments: &str) -> Usage {
        let mut command = Command::new(COMMAND);
        command.current_dir(self.path(folder));
        Usage::of(command, arguments, &[0, 4])
    }
}

impl Usage {
    fn of(mut command: Command, arguments: &str, exit_codes: &[i32]) -> Self {
        let written_before = bytes_written();
        let start = Instant::now();
        let mut child = command
            .args(arguments.split(' '))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let ended = child.wait4().unwrap();
        assert!(
            ended
                .status
                .code()
                .is_some_and(|code| exit_codes.contains(&code)),
            "{arguments}: {}",
            ended.status
        );
        Usage {
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
            peak_bytes: ended.rusage.maxrss,
            written_bytes: bytes_written() - written_before,
        }
    }
}

/// What this process and its ended children have written. Only Linux counts it.
fn bytes_written() -> u64 {
    let counts = fs::read_to_string("/proc/self/io").unwrap_or_default();
    let written = counts.lines().find_map(|line| line.strip_prefix("wchar: "));
    written.map_or(0, |bytes| bytes.parse().unwrap())
}

/// Makes a purchase on Solana, whose strings are the longest, at a random time.
fn purchase(day: Day, rng: &mut fastrand::Rng) -> Value {
    let second = rng.u32(..86_400);
    let seller = rng.u32(..500);
    let time = format!(
        "{day}T{:02}:{:02}:{:02}Z",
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
