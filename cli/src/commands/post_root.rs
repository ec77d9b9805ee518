use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{Day, EthAddress, Root, Summary};

use super::signing::Signing;
use crate::{context::Context, output::Report};

/// Post one day's account from its values, with no memo. A root can never be changed
#[derive(Args)]
#[command(after_help = "\
Example:
  observation-roots post-root --deployment deployment.json --day 2026-09-28 \\
    --root 0xc537… --count 165 --seq 1-165 --observer 0x6232… --send")]
pub struct PostRoot {
    /// The UTC day, as YYYY-MM-DD
    #[arg(long)]
    day: Day,
    /// 0x and 64 hex digits
    #[arg(long)]
    root: Root,
    /// How many records the root covers
    #[arg(long)]
    count: u32,
    /// Their first and last sequence numbers
    #[arg(long, value_name = "A-B", value_parser = range)]
    seq: [u64; 2],
    /// The key that signed them. Documents have none
    #[arg(long, value_name = "ADDRESS")]
    observer: Option<EthAddress>,
    #[command(flatten)]
    signing: Signing,
}

fn range(text: &str) -> Result<[u64; 2], &'static str> {
    let ends = text
        .split_once('-')
        .and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?]));
    ends.ok_or("expected two numbers, such as 1-165")
}

impl PostRoot {
    pub fn run(self, context: &Context) -> Result<Report> {
        let summary = Summary::new(self.day, self.root, self.count, self.seq, self.observer);
        let client = context.client(context.named_deployment()?)?;
        let result = client.post_root(
            &summary,
            &*self.signing.signer(context)?,
            &self.signing.options(),
        )?;
        Ok(self
            .signing
            .report(&result, &format!("the root of {} is posted", self.day)))
    }
}
