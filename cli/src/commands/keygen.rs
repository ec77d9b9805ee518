use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_sdk::{
    ObserverKey, Signer, Status, WriteFile, require_private_place, write_keypair,
};
use serde_json::json;
use solana_keypair::Keypair;

use crate::output::Report;

/// Make an observer key, and print its address
#[derive(Args)]
pub struct Keygen {
    /// Where to keep it, with mode 600. An existing file is never replaced
    #[arg(long, value_name = "FILE", default_value = "observer.key")]
    out: PathBuf,
    /// Make a Solana keypair instead, for a wallet or a program
    #[arg(long, requires = "out")]
    solana: bool,
}

impl Keygen {
    pub fn run(self) -> Result<Report> {
        require_private_place(&self.out)?;
        let address = if self.solana {
            let keypair = Keypair::new();
            write_keypair(&self.out, &keypair)?;
            keypair.pubkey().to_string()
        } else {
            let key = ObserverKey::generate();
            key.write(&self.out)?;
            key.address().to_string()
        };
        let mut report = Report::new(
            Status::Done,
            json!({ "address": address, "path": self.out.to_string_lossy() }),
        );
        report.line(address);
        Ok(report)
    }
}
