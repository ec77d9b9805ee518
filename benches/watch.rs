//! What a pass of `watch` costs as a history grows, and how many calls an audit's simulations take.

use std::sync::mpsc::Receiver;

use crate::{
    job::{RECORDS_A_DAY, days_ago},
    median,
    publisher::Publisher,
    server::{serve_folder, serve_node},
};

/// This many passes are measured, and each finds one of the last days of the history.
const PASSES: i32 = 3;

pub fn costs() {
    println!(
        "| Days | Processor | Memory | From the host | From the node |\n|---|---|---|---|---|"
    );
    for length in [100, 1_000] {
        passes(length);
    }
    simulations();
}

/// Every day has a listing of its own, so that both lengths have the same kind of index.
fn passes(length: i32) {
    let publisher = Publisher::without_input();
    publisher.configure(days_ago(length), "on_empty = 'skip'\nlistings = true");
    let write_day = |ago| {
        let day = days_ago(ago);
        publisher.write_purchases(&format!("input/{day}.jsonl"), day, RECORDS_A_DAY);
    };
    (PASSES + 1..=length).for_each(write_day);
    publisher.run("run --send", 2);
    let watch = "--state state --once --max-silence 7d";
    publisher.run(&format!("watch public {watch}"), 2);

    let (host, downloads) = serve_folder(publisher.path("public"));
    let (node, calls) = serve_node(&publisher, true);
    let passes = Vec::from_iter((1..=PASSES).rev().map(|ago| {
        write_day(ago);
        publisher.run("run --send", 2);
        let usage = publisher.run(&format!("watch {host} {watch} -u {node}"), 2);
        let [requests, downloaded] = totals(&downloads);
        let [calls, answered] = totals(&calls);
        [
            usage.cpu_seconds,
            usage.peak_bytes as f64 / 1e6,
            downloaded,
            requests,
            answered,
            calls,
        ]
    }));
    let [seconds, memory, downloaded, requests, answered, calls] =
        std::array::from_fn(|column| median(passes.iter().map(|pass| pass[column]).collect()));
    println!(
        "| {length} | {seconds:.2} s | {memory:.0} MB | {downloaded:.2} MB in {requests} requests | {answered:.2} MB in {calls} calls |"
    );
}

/// How many answers a server has given since it was last asked, and their megabytes.
fn totals(sizes: &Receiver<usize>) -> [f64; 2] {
    let sizes = Vec::from_iter(sizes.try_iter());
    [sizes.len() as f64, sizes.iter().sum::<usize>() as f64 / 1e6]
}

fn simulations() {
    println!(
        "\n| Records in the day | One record at a time | Several to a simulation |\n|---|---|---|"
    );
    for records in [RECORDS_A_DAY, 20_000] {
        let publisher = Publisher::new(records);
        for (_, arguments) in crate::publisher::STEPS {
            publisher.run(arguments, 2);
        }
        let [singly, packed] = [false, true].map(|takes_version_1| {
            let (node, calls) = serve_node(&publisher, takes_version_1);
            publisher.run(&format!("audit public --simulate all -u {node}"), 2);
            totals(&calls)[0]
        });
        println!(
            "| {records} | {singly} calls | {packed} calls, which is {:.0}% |",
            100.0 * packed / singly
        );
    }
}
