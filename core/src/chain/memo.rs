//! The memo: a day's summary in words that people can read in an explorer.

use super::answers::Landed;
use crate::{
    deployment::{Deployment, Target},
    primitives::{Error, Pubkey, Result, Summary},
};

/// Every version whose memos count.
pub const MEMO_PROGRAMS: [Pubkey; 3] = [
    Pubkey::from_str_const("Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo"),
    Pubkey::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"),
    Pubkey::from_str_const("Memo4c2pN8afCj432Lb7RMVKi9PbQnnW7ewFFaV3oAH"),
];

pub fn text(target: &Target, summary: &Summary) -> String {
    format!("{}{summary}", target.memo_prefix())
}

/// Reads a whole memo. Text before or after makes it something else.
pub fn parse(target: &Target, text: &str) -> Option<Summary> {
    let mut words = text.strip_prefix(&target.memo_prefix())?.split(' ');
    let mut next = |key| words.next()?.strip_prefix(key);
    let day = next("day=")?.parse().ok()?;
    let root = next("root=")?.parse().ok()?;
    let count = number(next("n=")?)?;
    let (first, last) = next("seq=")?.split_once('-')?;
    let range = [number(first)?, number(last)?];
    let observer = match target.kind.is_signed() {
        true => Some(next("observer=")?.parse().ok()?),
        false => None,
    };
    words
        .next()
        .is_none()
        .then(|| Summary::new(day, root, count, range, observer))
}

fn number<T: std::str::FromStr>(digits: &str) -> Option<T> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// The summaries in the `memo` field of an address's history. Agave writes each memo as
/// `[length] text` and joins several by `; `, and other nodes leave the length out. Anyone can put
/// text there, so these are only hints: one too many costs a call, and one too few misses a memo.
pub fn hints(target: &Target, field: &str) -> Vec<Summary> {
    let prefix = target.memo_prefix();
    field
        .split(';')
        .filter_map(|part| parse(target, part[part.find(&prefix)?..].trim_end()))
        .collect()
}

/// What a transaction states in the publisher's name.
///
/// It is `Invalid` if it states nothing, and `OtherDeployment` if only its signer is not listed,
/// which may be the deployment file's fault.
pub fn stated(deployment: &Deployment, landed: &Landed) -> Result<Summary> {
    let target = deployment.target();
    let signature = landed.signature();
    let payer = landed.fee_payer();
    ensure!(landed.succeeded, Invalid, "transaction {signature} failed");
    let memos: Vec<_> = texts(landed)
        .filter_map(|text| parse(&target, text))
        .collect();
    let [summary] = memos[..] else {
        fail!(
            Invalid,
            "transaction {signature} holds {} memos of a day's root, not one",
            memos.len()
        );
    };
    if !deployment.memo_signers.contains(&payer) {
        let name = &deployment.name;
        let cause = format!(
            "transaction {signature} was paid for by {payer}, which is not a memo signer of {name}"
        );
        return Err(Error::OtherDeployment { cause });
    }
    Ok(summary)
}

/// Whether a memo signer has stated `summary` for another log than the deployment's.
pub fn is_for_another_log(deployment: &Deployment, landed: &Landed, summary: &Summary) -> bool {
    let ours = deployment.target();
    let states_it_elsewhere = |text: &str| {
        let log = text
            .split(' ')
            .find_map(|word| word.strip_prefix("log=")?.parse().ok());
        log != ours.log && parse(&Target { log, ..ours }, text) == Some(*summary)
    };
    landed.succeeded
        && deployment.memo_signers.contains(&landed.fee_payer())
        && texts(landed).any(states_it_elsewhere)
}

fn texts(landed: &Landed) -> impl Iterator<Item = &str> {
    landed
        .instructions()
        .filter(|(program, _)| MEMO_PROGRAMS.contains(program))
        .filter_map(|(_, data)| str::from_utf8(data).ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::primitives::{EthAddress, Root};

    fn example() -> (Target, Summary, String) {
        let target = Deployment::vet402().target();
        let day = "2026-09-28".parse().unwrap();
        let observer = EthAddress([0x11; 20]);
        let summary = Summary::new(day, Root([0xab; 32]), 3, [7, 9], Some(observer));
        (target, summary, text(&target, &summary))
    }

    #[test]
    fn only_the_exact_shape_is_a_memo() {
        let (target, summary, memo) = example();
        let root = "ab".repeat(32);
        let observer = "11".repeat(20);
        assert_eq!(
            memo,
            format!(
                "x402-observation/v0 day=2026-09-28 root=0x{root} n=3 seq=7-9 observer=0x{observer}"
            )
        );
        for same in [
            memo.clone(),
            memo.replace("abab", "ABAB"),
            memo.replace("n=3", "n=003"),
        ] {
            assert_eq!(parse(&target, &same), Some(summary));
        }
        for other in [
            format!("not {memo}"),
            format!("{memo} void"),
            memo.replace("n=3", "n=+3"),
        ] {
            assert_eq!(parse(&target, &other), None, "{other}");
        }
    }

    #[test]
    fn a_memo_is_found_however_the_node_lists_it() {
        let (target, summary, memo) = example();
        let leaf = format!("[{}] {memo}", memo.len());
        for field in [
            format!("[4] a; b; {leaf}; [2] é"),
            format!("[3] (unparseable); {leaf}"),
            memo.clone(),
            format!("hello; {memo};bye"),
            format!("[7] {memo} "),
        ] {
            assert_eq!(hints(&target, &field), [summary], "{field}");
        }
        assert_eq!(hints(&target, &format!("{leaf} void")), []);
    }
}
