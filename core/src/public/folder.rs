//! The reader of a publisher's folder, on disk or on the web. It alone knows where each file is and
//! how large it may be. It gives a file or its damage, and its callers decide what damage means.

use std::sync::OnceLock;

use async_lock::Semaphore;

use super::{
    accident::Accident,
    chunk::{Chunk, Lines, MAX_CHUNK_BYTES},
    day_listing::{DayListing, ListingFault},
    digests::DigestList,
    downloads::FILES_AT_ONCE,
    index::{Index, MAX_INDEX_BYTES},
    listing::{ListedDay, ListedRecord},
    lookup::{LookupFile, MAX_LOOKUP_BYTES, MAX_MONTH_BYTES, Topic},
    outages::Outages,
    retraction_file::{MAX_RETRACTION_FILE_BYTES, RetractionFile},
};
use crate::{
    document::MAX_PUBLISHED_FILE_BYTES,
    host::{Files, Shared},
    json,
    leaf::Leaf,
    primitives::{Day, Digest, Error, Hash32, Location, RecordId, Result, Summary},
    tree::Tree,
};

/// Several days are read at once, so a small one must not bring a large one's files. These leave room
/// for any spacing, and in a listing for long URLs.
const MAX_BYTES_OF_ANY_DAY: usize = 10_000_000;
const MAX_BYTES_FOR_A_DIGEST: usize = 400;
const MAX_BYTES_FOR_A_LISTED_RECORD: usize = 20_000;

fn limit_for(records: u32, bytes_for_each: usize) -> usize {
    let for_records = bytes_for_each.saturating_mul(records as usize);
    MAX_INDEX_BYTES.min(for_records.saturating_add(MAX_BYTES_OF_ANY_DAY))
}

/// A file's contents, or what befell the file of that name.
pub type Fetched<T> = Result<T, (String, Accident)>;

/// Takes note of what the publisher has served for a file of a day, which may be nothing.
pub trait Witness: Shared {
    fn witness(&self, day: Day, name: &str, bytes: Option<&[u8]>);
}

pub struct Folder<'a> {
    pub(super) files: &'a dyn Files,
    pub location: Location,
    /// Where the lists of digests are, if they were published apart.
    pub digests_apart: Option<Location>,
    pub witness: Option<&'a dyn Witness>,
    index_file: Location,
    /// Only a working folder, which is on disk, may have no index.
    must_have_index: bool,
    index: OnceLock<Option<Index>>,
    downloads: Semaphore,
    outages: Outages,
    /// A bucket may answer 403 for each file that it lacks, which must not count against the others.
    outages_of_optional_files: Outages,
}

/// A listed record's file, which any thread can check.
pub struct RecordFile {
    pub listed: ListedRecord,
    bytes: Result<Option<Vec<u8>>>,
}

/// The same for a chunk.
pub struct ChunkFile {
    listed: Chunk,
    location: Location,
    bytes: Result<Option<Vec<u8>>>,
}

impl<'a> Folder<'a> {
    /// `source` is a working folder, or the path or URL of a public folder or of its index.
    pub fn new(source: &Location, files: &'a dyn Files) -> Self {
        let (location, index_file) = Index::locate(source);
        Self {
            files,
            must_have_index: index_file == *source || location.path().is_none(),
            location,
            digests_apart: None,
            witness: None,
            index_file,
            index: OnceLock::new(),
            downloads: Semaphore::new(FILES_AT_ONCE),
            outages: Outages::default(),
            outages_of_optional_files: Outages::default(),
        }
    }

    pub fn is_on_disk(&self) -> bool {
        self.location.path().is_some()
    }

    /// Why the host is no longer asked, if it is not.
    pub fn why_given_up(&self) -> Option<String> {
        self.outages.why_given_up()
    }

