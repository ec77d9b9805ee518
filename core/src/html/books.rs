//! A buyer's books: for each asset its sums, charts and sellers, and then all that needs a look.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{
    charts::{Bar, columns, rows},
    document::document,
    marks::Tone,
};
use crate::{
    books::{Amount, AssetSums, Books, Charge, Currency, Sums, Transfer},
    primitives::{Count, Status, plain},
};

/// A whole page that fetches nothing. `name` is the buyer's.
pub fn books_page(books: &Books, name: &str) -> String {
    let (name, [from, until]) = (plain(name), books.period);
    let content = html! {
        h1.report-title { "Your books" }
        p.quiet { (from) " to " (until) ", in UTC. This file is private: it has the failures that are withheld." }
        (result(books))
        @for total in books.totals.iter().filter(|total| total.sums.purchases > 0 || !total.sums.refunded.is_zero()) {
            (asset(books, total))
        }
        (list("Double charges", books.double_charges.iter().map(|double| html! {
            (charge(&double.first)) br; "retried: " (charge(&double.retry))
        })))
        (list("Transfers that have no purchase", books.unrecorded.iter().map(|transfer| moved(transfer, "to", &transfer.to))))
        (list("Refunds", books.refunds.iter().map(|transfer| moved(transfer, "from", &transfer.from))))
        (list("Not known to be paid, and not counted", books.undecided.iter().map(|undecided| html! {
            (charge(&undecided.charge)) br; (plain(&undecided.reason))
        })))
    };
    document(
        &format!("The books of {name}, {from} to {until}"),
        include_str!("books.css"),
        content,
    )
}

fn result(books: &Books) -> Markup {
    let (tone, headline) = match (books.status, books.unrecorded.len()) {
        (Status::Verified, _) if books.chains.is_empty() => {
            (Tone::Note, "There was no wallet to read".to_owned())
        }
        (Status::Verified, 0) => (Tone::Good, "The books equal the wallets".to_owned()),
        (Status::Verified, count) => (
            Tone::Note,
            format!(
                "The wallets show every purchase, and {} more",
                Count(count, "transfer")
            ),
        ),
        (Status::Consistent, _) if !books.chains.is_empty() => (
            Tone::Open,
            "Some chains cannot be read, and are taken at their word".to_owned(),
        ),
        (Status::Consistent, _) => (
            Tone::Open,
            "No wallet was read, so no refund is counted".to_owned(),
        ),
        _ => (Tone::Open, "These books may be incomplete".to_owned()),
    };
    html! {
        section class={ "answer " (tone.class()) } data-status=(books.status) {
            (tone.mark())
            div {
                h2 { (headline) }
                @for problem in &books.problems { p { (plain(problem)) } }
                @for chain in &books.chains {
                    p.quiet {
                        (Count(chain.wallets.len(), "wallet")) " on " (plain(&chain.network))
                        @if let Some(time) = &chain.read_until { ", read up to " (time) }
                        @if let Some(remark) = &chain.remark { ": " (remark) }
                    }
                }
            }
        }
    }
}

fn asset(
    books: &Books,
    AssetSums {
        currency,
        sums,
        unrecorded,
    }: &AssetSums,
) -> Markup {
    let sellers = Vec::from_iter(
        books
            .sellers
            .iter()
            .filter(|row| row.currency == *currency)
            .map(|row| (row.seller.clone(), &row.sums)),
    );
    let by_day = BTreeMap::from_iter(
        books
            .days
            .iter()
            .filter(|row| row.currency == *currency)
            .map(|row| (row.day, &row.sums)),
    );
    let nothing = Sums::default();
    let days = std::iter::successors(Some(books.period[0]), |day| day.offset(1))
        .take_while(|day| *day <= books.period[1]);
    let days = Vec::from_iter(days.map(|day| {
        (
            day.to_string(),
            by_day.get(&day).copied().unwrap_or(&nothing),
        )
    }));
    let spending = |named: &[(String, &Sums)]| {
        Vec::from_iter(
            named
                .iter()
                .map(|(label, sums)| spending(label, sums, currency)),
        )
    };
    let failures = |named: &[(String, &Sums)]| {
        Vec::from_iter(named.iter().map(|(label, sums)| failures(label, sums)))
    };
    let figures = |sums: &Sums| sums.amounts().map(|amount| currency.number(amount));
    const HEADINGS: [&str; 5] = ["Spent", "Failed", "Unclear", "Refunded", "Owed"];
    html! {
        section {
            h2 { "In " (plain(currency.unit())) }
            p.quiet { (Count(sums.purchases, "purchase")) " on " (plain(&currency.network)) }
            dl.sums { @for (heading, figure) in HEADINGS.iter().zip(figures(sums)) { div { dt { (heading) } dd { (figure) } } }
                @if !unrecorded.is_zero() { div { dt { "Unrecorded" } dd { (currency.number(*unrecorded)) } } }
            }
            p.key { @for (class, name) in [("delivered", "delivered or retracted"), ("not-delivered", "failed"), ("unclear", "unclear")] {
                span { span class={ "swatch " (class) } {} (name) }
            } }
            div.charts {
                (columns("Spending by day", &spending(&days)))
                (columns("Failures by day", &failures(&days)))
                (rows("Spending by seller", spending(&sellers)))
                (rows("Failures by seller", failures(&sellers)))
            }
            div.table tabindex="0" role="region" aria-label={ "Sellers paid in " (plain(currency)) } {
                table {
                    thead { tr { th { "Seller" } th { "Purchases" } @for heading in HEADINGS { th { (heading) } } } }
                    tbody { @for (seller, sums) in &sellers {
                        tr { th scope="row" { bdi { (plain(seller)) } } td { (sums.purchases) } @for figure in figures(sums) { td { (figure) } } }
                    } }
                }
            }
        }
    }
}

fn spending(label: &str, sums: &Sums, currency: &Currency) -> Bar {
    let length = |amount: Amount| f64::from(amount.0);
    Bar {
        label: label.to_owned(),
        total: currency.number(sums.spent),
        parts: vec![
            ("delivered", length(sums.spent - sums.failed - sums.unclear)),
            ("not-delivered", length(sums.failed)),
            ("unclear", length(sums.unclear)),
        ],
    }
}

fn failures(label: &str, sums: &Sums) -> Bar {
    Bar {
        label: label.to_owned(),
        total: format!("{} of {}", sums.failures, sums.purchases),
        parts: vec![("not-delivered", sums.failures as f64)],
    }
}

fn list(title: &str, items: impl ExactSizeIterator<Item = Markup>) -> Markup {
    html! {
        @if items.len() > 0 {
            section { h2 { (title) } ul.entries { @for item in items { li { (item) } } } }
        }
    }
}

fn charge(charge: &Charge) -> Markup {
    html! {
        (charge.time) " " strong { (charge.verdict) } " " bdi { (plain(&charge.url)) } ", " (plain(charge.currency.written(charge.amount)))
        " " code { (plain(charge.name())) }
    }
}

fn moved(transfer: &Transfer, way: &str, other: &str) -> Markup {
    html! {
        (transfer.time) " " (plain(transfer.currency.written(transfer.amount))) " " (way) " "
        @if let Some(seller) = &transfer.seller { bdi { (plain(seller)) } } @else { code { (plain(other)) } }
        br; code { (plain(&transfer.transaction)) }
    }
}
