use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_core::primitives::Count;
use observation_roots_sdk::{
    AnchorOptions, AnchorReport, Client, Day, DayReport, Keys, Signature, Signer, Status,
    read_keypair,
};
use serde_json::{Value, json};
use solana_keypair::Keypair;

use crate::{
    context::{Context, Sending},
    output::{Report, Styled, hints},
};

pub const EXAMPLES: &str = "\
Examples:
  observation-roots anchor --dir work --deployment deployment.json          # what it would cost
  observation-roots anchor --dir work --deployment deployment.json --send
  observation-roots resume --dir work --deployment deployment.json          # what has landed
  observation-roots resume --dir work --deployment deployment.json --send";

#[derive(Args)]
pub struct Anchor {
    /// The working folder [default: the config's]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Only this day [default: every unfinished day, in order]
    #[arg(long)]
    day: Option<Day>,
    /// The memo signer, which pays the fee [default: the keypair]
    #[arg(long, value_name = "FILE")]
    memo_keypair: Option<PathBuf>,
    /// Send the memo without the account. "Once" then rests on the node's history
    #[arg(long)]
    memo_only: bool,
    /// The day's memo, when the node's search cannot find it
    #[arg(long, value_name = "SIGNATURE", requires = "day")]
    memo_tx: Option<Signature>,
    /// Where the inputs are [default: where they were at the build]
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,
    #[command(flatten)]
    sending: Sending,
}

type Operation = fn(
    &Client,
    &std::path::Path,
    Keys,
    &AnchorOptions,
) -> observation_roots_sdk::Result<AnchorReport>;

impl Anchor {
    pub fn anchor(self, context: &Context) -> Result<Report> {
        self.run(context, Client::anchor)
    }

    pub fn resume(self, context: &Context) -> Result<Report> {
        self.run(context, Client::resume)
    }

    fn run(self, context: &Context, operation: Operation) -> Result<Report> {
        let client = context.client(context.named_deployment()?)?;
        let folder = context.working_folder(self.dir)?;
        let places = context.places_of(&folder)?;
        let memo = self
            .memo_keypair
            .or(places.and_then(|places| places.memo_keypair.clone()));
        let memo = memo.map(read_keypair).transpose()?;
        let needs_keypair = self.sending.send && !(self.memo_only && memo.is_some());
        let posting = (needs_keypair || context.keypair.is_some())
            .then(|| context.signer())
            .transpose()?;
        let keys = keys(&posting, &memo);
        let mut options = AnchorOptions::default();
        options.sending = self.sending.options();
        options.day = self.day;
        options.memo_only = self.memo_only;
        options.memo_tx = self.memo_tx;
        options.sources_dir = self
            .sources_dir
            .or(places.and_then(|places| places.publish.sources_dir.clone()));

        let result = operation(&client, &folder, keys, &options)?;
        let mut report = Report::new(result.status, &result);
        report.set("days", days_as_json(&result.days));
        if result.days.is_empty() {
            report.result(Status::Done, "every built day is anchored");
        }
        result
            .days
            .iter()
            .for_each(|day| describe(&mut report, day));
        Ok(report)
    }
}

pub fn keys<'a>(posting: &'a Option<Keypair>, memo: &'a Option<Keypair>) -> Keys<'a> {
    let signer = |key: &'a Option<Keypair>| key.as_ref().map(|key| key as &dyn Signer);
    Keys::new(signer(posting), signer(memo))
}

pub fn describe(report: &mut Report, day: &DayReport) {
    report.styled_line(headline(day));
    if let Some(summary) = day.summary {
        let [first, last] = summary.sequence_range;
        report.field(
            "root",
            format_args!(
                "{} over {}, numbered {first}-{last}",
                summary.root,
                Count(summary.count, "record")
            ),
        );
    }
    for sent in day
        .sent_txs
        .iter()
        .filter(|sent| Some(**sent) != day.memo_tx)
    {
        report.field("sent", sent);
    }
    if let Some(memo) = day.memo_tx {
        report.field("memo", memo);
    }
    report.field("account", day.account);
    report.cost(day.cost);
}

/// The days as the SDK serializes them, with a hint on each error.
pub fn days_as_json(days: &[DayReport]) -> Value {
    let with_hint = |day: &DayReport| {
        let mut json = json!(day);
        json["error"] = day.error.as_ref().map(hints::explain).into();
        json
    };
    days.iter().map(with_hint).collect()
}

pub fn headline(day: &DayReport) -> [Styled; 3] {
    let (word, meaning) = match &day.error {
        Some(error) => (day.status.to_string(), hints::explain(error)),
        None => (day.state.to_string(), hints::advise(day.state)),
    };
    [
        Styled::plain(format_args!("{} ", day.day)),
        Styled::like(day.status, word),
        Styled::plain(format_args!(": {meaning}")),
    ]
}