    /// It is read once. A working folder has none.
    pub async fn index(&self) -> Result<Option<&Index>> {
        if self.index.get().is_none() {
            let index = match Index::load(&self.index_file, self.files).await {
                Err(Error::NotFound { .. }) if !self.must_have_index => None,
                loaded => Some(loaded?),
            };
            self.index.get_or_init(|| index);
        }
        Ok(self.index.get().and_then(Option::as_ref))
    }

    /// The index of what has to be a public folder.
    pub async fn public_index(&self) -> Result<&Index> {
        self.index().await?.ok_or_else(|| Error::NotFound {
            location: self.index_file.to_string(),
        })
    }

    /// The listing that a split index names for a day.
    pub async fn listing(&self, entry: &ListedDay) -> Result<Result<DayListing, ListingFault>> {
        let limit = limit_for(entry.in_root, MAX_BYTES_FOR_A_LISTED_RECORD);
        let bytes = self.read(&DayListing::file(entry.day), limit).await?;
        Ok(bytes
            .ok_or(ListingFault::Absent)
            .and_then(|bytes| DayListing::named_by(entry, &bytes)))
    }

    /// A packed day's list stays beside its chunks, wherever the others are.
    pub fn digests_file(&self, day: Day, is_packed: bool) -> Location {
        let apart = self.digests_apart.as_ref().filter(|_| !is_packed);
        apart
            .unwrap_or(&self.location)
            .child(&DigestList::file(day))
    }

    /// A day's digests and their tree, if it has a list. A list of that day which does not make the root is
    /// `Invalid`, and any other file in its place is not.
    pub async fn digests(
        &self,
        day: &Summary,
        is_packed: bool,
    ) -> Result<Option<(Vec<Digest>, Tree)>> {
        let file = self.digests_file(day.day, is_packed);
        let limit = limit_for(day.count, MAX_BYTES_FOR_A_DIGEST);
        let Some(bytes) = self.read_at(&file, limit, &self.outages).await? else {
            return Ok(None);
        };
        let list = DigestList::parse(&bytes);
        drop(bytes);
        let is_this_days = list.as_ref().is_ok_and(|list| list.day == day.day);
        ensure!(
            is_this_days || file.path().is_some(),
            Unavailable,
            "{file}: the host gave something other than the day's list of digests"
        );
        let with_tree = |list: DigestList| {
            ensure!(is_this_days, Input, "it is the list of {}", list.day);
            list.tree(day).map(|tree| Some((list.digests, tree)))
        };
        list.map_err(Error::into_input)
            .and_then(with_tree)
            .map_err(|error| error.within(&file))
    }

    pub async fn record(&self, listed: &ListedRecord) -> RecordFile {
        RecordFile {
            bytes: self.read(&listed.id.public_file(), json::MAX_BYTES).await,
            listed: listed.clone(),
        }
    }

    pub async fn chunk(&self, day: Day, listed: &Chunk) -> ChunkFile {
        let name = listed.file(day);
        ChunkFile {
            bytes: self.read(&name, MAX_CHUNK_BYTES).await,
            listed: listed.clone(),
            location: self.location.child(&name),
        }
    }

    /// The document or the file that is listed beside the proof of `id`, held to that proof's `digest`.
    pub async fn document(
        &self,
        id: RecordId,
        digest: Digest,
        is_of_file: bool,
    ) -> Result<Fetched<Vec<u8>>> {
        let (name, limit) = match is_of_file {
            true => (id.attachment_file(), MAX_PUBLISHED_FILE_BYTES),
            false => (id.document_file(), json::MAX_BYTES),
        };
        let Some(bytes) = self.read(&name, limit).await? else {
            return Ok(Err((name, Accident::Absent)));
        };
        let found = match is_of_file {
            true => Ok(Digest::of_file(Hash32::sha256(&bytes))),
            false => Digest::of_document(&bytes),
        };
        let foreign = match found {
            Ok(found) if found == digest => return Ok(Ok(bytes)),
            // Nothing in a file's bytes tells an alteration from a cut download or an error page.
            Ok(_) if is_of_file => "a file with another hash".to_owned(),
            // Any JSON can be a document, so only the host's habits show that this one is not.
            Ok(_)
                if self
                    .files
                    .answers_any_name(&self.location.child(&name))
                    .await =>
            {
                "what the host gives for any name".to_owned()
            }
            Ok(_) => fail!(Invalid, "{name} is not the document that its proof names"),
            Err(not_json) => not_json.to_string(),
        };
        Ok(Err((name, Accident::Foreign(foreign))))
    }

