//! What a release wrote must open, verify and go on.
//!
//! Each fixture is that release's own output, with throwaway keys. It is never made again.

mod first_release;
mod second_release;

use std::{fs, os::unix::fs::PermissionsExt};

use observation_roots_sdk::Day;

use crate::support::{
    repository,
    shell::{Ran, Shell},
};

fn copy_of(fixture: &str) -> Shell {
    let shell = Shell::new();
    shell.copy(&format!("{}/.", repository(fixture).display()), ".");
    for key in ["observer.key", "observer-2.key"].map(|name| shell.path(name)) {
        if key.exists() {
            fs::set_permissions(key, fs::Permissions::from_mode(0o600)).unwrap();
        }
    }
    shell
}

fn december(day: u32) -> Day {
    format!("2026-12-{day}").parse().unwrap()
}

fn ask(shell: &Shell, arguments: &str) -> Ran {
    shell.run(&format!("{arguments} --deployment deployment.json"))
}
