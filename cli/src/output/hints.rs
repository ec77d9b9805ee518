//! The libraries say what went wrong, and this says which flag or command gets past it.

use observation_roots_sdk::{Error, Remedy, State};

/// An error's message with its hint.
pub fn explain(error: &Error) -> String {
    let mut message = error.to_string();
    append(&mut message, error.remedy());
    message
}

pub fn append(message: &mut String, remedy: Option<Remedy>) {
    let Some(remedy) = remedy else {
        return;
    };
    let hint = match remedy {
        Remedy::CheckDeployment => "; check --deployment",
        Remedy::CheckKind => "; check --deployment and --proof",
        Remedy::CheckCluster => "; check --url and --deployment",
        Remedy::NameNode => "; name a node with --url",
        Remedy::NamePaymentNode => "; name one with --payment-rpc",
        Remedy::NameFeePayer => "; name any funded wallet with --fee-payer",
        Remedy::NameIndex => "; see --index",
        Remedy::NameMemo => ", or name the memo with --memo-tx",
        Remedy::NameMemoSigner => "; see --memo-keypair",
        Remedy::NameObserver => "; give --observer-key and --observer-id",
        Remedy::NameSources => "; say where they are with --sources-dir",
        Remedy::Preview => "; only --preview builds it",
        Remedy::Renumber { first: Some(first) } => &format!(" with --first-sequence {first}"),
        Remedy::Renumber { first: None } => " with --first-sequence",
        Remedy::Withhold(id) => &format!("; `--withhold {id}` publishes the rest"),
        Remedy::Resume(day) => &format!("; run `resume --day {day}`"),
        Remedy::Mend => "; `publish --mend` puts it right from the working folder",
        Remedy::GiveUp(day) => &format!(
            "; restore its input or its folder from a backup, or add {day} to lost_days, and `run --send`"
        ),
        Remedy::Anchor => "; use `anchor`",
        Remedy::Deploy => {
            "; `new --deploy` deploys your own, and `new --program` names one that is there"
        }
        Remedy::Initialize => "; see `init`",
        Remedy::Upgrade => "; its upgrade authority can replace it with `deploy --upgrade`",
        Remedy::CreateLog => "; see `log create`",
        Remedy::Propose => "; see `authority propose`",
        _ => "",
    };
    message.push_str(hint);
}

/// What a day's state means, and the command that takes the day further.
pub fn advise(state: State) -> String {
    let next = match state {
        State::Ready => "`anchor --send` sends it",
        State::Waiting => "`resume --send` sees it through",
        State::Lapsed | State::Cleared => "`resume --send` signs anew",
        State::Landed => "`resume` marks the records",
        State::NeedsAccount => "`resume --send` posts that",
        State::NeedsMemo => "`anchor --memo-only --send` sends one",
        _ => return state.advice().to_owned(),
    };
    format!("{}; {next}", state.advice())
}
