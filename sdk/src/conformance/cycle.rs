//! One throwaway log, from its opening to its audit.

use std::{fs, path::PathBuf};

use observation_roots::RootsError;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Conformance;
use crate::{
    AnchorOptions, AuditOptions, BuildOptions, Client, Day, Digest, Keys, Kind, Location, NewLog,
    Observer, ObserverKey, PublishOptions, RecordId, Result, Role, Root, SendOptions, Signer,
    Status, Subject, Summary, Verifier, error::AtPath, send::Intent, store::DayFolder,
};

const RECORDS: u64 = 3;

type Step<'a> = (&'static str, fn(&Cycle<'a>) -> Result<()>);

pub(super) struct Cycle<'a> {
    /// Of the new log.
    client: Client,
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
        client: &Client,
        kind: Kind,
        key: &'a dyn Signer,
        heir: &'a dyn Signer,
        options: &'a SendOptions,
    ) -> Result<Self> {
        let log = NewLog::new(
            &format!("conformance {kind}"),
            kind,
            key.pubkey(),
            key.pubkey(),
        );
        let observer = Observer::new(ObserverKey::generate(), "did:web:conformance.invalid")?;
        let mut deployment = client.deployment().for_log(&log, key.pubkey())?;
        deployment.observers.push(observer.key.address().into());
        // Not yesterday, which a cluster's clock may not have ended yet.
        let day = Day::today().offset(-2).expect("a recent day");
        Ok(Self {
            client: client.about(deployment),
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
                &self.client,
                format_args!("{}: {name}", self.log.kind),
                step(self),
            ) {
                break;
            }
        }
    }

    fn open(&self) -> Result<()> {
        expect(
            self.client
                .create_log(&self.log, self.key, self.key, self.options)?
                .status,
            Status::Done,
        )
    }

    fn anchor(&self) -> Result<()> {
        let (input, work, deployment) = (
            self.path("input.jsonl"),
            self.path("work"),
            self.client.deployment(),
        );
        fs::write(
            &input,
            (0..RECORDS)
                .map(|n| self.row(n).to_string())
                .collect::<Vec<_>>()
                .join("\n"),
        )
        .at(&input)?;
        let observer = self.log.kind.is_signed().then(|| self.observer.clone());
        crate::build(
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
        let anchored = self
            .client
            .anchor(&work, Keys::new(Some(self.key), None), &options)?;
        anchored
            .days
            .into_iter()
            .find_map(|day| day.error)
            .map_or(expect(anchored.status, Status::Done), Err)?;
        crate::publish(
            &work,
            &self.path("public"),
            deployment,
            &PublishOptions::default(),
        )
        .map(drop)
    }

    fn verify(&self) -> Result<()> {
        let file = self.path("public").join(self.id().public_file());
        let subject = Subject::load(&Location::from(&*file), None, Client::DEADLINE)?;
        expect(
            self.client.simulate_verify(&subject, None)?.status,
            Status::Verified,
        )?;
        expect(self.verifier()?.verify(&subject)?.status, Status::Verified)
    }

    fn refuse_forgery(&self) -> Result<()> {
        let mut entry = DayFolder::new(&self.path("work"), self.day).first_entry()?;
        match &mut entry {
            crate::entry::Entry::Observation(record) => record.payment.amount.push('0'),
            crate::entry::Entry::Document(proof) => proof.digest = Digest([1; 32]),
        }
        expect(
            self.client
                .simulate_verify(&Subject::parse(&entry.to_bytes())?, None)?
                .status,
            Status::Invalid,
        )
    }

    /// By simulation, and past the checks that our own client would make first.
    fn refuse_rewriting(&self) -> Result<()> {
        const ALREADY_IN_USE: u32 = 0;
        let (chain, key) = (self.client.chain()?, self.key.pubkey());
        let observer = self
            .log
            .kind
            .is_signed()
            .then(|| self.observer.key.address());
        let slot = self.client.view(self.day, 0)?.slot;
        for (offset, first, due) in [
            (0, RECORDS + 1, ALREADY_IN_USE),
            (-1, RECORDS + 1, RootsError::DayNotLater.into()),
            (1, RECORDS + 2, RootsError::SequenceNotNext.into()),
        ] {
            let summary = Summary::new(
                self.day.offset(offset).expect("a recent day"),
                Root([1; 32]),
                1,
                [first, first],
                observer,
            );
            let mut post = self.client.target().post(&summary, key);
            // The fresh key has no rent to spare, so the heir stands in as the payer.
            post.accounts[3].pubkey = self.heir.pubkey();
            let run = chain.simulate(&Intent::plain(key, post).bare(), None, slot)?;
            let code = run
                .failure
                .as_ref()
                .and_then(|failure| failure.program_code());
            let is_early = code == Some(RootsError::DayStillOpen.into());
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
        let options = AuditOptions {
            simulate: usize::MAX,
            ..AuditOptions::default()
        };
        expect(
            self.verifier()?
                .audit(&Location::from(&*self.path("public")), &options)?
                .status,
            Status::Verified,
        )
    }

    fn hand_over(&self) -> Result<()> {
        expect(
            self.client
                .propose(
                    Role::Owner,
                    Some(self.heir.pubkey()),
                    self.key,
                    self.options,
                )?
                .status,
            Status::Done,
        )?;
        expect(
            self.client
                .accept(Role::Owner, self.heir, self.options)?
                .status,
            Status::Done,
        )
    }

    fn verifier(&self) -> Result<Verifier> {
        Verifier::through(self.client.about(self.client.deployment().clone()))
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
                "network": "test:made-up", "transaction": format!("payment-{n}"),
                "payer": "buyer", "payTo": "seller",
                "asset": "token", "amount": "1", "decimals": 0, "assetSymbol": "TEST",
            },
            "response": { "status": 200, "body": "ok" },
        })
    }
}

pub(super) fn expect(found: Status, due: Status) -> Result<()> {
    match found {
        _ if found == due => Ok(()),
        Status::Pending | Status::Unknown => fail!(
            Unavailable,
            "the result is {found}; try again, or ask another node"
        ),
        _ => fail!(Invalid, "the result is {found}, where {due} is due"),
    }
}
