//! Parks the rows that are sound, since they are numbered in order of time, not of input.

use std::ops::Range;

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    host::{Reporter, Step},
    json,
    leaf::Leaf,
    primitives::{Day, Digest, Error, EthAddress, Hash32, Kind, Result},
    public::Item,
    record::{Record, claims::Claims},
};
use rayon::prelude::*;

use super::{
    notes::Notes,
    observer::Signatory,
    row::{Order, Row, unpark},
    spool::Spool,
};
use crate::{
    io::utc_today,
    publisher::{
        input::{Place, RowKey},
        store::Private,
    },
};

/// How many parked rows are in memory at once.
const BATCH: usize = 512;

struct Parked {
    order: Order,
    place: Place,
    key: Option<RowKey>,
    bytes: Range<u64>,
}

pub(crate) struct Stage {
    spool: Spool,
    kind: Kind,
    rows: Vec<Parked>,
    /// The row that claims each payment, or that is each document.
    pub(super) claims: Claims<Place>,
    /// The first row's observer, and whether that row came signed.
    first: Option<(Option<EthAddress>, bool)>,
    pub(super) notes: Notes,
}

/// What goes into a day's records beside their rows and their numbers.
#[derive(Clone)]
pub(crate) struct SigningParams {
    pub issued_at: u64,
    /// The observer's id and contact, if they are not those of the present signatory.
    names: Option<(String, String)>,
}

impl SigningParams {
    /// Takes the time of signing in Unix seconds, if it is not now.
    pub fn issued_at(time: Option<u64>) -> Result<Self> {
        let issued_at = time.unwrap_or(Timestamp::now().as_second() as u64);
        ensure!(
            issued_at < json::MAX_SAFE_INTEGER,
            Input,
            "the time of issue is too large"
        );
        Ok(Self {
            issued_at,
            names: None,
        })
    }

    /// That of the day which this record is from.
    pub fn of(record: &Record) -> Self {
        Self {
            issued_at: record.issued_at,
            names: Some((record.observer.id.clone(), record.contact.clone())),
        }
    }
}

/// A record or a proof that has its number, with what stays private about it.
pub(crate) struct Numbered {
    pub item: Item,
    pub digest: Digest,
    pub private: Option<Private>,
    pub place: Place,
}

impl Stage {
    pub fn new(spool: Spool, kind: Kind) -> Self {
        Self {
            spool,
            kind,
            rows: Vec::new(),
            claims: Claims::default(),
            first: None,
            notes: Notes::default(),
        }
    }

    pub(super) fn add(
        &mut self,
        place: Place,
        key: Option<RowKey>,
        row: Row,
        name_rival: impl Fn(Place) -> String,
    ) -> Result<()> {
        let is_signed = matches!(row.order, Order::Signed(_));
        let (first_signer, first_is_signed) = *self.first.get_or_insert((row.signer, is_signed));
        ensure!(
            is_signed == first_is_signed,
            Input,
            "observations and signed records cannot be mixed"
        );
        if let Some(first) = first_signer.filter(|_| row.signer != first_signer) {
            fail!(Input, "observer.address: a day has one observer, {first}");
        }
        match self.claims.claim(row.identity, place).map(name_rival) {
            Some(rival) if self.kind.is_signed() => {
                fail!(
                    Input,
                    "payment.transaction: {rival} claims the same payment"
                )
            }
            Some(rival) => fail!(Input, "{rival} is the same document"),
            None => {}
        }
        for note in row.notes {
            self.notes.add(place, note);
        }
        self.rows.push(Parked {
            order: row.order,
            place,
            key,
            bytes: self.spool.add(&row.bytes)?,
        });
        Ok(())
    }

    /// Puts the rows in the day's order, which ends the adding.
    pub(super) fn sort_without(&mut self, is_refused: impl Fn(Place) -> bool) {
        self.rows.retain(|row| !is_refused(row.place));
        self.rows
            .par_sort_unstable_by(|a, b| (&a.order, a.place).cmp(&(&b.order, b.place)));
    }

    /// The place and the key of each row.
    pub(super) fn keys(&self) -> impl Iterator<Item = (Place, Option<RowKey>)> {
        self.rows.iter().map(|row| (row.place, row.key))
    }

