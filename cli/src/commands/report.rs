use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use observation_roots_core::{html::books_page, primitives::Count, record::networks::network_id};
use observation_roots_sdk::{
    AssetSums, Books, Charge, Currency, Day, Job, ReportOptions, SellerSums, Status, Sums,
    Transfer, require_private_place, utc_today, write_private_page,
};

use super::{checking::payment_node, run::client_of};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::{self, Report},
};

const HEADINGS: [&str; 8] = [
    "seller",
    "purchases",
    "failures",
    "spent",
    "failed",
    "unclear",
    "refunded",
    "owed",
];
const COLUMNS: [&str; 10] = [
    "seller",
    "network",
    "asset",
    "purchases",
    "failures",
    "spent",
    "failed",
    "unclear",
    "refunded",
    "owed",
];

/// Show what you spent, what bought nothing, and who owes you
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots report
  observation-roots report --from 2026-09-01 --until 2026-09-30 --html september.html")]
pub struct ShowBooks {
    /// The first day [default: the 29th day before the last]
    #[arg(long, value_name = "DAY")]
    from: Option<Day>,
    /// The last day [default: today]
    #[arg(long, value_name = "DAY")]
    until: Option<Day>,
    /// Print the sellers as CSV, with amounts in the smallest unit
    #[arg(long)]
    csv: bool,
    /// Also write the books as one self-contained page, with charts
    #[arg(long, value_name = "FILE.html")]
    html: Option<PathBuf>,
    /// Read no wallet, and so find no refund. The best result is then `consistent`
    #[arg(long)]
    offline: bool,
    /// Also read this wallet, which no purchase names; can be repeated
    #[arg(long, value_name = "NETWORK=ADDRESS", conflicts_with = "offline")]
    wallet: Vec<String>,
    /// A node of a payment chain that has the whole period, in place of the config's; can be repeated
    #[arg(long, value_name = "NETWORK=URL", conflicts_with = "offline")]
    payment_rpc: Vec<String>,
    /// The job's TOML file
    #[arg(long, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
}

impl ShowBooks {
    pub fn run(self, context: &Context) -> Result<Report> {
        ensure!(
            !(self.csv && context.json),
            "give --csv or --json, not both"
        );
        self.html
            .as_deref()
            .map(require_private_place)
            .transpose()?;
        ensure!(
            self.config.exists(),
            "there is no {}; run this in the job's folder, or name its config with --config",
            self.config.display()
        );
        let mut job = Job::read_without_keys(&self.config)?;
        for pair in &self.payment_rpc {
            let (network, node) = payment_node(pair)?;
            job.deployment
                .payment_rpcs
                .insert(network_id(&network).to_owned(), node);
        }
        let mut options = ReportOptions::default();
        (options.from, options.until, options.offline) = (self.from, self.until, self.offline);
        for pair in &self.wallet {
            let (network, address) = pair
                .split_once('=')
                .context("--wallet takes NETWORK=ADDRESS")?;
            options
                .wallets
                .push((network.to_owned(), address.to_owned()));
        }
        let books = job.report(&client_of(&job, &self.config, context)?, &options)?;
        if let Some(file) = &self.html {
            write_private_page(file, &books_page(&books, &job.deployment.name))?;
        }

        if books.totals.is_empty() && books.undecided.is_empty() {
            output::warn(&["no purchase was found in this period; `status` says where the job looks for its input".to_owned()]);
        }

        let mut report = Report::new(books.status, &books);
        if self.csv {
            report.csv(COLUMNS, books.sellers.iter().map(cells))?;
            // These go to standard error, so that nobody has the rows without them.
            remarks(&books).into_iter().for_each(output::note);
            output::note(format_args!("{}: {}", books.status, meaning(&books)));
            return Ok(report);
        }
        let [from, until] = books.period;
        report.line(format_args!(
            "{from} to {until}: {}",
            Count(
                books
                    .totals
                    .iter()
                    .map(|total| total.sums.purchases)
                    .sum::<u64>(),
                "purchase"
            )
        ));
        books
            .totals
            .iter()
            .for_each(|total| describe_asset(&mut report, &books, total));
        report.line("");
        remarks(&books)
            .into_iter()
            .for_each(|line| report.line(line));
        report.result(books.status, meaning(&books));
        Ok(report)
    }
}

