//! Writes one purchase's record with the private parts that its publisher chooses to show.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use alloy_primitives::hex;
use observation_roots_core::{
    deployment::Deployment,
    disclosure::{BodyHashes, Disclosed, DisclosedRequest, DisclosedResponse, Unsealed},
    display_as_serialized, ensure, fail, json,
    primitives::{
        AtPath, Day, Error, Hash32, Kind, RecordId, Result, iso_time, parent_folder, public_host,
    },
    record::{
        Artifact, Record, seller,
        url::{CONCEALED_URL, SplitUrl, params_hash},
    },
    x402::is_sealed,
};
use serde::{Deserialize, Serialize};

use super::{
    export::working_records,
    input::{Input, RawRow},
    secrets::{OwnKeys, PrivateRequest, ShownUrl, secret_in_request},
    sign::{Observation, parse_row},
    store::{DayFolder, Private, Retractions, Rules},
};
use crate::io::{durable, read_file, require_private_place, utc_today};

/// A part of a purchase that its record holds only as a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// The query, the request's body, and any part of the URL that the record conceals.
    Request,
    /// The seller's offer, if it is sealed.
    Offer,
    /// The seller's receipt, if it is sealed.
    Receipt,
    /// The response's body.
    Response,
}

display_as_serialized!(Part);

impl Part {
    /// Every part.
    pub const ALL: &[Self] = &[Self::Request, Self::Offer, Self::Receipt, Self::Response];

    fn is_hidden_in(self, record: &Record, private: Option<&Private>) -> bool {
        let is_held_sealed = |artifact: &Option<Artifact>| artifact.as_ref().is_some_and(is_sealed);
        match self {
            Self::Request => {
                let of_nothing =
                    private.and_then(|private| Some(params_hash(private.salt?, "", "")));
                record
                    .request
                    .params_hash
                    .is_some_and(|hash| Some(hash) != of_nothing)
            }
            Self::Offer => is_held_sealed(&record.offer),
            Self::Receipt => is_held_sealed(&record.seller_receipt),
            Self::Response => record.response.response_hash.is_some(),
        }
    }
}

/// What to disclose, and where it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiscloseOptions {
    /// The parts that must be in the file, if the record hides them.
    pub parts: Vec<Part>,
    /// Also takes every other part that can be had, unless it seems to hold a secret.
    pub takes_all: bool,
    /// The response's body, if the input has only its hash.
    pub body: Option<PathBuf>,
    /// Where the day's inputs are, if not where they were at the build.
    pub sources_dir: Option<PathBuf>,
}

/// A disclosure that has been written.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Disclosure {
    /// The record.
    pub id: RecordId,
    /// The file.
    #[serde(serialize_with = "json::path")]
    pub file: PathBuf,
    /// The parts that it shows.
    pub parts: Vec<Part>,
    /// The parts that stay hidden, each with the reason.
    pub left_out: BTreeMap<Part, String>,
    /// Whether the working folder has a retraction of the record.
    pub is_retracted: bool,
}

/// Writes the file `out` for one record of a working folder, withheld or not. Each part has been held to
/// the record. A file that differs is never replaced.
pub fn disclose(
    id: RecordId,
    folder: &Path,
    out: &Path,
    options: &DiscloseOptions,
) -> Result<Disclosure> {
    require_private_place(out)?;
    ensure!(
        id.day < utc_today(),
        Input,
        "{id} does not exist yet: the job makes a day's records once it has ended in UTC"
    );
    let records = working_records(folder, &[id])?;
    let (bytes, disclosure) =
        Archive::open(folder, id.day, &records, options)?.disclose(&records[0], out)?;
    match fs::read(out) {
        Ok(old) => ensure!(
            old == bytes,
            Input,
            "{} exists and differs; delete it, or choose another name",
            out.display()
        ),
        Err(_) => durable::create(out, &bytes)?,
    }
    Ok(disclosure)
}

