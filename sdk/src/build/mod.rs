//! From a day's input to its signed records, tree and proofs.

mod observation;
mod rows;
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
    Day, Deployment, EthAddress, ObserverKey, Result, Summary,
    error::AtPath,
    json,
    store::{self, DayFolder, DayWriter, durable, sources::Input},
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
}

/// Builds `day` in the working folder from a file of observations, or of signed records.
pub fn build(
    input: &Path,
    folder: &Path,
    day: Day,
    deployment: &Deployment,
    options: &BuildOptions,
) -> Result<Built> {
    create_folder(folder)?;
    let _lock = durable::lock(folder)?;
    build_locked(input, folder, day, deployment, options)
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
) -> Result<Built> {
    let earlier = store::built_days(folder)?;
    check_day(day, &earlier, options.preview)?;
    let hashed = Input::hash(input)?;
    let stage = Stage::read(input, folder, day, options.observer.as_ref())?;
    stage.check_payments_against(&earlier).at(input)?;

    let signer = stage.signer().at(input)?;
    deployment.require_observer(signer, day)?;
    let first = first_sequence(signer, &earlier, options.first_sequence)?;
    let issued_at = options
        .issued_at
        .unwrap_or(Timestamp::now().as_second() as u64);
    ensure!(
        first.max(issued_at) < json::MAX_SAFE_INTEGER / 2,
        Input,
        "the first sequence number or the time of issue is too large"
    );
    let key = options.observer.as_ref().map(|observer| &observer.key);
    let mut writer = DayWriter::start(folder, day, options.preview)?;
    for (sequence, row) in (first..).zip(stage.in_order()) {
        let (line, mut record, mut private) = row?;
        private.sequence = sequence;
        let digest = if record.signature.is_some() {
            let (given, shown) = (record.id.sequence, input.display());
            ensure!(
                given == sequence,
                Input,
                "{shown}: line {line}: observer.sequence is {given}, where {sequence} is due"
            );
            record.digest()
        } else {
            (record.id.sequence, record.observer.sequence) = (sequence, sequence);
            record.issued_at = issued_at;
            // A signed preview would be a second genuine record under the same id.
            match key.filter(|_| !options.preview) {
                Some(key) => record.sign(key),
                None => record.digest(),
            }
        };
        writer.push(record, digest, &private)?;
    }
    let (summary, path) = writer.finish(&deployment.network(), &hashed)?;
    Ok(Built {
        summary,
        preview: options.preview,
        path,
    })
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

fn first_sequence(signer: EthAddress, earlier: &[DayFolder], given: Option<u64>) -> Result<u64> {
    for folder in earlier.iter().rev() {
        let summary = folder.claim()?.summary();
        if summary.observer == Some(signer) {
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
    Ok(given.unwrap_or(1))
}
