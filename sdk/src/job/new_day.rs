//! Signs a day that has ended, from the purchases that the ledger has ready for it.

use std::collections::BTreeMap;

use observation_roots_core::{
    ensure,
    primitives::{Count, Day, Error, Result, Summary},
};

use super::{context::Context, plan::Days, report::JobReport};
use crate::publisher::{
    ledger::Ledger,
    sign::{Recipe, Sifted, refusal},
    store::HashedInput,
};

/// A recipe whose every row has passed the full check.
pub(super) struct CheckedRows {
    pub recipe: Recipe,
    pub sifted: Sifted,
    /// The hashes of its input, from before that was read.
    hashed: Vec<HashedInput>,
}

/// Says whether the day has records. A dry run checks all that a real one would, and signs nothing.
pub(super) fn build_day(
    context: Context,
    day: Day,
    days: &mut Days,
    ledger: &mut Ledger,
    report: &mut JobReport,
) -> Result<bool> {
    let job = context.job;
    let mut advise = |error: &Error| {
        if job.sets_aside && matches!(error, Error::Input(_) | Error::BadRows { .. }) {
            report.warn(format_args!(
                "{day} cannot be built as it is; mend its input or, if none of its rows is sound, add {day} to empty_days"
            ));
        }
    };
    let CheckedRows {
        recipe,
        sifted,
        hashed,
    } = check_rows(context, &days.history, ledger, day).inspect_err(&mut advise)?;
    let input = job.input.of(day);
    let input = input.display();
    if job.empty_days.contains(&day) {
        let has_own = sifted.stage.len() > recipe.decision.late_keys().count();
        ensure!(
            !has_own,
            Input,
            "{day} is in empty_days, but {input} has rows"
        );
        days.quiet.insert(day);
        return Ok(false);
    }
    let (bad, others) = ledger.bad_rows(day);
    // When every row is bad, the fault is more likely in the file or in the config.
    if !(bad.is_empty() || job.sets_aside && others > 0) {
        let count = bad.len();
        return Err(refusal(bad, count)).inspect_err(advise);
    }
    // A missing input is taken for an empty day only if the config says so.
    ensure!(
        others > 0 || job.skips_empty_days || ledger.is_recorded(day),
        Input,
        "{input} is missing or has no rows; supply it, or add {day} to empty_days"
    );
    if sifted.stage.is_empty() {
        report.warnings.extend(recipe.input.warnings);
        days.quiet.insert(day);
        return Ok(false);
    }

    let history = &days.history;
    if context.is_dry {
        let warnings = context.with_builder(history, day, None, |builder| {
            builder.approve(&sifted, &recipe.input)
        })?;
        report.warnings.extend(warnings);
        report.unbuilt_days.push(day);
    } else {
        let signed =
            context.with_builder(history, day, None, |builder| builder.sign(sifted, &recipe))?;
        let mut decision = recipe.decision.clone();
        decision.root = Some(signed.summary.root);
        // No root may exist that could not be built again.
        ledger.shelf.decisions.add(decision)?;
        let built = signed.install(&hashed)?;
        let records = Count(built.summary.count, "record");
        context
            .connection
            .report(format_args!("{day}: built {records}"));
        report.warnings.extend(built.warnings);
        days.add_signed(built.summary);
    }
    let chosen = recipe.input.selected();
    ledger.enter(day, chosen.expect("the ledger has chosen the rows"));
    Ok(true)
}

/// A row that fails here changes what the ledger has ready, so the choice is made again.
pub(super) fn check_rows(
    context: Context,
    history: &BTreeMap<Day, Summary>,
    ledger: &mut Ledger,
    day: Day,
) -> Result<CheckedRows> {
    loop {
        let recipe = ledger.recipe_for(day)?;
        let hashed = HashedInput::hash_all(&recipe.input.named)?;
        let sifted = context.with_builder(history, day, None, |builder| builder.sift(&recipe))?;
        let chosen = recipe.input.selected().map(|keys| keys.len());
        ensure!(
            chosen == Some(sifted.stage.len() + sifted.bad.len()),
            Input,
            "the input of {day} changed while it was being read; run again"
        );
        if sifted.bad.is_empty() {
            return Ok(CheckedRows {
                recipe,
                sifted,
                hashed,
            });
        }
        ledger.refuse(sifted.bad.into_values());
    }
}