/// What a row says that its record does not.
struct RowParts {
    called: String,
    query: String,
    request_body: String,
    response_body: Option<Vec<u8>>,
    /// The folder of its file, where the recorder keeps bodies.
    folder: PathBuf,
}

impl RowParts {
    /// Tells a record's row from others of the same instant.
    fn fits(&self, part: Part, record: &Record, private: Option<&Private>) -> bool {
        match (part, &self.response_body) {
            (Part::Response, body) => body
                .as_ref()
                .is_some_and(|body| BodyHashes::of(body).check(record).is_ok()),
            _ => private
                .and_then(|private| private.salt)
                .is_some_and(|salt| self.request(salt, record).belongs_to(record)),
        }
    }

    fn request(&self, salt: Hash32, record: &Record) -> DisclosedRequest {
        DisclosedRequest {
            salt,
            url: has_concealed_url(record).then(|| self.called.clone()),
            query: self.query.clone(),
            body: self.request_body.clone(),
        }
    }

    /// Says why a part that was not asked for by name had better stay private.
    fn secret_in(&self, part: Part, disclosed: &Disclosed, record: &Record) -> Option<String> {
        let secret = secret_in_request(&self.query, &self.request_body)
            .or(has_concealed_url(record).then_some("a key or a person's address in its URL"))?;
        let concealed = ShownUrl::of(&self.called).concealed;
        let request = PrivateRequest::new(&self.query, &self.request_body, &concealed, record);
        let may_repeat_it = match (part, &disclosed.response) {
            (Part::Response, Some(response)) => request.has_a_key_in(&response.body),
            _ => true,
        };
        may_repeat_it.then(|| format!("the request holds what looks like {secret}; to show it all the same, ask for the {part} by name"))
    }
}

fn has_concealed_url(record: &Record) -> bool {
    record
        .not_recorded
        .iter()
        .any(|field| field == CONCEALED_URL)
}

/// The time and the host of a call. A row may name another transaction and path than its record does.
type Sending = (String, String);

fn sending(time: String, url: &str) -> Option<Sending> {
    Some((time, public_host(&seller::host(url)?)))
}

/// All that is private about some records of one day.
pub(super) struct Archive<'a> {
    options: &'a DiscloseOptions,
    privates: BTreeMap<u64, Private>,
    shared_salts: BTreeSet<Hash32>,
    retractions: Retractions,
    rows: BTreeMap<Sending, Vec<RowParts>>,
}

impl<'a> Archive<'a> {
    pub fn open(
        folder: &Path,
        day: Day,
        records: &[Record],
        options: &'a DiscloseOptions,
    ) -> Result<Self> {
        let wanted = BTreeSet::from_iter(records.iter().map(|record| record.id.sequence));
        let privates = DayFolder::new(folder, day)
            .salvage_privates()
            .filter(|private| wanted.contains(&private.sequence));
        let privates = BTreeMap::from_iter(privates.map(|private| (private.sequence, private)));
        let needs_rows = options.takes_all
            || options
                .parts
                .iter()
                .any(|part| matches!(part, Part::Request | Part::Response));
        Ok(Self {
            options,
            retractions: Retractions::of(folder),
            shared_salts: shared_salts(folder, day, &privates),
            privates,
            rows: match needs_rows {
                true => find_rows(folder, day, records, options.sources_dir.as_deref())?,
                false => BTreeMap::new(),
            },
        })
    }

