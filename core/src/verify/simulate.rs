//! Asks the program about a record, and whether it has been retracted.

use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use super::{report::Claim, subject::Subject};
use crate::{
    chain::{ProgramAnswer, RootsReader, Simulation},
    deployment::Retraction,
    primitives::{Error, Pubkey, Remedy, Result, Status},
};

/// The program's answer. It covers neither the signature, nor the memo, nor the payment.
#[serde_as]
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Simulated {
    /// It is `Verified` if the program found the record in the day's root, and it is not retracted.
    pub status: Status,
    /// The same, in words.
    pub detail: String,
    /// What the user can change, if the program could not be asked.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    /// What the record says.
    pub claim: Claim,
    /// The address of the day's account.
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    /// The wallet that the simulation borrowed. It is not charged.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub fee_payer: Option<Pubkey>,
    /// What the instruction took, if it was run.
    pub compute_units: Option<u64>,
    /// The program's error number, if it refused.
    pub error_code: Option<u32>,
    /// When and why the publisher took the record back, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retraction: Option<Retraction>,
    /// What the program logged.
    pub logs: Vec<String>,
}

/// Asks the program whether a record is in its day's root.
#[doc(hidden)]
pub async fn simulate_verify(
    node: &RootsReader,
    subject: &Subject,
    fee_payer: Option<Pubkey>,
) -> Result<Simulated> {
    let leaf = subject
        .leaf
        .as_ref()
        .map_err(|cause| Error::Invalid(cause.clone()))?;
    let claim = Claim::of(leaf, subject.digest(leaf));
    node.deployment().require_target_of(leaf)?;
    let day = leaf.anchor().map_or(claim.id.day, |anchor| anchor.day);
    let mut answer = match node.deployment().verify_call(leaf, claim.digest) {
        Some(call) => node.ask_about_day(day, &call, fee_payer).await?,
        None => ProgramAnswer::without_run(Status::Pending, "the record is in no root yet"),
    };
    if answer.status == Status::Verified && day != claim.id.day {
        answer.status = Status::Invalid;
        answer.detail = format!("the record is in the root of {day}, which is not its day");
    }
    let mut retraction = match answer.status {
        Status::Verified => node.retraction(claim.digest, 0).await?,
        // The account would only add the time and the reason.
        Status::Retracted => node.retraction(claim.digest, 0).await.unwrap_or_default(),
        _ => None,
    };
    if let Some(retraction) = &mut retraction {
        retraction.reason = node.reason_in_memo(retraction).await;
        let of_program = match answer.status {
            Status::Verified => "the program still passes it, until the retraction is applied",
            _ => "the program refuses it",
        };
        answer.status = Status::Retracted;
        answer.detail = format!("{of_program}: it {}", retraction.describe());
    }
    let (fee_payer, run) = answer.run.unzip();
    Ok(Simulated {
        status: answer.status,
        detail: answer.detail,
        remedy: answer.remedy,
        claim,
        account: node.target().day_address(day),
        fee_payer,
        compute_units: run.as_ref().map(|run| run.compute_units),
        error_code: run.as_ref().and_then(Simulation::program_code),
        retraction,
        logs: run.map(|run| run.logs).unwrap_or_default(),
    })
}
