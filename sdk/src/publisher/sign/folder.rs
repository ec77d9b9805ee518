//! Builds one day in the working folder, by hand.

use std::path::Path;

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail,
    primitives::{Count, Day, Error, Result},
};

use super::{
    builder::{Builder, Circumstances},
    options::{BuildOptions, Built},
    stage::require_day_over,
};
use crate::{
    io::{create_private_folder, durable},
    publisher::{
        input::{Attempt, Fates, Input},
        store::{DayFolder, built_days},
    },
};

/// Builds `day` in the working folder.
///
/// The input is JSON Lines, a JSON array or CSV, gzipped or not, of observations or of signed
/// records. For a log of documents it holds JSON documents, or is any other file, or a folder of both.
pub fn build(
    input: &Path,
    folder: &Path,
    day: Day,
    deployment: &Deployment,
    options: &BuildOptions,
) -> Result<Built> {
    create_private_folder(folder)?;
    let _lock = durable::lock(folder)?;
    let built = built_days(folder)?;
    require_day_over(day, options.preview)?;
    require_next_day(day, &built)?;
    let earlier = built
        .iter()
        .map(DayFolder::summary)
        .collect::<Result<Vec<_>>>()?;
    let circumstances = Circumstances {
        earlier: &earlier,
        ..Circumstances::default()
    };
    let builder = Builder::new(folder, day, deployment, options, circumstances)?;
    let paths = [&[input.to_owned()], &options.more_inputs[..]].concat();
    let fates = Fates::load(folder, day)?;
    let mut opened = Input::open(&paths, deployment.kind)?.with_fates(fates.clone());
    let is_open = |attempt: &&Attempt| !attempt.is_settled() && !fates.knows(&attempt.id);
    let open = opened.doubtful_attempts()?.iter().filter(is_open).count();
    ensure!(
        open == 0 || options.preview,
        Input,
        "{} had no settlement and may have been paid; only the job looks that up, so build this day with it",
        Count(open, "recorded attempt")
    );
    if let Some(built) = builder.build(&opened)? {
        return Ok(built);
    }
    let left_out = builder.sift(&opened)?.bad.into_values();
    opened.warnings.extend(left_out.take(1));
    fail!(
        Input,
        "{}: there are no rows, and an empty day has no root{}",
        input.display(),
        String::from_iter(opened.warnings.iter().map(|warning| format!("; {warning}")))
    )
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
