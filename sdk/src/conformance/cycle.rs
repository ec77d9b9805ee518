//! One throwaway log, from its opening to its audit.

use std::{fs, path::PathBuf};

use observation_roots_core::{
    audit::AuditOptions,
    deployment::{NewLog, Role},
    ensure,
    leaf::Leaf,
    primitives::{AtPath, Day, Digest, Kind, Location, RecordId, Result, Root, Status, Summary},
    record::ObserverKey,
    verify::{CheckName, Subject, VerifyOptions, simulate_verify},
};
use observation_roots_interface::RootsError;
use pollster::block_on;
use serde_json::{Value, json};
use solana_keypair::Keypair;
use solana_signer::Signer;
use tempfile::TempDir;

use super::report::{Conformance, expect};
use crate::{
    admin::{accept_role, create_log, propose_role},
    io::utc_today,
    publisher::{
        anchor::{AnchorOptions, Keys, Mode, anchor_folder},
        by_hand::build,
        publish::{PublishOptions, publish},
        sign::{BuildOptions, Observer},
        store::DayFolder,
    },
    send::{Connection, Intent, SendOptions},
    verifier::{AsyncVerifier, Verifier},
};

const RECORDS: u64 = 3;

type Step<'a> = (&'static str, fn(&Cycle<'a>) -> Result<()>);

pub(super) struct Cycle<'a> {
    /// The connection to the new log.
    connection: Connection,
    log: NewLog,
    day: Day,
    observer: Observer,
    key: &'a dyn Signer,
    /// Takes the log over at the end.
    heir: &'a dyn Signer,
    options: &'a SendOptions,
    scratch: TempDir,
}

impl<'a> Cycle<'a> {
    pub fn new(
        connection: &Connection,
        kind: Kind,
        key: &'a dyn Signer,
        heir: &'a dyn Signer,
        options: &'a SendOptions,
    ) -> Result<Self> {
        let log = NewLog::new(
            &format!("conformance {:.16}", Keypair::new().pubkey().to_string()),
            kind,
            key.pubkey(),
            key.pubkey(),
        );
        let observer = Observer::new(ObserverKey::generate(), "did:web:conformance.invalid")?;
        let mut deployment = connection.deployment().for_log(&log, key.pubkey())?;
        deployment.observers.push(observer.key.address().into());
        // It is not yesterday, which a cluster's clock may not have ended yet.
        let day = utc_today().offset(-2).expect("a recent day");
        Ok(Self {
            connection: connection.with_deployment(deployment),
            log,
            day,
            observer,
            key,
            heir,
            options,
            scratch: TempDir::new().at(&std::env::temp_dir())?,
        })
    }

    /// Stops at the first step that does not hold.
    pub fn run(&self, report: &mut Conformance) {
        let steps: [Step<'a>; 7] = [
            ("open a log", Self::open),
            ("build, anchor and publish a day", Self::anchor),
            ("verify a record", Self::verify),
            ("refuse a forgery", Self::refuse_forgery),
            (
                "refuse a replay, an earlier day and a gap",
                Self::refuse_rewriting,
            ),
            ("audit", Self::audit),
            ("change the owner", Self::hand_over),
        ];
        for (name, step) in steps {
            if !report.note(
                &self.connection,
                format_args!("{}: {name}", self.log.kind),
                step(self),
            ) {
                break;
            }
        }
    }

    fn open(&self) -> Result<()> {
        expect(
            create_log(
                &self.connection,
                &self.log,
                self.key,
                self.key,
                self.options,
            )?
            .status,
            Status::Done,
        )
    }

    fn anchor(&self) -> Result<()> {
        let input = self.path("input.jsonl");
        let work = self.path("work");
        let deployment = self.connection.deployment();
        fs::write(
            &input,
            (0..RECORDS)
                .map(|n| self.row(n).to_string())
                .collect::<Vec<_>>()
                .join("\n"),
        )
        .at(&input)?;
        let observer = self.log.kind.is_signed().then(|| self.observer.clone());
        build(
            &input,
            &work,
            self.day,
            deployment,
            &BuildOptions {
                observer,
                ..BuildOptions::default()
            },
        )?;
        let options = AnchorOptions {
            sending: self.options.clone(),
            ..AnchorOptions::default()
        };
        let anchored = anchor_folder(
            &self.connection,
            &work,
            Keys::new(Some(self.key), None),
            &options,
            Mode::Anchor,
        )?;
        anchored
            .days
            .into_iter()
            .find_map(|day| day.error)
            .map_or(expect(anchored.status, Status::Done), Err)?;
        publish(
            &work,
            &self.path("public"),
            deployment,
            &PublishOptions::default(),
        )
        .map(drop)
    }

