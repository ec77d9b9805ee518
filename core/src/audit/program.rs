//! Says whether the program is a release of ours, and who can replace it. Neither makes a fault: it is for
//! the reader to decide whom to trust.

use super::auditor::Auditor;
use crate::{
    chain::{ProgramStatus, Release, RootsReader},
    verify::CheckName,
};

/// Gives the program if it was read, and the sentences to tell of it.
pub(super) async fn describe_program(
    auditor: &Auditor<'_>,
) -> (Option<ProgramStatus>, Vec<String>) {
    if !auditor.asks(CheckName::Program) {
        return (None, Vec::new());
    }
    let read = auditor
        .session
        .ask_all(RootsReader::program_status, Option::clone);
    let cause = match read.await {
        Ok(Some(program)) => return (Some(program.clone()), sentences(&program)),
        Ok(None) => "the node shows no bytes for it".to_owned(),
        Err(error) => error.to_string(),
    };
    (
        None,
        vec![format!(
            "What the program is, and who can replace it, is not known: {cause}."
        )],
    )
}

fn sentences(program: &ProgramStatus) -> Vec<String> {
    let release = match program.release {
        Release::Current => "The program is this release of observation-roots.",
        Release::Earlier => "The program is an earlier release of observation-roots.",
        Release::Unknown => "The program is no release of observation-roots that this one knows.",
    };
    let authority = match program.upgrade_authority {
        None => "Nobody can replace the program.".to_owned(),
        Some(key) => {
            let holder = match program.is_hot_key {
                true => ", which is also the publisher's own hot key,",
                false if !key.is_on_curve() => ", which a program such as a multisig holds,",
                false => "",
            };
            format!("{key}{holder} can replace the program, and so rewrite its accounts.")
        }
    };
    let since = program.since_slot;
    let earlier = format!(
        "Whatever ran at its address before slot {since} is unchecked, and may have left accounts that callers accept."
    );
    vec![format!("{release} {earlier}"), authority]
}
