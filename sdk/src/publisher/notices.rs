//! Helps a publisher to tell sellers of their failed purchases. It sends nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    books::{Amount, Books},
    deployment::Deployment,
    ensure, json,
    primitives::{Day, Location, RecordId, Result},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::{
    disclose::{Archive, DiscloseOptions, Disclosure},
    export::working_records,
    letter::{Letter, Sender},
    publish::{DEPLOYMENT, Telling},
};
use crate::{
    io::{
        ReadFile, create_private_folder, durable, require_private_place, sorted_names, utc_today,
    },
    page::{PAGE_FILE, Page},
};

const FOLDER_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');
const DISCLOSURE: &str = ".disclosure.json";
/// A letter's page holds at most this many disclosures, and this many bytes of them.
const MAX_ENCLOSED: usize = 200;
const MAX_ENCLOSED_BYTES: usize = 5_000_000;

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
    /// Who writes. The default is the public folder's deployment file.
    pub deployment: Option<Deployment>,
    /// Where the public folder is served. The default is the deployment's index.
    pub public_url: Option<Location>,
    /// Books that reach back to the oldest purchase. By them a letter leaves out what has been refunded.
    pub books: Option<Books>,
}

/// A seller who has not been told, or who is to be reminded.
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
    /// Its failures that it has been told of, and that a new letter names again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub told: Vec<RecordId>,
    /// The day of the oldest purchase in either list.
    pub since: Day,
}