    /// It is the same for two stages that would give the same records.
    pub fn fingerprint(&mut self) -> Result<Hash32> {
        self.rows.iter().try_fold(Hash32([0; 32]), |before, row| {
            Ok(Hash32::sha256(
                [&before.0[..], &self.spool.read(&row.bytes)?].concat(),
            ))
        })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The observer of the day's records. Documents have none.
    pub fn signer(&self) -> Option<EthAddress> {
        self.first?.0
    }

    /// Gives the row at `position` in the day's order a number. It stays unsigned without a
    /// `signatory`, unless it came signed, in which case it keeps its own number.
    pub fn number(
        &mut self,
        position: usize,
        sequence: u64,
        params: &SigningParams,
        signatory: Option<&Signatory>,
    ) -> Result<Numbered> {
        let row = &self.rows[position];
        let bytes = self.spool.read(&row.bytes)?;
        number(
            unpark(&bytes, self.kind)?,
            row.place,
            sequence,
            params,
            signatory,
        )
    }

    /// Has every core number and sign the rows and `convert` them, and hands the results to `take`
    /// in the day's order.
    pub(super) fn sign<T: Send>(
        mut self,
        first: u64,
        params: &SigningParams,
        signatory: Option<&Signatory>,
        reporter: &Reporter,
        convert: impl Fn(Numbered) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut take_all =
            |results: Vec<Result<T>>| results.into_iter().try_for_each(|result| take(result?));
        let mut signed = Vec::new();
        let mut done = 0;
        reporter.count(Step::SignRecords, done, self.rows.len());
        for batch in self.rows.chunks(BATCH) {
            let parked = batch
                .iter()
                .map(|row| Ok((row.place, self.spool.read(&row.bytes)?)));
            let parked: Vec<_> = parked.collect::<Result<_>>()?;
            let finish = |(position, (place, bytes)): (usize, (Place, Vec<u8>))| {
                let due = first + (done + position) as u64;
                let numbered = number(unpark(&bytes, self.kind)?, place, due, params, signatory)?;
                let given = numbered.item.leaf.id().sequence;
                ensure!(
                    given == due,
                    Input,
                    "line {}: observer.sequence is {given}, where {due} is due",
                    place.line
                );
                convert(numbered)
            };
            let earlier = std::mem::take(&mut signed);
            alongside(
                || signed = parked.into_par_iter().enumerate().map(finish).collect(),
                || take_all(earlier),
            )?;
            done += batch.len();
            reporter.count(Step::SignRecords, done, self.rows.len());
        }
        take_all(signed)
    }
}

/// Runs `here` on this thread while the pool does `work`, unless the pool is held to one thread.
fn alongside<T>(work: impl FnOnce() + Send, here: impl FnOnce() -> T) -> T {
    if rayon::current_num_threads() == 1 {
        work();
        return here();
    }
    rayon::in_place_scope(|pool| {
        pool.spawn(|_| work());
        here()
    })
}

fn number(
    (mut item, private): (Item, Option<Private>),
    place: Place,
    sequence: u64,
    params: &SigningParams,
    signatory: Option<&Signatory>,
) -> Result<Numbered> {
    let digest = match &mut item.leaf {
        Leaf::Document(proof) => {
            proof.id.sequence = sequence;
            proof.digest
        }
        Leaf::Observation(record) if record.signature.is_some() => record.digest(),
        Leaf::Observation(record) => {
            record.id.sequence = sequence;
            record.observer.sequence = sequence;
            record.issued_at = params.issued_at;
            if let Some((id, contact)) = &params.names {
                record.observer.id.clone_from(id);
                record.contact.clone_from(contact);
            }
            match signatory {
                Some(signatory) => signatory.sign(record)?,
                None => record.digest(),
            }
        }
    };
    Ok(Numbered {
        item,
        digest,
        private: private.map(|private| Private {
            sequence,
            ..private
        }),
        place,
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

/// A day is signed only once it is over. A preview may be of today.
pub(crate) fn require_day_over(day: Day, is_preview: bool) -> Result<()> {
    let today = utc_today();
    ensure!(
        day <= today,
        Input,
        "{day} is in the future; it is {today} in UTC"
    );
    if day == today && !is_preview {
        return Err(Error::DayStillOpen { day });
    }
    Ok(())
}
