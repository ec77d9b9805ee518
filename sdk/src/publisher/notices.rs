//! Helps a publisher to tell sellers of their failed purchases. It sends nothing.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure,
    primitives::{Count, Day, RecordId, Result, plain},
    record::Record,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::{
    disclose::{Archive, DiscloseOptions, Disclosure},
    export::working_records,
    publish::Telling,
};
use crate::io::{create_private_folder, durable, require_private_place, utc_today};

const FOLDER_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');
/// A letter lists this many purchases, and counts the rest.
const MAX_LISTED: usize = 20;

/// The sellers of one working folder and its public folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notices {
    folder: PathBuf,
    out: PathBuf,
    /// A file of seller keys, for records whose input had none.
    pub sellers: Option<PathBuf>,
    /// The file of decisions, if it is not in the usual place.
    pub decisions: Option<PathBuf>,
    /// Where the days' inputs are, if not where they were at the build.
    pub sources_dir: Option<PathBuf>,
}

/// A seller who has not been told.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WaitingSeller {
    /// Its seller key or, for records that have none, its host.
    pub seller: String,
    /// Its anchored purchases that were not delivered, oldest first.
    pub records: Vec<RecordId>,
    /// How many days ago the oldest was made.
    pub age_days: i64,
    /// How many of them have no seller key, and so stay withheld even once the seller is told.
    pub without_key: usize,
}

/// One seller's folder, while it is being filled.
struct Draft {
    folder: PathBuf,
    /// The records that its letter names.
    listed: Vec<Record>,
    disclosures: Vec<Disclosure>,
}

impl Notices {
    /// Takes the working folder and the public one.
    pub fn new(folder: &Path, out: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            out: out.to_owned(),
            sellers: None,
            decisions: None,
            sources_dir: None,
        }
    }

    fn telling(&self, is_dry: bool) -> Result<Telling<'_>> {
        Telling::open(&self.folder, &self.out, self.decisions.as_deref(), is_dry)
    }

    /// The sellers who are waiting, the longest first.
    pub fn waiting(&self) -> Result<Vec<WaitingSeller>> {
        let mut waiting = BTreeMap::new();
        for failure in self
            .telling(true)?
            .untold_failures(self.sellers.as_deref())?
        {
            let seller = waiting
                .entry(failure.seller.clone())
                .or_insert(WaitingSeller {
                    seller: failure.seller,
                    records: Vec::new(),
                    age_days: (utc_today().start() - failure.id.day.start()) / 86_400,
                    without_key: 0,
                });
            seller.records.push(failure.id);
            seller.without_key += usize::from(!failure.has_key);
        }
        let mut waiting = Vec::from_iter(waiting.into_values());
        waiting.sort_by_key(|seller| seller.records[0].day);
        Ok(waiting)
    }

    /// Writes a folder for the seller below `letters`, with `letter.txt` and a disclosure of each purchase.
    pub fn write_letter(
        &self,
        seller: &WaitingSeller,
        letters: &Path,
        options: &DiscloseOptions,
    ) -> Result<Vec<Disclosure>> {
        self.write_letters(std::slice::from_ref(seller), letters, options)
    }

    /// Does the same for several sellers, and reads each day only once.
    pub fn write_letters(
        &self,
        sellers: &[WaitingSeller],
        letters: &Path,
        options: &DiscloseOptions,
    ) -> Result<Vec<Disclosure>> {
        let options = DiscloseOptions {
            sources_dir: options.sources_dir.clone().or(self.sources_dir.clone()),
            ..options.clone()
        };
        let mut drafts = Vec::new();
        let mut addressees = BTreeMap::<Day, BTreeMap<RecordId, usize>>::new();
        for (number, seller) in sellers.iter().enumerate() {
            let folder = letters.join(format!(
                "to-{}",
                utf8_percent_encode(&seller.seller, FOLDER_NAME)
            ));
            require_private_place(&folder)?;
            create_private_folder(&folder)?;
            // Letters are often written inside a repository.
            durable::write_if_changed(&folder.join(".gitignore"), b"*\n")?;
            drafts.push(Draft {
                folder,
                listed: Vec::new(),
                disclosures: Vec::new(),
            });
            for &id in &seller.records {
                addressees.entry(id.day).or_default().insert(id, number);
            }
        }
        for (day, addressees) in addressees {
            let records =
                working_records(&self.folder, &Vec::from_iter(addressees.keys().copied()))?;
            let archive = Archive::open(&self.folder, day, &records, &options)?;
            for record in records {
                let draft = &mut drafts[addressees[&record.id]];
                let file = draft.folder.join(format!("{}.disclosure.json", record.id));
                let (bytes, disclosure) = archive.disclose(&record, &file)?;
                durable::write_if_changed(&file, &bytes)?;
                draft.disclosures.push(disclosure);
                if draft.listed.len() < MAX_LISTED {
                    draft.listed.push(record);
                }
            }
        }
        for (seller, draft) in sellers.iter().zip(&drafts) {
            durable::write_if_changed(
                &draft.folder.join("letter.txt"),
                letter(seller, &draft.listed).as_bytes(),
            )?;
        }
        self.telling(false)?
            .note_letters(sellers.iter().flat_map(|seller| seller.records.clone()))?;
        Ok(drafts
            .into_iter()
            .flat_map(|draft| draft.disclosures)
            .collect())
    }

    /// Notes that sellers have been told of the failures in their letters or, if none was written, of all
    /// that wait. Those are public from the next publishing on, and a later one after three days.
    pub fn record_as_told(&self, sellers: &[String]) -> Result<()> {
        let _lock = durable::lock(&self.folder)?;
        let mut telling = self.telling(false)?;
        let waiting = telling.untold_failures(self.sellers.as_deref())?;
        for seller in sellers {
            ensure!(
                telling.has_told(seller) || waiting.iter().any(|waiting| waiting.seller == *seller),
                Input,
                "{seller} is not among the sellers who are waiting"
            );
        }
        telling.tell(sellers, &waiting)
    }
}

fn letter(seller: &WaitingSeller, listed: &[Record]) -> String {
    let describe = |record: &Record| {
        let payment = &record.payment;
        let lines = [
            format!("{}: {}", record.id, record.verdict.code),
            format!(
                "  Called at {}",
                record
                    .request
                    .ts
                    .as_deref()
                    .unwrap_or("a time that is not recorded")
            ),
            format!("  {} for {}", payment.written_amount(), record.resource_url),
            format!("  {}", record.verdict.reason),
            format!(
                "  Transaction {} on {}",
                payment.transaction, payment.network
            ),
        ];
        lines.map(|line| plain(line) + "\n").concat()
    };
    let mut purchases = String::from_iter(listed.iter().map(describe));
    if seller.records.len() > listed.len() {
        purchases += &format!("and {} more\n", seller.records.len() - listed.len());
    }
    format!(
        "To {seller}\n\n\
         We paid for {calls} to your service that did not end in a delivery, as far as we saw:\n\n\
         {purchases}\n\
         Each file beside this letter holds our signed record of one, which is anchored on Solana. You can\n\
         check it without a wallet. Drop it on the page verify.html in our public folder, or give it to\n\
         the command `observation-roots verify` with the deployment.json from that folder.\n\n\
         These records have been private so far. Now that you are told, we will publish them. A later\n\
         one follows three days after we see it. If you think that one is wrong, tell us at {contact}\n",
        seller = plain(&seller.seller),
        calls = Count(seller.records.len(), "call"),
        contact = plain(listed.last().map_or("", |record| &record.contact)),
    )
}