/// One seller's folder, while it is being filled.
struct Draft {
    folder: PathBuf,
    letter: Letter,
    disclosures: Vec<Disclosure>,
    /// The text of the first of them, for the page.
    enclosed: Vec<String>,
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
            deployment: None,
            public_url: None,
            books: None,
        }
    }

    fn telling(&self, is_dry: bool) -> Result<Telling<'_>> {
        Telling::open(&self.folder, &self.out, self.decisions.as_deref(), is_dry)
    }

    /// The sellers who are waiting, the longest first.
    pub fn waiting(&self) -> Result<Vec<WaitingSeller>> {
        self.sellers_of_failures(None)
    }

    /// The same, with the failures from the day `since` on that sellers have been told of, and may still owe for.
    pub fn waiting_or_owing(&self, since: Day) -> Result<Vec<WaitingSeller>> {
        self.sellers_of_failures(Some(since))
    }

    fn sellers_of_failures(&self, told_since: Option<Day>) -> Result<Vec<WaitingSeller>> {
        let mut sellers = BTreeMap::new();
        for failure in self
            .telling(true)?
            .failures(self.sellers.as_deref(), told_since)?
        {
            let seller = sellers
                .entry(failure.seller.clone())
                .or_insert(WaitingSeller {
                    seller: failure.seller,
                    records: Vec::new(),
                    age_days: 0,
                    without_key: 0,
                    told: Vec::new(),
                    since: failure.bought,
                });
            seller.since = seller.since.min(failure.bought);
            if failure.is_told {
                seller.told.push(failure.id);
                continue;
            }
            seller.age_days = seller
                .age_days
                .max((utc_today().start() - failure.id.day.start()) / 86_400);
            seller.records.push(failure.id);
            seller.without_key += usize::from(!failure.has_key);
        }
        let mut sellers = Vec::from_iter(sellers.into_values());
        sellers.sort_by_key(|seller| std::cmp::Reverse(seller.age_days));
        Ok(sellers)
    }

    /// Writes a folder for the seller below `letters`, with `letter.txt`, a disclosure of each purchase, and
    /// the page that checks them. It replaces what an earlier letter has left there.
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
        let sender = self.sender();
        let mut drafts = Vec::new();
        let mut addressees = BTreeMap::<Day, BTreeMap<RecordId, usize>>::new();
        for (number, seller) in sellers.iter().enumerate() {
            let folder = letters.join(format!(
                "to-{}",
                utf8_percent_encode(&seller.seller, FOLDER_NAME)
            ));
            require_private_place(&folder)?;
            drafts.push(Draft {
                folder,
                letter: Letter::to(&seller.seller, !seller.records.is_empty()),
                disclosures: Vec::new(),
                enclosed: Vec::new(),
            });
            for &id in seller.records.iter().chain(&seller.told) {
                addressees.entry(id.day).or_default().insert(id, number);
            }
        }
        for (day, addressees) in addressees {
            let mut records =
                working_records(&self.folder, &Vec::from_iter(addressees.keys().copied()))?;
            records.retain(|record| {
                drafts[addressees[&record.id]]
                    .letter
                    .add(record, self.refund_of(record.id))
            });
            let archive = Archive::open(&self.folder, day, &records, &options)?;
            for record in records {
                let draft = &mut drafts[addressees[&record.id]];
                let file = draft.file(&format!("{}{DISCLOSURE}", record.id))?;
                let (bytes, disclosure) = archive.disclose(&record, &file)?;
                durable::write_if_changed(&file, &bytes)?;
                draft.disclosures.push(disclosure);
                draft.enclose(&bytes);
            }
        }
        for draft in drafts
            .iter()
            .filter(|draft| draft.letter.has_news() || draft.folder.exists())
        {
            draft.finish(&sender)?;
        }
        self.telling(false)?
            .note_letters(sellers.iter().flat_map(|seller| seller.records.clone()))?;
        Ok(drafts
            .into_iter()
            .flat_map(|draft| draft.disclosures)
            .collect())
    }

    fn refund_of(&self, id: RecordId) -> Amount {
        let refunds = self
            .books
            .as_ref()
            .and_then(|books| books.refunded_records.get(&id));
        refunds.copied().unwrap_or_default()
    }

    /// The address that the letters give for the public folder, if any is known.
    pub fn link(&self) -> Option<String> {
        self.sender().link
    }

    fn sender(&self) -> Sender<'_> {
        let deployment = self
            .deployment
            .clone()
            .or_else(|| Deployment::read(self.out.join(DEPLOYMENT)).ok());
        let index = deployment
            .as_ref()
            .and_then(|deployment| deployment.index.as_ref()?.parse().ok());
        let link = self
            .public_url
            .clone()
            .or(index)
            .filter(|folder| folder.url().is_some());
        Sender {
            deployment,
            link: link.map(|folder| folder.to_string().trim_end_matches("index.json").to_owned()),
            books: self.books.as_ref(),
        }
    }

    /// Notes that sellers have been told of the failures in their letters or, if none was written, of all
    /// that wait. Those are public from the next publishing on, and a later one after three days.
    pub fn record_as_told(&self, sellers: &[String]) -> Result<()> {
        let _lock = durable::lock(&self.folder)?;
        let mut telling = self.telling(false)?;
        let waiting = telling.failures(self.sellers.as_deref(), None)?;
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

impl Draft {
    /// The place of one of its files. The folder is made only once there is something to put in it.
    fn file(&self, name: &str) -> Result<PathBuf> {
        create_private_folder(&self.folder)?;
        // Letters are often written inside a repository.
        durable::write_if_changed(&self.folder.join(".gitignore"), b"*\n")?;
        Ok(self.folder.join(name))
    }

    fn enclose(&mut self, disclosure: &[u8]) {
        let bytes = disclosure.len() + self.enclosed.iter().map(String::len).sum::<usize>();
        if self.enclosed.len() < MAX_ENCLOSED && bytes <= MAX_ENCLOSED_BYTES {
            self.enclosed
                .push(String::from_utf8_lossy(disclosure).into_owned());
        }
    }

    fn finish(&self, sender: &Sender) -> Result<()> {
        let text = self.letter.text(sender, self.enclosed.len());
        durable::write_if_changed(&self.file("letter.txt")?, text.as_bytes())?;
        if let Some(deployment) = &sender.deployment {
            let deployment = deployment.clone().for_others();
            durable::write_if_changed(&self.file(DEPLOYMENT)?, &json::pretty(&deployment))?;
            Page::enclosing(deployment, sender.link.as_deref(), &self.enclosed)
                .write(&self.file(PAGE_FILE)?)?;
        }
        let current =
            BTreeSet::from_iter(self.disclosures.iter().map(|disclosure| &disclosure.file));
        let is_disclosure = |name: &str| {
            let id: RecordId = name.strip_suffix(DISCLOSURE)?.parse().ok()?;
            Some(self.folder.join(format!("{id}{DISCLOSURE}")))
        };
        let present = sorted_names(&self.folder, is_disclosure)?;
        present
            .iter()
            .filter(|file| !current.contains(file))
            .try_for_each(|file| durable::remove(file))
    }
}
