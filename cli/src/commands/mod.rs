mod anchor;
mod audit;
mod authority;
mod build;
mod check;
mod checking;
mod conformance;
mod demo;
mod deploy;
mod deployment_file;
mod disclose;
mod export;
mod find;
mod init;
mod keygen;
mod ledger;
mod log;
mod new;
mod notify;
mod page;
mod post_root;
mod publish;
mod report;
mod retract;
mod rotate;
mod run;
mod serve;
mod signing;
mod simulate;
mod status;
mod upgrade_keys;
mod verify;
mod watch;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use observation_roots_sdk::Status;

use crate::{context::Context, output::Report};

#[derive(Subcommand)]
pub enum Command {
    Demo(demo::Demo),
    Verify(verify::Verify),
    /// Ask the program, with no key and no fee
    #[command(subcommand)]
    Simulate(simulate::Simulate),
    Find(find::Find),
    Audit(audit::Audit),
    Check(check::Check),
    #[command(hide = true)]
    Guard(check::guard::ServeGuard),
    Watch(watch::Watch),
    Page(page::Page),
    Serve(serve::Serve),
    New(new::New),
    Run(run::Run),
    Rotate(rotate::Rotate),
    Keygen(keygen::Keygen),
    Build(build::Build),
    /// Put each built day's memo and account on chain, exactly once
    #[command(after_help = anchor::EXAMPLES)]
    Anchor(anchor::Anchor),
    /// Finish an anchor that was interrupted
    #[command(after_help = anchor::EXAMPLES)]
    Resume(anchor::Anchor),
    Status(status::ShowStatus),
    Report(report::ShowBooks),
    Publish(publish::Publish),
    Export(export::Export),
    Disclose(disclose::Disclose),
    Notify(notify::Notify),
    Retract(retract::Retract),
    PostRoot(post_root::PostRoot),
    Deploy(deploy::Deploy),
    Init(init::Init),
    /// Hand the posting role, a log's ownership or the upgrade authority to another key
    #[command(subcommand)]
    Authority(authority::Authority),
    /// Open or show a shared log
    #[command(subcommand)]
    Log(log::Log),
    Conformance(conformance::Conformance),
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
            Self::New(command) => command.run(context),
            Self::Run(command) => command.run(context),
            Self::Rotate(command) => command.run(context),
            Self::Init(command) => command.run(context),
            Self::Deploy(command) => command.run(context),
            Self::Authority(command) => command.run(context),
            Self::Log(command) => command.run(context),
            Self::Conformance(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Find(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Watch(command) => command.run(context),
            Self::Retract(command) => command.run(context),
            Self::Disclose(command) => command.run(context),
            Self::Notify(command) => command.run(context),
            Self::Report(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::Guard(command) => command.run(context),
            Self::Page(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Report> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Cli::command(), crate::NAME, &mut script);
    let script = String::from_utf8(script)?;
    let mut report = Report::new(Status::Done, serde_json::json!({ "script": script }));
    script
        .lines()
        .for_each(|line| report.line(line.replace('\t', " ")));
    Ok(report)
}
