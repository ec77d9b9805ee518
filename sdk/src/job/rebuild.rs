//! Builds an anchored day again, so that it gives the root that the chain has.

use std::{collections::BTreeMap, fs, path::Path};

use observation_roots_core::{
    ensure,
    primitives::{Day, Error, Hash32, Result, Summary},
};

use super::{anchored::Anchored, context::Context, new_day::check_rows, plan::Days, settings::Job};
use crate::publisher::{
    ledger::{Ledger, Shelf, Tally, recipes_of},
    recover::Rebuild,
    sign::Recipe,
    store::DayFolder,
};

/// Returns the build's warnings. `tallies` are the ledger's, as the last run left them.
pub(super) fn rebuild(
    context: Context,
    days: &Days,
    ledger: &mut Ledger,
    tallies: &BTreeMap<Day, Tally>,
    anchored: &Anchored,
) -> Result<Vec<String>> {
    let (root, shelf) = (&anchored.summary, &ledger.shelf);
    let rebuild_by = |recipes| rebuild_by(context, days, shelf, anchored, recipes);
    let rebuilt = rebuild_by(recipes_of(root, shelf, &ledger.nodes));
    // A machine that died between sending a root and saving its files has left no decision.
    if matches!(rebuilt, Err(Error::DayLost { .. }))
        && shelf.decisions.of(root).is_none()
        && let Ok(recipe) = recipe_as_if_new(context, days, tallies, root)
        && let decision = recipe.decision.clone()
        && let Ok(warnings) = rebuild_by(Ok(vec![recipe]))
    {
        ledger.shelf.decisions.add(decision)?;
        return Ok(warnings);
    }
    rebuilt
}

fn rebuild_by(
    context: Context,
    days: &Days,
    shelf: &Shelf,
    anchored: &Anchored,
    recipes: Result<Vec<Recipe>>,
) -> Result<Vec<String>> {
    let root = anchored.summary;
    let decision = shelf.decisions.of(&root);
    let has_late_rows = decision.is_some_and(|decision| !decision.late.is_empty());
    context.with_builder(&days.history, root.day, Some(&root), |builder| {
        let rebuild = Rebuild {
            builder,
            due: root,
            posted_at: anchored.time,
            has_input: !shelf.paths(root.day).is_empty() || has_late_rows,
            silent_decisions: decision.is_none().then(|| shelf.decisions.path()),
            public_folders: [&context.job.out, context.job.extras()],
            entry: days
                .listed
                .get(&root.day)
                .filter(|entry| entry.summary() == root),
        };
        rebuild.run(recipes)
    })
}

/// How the job would build an anchored day now, if that day were new.
fn recipe_as_if_new(
    context: Context,
    days: &Days,
    tallies: &BTreeMap<Day, Tally>,
    root: &Summary,
) -> Result<Recipe> {
    let mut ledger = Context {
        is_dry: true,
        ..context
    }
    .open_ledger(tallies.clone())?;
    let mut earlier = days.history.clone();
    earlier.retain(|day, _| *day < root.day);
    // A payment may have been sent again just after midnight.
    let inputs = &mut ledger.shelf.inputs;
    inputs.retain(|day, _| Some(*day) <= root.day.offset(1));
    ledger.anchored = earlier.keys().copied().collect();
    ledger.read(&earlier, days.is_thorough)?;
    ledger.look_up()?;
    let checked = check_rows(context, &earlier, &mut ledger, root.day)?;
    // A rebuild might do without some of the rows, and the decision would then claim too many.
    ensure!(
        checked.sifted.stage.len() == root.count as usize,
        Input,
        "it has other rows now"
    );
    let mut recipe = checked.recipe;
    recipe.decision.root = Some(root.root);
    Ok(recipe)
}

/// A hash that changes with anything that a rebuild of the day rests on.
pub(super) fn evidence_for(job: &Job, shelf: &Shelf, root: &Summary) -> Hash32 {
    let folders = [&job.folder, &job.out].map(|folder| DayFolder::new(folder, root.day).path);
    let decision = shelf.decisions.of(root);
    let late = decision.iter().flat_map(|decision| decision.late.keys());
    let inputs = late.chain([&root.day]).flat_map(|&day| shelf.paths(day));
    let files = folders.iter().chain(inputs).flat_map(|place| {
        let inside = fs::read_dir(place).into_iter().flatten().flatten();
        inside.map(|entry| entry.path()).chain([place.clone()])
    });
    let describe = |path: &Path| {
        let file = path.metadata().ok()?;
        Some((file.len(), file.modified().ok()))
    };
    let files = BTreeMap::from_iter(files.map(|path| (path.clone(), describe(&path))));
    Hash32::sha256(format!(
        "{} {files:?} {} {:?}",
        env!("CARGO_PKG_VERSION"),
        serde_json::json!(decision),
        job.build_options(root.day, root.observer).observer
    ))
}
