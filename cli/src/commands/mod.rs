mod anchor;
mod audit;
mod build;
mod checking;
mod demo;
mod init;
mod post_root;
mod publish;
mod run;
mod simulate;
mod verify;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use observation_roots_sdk::{Status, Submitted};

use crate::{context::Context, output::Report};

#[derive(Subcommand)]
pub enum Command {
    Demo(demo::Demo),
    Verify(verify::Verify),
    /// Ask the program, with no key and no fee
    #[command(subcommand)]
    Simulate(simulate::Simulate),
    Audit(audit::Audit),
    Run(run::Run),
    Keygen(build::Keygen),
    Build(build::Build),
    /// Put each built day's memo and account on chain, exactly once
    #[command(after_help = anchor::EXAMPLES)]
    Anchor(anchor::Anchor),
    /// Finish an anchor that was interrupted
    #[command(after_help = anchor::EXAMPLES)]
    Resume(anchor::Anchor),
    Status(anchor::ShowStatus),
    Publish(publish::Publish),
    PostRoot(post_root::PostRoot),
    Init(init::Init),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(observation-roots completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Demo(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Simulate(command) => command.run(context),
            Self::Keygen(command) => command.run(),
            Self::Build(command) => command.run(context),
            Self::Anchor(command) => command.anchor(context),
            Self::Resume(command) => command.resume(context),
            Self::Status(command) => command.run(context),
            Self::PostRoot(command) => command.run(context),
            Self::Publish(command) => command.run(context),
            Self::Run(command) => command.run(context),
            Self::Init(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Report> {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut crate::Cli::command(),
        env!("CARGO_BIN_NAME"),
        &mut script,
    );
    let script = String::from_utf8(script)?;
    let mut report = Report::new(Status::Done, serde_json::json!({ "script": script }));
    script
        .lines()
        .for_each(|line| report.line(line.replace('\t', " ")));
    Ok(report)
}

/// Reports a single instruction. `effect` says what holds once it has run.
fn submitted(result: &Submitted, effect: &str, was_sent: bool) -> Report {
    let mut report = Report::new(result.status, result);
    report.line(match (result.status, result.cost) {
        (Status::Done, None) => format!("done: {effect} already"),
        (Status::Done, _) => format!("done: {effect}"),
        _ if was_sent => "pending: not finalized yet; running this again is safe".to_owned(),
        _ => format!("pending: simulated only; with --send, {effect}"),
    });
    report.field("account", result.account);
    if let Some(signature) = result.signature {
        report.field("transaction", signature);
    }
    report.cost(result.cost);
    report
}
