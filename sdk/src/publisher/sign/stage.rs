//! Checks every row and parks it, since rows are numbered in order of time, not of input.

use std::ops::Range;

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    host::{Reporter, Step},
    json,
    primitives::{Day, Digest, Error, EthAddress, Result},
    record::{
        RECORD_TYPE, Record,
        claims::{Claims, PaymentId},
    },
};
use rayon::prelude::*;

use super::{
    notes::Notes, observation::Observation, observer::Signatory, seal::parse_row, spool::Spool,
};
use crate::publisher::{secrets::OwnKeys, store::Private};

/// How many parked rows are in memory at once.
const BATCH: usize = 512;

/// Observations go by time and then by source, and signed records by their own number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Observed(Timestamp, Box<str>),
    Signed(u64),
}

/// A row that is sound in itself.
pub(super) struct Row {
    order: Order,
    signer: EthAddress,
    payment: PaymentId,
    /// The record and what is private about it, as MessagePack: smaller than JSON, and quicker.
    bytes: Vec<u8>,
    notes: Vec<String>,
}

struct Parked {
    order: Order,
    line: usize,
    place: Range<u64>,
}

pub(super) struct Stage {
    spool: Spool,
    rows: Vec<Parked>,
    /// The line that claims each payment.
    pub payments: Claims<usize>,
    /// The first row's observer, and whether that row came signed.
    first: Option<(EthAddress, bool)>,
    pub notes: Notes,
}

/// What a day's records get once their order is known.
pub(super) struct Numbering<'a> {
    pub first: u64,
    /// The time of signing in Unix seconds, if it is not now.
    pub issued_at: Option<u64>,
    /// Without one, records that did not come signed stay unsigned.
    pub signatory: Option<&'a Signatory<'a>>,
}

/// A record that has its number, with what stays private about it.
pub(super) struct Numbered {
    pub record: Record,
    pub digest: Digest,
    pub private: Private,
}

impl Stage {
    pub fn new(spool: Spool) -> Self {
        Self {
            spool,
            rows: Vec::new(),
            payments: Claims::default(),
            first: None,
            notes: Notes::default(),
        }
    }

    pub fn add(&mut self, line: usize, row: Row) -> Result<()> {
        let is_signed = matches!(row.order, Order::Signed(_));
        let (first_signer, first_is_signed) = *self.first.get_or_insert((row.signer, is_signed));
        ensure!(
            is_signed == first_is_signed,
            Input,
            "observations and signed records cannot be mixed"
        );
        ensure!(
            row.signer == first_signer,
            Input,
            "observer.address: a day has one observer, {first_signer}"
        );
        if let Some(other) = self.payments.claim(row.payment, line) {
            fail!(
                Input,
                "payment.transaction: line {other} claims the same payment"
            );
        }
        for note in row.notes {
            self.notes.add(line, note);
        }
        let place = self.spool.add(&row.bytes)?;
        self.rows.push(Parked {
            order: row.order,
            line,
            place,
        });
        Ok(())
    }

    pub fn signer(&self) -> Result<EthAddress> {
        match self.first {
            Some((signer, _)) => Ok(signer),
            None => fail!(Input, "there are no rows, and an empty day has no root"),
        }
    }

