//! Checks one row by itself, and makes it into a record or a proof that has no number yet.

use std::path::Path;

use jiff::Timestamp;
use observation_roots_core::{
    deployment::Deployment,
    document::{MAX_PUBLISHED_FILE_BYTES, Proof},
    ensure, fail, json,
    leaf::Leaf,
    primitives::{Day, Digest, Error, EthAddress, Hash32, Kind, RecordId, Remedy, Result},
    public::Item,
    record::{RECORD_TYPE, Record, claims::PaymentId},
};

use super::{
    observation::{Observation, Setting},
    observer::Signatory,
    seal::parse_row,
};
use crate::{
    io::{read_file, sha256_of_file},
    publisher::{
        input::{Content, Input, RawRow, RowKey},
        secrets::OwnKeys,
        store::{Decision, Private, Rules},
    },
};

const USUAL_PARKED_BYTES: usize = 1_536;
/// A record still gains its number, its signature and its proof.
const ROOM_TO_COMPLETE: usize = 3_000;

/// Observations go by time and then by source, and signed records by their own number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    Observed(Timestamp, Box<str>),
    Signed(u64),
    /// Documents keep the order of the input.
    AsGiven,
}

/// A row that is sound in itself.
pub(super) struct Row {
    pub order: Order,
    pub signer: Option<EthAddress>,
    pub identity: PaymentId,
    /// What [`unpark`] reads, as MessagePack: smaller than JSON, and quicker.
    pub bytes: Vec<u8>,
    pub notes: Vec<String>,
}

pub(super) struct RowReader<'a> {
    /// It names the day of the root.
    pub decision: &'a Decision,
    pub deployment: &'a Deployment,
    pub signatory: Option<&'a Signatory<'a>>,
    pub keys: &'a OwnKeys,
    pub publishes_files: bool,
    pub rules: Rules,
}

impl RowReader<'_> {
    pub fn read(&self, raw: &RawRow, input: &Input) -> Result<Row> {
        match &raw.content {
            Content::Unreadable { reason, .. } => Err(Error::Input(reason.clone())),
            Content::File => self.file(input.path(raw.place)),
            Content::Json(row) if self.deployment.kind.is_signed() => {
                self.record(raw.index, raw.key, row)
            }
            Content::Json(document) => self.document(document),
        }
    }

    /// Checks the row that is number `index` of its file, counted from 0.
    pub fn record(&self, index: usize, key: Option<RowKey>, row: &[u8]) -> Result<Row> {
        let value = parse_row(row)?;
        if value["type"] == RECORD_TYPE {
            let record = signed_elsewhere(&value, self.decision.day)?;
            if self.rules >= Rules::Second {
                record.check_receipt_claim()?;
            }
            if self.rules >= Rules::Third {
                record.check_asset()?;
            }
            let note = self.keys.check_signed(&record)?.map(|(field, unfit)| {
                format!("{field} {unfit} and is already signed, so the record will be withheld")
            });
            let order = Order::Signed(record.id.sequence);
            return Row::of_record(order, record, &Private::default(), Vec::from_iter(note));
        }
        let (observation, note) = Observation::read(&value, self.rules)?;
        let time = observation.time;
        let (record, private, mut notes) = observation.into_record(&Setting {
            decision: self.decision,
            rules: self.rules,
            key,
            index,
            observer: self.signatory.ok_or_else(|| {
                Error::Input("observations must be signed by an observer".to_owned())
                    .with_remedy(Remedy::NameObserver)
            })?,
            keys: self.keys,
        })?;
        notes.extend(note);
        let source = format!("{}#{}", record.source.dataset, record.source.row);
        Row::of_record(
            Order::Observed(time, source.into()),
            record,
            &private,
            notes,
        )
    }

    fn document(&self, bytes: &[u8]) -> Result<Row> {
        let (digest, text) = match Digest::bare(bytes) {
            Some(digest) => (digest, None),
            None => (self.checked_digest(bytes)?, Some(json::kept_text(bytes)?)),
        };
        let log = self.deployment.log.unwrap_or_default();
        let proof = Proof::new(self.unnumbered_id(), digest, self.deployment.program, log);
        Ok(Row::of_document(proof, text, None))
    }

    fn checked_digest(&self, bytes: &[u8]) -> Result<Digest> {
        let document = json::parse_exact(bytes)?;
        let digest = Digest::of_value(&document);
        match self.keys.check_document(&document) {
            Ok(()) => Ok(digest),
            Err(secret) => fail!(
                Input,
                "{secret}; take that out, or keep the document private by giving only its digest, {digest}"
            ),
        }
    }

    fn file(&self, path: &Path) -> Result<Row> {
        if self.publishes_files {
            let bytes = read_file(path, MAX_PUBLISHED_FILE_BYTES)?;
            ensure!(
                bytes.len() <= MAX_PUBLISHED_FILE_BYTES,
                Input,
                "a file over 100 MB can be anchored, but not published"
            );
            if let Some(key) = self.keys.find_in_bytes(&bytes) {
                fail!(Input, "the file holds {key}, so it cannot be published");
            }
        }
        let log = self.deployment.log.unwrap_or_default();
        let proof = Proof::of_file(
            self.unnumbered_id(),
            sha256_of_file(path)?,
            self.deployment.program,
            log,
        );
        let name = path.file_name().map(|name| name.display().to_string());
        Ok(Row::of_document(proof, None, name))
    }

    fn unnumbered_id(&self) -> RecordId {
        RecordId {
            kind: Kind::Documents,
            day: self.decision.day,
            sequence: 1,
        }
    }
}

