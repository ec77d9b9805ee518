//! The npm package against viem, and the size and speed of the page.

use std::{fs, path::Path};

use serde::Deserialize;

use crate::{
    ROUNDS, SPEED_RECORDS, median,
    publisher::{DAY, Publisher, STEPS},
    typescript, viem,
};

pub const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../js/package/dist/index.js");

/// Records a second.
#[derive(Deserialize)]
struct Rates {
    audit: f64,
    verify: f64,
}

/// The `packages` are names, each with the path of its `index.js`. They take turns with each other and with viem.
pub fn package_and_page(packages: &[(&str, &str)]) {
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

    let mut rivals = Vec::new();
    let mut rounds = vec![(Vec::new(), Vec::new()); packages.len()];
    for _ in 0..ROUNDS {
        rivals.push(viem(&publisher).audit);
        for ((_, package), (audits, verifies)) in packages.iter().zip(&mut rounds) {
            let rates: Rates = typescript(
                "benches/wasm.mts",
                &[&publisher.path(""), Path::new(package)],
            );
            audits.push(rates.audit);
            verifies.push(rates.verify);
        }
    }
    let viem = median(rivals);
    println!("An audit in viem makes {viem:.0} a second.\n");
    println!("| Package | `audit` | `verify`, a call for each |\n|---|---|---|");
    for ((name, _), (audits, verifies)) in packages.iter().zip(rounds) {
        let [audit, verify] = [audits, verifies]
            .map(median)
            .map(|rate| format!("{rate:.0}, {:.1} times viem", rate / viem));
        println!("| {name} | {audit} | {verify} |");
    }

    publisher.run("page --out verify.html", 1);
    let bytes = fs::metadata(publisher.path("verify.html")).unwrap().len();
    let round = |_| typescript::<(f64, f64)>("benches/page.mts", &[&publisher.path("")]);
    let (alone, helped) = (0..ROUNDS).map(round).unzip();
    let [alone, helped] = [alone, helped].map(median);
    println!(
        "\nThe page takes {bytes} bytes. It audits the day in {alone:.1} s with one worker, and in {helped:.1} s with helpers.\n"
    );
}