    pub async fn retraction(&self, id: RecordId) -> Result<Option<RetractionFile>> {
        let bytes = self
            .read(&id.retraction_file(), MAX_RETRACTION_FILE_BYTES)
            .await?;
        let file = bytes.map(|bytes| RetractionFile::parse(&bytes)).transpose();
        file.map_err(Error::into_input)
    }

    /// A month's look-up file, which a publisher need not have.
    pub async fn month_lookup(&self, topic: Topic, day: Day) -> Result<Option<LookupFile>> {
        self.lookup(&topic.month_file(day), MAX_MONTH_BYTES).await
    }

    pub async fn shard_lookup(&self, name: &str) -> Result<Option<LookupFile>> {
        self.lookup(name, MAX_LOOKUP_BYTES).await
    }

    async fn lookup(&self, name: &str, limit: usize) -> Result<Option<LookupFile>> {
        let bytes = self
            .read_optional(name, limit)
            .await
            .map_err(Error::into_input)?;
        let file = bytes.map(|bytes| LookupFile::parse(&bytes)).transpose();
        file.map_err(|error| error.within(name))
    }

    /// Gives `None` if there is no such file.
    pub async fn read(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        self.read_at(&self.location.child(name), limit, &self.outages)
            .await
    }

    /// The same for a file that may well not be there.
    pub async fn read_optional(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        if let Some(why) = self.why_given_up() {
            return Err(Error::Unavailable(why));
        }
        self.read_at(
            &self.location.child(name),
            limit,
            &self.outages_of_optional_files,
        )
        .await
    }

    async fn read_at(
        &self,
        file: &Location,
        limit: usize,
        outages: &Outages,
    ) -> Result<Option<Vec<u8>>> {
        let read = self.files.read(file, limit);
        let bytes = match file.path() {
            Some(_) => read.await?,
            None => {
                let _turn = self.downloads.acquire().await;
                outages.unless_given_up(read).await?
            }
        };
        if let Some(witness) = self.witness
            && let Ok::<Day, _>(day) = file.parent().name().parse()
            && *file == self.location.child(&format!("{day}/{}", file.name()))
            && bytes.as_ref().is_none_or(|bytes| bytes.len() <= limit)
        {
            witness.witness(day, &file.name(), bytes.as_deref());
        }
        Ok(bytes)
    }
}

impl RecordFile {
    /// An error says that it is unread, or proven to be altered.
    pub fn check(self, day: &ListedDay) -> Result<Fetched<(Leaf, Digest)>> {
        let name = self.listed.id.public_file();
        let Some(bytes) = self.bytes? else {
            return Ok(Err((name, Accident::Absent)));
        };
        match self.listed.check(&bytes, day) {
            Ok(checked) => Ok(Ok(checked)),
            Err(altered) => Ok(Err((
                name,
                Accident::of_record(&self.listed, &bytes).ok_or(altered)?,
            ))),
        }
    }
}

impl ChunkFile {
    /// An error says that it is unread, or proven to be altered.
    pub fn check(self, day: &Summary) -> Result<Fetched<Lines>> {
        let name = self.listed.file(day.day);
        let Some(bytes) = self.bytes? else {
            return Ok(Err((name, Accident::Absent)));
        };
        let Err(altered) = self.listed.check(&bytes) else {
            return Ok(Ok(Lines::of(bytes)));
        };
        match Accident::of_chunk(&self.listed, day, &bytes) {
            Some(accident) => Ok(Err((name, accident))),
            None => Err(altered.within(&self.location)),
        }
    }
}
