//! From a day's input to its signed records, tree and proofs.

mod documents;
mod history;
mod notes;
mod observation;
mod rows;
mod seal;
mod stage;

use std::{
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Serialize;

pub(crate) use self::rows::has_rows;
use self::stage::Stage;
use crate::{
    Day, Deployment, EthAddress, ObserverKey, Pubkey, Result, Summary,
    error::AtPath,
    json,
    packed::Item,
    secrets::OwnKeys,
    store::{self, DayFolder, DayWriter, Layout, Private, durable, sources::Input},
};

/// Who signs the records.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observer {
    pub key: ObserverKey,
    pub id: String,
    /// Where a seller can dispute a record.
    pub contact: String,
}

impl Observer {
    /// `id` is a `did:web`. The contact starts as that site's front page.
    pub fn new(key: ObserverKey, id: &str) -> Result<Self> {
        let host = id
            .strip_prefix("did:web:")
            .and_then(|rest| rest.split([':', '#']).next());
        let Some(host) = host.filter(|host| !host.is_empty()) else {
            fail!(
                Input,
                "the observer's id must look like did:web:example.com#key-1"
            );
        };
        Ok(Self {
            key,
            id: id.to_owned(),
            contact: format!("https://{}/", host.replace("%3A", ":")),
        })
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildOptions {
    /// Not needed for records that were signed elsewhere.
    pub observer: Option<Observer>,
    /// Builds an unsigned copy in `preview/`, which is all that an open day allows.
    pub preview: bool,
    /// Packs the day even if it has no more than 20,000 records.
    pub packed: bool,
    /// For a folder that holds none of this observer's earlier days.
    pub first_sequence: Option<u64>,
    /// Unix seconds, instead of now. The same input, key and time give the same root.
    pub issued_at: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Built {
    #[serde(flatten)]
    pub summary: Summary,
    pub preview: bool,
    #[serde(serialize_with = "json::path")]
    pub path: PathBuf,
    /// What was given and is not in the day as it was given: sealed text, and files left out.
    pub warnings: Vec<String>,
}

/// What the job knows that a single build does not.
#[derive(Clone, Copy, Default)]
pub(crate) struct JobFacts<'a> {
    /// The wallets that it signs with.
    pub wallets: &'a [Pubkey],
    pub public_folder: Option<&'a Path>,
}

/// Builds `day` in the working folder from a file of observations or of signed records or, for a
/// log of documents, from a file or a folder of those.
pub fn build(
    input: &Path,
    folder: &Path,
    day: Day,
    deployment: &Deployment,
    options: &BuildOptions,
) -> Result<Built> {
    create_folder(folder)?;
    let _lock = durable::lock(folder)?;
    build_locked(input, folder, day, deployment, options, JobFacts::default())
}

/// Withheld records are private, so a new working folder is its owner's alone.
pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .at(folder)
}

pub(crate) fn build_locked(
    input: &Path,
    folder: &Path,
    day: Day,
    deployment: &Deployment,
    options: &BuildOptions,
    job: JobFacts,
) -> Result<Built> {
    let observer = options.observer.as_ref();
    let keys = OwnKeys::new(
        deployment,
        observer.map(|observer| &observer.key),
        job.wallets,
    );
    let earlier = store::built_days(folder)?;
    check_day(day, &earlier, options.preview)?;
    let hashed = Input::hash(input, deployment.kind)?;
    let mut writer = DayWriter::start(
        folder,
        day,
        Layout {
            is_preview: options.preview,
            is_packed: options.packed,
        },
    )?;
    let first = |signer| first_sequence(signer, deployment, &earlier, options.first_sequence);

    let (signer, warnings) = if deployment.kind.is_signed() {
        let mut stage = Stage::read(input, folder, day, observer, &keys)?;
        stage
            .check_payments_against(&earlier, job.public_folder)
            .at(input)?;
        let signer = stage.signer().at(input)?;
        deployment.require_observer(signer, day)?;
        let warnings = stage.notes.warnings();
        sign(stage, first(Some(signer))?, options, &mut writer).at(input)?;
        (Some(signer), warnings)
    } else {
        ensure!(
            options.observer.is_none(),
            Input,
            "deployment {} holds documents, which take no observer key",
            deployment.name
        );
        documents::write(input, day, first(None)?, deployment, &keys, &mut writer)?;
        (None, documents::left_out(input)?)
    };
    let (summary, path) = writer.finish(signer, &deployment.network(), &hashed)?;
    Ok(Built {
        summary,
        preview: options.preview,
        path,
        warnings: warnings
            .iter()
            .map(|warning| format!("{}: {warning}", input.display()))
            .collect(),
    })
}

/// Numbers the rows from `first`, and signs those that did not come signed.
fn sign(stage: Stage, first: u64, options: &BuildOptions, writer: &mut DayWriter) -> Result<()> {
    let issued_at = options
        .issued_at
        .unwrap_or(Timestamp::now().as_second() as u64);
    ensure!(
        issued_at < json::MAX_SAFE_INTEGER,
        Input,
        "the time of issue is too large"
    );
    // A signed preview would be a second genuine record under the same id.
    let key = options
        .observer
        .as_ref()
        .filter(|_| !options.preview)
        .map(|observer| &observer.key);
    let finish = |place: usize, line, mut record: crate::Record, private| {
        let (sequence, given) = (first + place as u64, record.id.sequence);
        let digest = if record.signature.is_some() {
            ensure!(
                given == sequence,
                Input,
                "line {line}: observer.sequence is {given}, where {sequence} is due"
            );
            record.digest()
        } else {
            (
                record.id.sequence,
                record.observer.sequence,
                record.issued_at,
            ) = (sequence, sequence, issued_at);
            match key {
                Some(key) => record.sign(key),
                None => record.digest(),
            }
        };
        Ok((
            Item::from(record).into_line(digest)?,
            Private {
                sequence,
                ..private
            },
        ))
    };
    stage.scan(finish, |(line, private)| writer.push(line, Some(&private)))
}

fn check_day(day: Day, built: &[DayFolder], is_preview: bool) -> Result<()> {
    let today = Day::today();
    ensure!(
        day <= today,
        Input,
        "{day} is in the future; it is {today} in UTC"
    );
    ensure!(
        day < today || is_preview,
        Input,
        "{day} has not ended in UTC; only --preview builds it"
    );
    ensure!(
        built.iter().all(|b| b.day != day),
        Input,
        "{day} is already built"
    );
    if let Some(last) = built.last() {
        ensure!(
            last.day < day,
            Input,
            "{day} is earlier than {}, which is built",
            last.day
        );
    }
    Ok(())
}

/// Each observer has a sequence of its own, except in a log, which has one for all.
fn first_sequence(
    signer: Option<EthAddress>,
    deployment: &Deployment,
    earlier: &[DayFolder],
    given: Option<u64>,
) -> Result<u64> {
    for folder in earlier.iter().rev() {
        let summary = folder.claim()?.summary();
        if summary.observer == signer || deployment.log.is_some() {
            let next = summary.last() + 1;
            ensure!(
                given.is_none_or(|given| given == next),
                Input,
                "the sequence must go on from {} at {next}",
                folder.day
            );
            return Ok(next);
        }
    }
    ensure!(given != Some(0), Input, "sequence numbers start at 1");
    ensure!(
        given < Some(json::MAX_SAFE_INTEGER / 2),
        Input,
        "the first sequence number is too large"
    );
    Ok(given.unwrap_or(1))
}
