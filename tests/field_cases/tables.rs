//! Files of rows in which a row could vanish, or which have no end.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::support::{
    publisher::{Publisher, days_ago, observation},
    shell::Ran,
};

const COLUMNS: &str =
    "time,url,network,transaction,payer,payTo,asset,amount,decimals,assetSymbol,status";

/// The cells of a header and five rows of yesterday, with the body in this column.
fn cells(body_column: usize) -> Vec<Vec<String>> {
    let day = days_ago(1);
    let row = |n| {
        format!(
            "{day}T01:00:0{n}Z,https://a.example/x,test:chain,tx-{n},me,you,coin,1000,6,TEST,200"
        )
    };
    let with_body = |(line, body): (String, &str)| {
        let mut cells = Vec::from_iter(line.split(',').map(str::to_owned));
        cells.insert(body_column, body.to_owned());
        cells
    };
    let lines = [(COLUMNS.to_owned(), "body")].into_iter();
    let lines = lines.chain((1..=5).map(|n| (row(n), "ok")));
    lines.map(with_body).collect()
}

fn text(cells: &[Vec<String>], line_end: &str) -> String {
    cells.iter().map(|row| row.join(",") + line_end).collect()
}

fn build(publisher: &Publisher, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
    publisher.write(name, bytes);
    publisher.remove("work");
    publisher.build_from(name, days_ago(1), "--dir work --json")
}

#[test]
fn a_quote_that_never_closes_stops_the_day_until_it_is_mended() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(1), "on_bad_row = 'set-aside'");
    let config = publisher.read("observation-roots.toml");
    publisher.write("observation-roots.toml", config.replace(".jsonl", ".csv"));
    let input = format!("input/{}.csv", days_ago(1));
    let mut table = cells(11);
    table[2][11] = "\"ok".into();
    publisher.write(&input, text(&table, "\n"));
    publisher
        .run("run --send")
        .exits(2)
        .says(".csv: line 3: a quote is not closed");

    publisher.write(&input, text(&cells(11), "\n"));
    publisher.run("run --send").exits(0);
    let index = publisher.json("public/index.json");
    assert_eq!(index["days"][0]["published"], 5);
}

#[test]
fn a_stray_quote_is_named_wherever_it_is_and_whatever_closes_it() {
    let publisher = Publisher::in_sandbox();
    let mut rng = fastrand::Rng::with_seed(6);
    for case in 0..120 {
        let mut table = cells(rng.usize(..12));
        let (row, column) = (rng.usize(1..=5), rng.usize(..12));
        table[row][column].insert(0, '"');
        // In the same column, a second stray quote leaves a row with the right number of cells.
        let other = if rng.bool() { column } else { rng.usize(..12) };
        match (table.get_mut(row + rng.usize(1..=3)), case % 3) {
            (Some(later), 0) => later[other].push('"'),
            (Some(later), 1) => later[other] = format!("\"{}\"", later[other]),
            _ => {}
        }
        let table = text(&table, ["\n", "\r\n", "\r"][rng.usize(..3)]);
        let table = if rng.bool() { table.trim_end() } else { &table };
        let built = build(&publisher, "rows.csv", table);
        let cause = format!("line {}: a quote is not closed", row + 1);
        assert!(built.stdout.contains(&cause), "{table:?}: {built:?}");
        built.exits(2);
    }
}

#[test]
fn a_stray_quote_in_the_header_is_named() {
    let table = text(&cells(11), "\n").replacen("body", "body,\"remark", 1);
    build(&Publisher::in_sandbox(), "rows.csv", table)
        .exits(2)
        .says("line 1: a quote is not closed");
}

#[test]
fn a_body_of_several_lines_is_one_cell() {
    let publisher = Publisher::in_sandbox();
    let prices = "2026-09-28T00:00:00Z,1,2,3,4,5,6,7,8,9,10,11,12\n".repeat(3);
    let bodies = [
        "one\r\n\r\ntwo \"quoted\",\n",
        &format!(
            "{:#}",
            json!({"urls": vec!["https://b.example"; 20], "time": 1_790_602_200})
        ),
        "time,url\n2026-09-28T00:00:00Z,https://b.example\n",
        &prices,
    ];
    for column in [0, 5, 11] {
        let mut table = cells(column);
        for (row, body) in table[1..].iter_mut().zip(bodies) {
            row[column] = format!("\"{}\"", body.replace('"', "\"\""));
        }
        table[5][column] = "a 5\" nail".into();
        let built = build(&publisher, "rows.csv", text(&table, "\n")).exits(0);
        assert_eq!(built.json()["count"], 5);
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

#[test]
fn a_gigabyte_of_blank_lines_is_refused_before_its_end() {
    let publisher = Publisher::in_sandbox();
    let row = format!("{}\n", observation(days_ago(1), 0));
    let table = text(&cells(11), "\n");
    let too_many = "limited to 2000000 lines that hold no row, and to 100 MB";
    let far_apart = format!("{},\n", "\n".repeat(999_998));
    for (name, start, blank, cause) in [
        ("rows.jsonl.gz", "", "\n", too_many),
        ("rows.jsonl.gz", &row, " ", too_many),
        ("rows.csv.gz", &table, "\r\n", "2 MB of empty lines"),
        ("rows.csv.gz", &table, ",\n", too_many),
        ("rows.csv.gz", &table, &far_apart, too_many),
    ] {
        let megabyte = gzip(&blank.repeat(1_000_000 / blank.len()));
        // A reader that came to the end would complain of this instead.
        let damage = b"not a gzip".to_vec();
        let file = [gzip(start), megabyte.repeat(1_000), damage].concat();
        build(&publisher, name, file).exits(2).says(cause);
    }
}

#[test]
fn no_row_is_lost_behind_empty_lines() {
    let publisher = Publisher::in_sandbox();
    let table = cells(11);
    let with_gap = |lines| text(&table[..3], "\n") + &"\n".repeat(lines) + &text(&table[3..], "\n");
    let built = build(&publisher, "rows.csv", with_gap(100_000)).exits(0);
    assert_eq!(built.json()["count"], 5);
    build(&publisher, "rows.csv", with_gap(2_100_000))
        .exits(2)
        .says("2 MB of empty lines");
}
