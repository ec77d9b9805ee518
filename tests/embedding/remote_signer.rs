//! An observer whose key the SDK never sees.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use observation_roots_sdk::{
    Digest, EcdsaSignature, Error, EthAddress, Job, Keys, ObserverSigner, RemoteObserver, Result,
    SignOptions, SignedDay, SignerError, Status, sign_day,
};
use secp256k1::{Message, SECP256K1, SecretKey, ecdsa::Signature};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::OBSERVER_ID;
use crate::support::{
    publisher::{Publisher, days_ago, observation},
    verify_offline,
};

#[derive(Clone, Copy, PartialEq)]
enum Behaviour {
    Der,
    Compact,
    HashesAgain,
    Unreachable,
    DrawsSalts,
    HasOneSalt,
    RotatesKey,
}

/// It signs as real devices do: with a new nonce each time, and with `s` high half of the time.
struct Device {
    secret: SecretKey,
    behaviour: Behaviour,
    calls: AtomicU8,
    has_made_salt: AtomicBool,
}

impl Device {
    fn holding_key_of(publisher: &Publisher, behaviour: Behaviour) -> RemoteObserver {
        let device = Self {
            secret: publisher.read("observer.key").trim()[2..].parse().unwrap(),
            behaviour,
            calls: AtomicU8::new(fastrand::u8(..)),
            has_made_salt: AtomicBool::new(false),
        };
        RemoteObserver::new(device, OBSERVER_ID).unwrap()
    }

    fn secret(&self) -> SecretKey {
        let has_rotated =
            self.behaviour == Behaviour::RotatesKey && self.has_made_salt.load(Ordering::Relaxed);
        if has_rotated {
            self.secret.negate()
        } else {
            self.secret
        }
    }
}

impl ObserverSigner for Device {
    fn address(&self) -> EthAddress {
        EthAddress::from_public_key(&self.secret().public_key(SECP256K1).serialize()).unwrap()
    }

    fn sign(&self, digest: Digest) -> Result<EcdsaSignature, SignerError> {
        let hash = match self.behaviour {
            Behaviour::Unreachable => return Err("the device is unreachable".into()),
            Behaviour::HashesAgain => Sha256::digest(digest.0).into(),
            _ => digest.0,
        };
        let call = self.calls.fetch_add(1, Ordering::Relaxed);
        let signature = SECP256K1.sign_ecdsa_with_noncedata(
            Message::from_digest(hash),
            &self.secret(),
            &[call; 32],
        );
        let mut r_and_s = signature.serialize_compact();
        if call.is_multiple_of(2) {
            let s = SecretKey::from_byte_array(r_and_s[32..].try_into()?)?;
            r_and_s[32..].copy_from_slice(&s.negate().secret_bytes());
        }
        Ok(match self.behaviour {
            Behaviour::Der => {
                EcdsaSignature::Der(Signature::from_compact(&r_and_s)?.serialize_der().to_vec())
            }
            _ => EcdsaSignature::Compact(r_and_s),
        })
    }

    fn salt(&self, purpose: &str) -> Result<[u8; 32], SignerError> {
        self.has_made_salt.store(true, Ordering::Relaxed);
        Ok(match self.behaviour {
            Behaviour::DrawsSalts => [self.calls.fetch_add(1, Ordering::Relaxed); 32],
            Behaviour::HasOneSalt => [7; 32],
            _ => Sha256::digest(format!("{purpose} under the device's second key")).into(),
        })
    }
}

fn rows() -> impl Iterator<Item = Value> {
    (0..8).map(|n| {
        let mut row = observation(days_ago(1), n);
        row["url"] = "https://seller.example/data?city=Lisbon".into();
        row
    })
}

fn sign(publisher: &Publisher, behaviour: Behaviour) -> Result<SignedDay> {
    let mut options = SignOptions::default();
    options.observer = Some(Device::holding_key_of(publisher, behaviour));
    options.issued_at = Some(1_800_000_000);
    sign_day(rows(), days_ago(1), &publisher.deployment(), &options)
}

#[test]
fn any_valid_signature_will_do_and_the_root_is_the_same_each_time() {
    let publisher = Publisher::in_sandbox();
    let days = [Behaviour::Der, Behaviour::Compact].map(|form| sign(&publisher, form).unwrap());
    assert_eq!(days[0].summary, days[1].summary);
    assert_eq!(days[0].private, days[1].private);
    assert_ne!(days[0].private[0]["salt"], days[0].private[1]["salt"]);
    for record in days.iter().flat_map(|day| &day.records) {
        let found = verify_offline(&record.to_bytes(), &publisher.deployment()).unwrap();
        assert_eq!(found.status, Status::Consistent, "{found:?}");
    }
}

#[test]
fn a_signer_that_would_spoil_the_day_is_refused() {
    let publisher = Publisher::in_sandbox();
    for (behaviour, due) in [
        (Behaviour::HashesAgain, "is not a signature of"),
        (Behaviour::Unreachable, "unreachable"),
        (Behaviour::RotatesKey, "its address changed"),
        (Behaviour::DrawsSalts, "two salts for one purpose"),
        (Behaviour::HasOneSalt, "one salt for two purposes"),
    ] {
        match sign(&publisher, behaviour) {
            Err(Error::Signer { cause }) => assert!(cause.to_string().contains(due), "{cause}"),
            other => panic!("{due}: {other:?}"),
        }
    }
}

#[test]
fn the_job_signs_through_it_and_goes_on_after_its_outage() {
    let publisher = Publisher::in_sandbox();
    publisher.write_input(days_ago(1), rows());
    publisher.configure(days_ago(1), "");
    let run = |behaviour| {
        let job = Job::read(publisher.path("observation-roots.toml")).unwrap();
        let job = job.with_remote_observer(Device::holding_key_of(&publisher, behaviour));
        job.run(
            &publisher.client(),
            Keys::new(Some(&publisher.payer), None),
            true,
        )
        .unwrap()
    };
    assert!(matches!(
        run(Behaviour::Unreachable).errors[..],
        [Error::Signer { .. }]
    ));
    assert_eq!(run(Behaviour::Der).status, Status::Done);
    publisher
        .ask("audit public")
        .exits(0)
        .says("8 published of 8");
}
