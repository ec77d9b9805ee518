//! A history, as a table or as CSV.

use anyhow::Result;
use observation_roots_core::primitives::{Count, written_time};
use observation_roots_sdk::{History, Purchase, Status};

use super::blind_spots;
use crate::output::{self, Report};

const COLUMNS: [&str; 12] = [
    "id",
    "time",
    "verdict",
    "url",
    "network",
    "transaction",
    "payer",
    "pay_to",
    "asset",
    "amount",
    "paid",
    "retracted_at",
];

pub fn as_table(history: &History) -> Report {
    let mut report = Report::new(history.status, history);
    let amounts = Vec::from_iter(
        history
            .purchases
            .iter()
            .map(|purchase| purchase.payment.written_amount()),
    );
    let width = amounts
        .iter()
        .map(|amount| amount.chars().count())
        .max()
        .unwrap_or(0);
    for (purchase, amount) in history.purchases.iter().zip(amounts) {
        let verdict = match purchase.retraction {
            Some(_) => "retracted".to_owned(),
            None => purchase.verdict.to_string(),
        };
        report.line(format_args!(
            "{}  {verdict:<13}  {amount:>width$}  {}",
            purchase.id, purchase.resource_url
        ));
    }
    for line in summary(history) {
        report.line(line);
    }
    report.result(history.status, meaning(history));
    report
}

/// The counts go to standard error, so that nobody has the rows without them.
pub fn as_csv(history: &History) -> Result<Report> {
    let mut report = Report::new(history.status, history);
    report.csv(COLUMNS, history.purchases.iter().map(cells))?;
    summary(history).into_iter().for_each(output::note);
    output::note(format_args!("{}: {}", history.status, meaning(history)));
    Ok(report)
}

fn cells(purchase: &Purchase) -> [String; 12] {
    let payment = purchase.payment.clone();
    let paid = payment.written_amount();
    [
        purchase.id.to_string(),
        purchase.time.clone().unwrap_or_default(),
        purchase.verdict.to_string(),
        purchase.resource_url.clone(),
        payment.network,
        payment.transaction,
        payment.payer,
        payment.pay_to,
        payment.asset,
        payment.amount,
        paid,
        purchase
            .retraction
            .as_ref()
            .map(|retraction| written_time(retraction.time))
            .unwrap_or_default(),
    ]
}

fn summary(history: &History) -> Vec<String> {
    let mut counts = Vec::from_iter(
        history
            .verdicts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}")),
    );
    counts.extend(
        history
            .retracted
            .filter(|&count| count > 0)
            .map(|count| format!("{count} retracted")),
    );
    let mut headline = format!("public: {}", Count(history.purchases.len(), "purchase"));
    if let Some([first, last]) = history.period {
        headline += &format!(" from {first} to {last}");
    }
    if !counts.is_empty() {
        headline += &format!(": {}", counts.join(", "));
    }
    let warning = "Failures are withheld until their seller is told, so the counts may look better than the whole.";
    let withheld = format!(
        "withheld: {} of the period, whose seller and payer are not known",
        Count(history.coverage.withheld, "record")
    );
    let retractions = match history.retracted {
        Some(_) => Vec::from_iter(history.purchases.iter().filter_map(|purchase| {
            let retraction = purchase.retraction.as_ref()?;
            Some(format!(
                "{} said {}, and {}",
                purchase.id,
                purchase.verdict,
                retraction.describe()
            ))
        })),
        None => vec!["No retraction was looked for.".to_owned()],
    };
    let mut lines = [
        vec![headline],
        retractions,
        blind_spots(&history.coverage),
        vec![withheld],
    ]
    .concat();
    lines.extend((history.coverage.withheld > 0).then(|| warning.to_owned()));
    lines
}

fn meaning(history: &History) -> &'static str {
    match history.status {
        Status::Verified => {
            "these records are genuine and anchored; their payments were not looked up"
        }
        Status::Consistent => {
            "these records hold together; no chain was asked whether their roots are the days'"
        }
        Status::Invalid => "some of the folder is proven wrong; `audit` says more",
        _ if history.purchases.is_empty() => {
            "no purchase was found, which does not show that there was none"
        }
        _ => "the list may be incomplete",
    }
}
