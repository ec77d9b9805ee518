//! What the nightly job costs as its history grows, and on one large day.

use observation_roots_sdk::{Day, ReadFile, Record, utc_today};

use crate::{
    median,
    publisher::{COMMAND, Publisher, Usage},
    server::serve_folder,
};

pub const RECORDS_A_DAY: usize = 200;
/// This many nights are measured, and are the last days of each history.
const NIGHTS: i32 = 3;
const LARGE_DAY: usize = 100_000;

pub fn days_ago(days: i32) -> Day {
    utc_today().offset(-days).unwrap()
}

pub fn years(lengths: &[i32]) {
    println!(
        "| Days | A night | An idle run | `export` fetches | `find` fetches |\n|---|---|---|---|---|"
    );
    for &length in lengths {
        let publisher = Publisher::without_input();
        publisher.configure(days_ago(length), "on_empty = 'skip'");
        let write_day = |ago| {
            let day = days_ago(ago);
            publisher.write_purchases(&format!("input/{day}.jsonl"), day, RECORDS_A_DAY);
        };
        (NIGHTS + 2..=length).for_each(write_day);
        publisher.run("run --send", 2);
        // The first night after catching up lists the payments of the day before, as all do.
        write_day(NIGHTS + 1);
        publisher.run("run --send", 2);
        let (nights, idle_runs): (Vec<_>, Vec<_>) = (1..=NIGHTS)
            .rev()
            .map(|ago| {
                write_day(ago);
                (
                    publisher.run("run --send", 2),
                    publisher.run("run --send", 2),
                )
            })
            .unzip();
        let oldest = days_ago(length);
        let id = format!("obs_{oldest}_000001");
        let record = Record::read(publisher.path(&format!("public/{oldest}/{id}.json"))).unwrap();
        println!(
            "| {length} | {} | {} | {} | {} |",
            describe(&nights),
            describe(&idle_runs),
            downloads(&publisher, &format!("export {id} --dir")),
            downloads(
                &publisher,
                &format!("find {} --skip payment --in", record.payment.transaction)
            )
        );
    }
}

fn describe(runs: &[Usage]) -> String {
    let of = |figure: fn(&Usage) -> f64| median(runs.iter().map(figure).collect());
    format!(
        "{:.2} s, {:.0} MB, {:.1} MB written",
        of(|run| run.cpu_seconds),
        of(|run| run.peak_bytes as f64 / 1e6),
        of(|run| run.written_bytes as f64 / 1e6)
    )
}

/// What a command fetches from the public folder, whose URL is its last argument.
fn downloads(publisher: &Publisher, arguments: &str) -> String {
    let (url, served) = serve_folder(publisher.path("public"));
    publisher.run(&format!("{arguments} {url}"), 1);
    let sizes = Vec::from_iter(served.try_iter());
    format!(
        "{:.2} MB in {} requests",
        sizes.iter().sum::<usize>() as f64 / 1e6,
        sizes.len()
    )
}

/// Has this build and another each run the job on one large day.
pub fn large_day_against(other: &str) {
    let [theirs, ours] = [other, COMMAND].map(|command| {
        let publisher = Publisher::without_input();
        let day = days_ago(1);
        publisher.configure(day, "");
        publisher.write_purchases(&format!("input/{day}.jsonl"), day, LARGE_DAY);
        publisher.run_with(command, "run --send", 2)
    });
    println!(
        "\n`run` on a day of {LARGE_DAY} records: {theirs} with the other build, and {ours} with this, which is {:.0}% of the time",
        100.0 * ours.seconds / theirs.seconds
    );
}
