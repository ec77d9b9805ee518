//! CSV, as spreadsheets and databases write it.

use serde_json::json;

use crate::support::{publisher::Publisher, shell::Ran};

const HEADER: &str = "time,url,network,transaction,payer,payTo,asset,amount,decimals,assetSymbol,status,latencyMs,body";
const FIRST: &str = "2026-09-28T13:30:00Z,https://a.example/x,test:chain,tx-1,me,you,coin,1000,6,TEST,200,182,\" a, \"\"b\"\"\nc\"";
const SECOND: &str =
    "2026-09-28T13:31:00Z,https://a.example/y,test:chain,tx-2,me,you,coin,2000,6,TEST,,,";

fn table() -> String {
    format!("{HEADER}\n{FIRST}\n{SECOND}\n")
}

fn build(publisher: &Publisher, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
    publisher.write(name, bytes);
    publisher.remove("work");
    publisher.build_from(
        name,
        "2026-09-28".parse().unwrap(),
        "--dir work --issued-at 1 --json",
    )
}

#[test]
fn every_usual_way_of_writing_a_table_gives_the_root_of_its_json() {
    let publisher = Publisher::in_sandbox();
    let row = |n: u32, path: &str, response| {
        json!({
            "time": format!("2026-09-28T13:{}:00Z", 29 + n),
            "url": format!("https://a.example/{path}"),
            "payment": {
                "network": "test:chain", "transaction": format!("tx-{n}"), "payer": "me", "payTo": "you",
                "asset": "coin", "amount": format!("{n}000"), "decimals": 6, "assetSymbol": "TEST",
            },
            "response": response,
        })
    };
    let rows = json!([
        row(
            1,
            "x",
            json!({"status": 200, "latencyMs": 182, "body": " a, \"b\"\nc"})
        ),
        row(2, "y", json!({"status": null})),
    ]);
    let root = build(&publisher, "rows.json", rows.to_string())
        .exits(0)
        .json()["root"]
        .take();

    let split_at = |mark: &str| {
        table()
            .replace(',', mark)
            .replace(&format!("a{mark} "), "a, ")
    };
    let dotted = "time,url,payment.network,payment.transaction,payment.payer,payment.payTo,payment.asset,\
                  payment.amount,payment.decimals,payment.assetSymbol,response.status,response.latencyMs,response.body";
    let spelled = |from: &str, to: &str| table().replace(from, to);
    let utf_16 = format!("\u{feff}{}", split_at("\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<u8>>();
    let texts = [
        table(),
        format!("\u{feff}{HEADER}\r\n{FIRST}\r\n\r\n,,,,,,,,,,,,\r\n{SECOND}"),
        format!("{HEADER}\r{FIRST}\r{SECOND}\r"),
        format!(
            "sep=;\nPurchases, by time and url\n\n{}",
            split_at(";").replace(";182;", ";182,4;")
        ),
        split_at("|"),
        format!("{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n"),
        spelled(HEADER, dotted),
        spelled(HEADER, &HEADER.replace(',', ", "))
            .replace("\" a", "\"  a")
            .replace("TEST,,,", " TEST, , NaN, "),
        spelled("payTo", " Pay To ").replace("assetSymbol", "ASSET_SYMBOL"),
        spelled("T13:30:00Z", " 15:30:00+02").replace("T13:31:00Z", " 13:31:00 UTC"),
        spelled("time,", "time_utc,").replace(":00Z", ":00"),
        spelled("2026-09-28T13:30:00Z", "1790602200")
            .replace("2026-09-28T13:31:00Z", "1790602260000"),
        spelled(",200,", ",200.0,").replace("TEST,,,", "TEST,NULL,\\N,\\N"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf_16]) {
        let built = build(&publisher, "rows.CSV", &bytes).exits(0).json();
        assert_eq!(
            (&built["root"], &built["warnings"]),
            (
                &root,
                &json!([
                    "no payment was checked, since a build by hand asks no chain; the job does"
                ])
            ),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
    let with_more = format!("id,{HEADER}\n1,{FIRST}\n2,{SECOND}\n");
    let built = build(&publisher, "rows.csv", with_more)
        .exits(0)
        .says("left out: id");
    assert_eq!(built.json()["root"], root);
}

#[test]
fn a_cell_that_could_mean_two_things_is_refused_with_its_place() {
    let publisher = Publisher::in_sandbox();
    for (from, to, cause) in [
        (
            "13:30:00Z",
            "13:30:00",
            "line 2: time: it names no time zone",
        ),
        (
            "2026-09-28T13:31:00Z",
            "09/28/2026 13:31",
            "line 4: time: expected a time",
        ),
        (
            ",1000,",
            ",1E+03,",
            "line 2: payment.amount: expected only digits",
        ),
        (
            ",1000,",
            ",1.00,",
            "line 2: payment.amount: expected only digits",
        ),
        (
            ",182,",
            ",\"1,820\",",
            "line 2: response.latencyMs: its separator",
        ),
        (
            "TEST,,,",
            "TEST",
            "line 4: it has 10 of the header's 13 cells",
        ),
        (
            "TEST,,,",
            "TEST,200,,a,b",
            "line 4: it has 14 of the header's 13 cells",
        ),
        (
            "TEST,,,",
            "TEST,200,,NULL",
            "line 4: response.body: NULL may be",
        ),
        (
            "latencyMs",
            "response.status",
            "two columns hold response.status",
        ),
        (",status,", ",code,", "no column for response.status"),
        (HEADER, "a,b,c", "no header was found"),
    ] {
        build(&publisher, "rows.csv", table().replace(from, to))
            .exits(2)
            .says(cause);
    }
    let latin = [table().trim_end().as_bytes(), b"caf\xe9\n"].concat();
    build(&publisher, "rows.csv", latin)
        .exits(2)
        .says("line 4: response.body: not UTF-8");
    let unclosed = format!("{}\"{}", table(), "x".repeat(3_000_000));
    build(&publisher, "rows.csv", unclosed)
        .exits(2)
        .says("a quote is not closed");
}
