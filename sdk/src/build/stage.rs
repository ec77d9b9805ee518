//! Checks every row and parks it on disk, since rows are numbered in order of time, not of input.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufWriter, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{Observer, observation::Observation, rows};
use crate::{
    Day, Error, EthAddress, Hash32, Record, Result,
    error::AtPath,
    json, record,
    store::{DayFolder, Private},
};

const MAX_ROWS: usize = 20_000;
/// How many built days are searched for a payment. An audit searches them all.
const PAYMENT_LOOKBACK: usize = 7;

/// Observations go by time and then by source, and signed records by their own number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Observed(Timestamp, String),
    Signed(u64),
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
    payments: HashMap<Hash32, usize>,
    /// The first row's observer, and whether that row came signed.
    first: Option<(EthAddress, bool)>,
}

impl Stage {
    pub fn read(
        input: &Path,
        folder: &Path,
        day: Day,
        observer: Option<&Observer>,
    ) -> Result<Self> {
        let mut stage = Self {
            folder: folder.to_owned(),
            spool: BufWriter::new(tempfile::tempfile_in(folder).at(folder)?),
            rows: Vec::new(),
            payments: HashMap::new(),
            first: None,
        };
        rows::for_each(input, |line, row| {
            // Whatever is wrong with a row, it is the input that needs mending.
            stage
                .add(line, row, day, observer)
                .map_err(|error| match error {
                    Error::Invalid(cause) => Error::Input(cause),
                    other => other,
                })
        })?;
        stage.spool.flush().at(folder)?;
        stage
            .rows
            .sort_unstable_by(|a, b| (&a.order, a.line).cmp(&(&b.order, b.line)));
        Ok(stage)
    }

    fn add(
        &mut self,
        line: usize,
        row: &[u8],
        day: Day,
        observer: Option<&Observer>,
    ) -> Result<()> {
        ensure!(
            self.rows.len() < MAX_ROWS,
            Input,
            "a day is limited to {MAX_ROWS} records"
        );
        ensure!(
            row.trim_ascii() != b"{",
            Input,
            "a row must be on one line, unless the rows are in a JSON array"
        );
        let value = json::parse(row)?;
        let is_signed = value["type"] == record::TYPE;
        let (order, record, private) = if is_signed {
            let record = signed_elsewhere(&value, day)?;
            (
                Order::Signed(record.id.sequence),
                record,
                Private::default(),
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
            let (record, private) = observation.into_record(day, self.rows.len(), observer)?;
            let source = format!("{}#{}", record.source.dataset, record.source.row);
            (Order::Observed(time, source), record, private)
        };

        let signer = record.observer_address().expect("the schema was checked");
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
        if let Some(other) = self
            .payments
            .insert(Hash32::sha256(record.payment.identity()), line)
        {
            fail!(
                Input,
                "payment.transaction: line {other} claims the same payment"
            );
        }

        let bytes = serde_json::to_vec(&(record, private)).expect("a record is plain JSON");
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

    pub fn check_payments_against(&self, earlier: &[DayFolder]) -> Result<()> {
        for folder in earlier.iter().rev().take(PAYMENT_LOOKBACK) {
            for entry in folder.entries()? {
                let crate::entry::Entry::Observation(record) = entry? else {
                    continue;
                };
                if let Some(line) = self
                    .payments
                    .get(&Hash32::sha256(record.payment.identity()))
                {
                    fail!(
                        Input,
                        "line {line}: payment.transaction: {} claims the same payment",
                        record.id
                    );
                }
            }
        }
        Ok(())
    }

    /// Each row with its line.
    pub fn in_order(&self) -> impl Iterator<Item = Result<(usize, Record, Private)>> {
        self.rows.iter().map(|row| {
            let mut bytes = vec![0; row.length];
            self.spool
                .get_ref()
                .read_exact_at(&mut bytes, row.offset)
                .at(&self.folder)?;
            let (record, private) = serde_json::from_slice(&bytes)
                .map_err(std::io::Error::from)
                .at(&self.folder)?;
            Ok((row.line, record, private))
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
    Ok(record)
}
