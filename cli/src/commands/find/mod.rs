mod table;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{
    Coverage, Day, Found, HistoryQuery, Status, VerdictCode, Verification,
};

use super::{checking::Checking, verify};
use crate::{context::Context, output::Report};

/// Find and verify a purchase, or list a seller's or a payer's
#[derive(Args)]
#[command(group(ArgGroup::new("party").multiple(true)))]
#[command(group(ArgGroup::new("subject").multiple(true).required(true)))]
#[command(after_help = "\
Examples:
  observation-roots find 5h3k…Qx9 --in https://example.com/records --deployment deployment.json
  observation-roots find --seller news.example --in public --deployment deployment.json --csv")]
pub struct Find {
    /// A payment's transaction, or a record's id or digest
    #[arg(group = "subject", conflicts_with = "party")]
    query: Option<String>,
    /// The path or URL of a public folder, or of its index [default: the config's]
    #[arg(long = "in", value_name = "FOLDER|URL")]
    folder: Option<String>,
    /// List the purchases from this host
    #[arg(long, value_name = "HOST", groups = ["subject", "party"])]
    seller: Option<String>,
    /// List the purchases of this address
    #[arg(long, value_name = "ADDRESS", groups = ["subject", "party"])]
    payer: Option<String>,
    /// The first day of the list
    #[arg(long, value_name = "DAY", conflicts_with = "query")]
    from: Option<Day>,
    /// The last day of the list
    #[arg(long, value_name = "DAY", conflicts_with = "query")]
    until: Option<Day>,
    /// Print the list as CSV
    #[arg(long, conflicts_with = "query")]
    csv: bool,
    /// Exit 1 unless every record that is found has this verdict
    #[arg(long, value_name = "VERDICT", conflicts_with = "party")]
    expect: Option<VerdictCode>,
    #[command(flatten)]
    checking: Checking,
}

impl Find {
    pub fn run(self, context: &Context) -> Result<Report> {
        ensure!(
            !(self.csv && context.json),
            "give --csv or --json, not both"
        );
        let folder = context.public_source(self.folder.as_deref())?;
        let setup = self.checking.setup(context, None)?;
        let verifier = setup.verifier()?;
        if let Some(query) = &self.query {
            return Ok(
                describe(verifier.find(&folder, query)?, self.expect).trusting(&setup.trusted)
            );
        }
        let mut query = HistoryQuery::default();
        query.seller = self.seller;
        query.payer = self.payer;
        query.from = self.from;
        query.until = self.until;
        let history = verifier.history(&folder, &query)?;
        let report = match self.csv {
            true => table::as_csv(&history)?,
            false => table::as_table(&history),
        };
        Ok(report.trusting(&setup.trusted))
    }
}

fn describe(mut found: Found, expect: Option<VerdictCode>) -> Report {
    let mut text = Report::new(Status::Done, ());
    for result in &mut found.results {
        verify::describe(&mut text, "a record", result, expect);
        found.status = found.status.max(result.status);
    }
    for line in blind_spots(&found.coverage) {
        text.line(line);
    }
    let may_have_more = |result: &Verification| {
        let payment = result
            .claim
            .as_ref()
            .and_then(|claim| claim.payment.as_ref());
        payment.is_some_and(|payment| payment.network.starts_with("eip155:"))
    };
    let withheld = found.coverage.withheld;
    if withheld > 0 && found.results.iter().all(may_have_more) {
        text.line(format_args!(
            "withheld: {}, which could not be searched",
            Count(withheld, "record")
        ));
    }
    match (found.absence, found.results.len()) {
        (Some(absence), _) => text.result(found.status, absence.meaning()),
        _ if !found.coverage.problems.is_empty() => text.result(
            found.status,
            "a file that could not be used may be of the same purchase",
        ),
        (_, 1) => {}
        (_, count) => text.result(found.status, format_args!("the worst of {count} results")),
    }
    text.with_result(found.status, &found)
}

/// What a search could not read, a line each.
fn blind_spots(coverage: &Coverage) -> Vec<String> {
    let unsearched = (coverage.unsearched > 0).then(|| {
        format!(
            "not searched: {}",
            Count(coverage.unsearched, "public record")
        )
    });
    let problems = coverage
        .problems
        .iter()
        .map(|problem| format!("problem: {problem}"));
    problems.chain(unsearched).collect()
}