    pub fn disclose(&self, record: &Record, file: &Path) -> Result<(Vec<u8>, Disclosure)> {
        let mut disclosed = Disclosed::default();
        let mut parts = Vec::new();
        let mut left_out = BTreeMap::new();
        for &part in Part::ALL {
            let is_required = self.options.parts.contains(&part)
                || (part == Part::Response && self.options.body.is_some());
            // A response can be missed even where the record has no hash of it.
            let is_chosen = is_required || self.options.takes_all;
            let is_wanted_response = is_chosen && part == Part::Response;
            if !part.is_hidden_in(record, self.privates.get(&record.id.sequence))
                && !is_wanted_response
            {
                continue;
            }
            let added = match is_chosen {
                true => self.with_part(disclosed.clone(), part, is_required, record),
                false => Err(Error::Input("it was not asked for".to_owned())),
            };
            match added {
                Ok(more) => {
                    disclosed = more;
                    parts.push(part);
                }
                Err(reason) if is_required => fail!(
                    Input,
                    "the {part} of {} cannot be disclosed: {reason}",
                    record.id
                ),
                Err(reason) => drop(left_out.insert(part, reason.to_string())),
            }
        }
        let disclosure = Disclosure {
            id: record.id,
            file: file.to_owned(),
            parts,
            left_out,
            is_retracted: self.retractions.of_record(record.digest()).is_some(),
        };
        Ok((disclosed.to_file(record), disclosure))
    }

    fn with_part(
        &self,
        mut disclosed: Disclosed,
        part: Part,
        is_required: bool,
        record: &Record,
    ) -> Result<Disclosed> {
        let private = self.privates.get(&record.id.sequence);
        let rows = sending_of(record).and_then(|sending| self.rows.get(&sending));
        let row = rows.and_then(|rows| {
            rows.iter()
                .find(|row| row.fits(part, record, private))
                .or(rows.first())
        });
        let unsealed = |field: &str| {
            let sealed = private.and_then(|private| private.sealed.get(field));
            let unsealed = sealed.and_then(|sealed| {
                Some(Unsealed {
                    salt: sealed.salt?,
                    original: sealed.original.clone(),
                })
            });
            unsealed
                .ok_or_else(|| Error::Input("the working folder has lost its original".to_owned()))
        };
        match part {
            Part::Request => disclosed.request = Some(self.request(row, private, record)?),
            Part::Offer => disclosed.offer = Some(unsealed("offer")?),
            Part::Receipt => disclosed.seller_receipt = Some(unsealed("sellerReceipt")?),
            Part::Response => disclosed.response = Some(self.response(row, record)?),
        }
        disclosed.check(record)?;
        let file = disclosed.to_file(record);
        ensure!(
            file.len() <= json::MAX_BYTES,
            Input,
            "a disclosure is limited to 1 MB; hand a large response over beside it, and its hash is still checked"
        );
        let request = disclosed.request.iter().flat_map(|request| {
            [
                request.url.as_deref().unwrap_or_default(),
                &request.query,
                &request.body,
            ]
            .map(str::as_bytes)
        });
        let keys = keys_of(record);
        if let Some(key) = request
            .chain(disclosed.response.iter().map(|response| &response.body[..]))
            .find_map(|text| keys.find_in_row(text, &record.payment.payer))
        {
            fail!(Input, "it holds {key}");
        }
        if !is_required {
            // Without its row, nothing shows that a sealed text is free of the request's secrets.
            ensure!(
                row.is_some() || part == Part::Response,
                Input,
                "it may repeat the request, whose row is not in the day's input"
            );
            let asked = rows
                .into_iter()
                .flatten()
                .find_map(|row| row.secret_in(part, &disclosed, record));
            asked.map_or(Ok(()), |secret| Err(Error::Input(secret)))?;
        }
        Ok(disclosed)
    }

    fn request(
        &self,
        row: Option<&RowParts>,
        private: Option<&Private>,
        record: &Record,
    ) -> Result<DisclosedRequest> {
        let Some(salt) = private.and_then(|private| private.salt) else {
            fail!(Input, "the working folder has lost its salt");
        };
        ensure!(
            !self.shared_salts.contains(&salt),
            Input,
            "another purchase in the same transaction has the same salt, with which its query could be guessed"
        );
        let Some(row) = row else {
            fail!(
                Input,
                "its row is not in the day's input, which may have been moved"
            );
        };
        Ok(row.request(salt, record))
    }

