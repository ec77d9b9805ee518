//! Verifies a record, and audits the public folder that it came from.
//!
//! `cargo run -p observation-roots-sdk --example verify -- DEPLOYMENT RECORD FOLDER`

use observation_roots_sdk::{AuditOptions, Deployment, ReadFile, Result, Verifier, VerifyOptions};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [deployment, record, folder] = &arguments[..] else {
        panic!("usage: verify DEPLOYMENT RECORD FOLDER")
    };
    let verifier = Verifier::new(Deployment::read(deployment)?, VerifyOptions::default())?;

    let found = verifier.verify(&verifier.load(&record.parse()?, None)?)?;
    println!("the record is {}", found.status);

    let audit = verifier.audit(&folder.parse()?, &AuditOptions::default())?;
    println!(
        "the history is {}, with {} findings",
        audit.status,
        audit.findings.len()
    );
    Ok(())
}
