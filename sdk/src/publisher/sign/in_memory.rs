//! Signs a day from values in memory, with no folder.

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail,
    host::Reporter,
    leaf::Leaf,
    primitives::{Day, Error, Result, Summary},
    public::{Item, MAX_RECORDS},
    record::{Anchor, Record},
    tree::Tree,
};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::{
    observer::{Observer, Signatory},
    row::RowReader,
    spool::Spool,
    stage::{Numbered, SigningParams, Stage, checked_first_sequence, require_day_over},
};
use crate::publisher::{
    input::Place,
    secrets::OwnKeys,
    store::{Decision, Rules},
};

/// Who signs a day in memory, and where its numbers start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SignOptions {
    /// Who signs. Records that were signed elsewhere need nobody.
    pub observer: Option<Observer>,

    /// The first record's number, which must follow on from the last day's. The default is 1.
    pub first_sequence: Option<u64>,
    /// The time of signing in Unix seconds, instead of now.
    pub issued_at: Option<u64>,
    /// Where to say how far the signing is.
    pub reporter: Reporter,
}

/// A day's signed records under their root.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignedDay {
    /// What to post, as with `Client::post_root`.
    pub summary: Summary,
    /// The records in sequence order, each with its proof.
    pub records: Vec<Record>,
    /// What `private.jsonl` would hold of each record: its seller, its salt and its sealed text.
    /// Keep these private, and keep them, since a disclosure needs them.
    pub private: Vec<Value>,
    /// What was given and is not in a record as it was given, such as a sealed offer.
    pub warnings: Vec<String>,
}

/// Signs a day of observations, and touches no file.
///
/// A row is anything that serializes as a line of `build`'s input does, and messages call the first
/// one line 1. The rows pass the same checks and, with the same key and time, give the same root.
///
/// With no folder, nothing here knows the earlier days. The caller must keep the sequence unbroken,
/// and must not claim a payment that an earlier day has claimed.
pub fn sign_day(
    rows: impl IntoIterator<Item = impl Serialize>,
    day: Day,
    deployment: &Deployment,
    options: &SignOptions,
) -> Result<SignedDay> {
    ensure!(
        deployment.kind.is_signed(),
        Input,
        "deployment {} holds documents, which are not signed",
        deployment.name
    );
    require_day_over(day, false)?;
    let signatory = options.observer.as_ref().map(Signatory::new).transpose()?;
    let first = checked_first_sequence(options.first_sequence)?;
    let params = SigningParams::issued_at(options.issued_at)?;
    let stage = check_rows(rows, day, deployment, signatory.as_ref())?;
    let Some(signer) = stage.signer() else {
        fail!(Input, "there are no rows, and an empty day has no root");
    };
    deployment.require_observer(signer, day)?;
    let warnings = stage.notes.describe(name_line);

    let mut signed = Vec::new();
    stage.sign(
        first,
        &params,
        signatory.as_ref(),
        &options.reporter,
        require_fit_for_a_file,
        |numbered| {
            signed.push(numbered);
            Ok(())
        },
    )?;
    let tree = Tree::new(signed.iter().map(|numbered| numbered.digest))
        .expect("a day with a signer has rows");
    let count = signed.len() as u32;
    let range = [first, first + u64::from(count) - 1];
    let summary = Summary::new(day, tree.root(), count, range, Some(signer));

    let anchor = Anchor::pending(&summary, &deployment.network());
    let with_proof = |(position, numbered): (u32, Numbered)| {
        let Leaf::Observation(mut record) = numbered.item.leaf else {
            unreachable!("the deployment holds records");
        };
        record.anchor = Some(anchor.at(&tree, position));
        (*record, serde_json::json!(numbered.private))
    };
    let (records, private) = (0..).zip(signed).map(with_proof).unzip();
    Ok(SignedDay {
        summary,
        records,
        private,
        warnings,
    })
}

fn check_rows(
    rows: impl IntoIterator<Item = impl Serialize>,
    day: Day,
    deployment: &Deployment,
    signatory: Option<&Signatory>,
) -> Result<Stage> {
    let rows = rows.into_iter().take(MAX_RECORDS + 1);
    let rows = Vec::from_iter(rows.map(|row| serde_json::to_vec(&row)));
    ensure!(
        rows.len() <= MAX_RECORDS,
        Input,
        "a day is limited to {MAX_RECORDS} records"
    );

    let keys = OwnKeys::new(deployment, signatory.and_then(Signatory::local_key), &[]);
    let reader = RowReader {
        decision: &Decision::new(day),
        deployment,
        signatory,
        keys: &keys,
        publishes_files: false,
        rules: Rules::default(),
    };
    let check = |(index, row): (usize, serde_json::Result<Vec<u8>>)| {
        reader.record(
            index,
            None,
            &row.map_err(|error| Error::Input(error.to_string()))?,
        )
    };
    let checked: Vec<_> = rows.into_par_iter().enumerate().map(check).collect();

    let mut stage = Stage::new(Spool::Memory(Vec::new()), deployment.kind);
    for (line, row) in (1..).zip(checked) {
        let place = Place { file: 0, line };
        row.and_then(|row| stage.add(place, None, row, name_line))
            .map_err(|error| error.into_input().within(name_line(place)))?;
    }
    stage.sort_without(|_| false);
    Ok(stage)
}

fn name_line(place: Place) -> String {
    format!("line {}", place.line)
}

/// A record that is too large to be read back could never be verified.
fn require_fit_for_a_file(numbered: Numbered) -> Result<Numbered> {
    let copy = Item {
        leaf: numbered.item.leaf.clone(),
        document: None,
    };
    copy.into_line(numbered.digest)?;
    Ok(numbered)
}
