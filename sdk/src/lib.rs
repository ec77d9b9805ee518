#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;

mod anchoring;
mod audit;
mod build;
mod chain;
mod client;
mod conformance;
mod day;
mod deployment;
mod document;
mod entry;
mod error;
mod export;
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod fuzz;
mod hex;
mod index;
mod job;
mod json;
mod kind;
mod memo;
mod mishap;
mod net;
mod operate;
mod packed;
mod publish;
pub mod record;
mod search;
mod secrets;
mod seller;
mod send;
mod status;
mod store;
mod summary;
mod target;
#[cfg(test)]
mod testing;
mod tree;
mod verify;
mod version;
mod view;

pub use observation_roots::ID_CONST as PROGRAM_ID;
pub use solana_program::{hash::Hash, pubkey::Pubkey};
pub use solana_signature::Signature;
pub use solana_signer::{Signer, null_signer::NullSigner};

#[cfg(feature = "sandbox")]
pub use crate::chain::sandbox::create_sandbox;
pub use crate::{
    anchoring::{AnchorOptions, AnchorReport, DayReport, Keys, State},
    audit::{Audit, AuditOptions, AuditedDay, DayState, Finding, Issue, Severity},
    build::{BuildOptions, Built, Observer, build},
    chain::Endpoint,
    client::Client,
    conformance::{Conformance, ConformanceStep},
    day::Day,
    deployment::{Deployment, TrustedObserver},
    error::{Error, Result},
    export::{ExportOptions, export, export_with},
    hex::{Digest, EthAddress, Hash32, Root},
    job::{Job, JobReport},
    json::canonicalize,
    kind::Kind,
    net::Location,
    operate::{LogState, NewLog, ProgramFile, Role},
    publish::{PublishOptions, Published, publish},
    record::{Encoding, ObserverKey, Record, RecordId, VerdictCode},
    send::{Cost, SendOptions, Submitted, Unsigned},
    status::Status,
    store::key_file::{read_keypair, write_keypair},
    summary::Summary,
    tree::Tree,
    verify::{
        CallerArguments, Check, CheckName, Claim, Link, Outcome, Simulated, Subject, Verification,
        Verifier, VerifyOptions, verify_offline,
    },
};

/// The program as SBPF v3, built for [`PROGRAM_ID`].
pub const PROGRAM_BYTES: &[u8] = include_bytes!("../program/observation_roots.so");
