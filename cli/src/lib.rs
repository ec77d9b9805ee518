//! The `observation-roots` command: arguments and printing. The logic is in
//! `observation-roots-sdk`, which is the crate to build on.
//!
//! ```
//! use std::process::ExitCode;
//!
//! let run = |line: &str| observation_roots_cli::run(line.split(' ').map(Into::into).collect());
//! assert_eq!(run("observation-roots verify --offline missing.json"), ExitCode::from(2));
//! ```

#![deny(missing_docs)]

mod commands;
mod context;
mod help;
mod output;
mod solana_config;

use std::{ffi::OsString, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::{commands::Command, context::Context, output::Report};

const NAME: &str = "observation-roots";

/// Anchor each UTC day's signed records on Solana exactly once, and verify them without a wallet.
#[derive(Parser)]
#[command(name = NAME, bin_name = NAME, version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    context: Context,
}

/// Runs one command line, whose first word is the program's name, and prints its result.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let matches = help::grouped(Cli::command()).try_get_matches_from(&arguments);
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli { command, context }) => {
            let report = command
                .run(&context)
                .unwrap_or_else(|error| Report::failure(&error));
            report.print(context.json)
        }
        Err(help) if !help.use_stderr() => help.exit(),
        Err(usage) => {
            let as_json = arguments.iter().any(|argument| argument == "--json");
            Report::usage(&usage, &arguments).print(as_json)
        }
    }
}
