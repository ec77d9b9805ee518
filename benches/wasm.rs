//! The npm package against viem, and the size of the page.

use std::fs;

use serde::Deserialize;

use crate::{
    ROUNDS, SPEED_RECORDS, median,
    publisher::{DAY, Publisher, STEPS},
    typescript, viem,
};

/// Records a second.
#[derive(Deserialize)]
struct Rates {
    audit: f64,
    verify: f64,
}

pub fn package_and_page() {
    let publisher = Publisher::new(SPEED_RECORDS);
    for (_, arguments) in STEPS {
        publisher.run(arguments, 2);
    }
    let id = format!("obs_{DAY}_000001");
    publisher.run(&format!("export {id} --dir public --out exported"), 2);
    fs::rename(
        publisher.path(&format!("exported/{id}.json")),
        publisher.path("record.json"),
    )
    .unwrap();

    let round = |_| {
        let ours: Rates = typescript("benches/wasm.mts", &publisher.path(""));
        [viem(&publisher).audit, ours.audit, ours.verify]
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    let [viem, audit, verify] =
        std::array::from_fn(|column| median(rounds.iter().map(|round| round[column]).collect()));
    println!("| Work in Node.js | Records a second | Against viem |\n|---|---|---|");
    println!("| audit in viem | {viem:.0} | |");
    println!(
        "| the package's `audit` | {audit:.0} | {:.1} times |",
        audit / viem
    );
    println!(
        "| the package's `verify`, a call for each | {verify:.0} | {:.1} times |\n",
        verify / viem
    );

    publisher.run("page --out verify.html", 1);
    let bytes = fs::metadata(publisher.path("verify.html")).unwrap().len();
    println!("The page takes {:.2} MB.\n", bytes as f64 / 1e6);
}
