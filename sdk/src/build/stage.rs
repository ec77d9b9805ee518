//! Checks every row and parks it on disk, since rows are numbered in order of time, not of input.

use std::{
    fs::File,
    io::{BufWriter, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rayon::prelude::*;

use super::{Observer, history, notes::Notes, observation::Observation, rows, seal};
use crate::{
    Day, EthAddress, Record, Result,
    error::AtPath,
    json,
    record::{
        self,
        claims::{Claims, PaymentId},
    },
    secrets::OwnKeys,
    store::{DayFolder, Private},
};

/// How many parked rows are in memory at once.
const BATCH: usize = 512;

/// Observations go by time and then by source, and signed records by their own number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Observed(Timestamp, Box<str>),
    Signed(u64),
}

/// A row that is sound in itself.
struct Row {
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
    offset: u64,
    length: usize,
}

pub(super) struct Stage {
    folder: PathBuf,
    spool: BufWriter<File>,
    rows: Vec<Parked>,
    /// The line that claims each payment.
    payments: Claims<usize>,
    /// The first row's observer, and whether that row came signed.
    first: Option<(EthAddress, bool)>,
    pub notes: Notes,
}

impl Stage {
    pub fn read(
        input: &Path,
        folder: &Path,
        day: Day,
        observer: Option<&Observer>,
        keys: &OwnKeys,
    ) -> Result<Self> {
        let mut stage = Self {
            folder: folder.to_owned(),
            spool: BufWriter::new(tempfile::tempfile_in(folder).at(folder)?),
            rows: Vec::new(),
            payments: Claims::default(),
            first: None,
            notes: Notes::default(),
        };
        rows::scan(
            input,
            |place, row| Row::read(place, row, day, observer, keys),
            |line, row| stage.add(line, row),
        )?;
        stage.spool.flush().at(folder)?;
        stage
            .rows
            .par_sort_unstable_by(|a, b| (&a.order, a.line).cmp(&(&b.order, b.line)));
        Ok(stage)
    }

    fn add(
        &mut self,
        line: usize,
        Row {
            order,
            signer,
            payment,
            bytes,
            notes,
        }: Row,
    ) -> Result<()> {
        let is_signed = matches!(order, Order::Signed(_));
        let (first_signer, first_is_signed) = *self.first.get_or_insert((signer, is_signed));
        ensure!(
            is_signed == first_is_signed,
            Input,
            "observations and signed records cannot be mixed"
        );
        ensure!(
            signer == first_signer,
            Input,
            "observer.address: a day has one observer, {first_signer}"
        );
        if let Some(other) = self.payments.claim(payment, line) {
            fail!(
                Input,
                "payment.transaction: line {other} claims the same payment"
            );
        }
        notes
            .into_iter()
            .for_each(|note| self.notes.add(line, note));
        self.spool.write_all(&bytes).at(&self.folder)?;
        self.rows.push(Parked {
            order,
            line,
            offset: self
                .rows
                .last()
                .map_or(0, |last| last.offset + last.length as u64),
            length: bytes.len(),
        });
        Ok(())
    }

    pub fn signer(&self) -> Result<EthAddress> {
        match self.first {
            Some((signer, _)) => Ok(signer),
            None => fail!(Input, "there are no rows, and an empty day has no root"),
        }
    }

    /// Refuses a payment that a `built` day claims, or one that is only in the `public` folder.
    pub fn check_payments_against(
        &mut self,
        built: &[DayFolder],
        public: Option<&Path>,
    ) -> Result<()> {
        let payments = std::mem::take(&mut self.payments);
        match history::find_claimed(&payments, &self.folder, built, public)? {
            Some((line, claimant)) => fail!(
                Input,
                "line {line}: payment.transaction: {claimant} claims the same payment"
            ),
            None => Ok(()),
        }
    }

    /// Has every core `finish` the rows, each with its place in the day and its line, and hands the
    /// results to `take` in order.
    pub fn scan<T: Send>(
        self,
        finish: impl Fn(usize, usize, Record, Private) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for (start, batch) in (0..).step_by(BATCH).zip(self.rows.chunks(BATCH)) {
            let read = |(place, row): (usize, &Parked)| {
                let mut bytes = vec![0; row.length];
                self.spool
                    .get_ref()
                    .read_exact_at(&mut bytes, row.offset)
                    .at(&self.folder)?;
                let (record, private): (_, String) = rmp_serde::from_slice(&bytes)
                    .map_err(std::io::Error::other)
                    .at(&self.folder)?;
                finish(start + place, row.line, record, json::direct(&private)?)
            };
            let results: Vec<_> = batch.par_iter().enumerate().map(read).collect();
            results.into_iter().try_for_each(|result| take(result?))?;
        }
        Ok(())
    }
}

impl Row {
    fn read(
        place: usize,
        row: &[u8],
        day: Day,
        observer: Option<&Observer>,
        keys: &OwnKeys,
    ) -> Result<Self> {
        ensure!(
            row.trim_ascii() != b"{",
            Input,
            "a row must be on one line, unless the rows are in a JSON array"
        );
        let value = seal::parse_row(row)?;
        let (order, record, private, notes) = if value["type"] == record::TYPE {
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
            let Some(observer) = observer else {
                fail!(
                    Input,
                    "observations must be signed; give --observer-key and --observer-id"
                );
            };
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