    fn verify(&self) -> Result<()> {
        let file = self.path("public").join(self.id().public_file());
        let subject = self.verifier()?.load(&Location::from(&*file), None)?;
        expect(self.simulate(&subject)?, Status::Verified)?;
        expect(self.verifier()?.verify(&subject)?.status, Status::Verified)
    }

    fn refuse_forgery(&self) -> Result<()> {
        let mut leaf = DayFolder::new(&self.path("work"), self.day).first_leaf()?;
        match &mut leaf {
            Leaf::Observation(record) => record.payment.amount.push('0'),
            Leaf::Document(proof) => proof.digest = Digest([1; 32]),
        }
        expect(
            self.simulate(&Subject::parse(&leaf.to_bytes())?)?,
            Status::Invalid,
        )
    }

    /// Asks by simulation, and past the checks that our own client would make first.
    fn refuse_rewriting(&self) -> Result<()> {
        const ALREADY_IN_USE: u32 = 0;
        let key = self.key.pubkey();
        let observer = self
            .log
            .kind
            .is_signed()
            .then(|| self.observer.key.address());
        let slot = block_on(self.connection.reader.day_accounts(self.day, 0))?.slot;
        for (offset, first, due) in [
            (0, RECORDS + 1, ALREADY_IN_USE),
            (-1, RECORDS + 1, RootsError::DayNotLater.code()),
            (1, RECORDS + 2, RootsError::SequenceNotNext.code()),
        ] {
            let summary = Summary::new(
                self.day.offset(offset).expect("a recent day"),
                Root([1; 32]),
                1,
                [first, first],
                observer,
            );
            let mut post = self.connection.target().post(&summary, key);
            // The second key has no rent to spare, so the heir stands in as the payer.
            post.accounts[3].pubkey = self.heir.pubkey();
            let run = self
                .connection
                .simulate(&Intent::plain(key, post).bare(), None, slot)?;
            let code = run.program_code();
            let is_early = code == Some(RootsError::DayStillOpen.code());
            ensure!(
                !is_early,
                Unavailable,
                "the cluster's clock has not ended {}; try again later",
                summary.day
            );
            ensure!(
                code == Some(due),
                Invalid,
                "`{summary}` should give error {due}, and gave: {}",
                run.refusal().unwrap_or_else(|| "success".to_owned())
            );
        }
        Ok(())
    }

    fn audit(&self) -> Result<()> {
        let mut options = AuditOptions::default();
        options.simulate = usize::MAX;
        expect(
            self.verifier()?
                .audit(&Location::from(&*self.path("public")), &options)?
                .status,
            Status::Verified,
        )
    }

    fn hand_over(&self) -> Result<()> {
        expect(
            propose_role(
                &self.connection,
                Role::Owner,
                Some(self.heir.pubkey()),
                self.key,
                self.options,
            )?
            .status,
            Status::Done,
        )?;
        expect(
            accept_role(&self.connection, Role::Owner, self.heir, self.options)?.status,
            Status::Done,
        )
    }

    fn simulate(&self, subject: &Subject) -> Result<Status> {
        Ok(block_on(simulate_verify(&self.connection.reader, subject, None))?.status)
    }

    fn verifier(&self) -> Result<Verifier> {
        let transport = self.connection.cluster.transport.clone();
        let deployment = self.connection.deployment().clone();
        let mut options = VerifyOptions::default();
        // Its purchases are made up, on whatever cluster.
        options.skip.push(CheckName::Payment);
        AsyncVerifier::with_transport(transport, deployment, options).map(Verifier::from)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn id(&self) -> RecordId {
        RecordId {
            kind: self.log.kind,
            day: self.day,
            sequence: 1,
        }
    }

    /// A made-up purchase, which is a document too.
    fn row(&self, n: u64) -> Value {
        json!({
            "time": format!("{}T12:00:00Z", self.day),
            "url": "https://seller.invalid/",
            "payment": {
                "network": "demo:made-up", "transaction": format!("payment-{n}"),
                "payer": "buyer", "payTo": "seller",
                "asset": "token", "amount": "1", "decimals": 0, "assetSymbol": "TEST",
            },
            "response": { "status": 200, "body": "ok" },
        })
    }
}
