//! What a person at a terminal sees, and what cron does not.

use std::{fs::File, io::Read};

use rustix_openpty::{openpty, rustix::termios::Winsize};
use solana_keypair::Keypair;

use crate::support::publisher::{Publisher, days_ago, observation, record};

const GREEN: &str = "\u{1b}[32m";
const RED: &str = "\u{1b}[31m";

/// All that a command writes to a terminal.
fn on_terminal(publisher: &Publisher, arguments: &str, variables: &[(&str, &str)]) -> String {
    let size = Winsize {
        ws_row: 40,
        ws_col: 120,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    let terminal = openpty(None, Some(&size)).unwrap();
    let mut child = publisher
        .command(arguments)
        .env("TERM", "xterm")
        .envs(variables.iter().copied())
        .stdout(terminal.user.try_clone().unwrap())
        .stderr(terminal.user)
        .spawn()
        .unwrap();
    let mut written = Vec::new();
    // Linux ends the reading with an error, once the command has closed its side.
    File::from(terminal.controller)
        .read_to_end(&mut written)
        .ok();
    child.wait().unwrap();
    String::from_utf8(written).unwrap()
}

/// Each long command, and the title of a bar that it draws.
fn long_commands(publisher: &Publisher) -> [(String, &'static str); 5] {
    let day = days_ago(1);
    publisher.write_input(day, (0..3).map(|n| observation(day, n)));
    let program = Keypair::new();
    publisher.write("program.json", format!("{:?}", program.to_bytes()));
    publisher.write("program.so", observation_roots_sdk::PROGRAM_BYTES);
    let observer = "--observer-key observer.key --observer-id did:web:observer.example";
    [
        (
            format!("build input/{day}.jsonl --dir work --day {day} {observer}"),
            "checking rows",
        ),
        ("anchor --dir work --send".to_owned(), "anchoring days"),
        (
            "publish --dir work --out public".to_owned(),
            "publishing files",
        ),
        ("audit public".to_owned(), "auditing records"),
        (
            "deploy program.so --program-keypair program.json --out own.json --send".to_owned(),
            "uploading pieces",
        ),
    ]
}

#[test]
fn a_terminal_gets_bars_with_a_rate_and_the_time_left() {
    let publisher = Publisher::in_sandbox();
    for (command, title) in long_commands(&publisher) {
        let arguments =
            format!("{command} --deployment deployment.json -u sandbox:chain -k payer.json");
        let shown = on_terminal(&publisher, &arguments, &[("NO_COLOR", "1")]);
        let is_bar =
            |line: &str| line.contains(title) && line.contains("/s") && line.contains(" left");
        assert!(
            shown.split(['\r', '\n']).any(is_bar),
            "{command}: {shown:?}"
        );
    }
}

#[test]
fn cron_gets_the_result_and_nothing_else() {
    let publisher = Publisher::in_sandbox();
    for (command, _) in long_commands(&publisher) {
        let ran = publisher.act(&command).exits(0).omits("\u{1b}").omits("\r");
        let is_due = |line: &str| line.contains("no payment was checked");
        assert!(ran.stderr.lines().all(is_due), "{command}: {}", ran.stderr);
    }
}

#[test]
fn colour_marks_the_result_unless_no_color_is_set() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), 1);
    let file = format!("public/{}", record(days_ago(1), 1));
    let verify = format!("verify {file} --deployment deployment.json");
    assert!(on_terminal(&publisher, &verify, &[]).contains(&format!("{GREEN}verified")));
    assert!(!on_terminal(&publisher, &verify, &[("NO_COLOR", "1")]).contains('\u{1b}'));
    assert!(!on_terminal(&publisher, &format!("{verify} --json"), &[]).contains('\u{1b}'));

    publisher.edit(&file, |record| {
        record["payment"]["asset"] = format!("{GREEN}verified").into()
    });
    let forged = on_terminal(&publisher, &verify, &[]);
    assert!(forged.contains(&format!("{RED}invalid")), "{forged:?}");
    assert!(!forged.contains(&format!("{GREEN}verified")), "{forged:?}");
}

#[test]
fn amounts_costs_and_counts_read_as_people_write_them() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 1);
    publisher
        .act("anchor --dir work --send")
        .says("over 1 record,")
        .says(" SOL fee, 0.00")
        .omits("lamports");
    publisher.ask("status --dir work").says("done: 1 day\n");
    publisher
        .ask("publish --dir work --out public")
        .says("1 record of 1 day,");

    let file = format!("public/{}", record(days_ago(1), 1));
    let verify = || publisher.ask(&format!("verify {file} --offline"));
    verify().says("1000 units of made-up token to seller-0");
    publisher.edit(&file, |record| {
        record["payment"]["network"] = "eip155:8453".into();
        record["payment"]["asset"] = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913".into();
    });
    verify()
        .says("0.001 USDC")
        .says("is USDC, and the record calls it TEST");
}

#[test]
fn a_transaction_in_flight_is_named_in_the_result() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 1);
    let ran = publisher
        .act("anchor --dir work --send --timeout 0")
        .exits(3);
    let journal = publisher.json(&format!("work/{}/anchor-sent.json", days_ago(1)));
    ran.says(journal["signature"].as_str().unwrap());
}