    fn response(&self, row: Option<&RowParts>, record: &Record) -> Result<DisclosedResponse> {
        let hash = record
            .response
            .response_hash
            .as_deref()
            .and_then(|hash| hash.parse::<Hash32>().ok());
        let kept = row
            .zip(hash)
            .map(|(row, hash)| row.folder.join("bodies").join(hex::encode(hash.0)));
        let file = self
            .options
            .body
            .clone()
            .or(kept.filter(|kept| kept.is_file()));
        let body = match (file, row.and_then(|row| row.response_body.clone())) {
            (Some(file), _) => read_file(&file, json::MAX_BYTES)?,
            (None, Some(body)) => body,
            (None, None) if hash.is_none() => fail!(
                Input,
                "the record has no hash of it, as when no body came or it was not read to its end"
            ),
            (None, None) => fail!(
                Input,
                "only its hash was kept, so it can be shown only if you still have the file"
            ),
        };
        ensure!(
            body.len() <= json::MAX_BYTES,
            Input,
            "it is over 1 MB; hand it over beside the disclosure, and its hash is still checked"
        );
        BodyHashes::of(&body).check(record)?;
        Ok(DisclosedResponse { body })
    }
}

/// Knows the observer's key by its address, as the secret check of a build does.
fn keys_of(record: &Record) -> OwnKeys {
    let mut deployment = Deployment::new("", Default::default(), Default::default());
    deployment
        .observers
        .extend(record.observer_address().map(Into::into));
    OwnKeys::new(&deployment, None, &[])
}

/// The salts of `privates` that another record has too. One transaction's purchases can straddle midnight.
fn shared_salts(folder: &Path, day: Day, privates: &BTreeMap<u64, Private>) -> BTreeSet<Hash32> {
    let mut counts = BTreeMap::from_iter(
        privates
            .values()
            .filter_map(|private| Some((private.salt?, 0))),
    );
    let near = (-2..=2)
        .filter_map(|days| day.offset(days))
        .filter(|_| !privates.is_empty());
    for private in near.flat_map(|day| DayFolder::new(folder, day).salvage_privates()) {
        if let Some(count) = private.salt.and_then(|salt| counts.get_mut(&salt)) {
            *count += 1;
        }
    }
    counts
        .into_iter()
        .filter(|(_, count)| *count > 1)
        .map(|(salt, _)| salt)
        .collect()
}

fn sending_of(record: &Record) -> Option<Sending> {
    sending(record.request.ts.clone()?, &record.resource_url)
}

fn find_rows(
    folder: &Path,
    day: Day,
    records: &[Record],
    sources_dir: Option<&Path>,
) -> Result<BTreeMap<Sending, Vec<RowParts>>> {
    let wanted = BTreeSet::from_iter(records.iter().filter_map(sending_of));
    let paths = DayFolder::new(folder, day)
        .surviving_sources(sources_dir)
        .at(folder)?;
    let input = Input::open(&paths, Kind::Observations)?;
    let read = |raw: &RawRow| {
        let (row, _) =
            Observation::read(&parse_row(raw.content.text()).ok()?, Rules::default()).ok()?;
        let SplitUrl {
            resource_url,
            query,
        } = SplitUrl::parse(&row.url).ok()?;
        let sending = sending(iso_time(row.time), &resource_url)?;
        wanted.contains(&sending).then_some(())?;
        let parts = RowParts {
            called: resource_url,
            query,
            response_body: row.response_body().map(<[u8]>::to_vec),
            request_body: row.request_body.unwrap_or_default(),
            folder: parent_folder(input.path(raw.place)).to_owned(),
        };
        Some((sending, parts))
    };
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    input.scan(&Default::default(), read, |_, found| {
        if let Some((sending, parts)) = found {
            rows.entry(sending).or_default().push(parts);
        }
        Ok(())
    })?;
    Ok(rows)
}
