//! The text of the files that `new` writes.

use observation_roots_sdk::{Day, Kind};
use serde_json::json;

use super::identity::Identity;
use crate::commands::demo::sample::observation;

pub const IGNORE_FILES: [(&str, &str); 3] = [
    (
        ".gitignore",
        "# Keys never go into git. Commit the last three only to a private repository.\n\
         payer.json\n*.key\nprogram.json\nupgrade-authority.json\n.lock\n.*.partial\n/sandbox/\n/work/\n/input/\n/work.decisions.jsonl\n",
    ),
    (
        ".dockerignore",
        "payer.json\n*.key\nprogram.json\nupgrade-authority.json\nsandbox\nwork\ninput\nwork.decisions.jsonl\n",
    ),
    // Files are known by their hashes, so git must not change their line ends.
    (
        ".gitattributes",
        "work/** -text\ninput/** -text\npublic/** -text\nwork.decisions.jsonl -text\n",
    ),
];

/// On a cluster, a day stays open this long after midnight for its last rows.
pub const GRACE_MINUTES: i64 = 30;

const SAMPLE_NOTE: &str = "A sample document";
const SAMPLE_PAYER: &str = "demo-buyer";

pub struct Template {
    /// A log of documents has none.
    pub identity: Option<Identity>,
    pub is_sandbox: bool,
    pub today: Day,
}

impl Template {
    /// A sandbox starts with the sample, which must never be anchored on a cluster.
    pub fn first_day(&self) -> Day {
        let yesterday = self.today.offset(-1).filter(|_| self.is_sandbox);
        yesterday.unwrap_or(self.today)
    }

    pub fn sample_name(&self) -> String {
        match self.is_sandbox {
            true => format!("input/{}.jsonl", self.first_day()),
            false => "sample.jsonl".to_owned(),
        }
    }

    pub fn config(&self) -> String {
        let of_its_kind = match &self.identity {
            None => include_str!("documents.toml").to_owned(),
            Some(identity) => include_str!("observations.toml")
                .replace(
                    "\"{observer_id}\"",
                    &json!(identity.observer_id).to_string(),
                )
                .replace("\"{contact}\"", &json!(identity.contact).to_string()),
        };
        // The sample is to be due at once, even just after midnight.
        let grace = if self.is_sandbox { 0 } else { GRACE_MINUTES };
        include_str!("config.toml")
            .replace("{first_day}", &self.first_day().to_string())
            .replace("{grace_minutes}", &grace.to_string())
            .replace("{of_its_kind}\n", &of_its_kind)
    }
}

pub fn sample(kind: Kind, day: Day) -> String {
    let row = |n| match kind {
        Kind::Documents => json!({ "note": SAMPLE_NOTE, "number": n }),
        _ => observation(day, n, made_up_payment(day, n)),
    };
    (0..3).map(|n| format!("{}\n", row(n))).collect()
}

/// Whether a line of input is of the sample, as this release or an earlier one has written it.
pub fn is_sample(line: &str) -> bool {
    let row: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    row["note"] == SAMPLE_NOTE || row["payment"]["payer"] == SAMPLE_PAYER
}

fn made_up_payment(day: Day, n: usize) -> serde_json::Value {
    json!({
        "network": "demo:made-up",
        "transaction": format!("payment-{day}-{n}"),
        "payer": SAMPLE_PAYER,
        "payTo": format!("demo-seller-{n}"),
        "asset": "demo-dollar",
        "amount": "1000",
        "decimals": 6,
        "assetSymbol": "DEMO",
    })
}
