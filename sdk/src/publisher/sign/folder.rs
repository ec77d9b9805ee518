//! Builds a day in the working folder.

use std::path::{Path, PathBuf};

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail,
    host::Reporter,
    json,
    primitives::{AtPath, Day, Error, EthAddress, Pubkey, Result, Summary},
    public::Item,
};
use serde::Serialize;

use super::{
    documents::{left_out, write_documents},
    history::find_claimed,
    observer::{Observer, RemoteObserver, Signatory},
    rows::scan_rows,
    spool::Spool,
    stage::{Numbered, Numbering, Row, Stage, checked_first_sequence},
};
use crate::{
    io::{create_private_folder, durable},
    publisher::{
        secrets::OwnKeys,
        store::{DayFolder, DayWriter, HashedInput, Layout, built_days},
    },
};

/// How a day is built.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildOptions {
    /// Who signs. Records that were signed elsewhere need nobody.
    pub observer: Option<Observer>,
    /// Who signs instead, if the key is not in memory.
    pub remote_observer: Option<RemoteObserver>,
    /// Builds an unsigned copy in `preview/`, which is all that an open day allows.
    pub preview: bool,
    /// Packs the day even if it has no more than 20,000 records.
    pub packed: bool,
    /// Where to start, in a folder that holds none of this observer's earlier days.
    pub first_sequence: Option<u64>,
    /// The time of signing in Unix seconds, instead of now. The same input, key and time give the
    /// same root.
    pub issued_at: Option<u64>,
    /// Where to say how far the build is.
    pub reporter: Reporter,
}

/// A day that has been built.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Built {
    /// The root, and which records it covers.
    #[serde(flatten)]
    pub summary: Summary,
    /// Whether it is an unsigned copy, which cannot be anchored.
    pub preview: bool,
    /// The day's folder.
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
    create_private_folder(folder)?;
    let _lock = durable::lock(folder)?;
    build_locked(input, folder, day, deployment, options, JobFacts::default())
}

/// Builds a day in a folder whose lock the caller holds.
pub(crate) fn build_locked(
    input: &Path,
    folder: &Path,
    day: Day,
    deployment: &Deployment,
    options: &BuildOptions,
    job: JobFacts,
) -> Result<Built> {
    let signatory = Signatory::choose(options.observer.as_ref(), options.remote_observer.as_ref())?;
    let signatory = signatory.as_ref();
    let keys = OwnKeys::new(
        deployment,
        signatory.and_then(Signatory::local_key),
        job.wallets,
    );
    let reporter = &options.reporter;
    let earlier = built_days(folder)?;
    require_day_over(day, options.preview)?;
    require_next_day(day, &earlier)?;
    let hashed = HashedInput::hash(input, deployment.kind)?;
    let layout = Layout {
        is_preview: options.preview,
        is_packed: options.packed,
    };
    let mut writer = DayWriter::start(folder, day, layout)?;
    let first = |signer| first_sequence(signer, deployment, &earlier, options.first_sequence);

    let (signer, warnings) = if deployment.kind.is_signed() {
        let mut stage = Stage::new(Spool::in_folder(folder)?);
        let check = |place, row: &[u8]| Row::read(place, row, day, signatory, &keys);
        scan_rows(input, reporter, check, |line, row| stage.add(line, row))?;
        require_new_payments(&mut stage, folder, &earlier, job.public_folder).at(input)?;
        let signer = stage.signer().at(input)?;
        deployment.require_observer(signer, day)?;
        let warnings = stage.notes.warnings();
        let numbering = Numbering {
            first: first(Some(signer))?,
            issued_at: options.issued_at,
            // A signed preview would be a second genuine record under the same id.
            signatory: signatory.filter(|_| !options.preview),
        };
        write_records(stage, &numbering, reporter, &mut writer).at(input)?;
        (Some(signer), warnings)
    } else {
        ensure!(
            signatory.is_none(),
            Input,
            "deployment {} holds documents, which take no observer key",
            deployment.name
        );
        write_documents(
            input,
            day,
            first(None)?,
            deployment,
            &keys,
            reporter,
            &mut writer,
        )?;
        (None, left_out(input)?)
    };
    let (summary, path) = writer.finish(signer, &deployment.network(), &hashed, reporter)?;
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

/// Refuses a payment that a `built` day claims, or one that is only in the `public` folder.
fn require_new_payments(
    stage: &mut Stage,
    folder: &Path,
    built: &[DayFolder],
    public: Option<&Path>,
) -> Result<()> {
    // They are not needed again, and on a large day they take much memory.
    let payments = std::mem::take(&mut stage.payments);
    if let Some((line, claimant)) = find_claimed(&payments, folder, built, public)? {
        fail!(
            Input,
            "line {line}: payment.transaction: {claimant} claims the same payment"
        );
    }
    Ok(())
}

fn write_records(
    stage: Stage,
    numbering: &Numbering,
    reporter: &Reporter,
    writer: &mut DayWriter,
) -> Result<()> {
    let into_line = |Numbered {
                         record,
                         digest,
                         private,
                     }| Ok((Item::from(record).into_line(digest)?, private));
    stage.sign(numbering, reporter, into_line, |(line, private)| {
        writer.push(line, Some(&private))
    })
}

/// A day is signed only once it is over. A preview may be of today.
pub(super) fn require_day_over(day: Day, is_preview: bool) -> Result<()> {
    let today = Day::today();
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

fn require_next_day(day: Day, built: &[DayFolder]) -> Result<()> {
    if built.iter().any(|folder| folder.day == day) {
        return Err(Error::AlreadyBuilt { day });
    }
    if let Some(last) = built.last().filter(|last| day < last.day) {
        fail!(Input, "{day} is earlier than {}, which is built", last.day);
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
    checked_first_sequence(given)
}