fn describe_asset(
    report: &mut Report,
    books: &Books,
    AssetSums { currency, sums, .. }: &AssetSums,
) {
    let mut sellers = books
        .sellers
        .iter()
        .filter(|row| row.currency == *currency)
        .peekable();
    if sellers.peek().is_some() {
        report.line("");
        report.line(format_args!("In {currency}"));
        let rows = sellers.map(|row| figures(&row.seller, &row.sums, currency));
        report.table(HEADINGS, rows.chain([figures("all", sums, currency)]));
    }
}

fn figures(name: &str, sums: &Sums, currency: &Currency) -> [String; 8] {
    let [spent, failed, unclear, refunded, owed] =
        sums.amounts().map(|amount| currency.number(amount));
    [
        name.to_owned(),
        sums.purchases.to_string(),
        sums.failures.to_string(),
        spent,
        failed,
        unclear,
        refunded,
        owed,
    ]
}

fn cells(
    SellerSums {
        seller,
        currency,
        sums,
        ..
    }: &SellerSums,
) -> [String; 10] {
    let [spent, failed, unclear, refunded, owed] = sums.amounts().map(|amount| amount.to_string());
    [
        seller.clone(),
        currency.network.clone(),
        currency.asset.clone(),
        sums.purchases.to_string(),
        sums.failures.to_string(),
        spent,
        failed,
        unclear,
        refunded,
        owed,
    ]
}

/// All that needs a look beside the sums, a line each.
fn remarks(books: &Books) -> Vec<String> {
    let charge =
        |charge: &Charge| format!("{} ({}, {})", charge.name(), charge.verdict, charge.time);
    let moved = |transfer: &Transfer, way: &str, other: &str| {
        let (amount, other) = (
            transfer.currency.written(transfer.amount),
            transfer.seller.as_deref().unwrap_or(other),
        );
        format!(
            "{amount} {way} {other} at {}, in {}",
            transfer.time, transfer.transaction
        )
    };
    let mut lines = Vec::new();
    for double in &books.double_charges {
        lines.push(format!(
            "double charge: {} for {}",
            charge(&double.first),
            double.first.url
        ));
        lines.push(format!("   retried as: {}", charge(&double.retry)));
    }
    lines.extend(
        books
            .refunds
            .iter()
            .map(|refund| format!("refund: {}", moved(refund, "from", &refund.from))),
    );
    lines.extend(
        books
            .unrecorded
            .iter()
            .map(|transfer| format!("unrecorded: {}", moved(transfer, "to", &transfer.to))),
    );
    let unrecorded = books
        .totals
        .iter()
        .filter(|total| books.unrecorded.len() > 1 && !total.unrecorded.is_zero());
    lines.extend(unrecorded.map(|total| {
        format!(
            "unrecorded in all: {} left the wallets with no purchase",
            total.currency.written(total.unrecorded)
        )
    }));
    if let Some(first) = books.undecided.first() {
        let purchases = Count(books.undecided.len(), "purchase");
        lines.push(format!(
            "not counted: {purchases} not known to be paid, such as that of {}: {}",
            first.charge.time, first.reason
        ));
    }
    lines.extend(books.chains.iter().filter_map(|chain| {
        Some(format!(
            "note: {}: {}",
            chain.network,
            chain.remark.as_ref()?
        ))
    }));
    lines.extend(
        books
            .problems
            .iter()
            .map(|problem| format!("problem: {problem}")),
    );
    lines
}

fn meaning(books: &Books) -> String {
    let read_until = books
        .chains
        .iter()
        .filter_map(|chain| chain.read_until.as_ref())
        .min();
    let extent = read_until.map(|time| match books.period[1] < utc_today() {
        true => "for the period, and no later refund is counted".to_owned(),
        false => format!("as read up to {time}"),
    });
    match (books.status, extent, books.unrecorded.len()) {
        (Status::Verified, None, _) => "there was no wallet to read".to_owned(),
        (Status::Verified, Some(extent), 0) => format!("the books equal the wallets, {extent}"),
        (Status::Verified, Some(extent), count) => format!(
            "the wallets show every purchase and {} more, {extent}",
            Count(count, "transfer")
        ),
        (Status::Consistent, ..) if !books.chains.is_empty() => {
            "some chains cannot be read, so their refunds and other transfers are not known"
                .to_owned()
        }
        (Status::Consistent, ..) => "no wallet was read, so no refund is counted".to_owned(),
        _ => "these books may be incomplete".to_owned(),
    }
}
