//! Describes the results to TypeScript. `scripts/generate` writes the file, and a test holds it to these types.

#![allow(clippy::disallowed_methods)]

use ts_rs::{Config, TS};

use crate::{
    advice::*,
    audit::*,
    chain::{ProgramStatus, Release},
    deployment::Retraction,
    disclosure::*,
    find::*,
    primitives::*,
    record::{Correction, Payment, VerdictCode},
    verify::*,
};

const FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../js/package/src/generated.ts"
);

fn declaration<T: TS>() -> String {
    let config = Config::new().with_large_int("number");
    let text = format!(
        "{}export {}",
        T::docs().unwrap_or_default(),
        T::decl(&config)
    );
    text.lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

macro_rules! declarations {
    ($($type:ty),*) => { [$(declaration::<$type>()),*].join("\n") };
}

#[test]
fn the_types_of_the_npm_package_are_those_of_the_results() {
    let declarations = declarations!(
        Day,
        RecordId,
        Hash32,
        Digest,
        Root,
        EthAddress,
        Status,
        VerdictCode,
        Payment,
        Correction,
        Claim,
        CheckName,
        Outcome,
        Check,
        Link,
        Retraction,
        DisclosedRequest,
        Unsealed,
        DisclosedResponse,
        Disclosed,
        Verification,
        Coverage,
        Absence,
        Found,
        Purchase,
        HistoryDay,
        History,
        Severity,
        Issue,
        Finding,
        DayState,
        AuditedDay,
        Release,
        ProgramStatus,
        AuditTotals,
        Audit,
        Offer,
        Recommendation,
        ReasonCode,
        Cited,
        Reason,
        Range,
        Share,
        Advice
    );
    let due = format!(
        "// scripts/generate writes this from the Rust types. Later releases may add fields and words.\n\n{declarations}"
    );
    if std::env::var_os("WRITE_TYPESCRIPT").is_some() {
        std::fs::write(FILE, &due).unwrap();
    }
    assert!(
        std::fs::read_to_string(FILE).unwrap() == due,
        "{FILE} is stale: run scripts/generate"
    );
}
