#![doc = include_str!("../README.md")]
#![deny(missing_docs)]

// These are the layers, lowest first. Each imports only from those above it in this list.
mod io;

mod alerts;

mod program;

#[cfg(feature = "sandbox")]
mod sandbox;

mod page;

#[cfg(feature = "sandbox")]
mod local_site;

mod send;

mod admin;

mod publisher;

mod watch;

mod verifier;

mod conformance;

mod client;

#[cfg(feature = "sandbox")]
mod deploying;

mod job;

#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod fuzz;

#[cfg(test)]
mod tests;

/// An x402-observation/v0 record: one paid call, as its buyer saw it.
pub mod record {
    pub use observation_roots_core::{
        primitives::RecordId,
        record::{
            Anchor, AnchorStatus, Artifact, Correction, Encoding, Observer, ObserverKey,
            ObserverSignature, Payment, Record, Request, Response, Scope, Source, Verdict,
            VerdictChecks, VerdictCode,
        },
    };
}

pub use observation_roots_core::{
    advice::{
        Advice, Cited, Offer, Range, Reason, ReasonCode, Recommendation, Share, Testimony, advise,
    },
    audit::{Audit, AuditOptions, AuditTotals, AuditedDay, DayState, Finding, Issue, Severity},
    books::{
        Amount, AssetSums, Books, ChainRead, Charge, Currency, DaySums, Debt, DoubleCharge,
        SellerSums, Sums, Transfer, Undecided,
    },
    canonicalize,
    chain::{ProgramStatus, Release},
    deployment::{
        CallerArguments, Deployment, LogState, NewLog, PostedDay, Retraction, Role, TrustedObserver,
    },
    disclosure::{Disclosed, DisclosedRequest, DisclosedResponse, Unsealed},
    find::{Absence, Coverage, Found, History, HistoryDay, HistoryQuery, Purchase},
    host::{CallError, Files, Progress, Reporter, Step, Transport, async_trait},
    primitives::{
        Day, Digest, Endpoint, Error, EthAddress, Hash, Hash32, Kind, Location, Pubkey, RecordId,
        Remedy, Result, Root, Signature, Status, Summary,
    },
    record::{
        EcdsaSignature, Encoding, ObserverKey, ObserverSigner, Record, SignerError, VerdictCode,
    },
    tree::Tree,
    verify::{
        Check, CheckName, Claim, Link, Outcome, PaymentRpcs, Simulated, Subject, Verification,
        VerifyOptions,
    },
};
pub use solana_signer::{Signer, null_signer::NullSigner};

#[cfg(feature = "anchor-client")]
pub use crate::io::AnchorTransport;
pub use crate::{
    admin::ProgramFile,
    alerts::{Alert, AlertKind},
    client::{Client, RpcNode},
    conformance::{Conformance, ConformanceStep},
    io::{
        ReadFile, WriteFile, read_keypair, real_path, require_private_place, utc_today,
        write_keypair,
    },
    job::{
        DueWork, Job, JobPlaces, JobReport, OtherPublisher, ReportOptions, Rotation, SandboxedJob,
        write_private_page,
    },
    page::Page,
    program::{PROGRAM_BYTES, PROGRAM_ID},
    publisher::{
        anchor::{AnchorOptions, AnchorReport, DayReport, Keys, State},
        apply_retractions::Applied,
        by_hand::{InputFiles, build},
        disclose::{DiscloseOptions, Disclosure, Part, disclose},
        export::{ExportOptions, export},
        ledger::{EntryState, LedgerEntry, LedgerReport},
        notices::{Notices, WaitingSeller},
        publish::{PublishOptions, Published, publish},
        retract::Retracted,
        sign::{BuildOptions, Built, Observer, RemoteObserver, SignOptions, SignedDay, sign_day},
    },
    send::{Cost, SendOptions, Submitted, Unsigned},
    verifier::{AsyncVerifier, Verifier, load_deployment},
    watch::{WatchOptions, WatchReport, Watched},
};
#[cfg(feature = "sandbox")]
pub use crate::{
    admin::{ProgramRoles, UpgradeAuthority, UpgradeKeys, Upgraded},
    local_site::LocalSite,
    sandbox::{create_sandbox, send_in_sandbox},
};
