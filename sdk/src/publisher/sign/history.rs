//! Finds the earlier record that claims a payment, in the whole history. Each day's payments are
//! listed once in `private/payments/`, which is only a cache: a list that is unfit is made again.

use std::{fs, path::Path};

use observation_roots_core::{
    json,
    os::read_file,
    primitives::{AtPath, Hash32, RecordId, Result, Summary, Version},
    public::{INDEX, Index, Item, ListedDay, MAX_INDEX_BYTES},
    record::claims::{Claims, PaymentId},
};
use serde::{Deserialize, Serialize};
use serde_with::{base64::Base64, serde_as};

use crate::{
    io::{durable, load_json},
    publisher::store::{DayFolder, read_public_chunk},
};

const MAX_LIST_BYTES: usize = 50_000_000;

#[serde_as]
#[derive(Serialize, Deserialize)]
struct PaymentList {
    version: Version<1>,
    summary: Summary,
    /// The ids of the payments, end to end.
    #[serde_as(as = "Base64")]
    payments: Vec<u8>,
    sha256: Hash32,
}

/// An earlier day, and where its records are.
enum EarlierDay<'a> {
    Built(&'a DayFolder),
    /// It is gone from the working folder, so only what was published of it is known.
    Published(&'a ListedDay, &'a Path),
}

/// One of `lines` whose payment a built day claims, or a day that is only in `public`, and the
/// name of the record that claims it.
pub(super) fn find_claimed(
    lines: &Claims<usize>,
    folder: &Path,
    built: &[DayFolder],
    public: Option<&Path>,
) -> Result<Option<(usize, String)>> {
    let index = public
        .map(|public| public.join(INDEX))
        .filter(|index| index.exists());
    // A damaged public folder is for `publish` to report, and must not hold anchoring up.
    let index = index.and_then(|path| Index::parse(&read_file(&path, MAX_INDEX_BYTES).ok()?).ok());
    let published = index
        .iter()
        .flat_map(|index| &index.days)
        .filter(|listed| built.iter().all(|folder| folder.day != listed.day))
        .filter_map(|listed| Some(EarlierDay::Published(listed, public?)));
    for day in built.iter().map(EarlierDay::Built).chain(published) {
        let payments = day.payments(&folder.join("private/payments"))?;
        let mut ids = payments.as_chunks().0.iter();
        if let Some((payment, line)) = ids.find_map(|&id| Some((id, lines.rival(id)?))) {
            return Ok(Some((line, day.claimant(payment)?)));
        }
    }
    Ok(None)
}

impl EarlierDay<'_> {
    fn summary(&self) -> Result<Summary> {
        match self {
            Self::Built(folder) => Ok(folder.claim()?.summary()),
            Self::Published(listed, _) => Ok(listed.summary()),
        }
    }

    fn payments(&self, lists: &Path) -> Result<Vec<u8>> {
        let summary = self.summary()?;
        let path = lists.join(format!("{}.json", summary.day));
        if let Ok(list) = load_json::<PaymentList>(&path, MAX_LIST_BYTES)
            && list.summary == summary
            && list.sha256 == Hash32::sha256(&list.payments)
        {
            return Ok(list.payments);
        }
        let mut payments = Vec::new();
        self.scan(|payment, _| payments.extend(payment))?;
        let list = PaymentList {
            version: Version,
            summary,
            sha256: Hash32::sha256(&payments),
            payments,
        };
        if list.payments.len() == summary.count as usize * size_of::<PaymentId>() {
            fs::create_dir_all(lists).at(lists)?;
            durable::write(&path, &json::published(&list))?;
        }
        Ok(list.payments)
    }

    fn claimant(&self, wanted: PaymentId) -> Result<String> {
        let mut claimant = format!("a record of {}", self.summary()?.day);
        self.scan(|payment, id| {
            if payment == wanted {
                claimant = id.to_string();
            }
        })?;
        Ok(claimant)
    }

    fn scan(&self, mut visit: impl FnMut(PaymentId, RecordId)) -> Result<()> {
        let claim = |item: Item| {
            Ok(item
                .leaf
                .record()
                .map(|record| (record.payment.id(), record.id)))
        };
        let mut take = |claim: Option<_>| {
            claim
                .into_iter()
                .for_each(|(payment, id)| visit(payment, id));
            Ok(())
        };
        match self {
            Self::Built(folder) => folder.scan(claim, take),
            Self::Published(listed, _) if listed.published == 0 => Ok(()),
            Self::Published(listed, public) if listed.packed.is_none() => {
                DayFolder::new(public, listed.day).scan(claim, take)
            }
            Self::Published(listed, public) => listed.chunks().iter().try_for_each(|chunk| {
                let lines = read_public_chunk(chunk, listed.day, public)?;
                let kind = listed.summary().kind();
                lines
                    .each()
                    .into_iter()
                    .try_for_each(|line| take(claim(Item::from_line(kind, line)?)?))
            }),
        }
    }
}
