pub mod sample;
mod token;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use observation_roots_sdk::{Signer, Status, utc_today};
use serde_json::{Value, json};
use solana_keypair::Keypair;

use crate::{
    context::{Context, DEPLOYMENT_VARIABLE, URL_VARIABLE},
    output::{self, Report},
};

/// Try it all in a sandbox, with no keys or network
#[derive(Args)]
pub struct Demo {
    /// An empty or new folder to work in [default: a new temporary one, which is kept]
    dir: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<Report> {
        let folder = match self.dir {
            Some(folder) => folder,
            None => tempfile::Builder::new()
                .prefix("observation-roots-demo-")
                .tempdir()?
                .keep(),
        };
        let shown = folder.display().to_string();
        fs::create_dir_all(&folder).context(shown.clone())?;
        ensure!(
            fs::read_dir(&folder)?.next().is_none(),
            "{shown} is not empty; name a new folder"
        );

        let mut tour = Tour {
            folder: &folder,
            as_json: context.json,
            steps: Vec::new(),
        };
        tour.say(&format!("$ cd {}", shlex::try_quote(&shown)?));
        tour.walk()?;
        let mut report = Report::new(
            Status::Done,
            json!({ "folder": shown, "steps": tour.steps }),
        );
        report.line("");
        report.result(
            Status::Done,
            format_args!("the commands above can be run again in {shown}"),
        );
        report.line("To check, find and audit these records in a browser, run there:");
        report.line("  observation-roots serve");
        Ok(report)
    }
}

struct Tour<'a> {
    folder: &'a Path,
    as_json: bool,
    steps: Vec<Value>,
}

impl Tour<'_> {
    fn walk(&mut self) -> Result<()> {
        let days = [-3, -2, -1].map(|ago| utc_today().offset(ago).expect("a recent day"));
        let buyer = Keypair::new();
        let address = sample::set_up(self.folder, days[0], buyer.pubkey())?;
        self.step(
            "Start a sandbox that runs the real bytecode, with a throwaway payer and observer.",
            &format!("init -u sandbox:chain -k payer.json --observer {address} --out deployment.json --send"),
            Status::Done,
        )?;
        let id = sample::buy_and_sign(self.folder, &days, &buyer)?;
        self.step(
            "Three days of purchases are now paid with a real token, and signed in work/. Anchor the first.",
            &format!("anchor --day {} --send", days[0]),
            Status::Done,
        )?;
        self.step(
            "Interrupt the second: --timeout 0 stops right after the send, as a crash would.",
            &format!("anchor --day {} --send --timeout 0", days[1]),
            Status::Pending,
        )?;
        self.step(
            "Resume. It finds that transaction on chain, sends no second one, and goes on to the third day.",
            "resume --send",
            Status::Done,
        )?;
        let record = format!("work/{}/{id}.json", id.day);
        self.step(
            "Anyone can now ask the program about a record, with no key.",
            &format!("simulate verify {record}"),
            Status::Verified,
        )?;
        sample::tamper(
            &self.folder.join(&record),
            &self.folder.join("tampered.json"),
        )?;
        self.step(
            "A copy that was changed to say DELIVERED is refused by the program.",
            "simulate verify tampered.json",
            Status::Invalid,
        )?;
        self.step(
            "The full check also looks the payment up.",
            &format!("verify {record}"),
            Status::Verified,
        )?;
        self.step(
            "Publish the records. Each failure is withheld until its seller has been told.",
            "publish",
            Status::Done,
        )?;
        self.step(
            "The buyer's own books, held to its wallet. They have today's purchases too, and the withheld ones.",
            "report --html report.html",
            Status::Verified,
        )?;
        self.step(
            "Before paying again, ask. This seller is to be avoided, which exits with 1.",
            "check https://news.example/headlines",
            Status::Invalid,
        )
    }

    /// Runs this very binary, so that what is printed is what ran.
    fn step(&mut self, purpose: &str, arguments: &str, expected: Status) -> Result<()> {
        let command = format!("observation-roots {arguments}");
        for line in ["", &format!("# {purpose}"), &format!("$ {command}")] {
            self.say(line);
        }
        let ran = Command::new(std::env::current_exe()?)
            .args(arguments.split(' '))
            .current_dir(self.folder)
            .env_remove(URL_VARIABLE)
            .env_remove(DEPLOYMENT_VARIABLE)
            .output()?;
        let printed = [ran.stderr, ran.stdout].concat();
        String::from_utf8_lossy(&printed)
            .lines()
            .for_each(|line| self.say(line));
        let code = ran.status.code();
        let due = expected.exit_code();
        ensure!(
            code == Some(due.into()),
            "that should have exited with {due} ({})",
            ran.status
        );
        self.steps
            .push(json!({ "command": command, "exitCode": due }));
        Ok(())
    }

    fn say(&self, line: &str) {
        if self.as_json {
            output::note(line)
        } else {
            output::say(line)
        }
    }
}
