//! The job on the folders that the release 43dbda0 wrote.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Map, json};

use super::{audits_clean, public_records};
use crate::support::{repository, shell::Shell};

fn released(more: &str) -> Shell {
    let shell = Shell::new();
    let fixture = repository("tests/fixtures/released/43dbda0");
    shell.copy(&format!("{}/.", fixture.display()), ".");
    fs::set_permissions(
        shell.path("observer.key"),
        fs::Permissions::from_mode(0o600),
    )
    .unwrap();
    shell.append(
        "observation-roots.toml",
        format_args!("on_empty = 'skip'\n{more}"),
    );
    shell
}

#[test]
fn no_published_byte_changes_when_the_index_is_split() {
    let shell = released("listings = true");
    let before = public_records(&shell);
    shell.run("run --send").exits(0).omits("rebuilt");
    let after = public_records(&shell);
    assert!(before.iter().all(|(name, bytes)| after[name] == *bytes));
    assert_eq!(shell.json("public/index.json")["version"], 1);
    audits_clean(&shell);
}

#[test]
fn its_days_are_rebuilt_with_the_time_that_a_surviving_record_has() {
    let shell = released("");
    shell.run("run --send").exits(0);
    let withheld = "work/2026-12-20/obs_2026-12-20_000002.json";
    let chunk = "work/2026-12-21/chunk-00001.jsonl";
    let before = (
        public_records(&shell),
        shell.read(withheld),
        shell.read(chunk),
    );
    shell.remove(withheld);
    shell.remove("work/2026-12-21");
    shell.run("run --send").exits(0);
    assert!(
        (
            public_records(&shell),
            shell.read(withheld),
            shell.read(chunk)
        ) == before
    );
}

#[test]
fn a_lost_record_that_it_judged_by_another_rule_is_reported() {
    let shell = released("");
    shell.run("run --send").exits(0);
    // It called this redirect UNCLEAR.
    shell.remove("work/2026-12-20/obs_2026-12-20_000003.json");
    shell
        .run("run --send")
        .exits(1)
        .says("its input does not give the root");
    audits_clean(&shell);
}

#[test]
fn a_memory_of_sellers_that_has_grown_large_is_cut_down() {
    let shell = released("");
    let url = |n| (format!("https://a.example/{n:0200}"), json!("a.example"));
    let mut sellers = Map::from_iter((0..20_000).map(url));
    sellers.insert("https://z.example/shared".to_owned(), json!(null));
    let name = "work/private/sellers.json";
    shell.write(name, json!({"version": 1, "sellers": sellers}).to_string());
    shell.run("run --send").exits(0);
    assert!((1_000_000..2_000_000).contains(&shell.read(name).len()));
    assert!(shell.json(name)["urls"]["https://z.example/shared"].is_object());
}
