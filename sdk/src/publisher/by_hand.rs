//! Builds one day in the working folder, by hand.

use std::path::{Path, PathBuf};

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail,
    primitives::{Count, Day, Error, Result},
};

use super::{
    input::Input,
    ledger::recipe_by_hand,
    sign::{BuildContext, BuildOptions, Builder, Built, Recipe, refusal, require_day_over},
    store::{DayFolder, Decision, HashedInput, Rules, built_days},
};
use crate::io::{create_private_folder, durable, require_private_place};

/// One file of a day's input, or several, which are read in their order.
pub trait InputFiles {
    /// Their paths.
    fn paths(&self) -> Vec<PathBuf>;
}

impl InputFiles for Path {
    fn paths(&self) -> Vec<PathBuf> {
        vec![self.to_owned()]
    }
}

impl InputFiles for PathBuf {
    fn paths(&self) -> Vec<PathBuf> {
        vec![self.clone()]
    }
}

impl InputFiles for [PathBuf] {
    fn paths(&self) -> Vec<PathBuf> {
        self.to_vec()
    }
}

/// Builds `day` in the working folder. It asks no chain, so it takes each row's payment at its word.
///
/// The input is JSON Lines, a JSON array or CSV, gzipped or not, of observations or of signed
/// records. For a log of documents it holds JSON documents, or is any other file, or a folder of both.
pub fn build(
    input: &(impl InputFiles + ?Sized),
    folder: &Path,
    day: Day,
    deployment: &Deployment,
    options: &BuildOptions,
) -> Result<Built> {
    require_private_place(folder)?;
    create_private_folder(folder)?;
    let _lock = durable::lock(folder)?;
    let built = built_days(folder)?;
    require_day_over(day, options.preview)?;
    require_next_day(day, &built)?;
    let earlier = built
        .iter()
        .map(DayFolder::summary)
        .collect::<Result<Vec<_>>>()?;
    let context = BuildContext {
        earlier: &earlier,
        ..BuildContext::default()
    };
    let builder = Builder::new(folder, day, deployment, options, context)?;
    let paths = input.paths();
    let Some(input) = paths.first() else {
        fail!(Input, "no input was given");
    };
    let opened = Input::open(&paths, deployment.kind)?;
    let hashed = HashedInput::hash_all(&paths)?;
    let mut recipe = recipe_of(opened, day, deployment, options.preview)?;
    let sifted = builder.sift(&recipe)?;
    let reasons = sifted.describe_bad(&recipe.input);
    if sifted.bad.values().any(|bad| bad.is_mendable) {
        return Err(refusal(reasons, sifted.bad.len()));
    }
    let causes = recipe.input.warnings.iter().chain(reasons.first());
    ensure!(
        !sifted.stage.is_empty(),
        Input,
        "{}: there are no rows, and an empty day has no root{}",
        input.display(),
        String::from_iter(causes.map(|cause| format!("; {cause}")))
    );
    if deployment.kind.is_signed() {
        let unchecked = "no payment was checked, since a build by hand asks no chain; the job does";
        recipe.input.warnings.push(unchecked.to_owned());
    }
    builder.sign(sifted, &recipe)?.install(&hashed)
}

fn recipe_of(input: Input, day: Day, deployment: &Deployment, is_preview: bool) -> Result<Recipe> {
    if !input.is_recorded() {
        return Ok(Recipe {
            input,
            decision: Decision::new(day),
            rules: Rules::default(),
        });
    }
    let (recipe, unsettled) = recipe_by_hand(input, day, deployment)?;
    ensure!(
        unsettled == 0 || is_preview,
        Input,
        "{} had no settlement and may have been paid; only the job looks that up, so build this day with it",
        Count(unsettled, "recorded attempt")
    );
    Ok(recipe)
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
