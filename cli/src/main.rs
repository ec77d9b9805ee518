//! The `observation-roots` command: arguments and printing. The logic is in the SDK.

mod commands;
mod context;
mod output;

use std::process::ExitCode;

use clap::Parser;

use crate::{commands::Command, context::Context, output::Report};

// A record is dozens of short strings, made on one thread and often freed on another.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Anchor each UTC day's signed records on Solana exactly once, and verify them without a wallet.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    context: Context,
}

const AFTER_HELP: &str = "\
Examples:
  observation-roots demo
  observation-roots verify obs_2026-09-28_000001.json
  observation-roots audit https://example.com/records/index.json --report audit.html
  observation-roots anchor --dir work --deployment deployment.json --send

Exit codes: 0 holds, 1 proven wrong, 2 bad usage or input, 3 not on chain yet, 4 could not check";

fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(Cli { command, context }) => {
            let report = command
                .run(&context)
                .unwrap_or_else(|error| Report::failure(&error));
            report.print(context.json)
        }
        Err(help) if !help.use_stderr() => help.exit(),
        Err(usage) => Report::usage(&usage).print(std::env::args_os().any(|arg| arg == "--json")),
    }
}
