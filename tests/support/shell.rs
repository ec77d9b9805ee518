//! Runs the built command in a scratch folder, with an empty home and no environment.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

pub const COMMAND: &str = env!("CARGO_BIN_EXE_command-under-test");

pub struct Shell {
    folder: TempDir,
    home: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            home: TempDir::new().unwrap(),
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        super::read_json(self.path(name))
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.json(name);
        change(&mut value);
        self.write(name, format!("{value:#}\n"));
    }

    pub fn copy(&self, from: &str, to: &str) {
        let copied = Command::new("cp")
            .arg("-R")
            .args([self.path(from), self.path(to)])
            .status();
        assert!(copied.unwrap().success());
    }

    /// Deletes a file or a folder, if it is there.
    pub fn remove(&self, name: &str) {
        let removed = Command::new("rm").arg("-rf").arg(self.path(name)).status();
        assert!(removed.unwrap().success());
    }

    pub fn append(&self, name: &str, line: impl std::fmt::Display) {
        self.write(name, format!("{}{line}\n", self.read(name)));
    }

    /// Every file below a folder with its bytes, by its path from the scratch folder.
    pub fn files(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        let Ok(entries) = fs::read_dir(self.path(name)) else {
            return BTreeMap::from_iter(
                fs::read(self.path(name)).map(|bytes| (name.to_owned(), bytes)),
            );
        };
        let names = entries.map(|entry| format!("{name}/{}", entry.unwrap().file_name().display()));
        names.flat_map(|name| self.files(&name)).collect()
    }

    /// A copy of the whole scratch folder, somewhere else.
    pub fn fork(&self) -> Self {
        let fork = Self::new();
        fork.copy(&format!("{}/.", self.folder.path().display()), ".");
        fork
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.command_of(COMMAND.into(), arguments)
    }

    pub fn command_of(&self, program: PathBuf, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.folder.path());
        command.env_clear().env("HOME", self.home.path());
        // The built-in nodes are public hosts, which no test may reach by mistake.
        command.envs([
            ("HTTPS_PROXY", "http://127.0.0.1:1"),
            ("NO_PROXY", "localhost,127.0.0.1"),
        ]);
        command
    }

    /// The same with its clock set to a Unix time, which needs Debian's `libfaketime`.
    pub fn command_at(&self, time: i64, arguments: &str) -> Command {
        let folders = fs::read_dir("/usr/lib").unwrap().flatten();
        let mut libraries = folders.map(|folder| folder.path().join("faketime/libfaketimeMT.so.1"));
        let mut command = self.command(arguments);
        command
            .env(
                "LD_PRELOAD",
                libraries
                    .find(|path| path.exists())
                    .expect("libfaketime is installed"),
            )
            .env(
                "FAKETIME",
                format!("{:+}", time - jiff::Timestamp::now().as_second()),
            )
            .envs([("FAKETIME_DONT_FAKE_MONOTONIC", "1"), ("NO_FAKE_STAT", "1")]);
        command
    }

    /// Runs the `sh` blocks of a page of the manual, with the built command on the `PATH`.
    pub fn follow(&self, page: &str, variables: &[(&str, &str)]) -> Ran {
        let text = fs::read_to_string(super::repository(page)).unwrap();
        let blocks = text
            .split("```sh\n")
            .skip(1)
            .map(|rest| rest.split_once("```").unwrap().0);
        let built = TempDir::new().unwrap();
        std::os::unix::fs::symlink(COMMAND, built.path().join("observation-roots")).unwrap();
        let path = format!(
            "{}:{}",
            built.path().display(),
            std::env::var("PATH").unwrap()
        );
        let mut bash = Command::new("bash");
        bash.args(["-euxc", &blocks.collect::<String>()])
            .current_dir(self.folder.path());
        bash.env("PATH", path)
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .into()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(text), "expected {text:?} in:\n{all}");
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(!all.contains(text), "found {text:?} in:\n{all}");
        self
    }

    /// A check of the last record, from `verify --json`.
    #[track_caller]
    pub fn check(&self, name: &str) -> Value {
        let json = self.json();
        let last = json["results"].as_array().unwrap().last().unwrap();
        let checks = last["checks"].as_array();
        let mut checks = checks.unwrap_or_else(|| panic!("{last}")).iter();
        checks.find(|check| check["name"] == name).unwrap().clone()
    }

    #[track_caller]
    pub fn finds(self, check: &str, outcome: &str) -> Self {
        let found = self.check(check);
        assert_eq!(found["outcome"], outcome, "{found}");
        self
    }

    /// Asserts that `audit --json` reports `issue` about a day or a record.
    #[track_caller]
    pub fn reports(self, issue: &str, about: impl ToString) -> Self {
        let findings = self.json()["findings"].take();
        let about = about.to_string();
        let is_it = |found: &Value| {
            found["issue"] == issue && (found["day"] == about || found["record"] == about)
        };
        assert!(
            findings.as_array().unwrap().iter().any(is_it),
            "no {issue} about {about} in {findings:#}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