    /// Has every core number and sign the rows and `convert` them, and hands the results to `take`
    /// in the day's order.
    pub fn sign<T: Send>(
        mut self,
        numbering: &Numbering,
        reporter: &Reporter,
        convert: impl Fn(Numbered) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let issued_at = numbering
            .issued_at
            .unwrap_or(Timestamp::now().as_second() as u64);
        ensure!(
            issued_at < json::MAX_SAFE_INTEGER,
            Input,
            "the time of issue is too large"
        );
        self.rows
            .par_sort_unstable_by(|a, b| (&a.order, a.line).cmp(&(&b.order, b.line)));

        let mut done = 0;
        reporter.count(Step::SignRecords, done, self.rows.len());
        for batch in self.rows.chunks(BATCH) {
            let parked = batch
                .iter()
                .map(|row| Ok((row.line, self.spool.read(&row.place)?)));
            let parked: Vec<_> = parked.collect::<Result<_>>()?;
            let finish = |(position, (line, bytes)): (usize, (usize, Vec<u8>))| {
                let sequence = numbering.first + (done + position) as u64;
                convert(number(
                    &bytes,
                    line,
                    sequence,
                    issued_at,
                    numbering.signatory,
                )?)
            };
            let results: Vec<_> = parked.into_par_iter().enumerate().map(finish).collect();
            results.into_iter().try_for_each(|result| take(result?))?;
            done += batch.len();
            reporter.count(Step::SignRecords, done, self.rows.len());
        }
        Ok(())
    }
}

/// Gives a parked row its number, and signs it unless it came signed.
fn number(
    parked: &[u8],
    line: usize,
    sequence: u64,
    issued_at: u64,
    signatory: Option<&Signatory>,
) -> Result<Numbered> {
    let (mut record, private): (Record, String) =
        rmp_serde::from_slice(parked).map_err(|error| {
            Error::Input(format!(
                "line {line} cannot be read back from the disk: {error}"
            ))
        })?;
    let private = Private {
        sequence,
        ..json::direct(&private)?
    };
    if record.signature.is_some() {
        let given = record.id.sequence;
        ensure!(
            given == sequence,
            Input,
            "line {line}: observer.sequence is {given}, where {sequence} is due"
        );
    } else {
        record.id.sequence = sequence;
        record.observer.sequence = sequence;
        record.issued_at = issued_at;
    }
    let digest = match signatory.filter(|_| record.signature.is_none()) {
        Some(signatory) => signatory.sign(&mut record)?,
        None => record.digest(),
    };
    Ok(Numbered {
        record,
        digest,
        private,
    })
}

/// Refuses a first sequence number that no day could have. Without one, a day starts at 1.
pub(super) fn checked_first_sequence(given: Option<u64>) -> Result<u64> {
    ensure!(given != Some(0), Input, "sequence numbers start at 1");
    ensure!(
        given < Some(json::MAX_SAFE_INTEGER / 2),
        Input,
        "the first sequence number is too large"
    );
    Ok(given.unwrap_or(1))
}

impl Row {
    /// Checks the row that is number `place` of its input, counted from 0.
    pub fn read(
        place: usize,
        row: &[u8],
        day: Day,
        observer: Option<&Signatory>,
        keys: &OwnKeys,
    ) -> Result<Self> {
        ensure!(
            row.trim_ascii() != b"{",
            Input,
            "a row must be on one line, unless the rows are in a JSON array"
        );
        let value = parse_row(row)?;
        let (order, record, private, notes) = if value["type"] == RECORD_TYPE {
            let record = signed_elsewhere(&value, day)?;
            let notes = keys.check_signed(&record)?.map(|(field, unfit)| {
                format!("{field} {unfit} and is already signed, so the record will be withheld")
            });
            (
                Order::Signed(record.id.sequence),
                record,
                Private::default(),
                Vec::from_iter(notes),
            )
        } else {
            let observation: Observation = json::typed(&value)?;
            let observer = observer.ok_or(Error::NoObserver)?;
            let time = observation.time;
            let (record, private, notes) = observation.into_record(day, place, observer, keys)?;
            (
                Order::Observed(
                    time,
                    format!("{}#{}", record.source.dataset, record.source.row).into(),
                ),
                record,
                private,
                notes,
            )
        };
        // MessagePack cannot read back a struct whose empty fields were left out.
        let private = serde_json::to_string(&private).expect("it is plain JSON");
        Ok(Self {
            order,
            signer: record.observer_address().expect("the schema was checked"),
            payment: record.payment.id(),
            bytes: rmp_serde::to_vec(&(record, private)).expect("a record is plain data"),
            notes,
        })
    }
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
    record.payment.check(day)?;
    Ok(record)
}
