//! What the recorder costs a buyer.

use serde::Deserialize;

use crate::typescript;

#[derive(Deserialize)]
struct Costs {
    /// These three are medians, in milliseconds.
    plain: f64,
    recorded: f64,
    sync: f64,
    /// These two are peaks, in megabytes.
    small: f64,
    large: f64,
}

pub fn costs() {
    let Costs {
        plain,
        recorded,
        sync,
        small,
        large,
    } = typescript("benches/recorder.mts", &[]);
    println!("| The recorder | |\n|---|---|");
    println!("| a purchase without it | {plain:.2} ms |");
    println!("| a purchase with it | {recorded:.2} ms |");
    println!("| a disk sync alone | {sync:.2} ms |");
    println!(
        "| what it adds beyond that sync | {:.2} ms |",
        recorded - plain - sync
    );
    println!(
        "| peak memory for a response of 200 MB, and of 1 GB | {small:.0} MB and {large:.0} MB |\n"
    );
}