impl Row {
    fn of_record(
        order: Order,
        record: Record,
        private: &Private,
        notes: Vec<String>,
    ) -> Result<Self> {
        // MessagePack cannot read back a struct whose empty fields were left out.
        let private = serde_json::to_string(private).expect("it is plain JSON");
        let mut bytes = Vec::with_capacity(USUAL_PARKED_BYTES);
        rmp_serde::encode::write(&mut bytes, &(&record, private)).expect("a record is plain data");
        // Indented and escaped, no shorter record comes near the limit of a file.
        ensure!(
            bytes.len() < USUAL_PARKED_BYTES * 2
                || record.to_bytes().len() + ROOM_TO_COMPLETE <= json::MAX_BYTES,
            Input,
            "its record would be over 1 MB"
        );
        Ok(Self {
            order,
            signer: record.observer_address(),
            identity: record.payment.id(),
            bytes,
            notes,
        })
    }

    fn of_document(proof: Proof, text: Option<String>, name: Option<String>) -> Self {
        let written = serde_json::to_string(&proof).expect("a proof is plain JSON");
        Self {
            order: Order::AsGiven,
            signer: None,
            identity: identity_of(&Leaf::Document(Box::new(proof))),
            bytes: rmp_serde::to_vec(&(written, text, name)).expect("text is plain data"),
            notes: Vec::new(),
        }
    }
}

/// Checks a row of a log of documents, and returns what no other of its day may share.
pub(crate) fn document_identity(
    raw: &RawRow,
    input: &Input,
    day: Day,
    deployment: &Deployment,
    keys: &OwnKeys,
) -> Result<PaymentId> {
    let reader = RowReader {
        decision: &Decision::new(day),
        deployment,
        signatory: None,
        keys,
        publishes_files: false,
        rules: Rules::default(),
    };
    Ok(reader.read(raw, input)?.identity)
}

/// Reads a row's bytes back.
pub(super) fn unpark(bytes: &[u8], kind: Kind) -> Result<(Item, Option<Private>)> {
    let unreadable =
        |error| Error::Input(format!("a row cannot be read back from the disk: {error}"));
    if kind.is_signed() {
        let (record, private): (Record, String) =
            rmp_serde::from_slice(bytes).map_err(unreadable)?;
        return Ok((record.into(), Some(json::direct(&private)?)));
    }
    let (proof, document, name): (String, _, Option<String>) =
        rmp_serde::from_slice(bytes).map_err(unreadable)?;
    let leaf = Leaf::Document(json::direct(&proof)?);
    let private = name.map(|name| Private {
        name: Some(name),
        ..Private::default()
    });
    Ok((Item { leaf, document }, private))
}

/// What no two leaves of a day may share: a record's payment, or a document itself.
pub(crate) fn identity_of(leaf: &Leaf) -> PaymentId {
    match leaf {
        Leaf::Observation(record) => record.payment.id(),
        Leaf::Document(proof) => identity_of_document(proof.digest),
    }
}

/// A bare digest is the user's to choose, so its own first bytes may not tell it apart.
pub(crate) fn identity_of_document(digest: Digest) -> PaymentId {
    *Hash32::sha256(digest.0)
        .0
        .first_chunk()
        .expect("there are 32")
}

fn signed_elsewhere(value: &serde_json::Value, day: Day) -> Result<Record> {
    let mut record = Record::from_value(value)?;
    ensure!(
        record.id.day == day,
        Input,
        "id: {} is not a record of {day}",
        record.id
    );
    record.anchor = None;
    record.check_schema()?;
    record.check_signature(record.digest())?;
    record.check_verdict()?;
    record.payment.check(record.payment_day())?;
    Ok(record)
}
