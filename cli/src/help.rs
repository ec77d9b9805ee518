//! The first page of help, which leads with the commands of every day.

use std::fmt::Write;

use clap::Command;

const EVERY_DAY: [(&str, &[&str]); 3] = [
    (
        "To check a record, with no wallet",
        &["demo", "verify", "find", "audit", "page"],
    ),
    (
        "To keep the records of your own purchases",
        &["new", "run", "status", "notify", "disclose", "retract"],
    ),
    ("To spend your money better", &["report", "check"]),
];

const THE_REST: [(&str, &str); 4] = [
    ("more checks", "simulate verify, watch, serve, export"),
    (
        "the job by hand",
        "build, anchor, resume, publish, post-root",
    ),
    ("keys and logs", "keygen, rotate, log, authority"),
    ("operators", "deploy, init, conformance, completions"),
];

const FOOTER: &str = "\
In a folder that has observation-roots.toml, every command takes its folders and its deployment from that.
`observation-roots COMMAND --help` has a command's options, and an example.

Exit codes: 0 holds, 1 proven wrong or retracted, 2 bad usage or input, 3 not on chain yet, 4 could not check.
`check` exits with 0 for pay, 1 for avoid and 4 for unknown.";

/// Replaces the flat list of commands.
pub fn grouped(command: Command) -> Command {
    let mut text = String::new();
    for (heading, names) in EVERY_DAY {
        writeln!(text, "{heading}:").ok();
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            writeln!(text, "  {name:<10}{}", about.expect("it is a command")).ok();
        }
        text.push('\n');
    }
    text.push_str("Other commands:\n");
    for (heading, names) in THE_REST {
        writeln!(text, "  {heading:<17}{names}").ok();
    }
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{text}\nGlobal options:\n{{options}}\n\n{FOOTER}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_listed_once() {
        let rest = THE_REST.iter().flat_map(|(_, names)| names.split(", "));
        let daily = EVERY_DAY
            .iter()
            .flat_map(|(_, names)| names.iter().copied());
        let mut listed =
            Vec::from_iter(daily.chain(rest).filter_map(|name| name.split(' ').next()));
        let command = crate::Cli::command();
        let shown = command.get_subcommands().filter(|one| !one.is_hide_set());
        let mut all = Vec::from_iter(shown.map(Command::get_name));
        listed.sort_unstable();
        all.sort_unstable();
        assert_eq!(listed, all);
    }
}
