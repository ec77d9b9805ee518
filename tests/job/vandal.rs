//! Deletes, empties or rolls back each file and folder of a job in turn, and then runs it.

use std::collections::{BTreeMap, BTreeSet};

use super::{FORGIVING, add_yesterday, input, public_records, purchases, tell_the_seller};
use crate::support::{
    publisher::{Publisher, days_ago, observation},
    shell::Shell,
};

#[derive(Clone, Copy, Debug)]
enum Harm {
    Delete,
    Empty,
    RollBack,
}

/// A job with something of everything, and a backup of it from one night before.
struct Victim {
    job: Shell,
    backup: Shell,
}

impl Victim {
    /// The first day is packed, and has a release and a late row. The second has a bad row and a
    /// record that is withheld by name.
    fn new(more: &str) -> Self {
        let publisher = Publisher::in_sandbox();
        let [first, second] = [3, 2].map(days_ago);
        let config = format!("{FORGIVING}\n{more}");
        publisher.configure(first, &config);
        publisher.write_input(first, purchases(first));
        publisher
            .build_from(
                &input(first),
                first,
                &format!("--dir work --packed --issued-at {}", first.end()),
            )
            .exits(0);
        publisher.run("run --send").exits(0);
        let backup = publisher.fork();

        publisher.append(&input(first), observation(first, 7));
        publisher.write_input(second, purchases(second));
        publisher.append(&input(second), "{broken");
        tell_the_seller(&publisher);
        publisher.configure(
            first,
            &format!("{config}\nwithhold = ['obs_{second}_000006']"),
        );
        publisher.run("run --send").exits(0);
        publisher.configure(first, &config);
        Self {
            job: publisher.fork(),
            backup,
        }
    }

    /// Every file and folder that the job reads or writes, apart from its keys and its config.
    fn targets(&self) -> BTreeSet<String> {
        let files = ["work", "public", "input"]
            .into_iter()
            .flat_map(|folder| self.job.files(folder).into_keys());
        let with_folders = |file: String| {
            let folders = file
                .match_indices('/')
                .map(|(end, _)| file[..end].to_owned());
            Vec::from_iter(folders.chain([file.clone()]))
        };
        files.flat_map(with_folders).collect()
    }

    /// Gives `None` where the harm would change nothing, or is the same as deleting.
    fn harmed(&self, target: &str, harm: Harm) -> Option<Shell> {
        let older = self.backup.files(target);
        if matches!(harm, Harm::RollBack) && (older.is_empty() || older == self.job.files(target)) {
            return None;
        }
        let copy = self.job.fork();
        let is_folder = copy.path(target).is_dir();
        copy.remove(target);
        match harm {
            Harm::Delete => {}
            Harm::Empty if is_folder => std::fs::create_dir(copy.path(target)).unwrap(),
            Harm::Empty => copy.write(target, ""),
            Harm::RollBack => older
                .iter()
                .for_each(|(name, bytes)| copy.write(name, bytes)),
        }
        Some(copy)
    }
}

fn without_yesterday(mut records: BTreeMap<String, Vec<u8>>) -> BTreeMap<String, Vec<u8>> {
    let before = records.len();
    records.retain(|name, _| !name.contains(&days_ago(1).to_string()));
    assert_eq!(records.len() + 1, before, "the new day was not published");
    records
}

/// The lines of the records, since a lost packed day may come back in other chunks.
fn lines(records: BTreeMap<String, Vec<u8>>) -> BTreeSet<Vec<u8>> {
    let split = |(name, bytes): (String, Vec<u8>)| match name.contains("chunk-") {
        true => Vec::from_iter(bytes.split(|&byte| byte == b'\n').map(<[u8]>::to_vec)),
        false => vec![bytes],
    };
    records.into_iter().flat_map(split).collect()
}

/// Tries every harm on every target or, with `most`, on that many that are drawn by `seed`.
fn survives(more: &str, seed: u64, most: usize) {
    let victim = Victim::new(more);
    let before = lines(public_records(&victim.job));
    let harms = [Harm::Delete, Harm::Empty, Harm::RollBack];
    let mut cases = Vec::from_iter(
        victim
            .targets()
            .into_iter()
            .flat_map(|target| harms.map(|harm| (target.clone(), harm))),
    );
    assert!(cases.len() > 120, "only {} cases", cases.len());
    fastrand::Rng::with_seed(seed).shuffle(&mut cases);
    let harmed = cases
        .iter()
        .filter_map(|(target, harm)| Some((target, harm, victim.harmed(target, *harm)?)));
    for (target, harm, job) in harmed.take(most) {
        println!("{harm:?} {target}");
        add_yesterday(&job);
        job.run("status").exits(3);
        job.run("run --send").exits(0);
        assert!(
            lines(without_yesterday(public_records(&job))) == before,
            "the records differ"
        );
        job.run("audit public --deployment deployment.json")
            .exits(0);
        job.run("status --deep").exits(0);
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_job_survives_harm_to_some_of_its_files() {
    survives("", 1, 12);
    survives("listings = true", 2, 12);
}

#[test]
#[ignore = "takes minutes"]
fn a_job_with_a_flat_index_survives_harm_to_each_of_its_files() {
    survives("", 1, usize::MAX);
}

#[test]
#[ignore = "takes minutes"]
fn a_job_with_listings_survives_harm_to_each_of_its_files() {
    survives("listings = true", 2, usize::MAX);
}
