//! Asks the program about a record by simulating `verify`: no key, no fee.

use observation_roots::RootsError;
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};
use solana_message::{Message, VersionedMessage};

use solana_transaction::versioned::VersionedTransaction;

use super::{Claim, Question, Subject};
use crate::{
    Client, Day, Error, Pubkey, Result, Signature, Status,
    chain::{self, MAX_TRANSACTION_BYTES, Simulation},
};

/// The errors by which the program says that a record is not in the root.
const REFUSALS: [RootsError; 4] = [
    RootsError::ProofTooLong,
    RootsError::SequenceOutsideRoot,
    RootsError::ProofLengthMismatch,
    RootsError::NotInRoot,
];

/// The program's answer. It covers neither the signature, nor the memo, nor the payment.
#[serde_as]
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Simulated {
    pub status: Status,
    pub detail: String,
    pub claim: Claim,
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub fee_payer: Option<Pubkey>,
    pub compute_units: Option<u64>,
    pub error_code: Option<u32>,
    pub logs: Vec<String>,
}

pub(crate) struct Answer {
    pub status: Status,
    pub detail: String,
    pub run: Option<(Pubkey, Simulation)>,
}

impl Answer {
    fn without_run(status: Status, detail: impl ToString) -> Self {
        Self {
            status,
            detail: detail.to_string(),
            run: None,
        }
    }
}

impl Client {
    /// Asks the program, and nothing else, whether a record is in its day's root.
    ///
    /// A simulation needs the address of a funded wallet, though not its key. Without `fee_payer`
    /// it borrows that of the posting key, a memo signer or a validator.
    pub fn simulate_verify(
        &self,
        subject: &Subject,
        fee_payer: Option<Pubkey>,
    ) -> Result<Simulated> {
        let entry = subject
            .entry
            .as_ref()
            .map_err(|cause| Error::Invalid(cause.clone()))?;
        let claim = Claim::of(entry, subject.digest(entry));
        self.deployment().require_target_of(entry)?;
        let day = entry.anchor().map_or(claim.id.day, |anchor| anchor.day);
        let mut answer = match self.deployment().question(entry, claim.digest) {
            Some(question) => self.ask_about(day, &question, fee_payer)?,
            None => Answer::without_run(Status::Pending, "the record is in no root yet"),
        };
        if answer.status == Status::Verified && day != claim.id.day {
            answer.status = Status::Invalid;
            answer.detail = format!("the record is in the root of {day}, which is not its day");
        }
        let (fee_payer, run) = answer.run.unzip();
        Ok(Simulated {
            status: answer.status,
            detail: answer.detail,
            claim,
            account: self.target().day_address(day),
            fee_payer,
            compute_units: run.as_ref().map(|run| run.compute_units),
            error_code: run
                .as_ref()
                .and_then(|run| run.failure.as_ref()?.program_code()),
            logs: run.map(|run| run.logs).unwrap_or_default(),
        })
    }

    fn ask_about(
        &self,
        day: Day,
        question: &Question,
        fee_payer: Option<Pubkey>,
    ) -> Result<Answer> {
        let view = self.view(day, 0)?;
        let (slot, posting_key) = (
            view.slot,
            view.head
                .as_ref()
                .ok_or_else(|| self.not_set_up())?
                .posting_key(),
        );
        if view.posted_unless_passed(day)?.is_none() {
            return Ok(Answer::without_run(
                Status::Pending,
                format!("{day} has no account yet"),
            ));
        }
        match fee_payer {
            Some(payer) => Ok(self.ask_as(&[payer], question, slot)?.unwrap_or_else(|| {
                Answer::without_run(
                    Status::Unknown,
                    format!("{payer} cannot pay a fee; name another --fee-payer"),
                )
            })),
            None => self.ask(question, Some(posting_key), slot),
        }
    }

    /// Simulates with the first funded fee payer that it can find.
    pub(crate) fn ask(
        &self,
        question: &Question,
        preferred: Option<Pubkey>,
        slot: u64,
    ) -> Result<Answer> {
        let own: Vec<_> = preferred
            .iter()
            .chain(&self.deployment().memo_signers)
            .copied()
            .collect();
        if let Some(answer) = self.ask_as(&own, question, slot)? {
            return Ok(answer);
        }
        let mut validators = self.chain()?.validators(slot)?;
        validators.dedup();
        validators.truncate(4);
        Ok(self
            .ask_as(&validators, question, slot)?
            .unwrap_or_else(|| {
                Answer::without_run(
                    Status::Unknown,
                    "found no funded fee payer; name any funded wallet with --fee-payer",
                )
            }))
    }

    /// `None` if none of `payers` can pay.
    fn ask_as(&self, payers: &[Pubkey], question: &Question, slot: u64) -> Result<Option<Answer>> {
        for payer in payers {
            // A legacy message is two bytes shorter than version 0.
            let message = Message::new(std::slice::from_ref(&question.instruction), Some(payer));
            let transaction = VersionedTransaction {
                signatures: vec![Signature::default()],
                message: VersionedMessage::Legacy(message),
            };
            if question.instruction.data.len() > MAX_TRANSACTION_BYTES
                || chain::encode(&transaction).len() > MAX_TRANSACTION_BYTES
            {
                return Ok(Some(Answer::without_run(
                    Status::Unknown,
                    "the proof is too long for a transaction",
                )));
            }
            let run = self.chain()?.simulate(&transaction, None, slot)?;
            if !run
                .failure
                .as_ref()
                .is_some_and(|failure| failure.is_fee_payers())
            {
                let (status, detail) = judge(&run, question);
                return Ok(Some(Answer {
                    status,
                    detail,
                    run: Some((*payer, run)),
                }));
            }
        }
        Ok(None)
    }
}

fn judge(run: &Simulation, question: &Question) -> (Status, String) {
    // Return data can come with a failure, so the failure is looked at first.
    if let Some(reason) = run.refusal() {
        let code = run
            .failure
            .as_ref()
            .and_then(|failure| failure.program_code());
        return if REFUSALS
            .into_iter()
            .any(|refusal| code == Some(refusal.into()))
        {
            (Status::Invalid, format!("the program refused: {reason}"))
        } else {
            (Status::Unknown, format!("the simulation failed: {reason}"))
        };
    }
    match &run.return_data {
        Some((program, data))
            if *program == question.instruction.program_id && *data == question.expected =>
        {
            (
                Status::Verified,
                "the program found the record in the day's root".to_owned(),
            )
        }
        _ => (
            Status::Unknown,
            "the node's answer does not hold the program's result for this record".to_owned(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        chain::Failure,
        testing::{Faulty, Plan, World, days_ago, sending},
    };

    #[test]
    fn only_the_programs_own_result_for_this_record_passes() {
        let world = World::new();
        world.build(days_ago(1), 1);
        world
            .client()
            .anchor(&world.work(), world.keys(), &sending())
            .unwrap();
        let record = world.records(days_ago(1)).remove(0).into();
        let status = |alter: fn(&mut Simulation)| {
            let plan = Plan {
                alter_simulation: Some(alter),
                ..Plan::default()
            };
            let client = world.client_with(Faulty::new(world.sandbox.clone(), plan));
            client.simulate_verify(&record, None).unwrap().status
        };
        fn data(run: &mut Simulation) -> &mut Vec<u8> {
            &mut run.return_data.as_mut().unwrap().1
        }
        let faults: [fn(&mut Simulation); 10] = [
            |run| run.return_data = None,
            |run| data(run).clear(),
            |run| data(run).truncate(44),
            |run| data(run).push(0),
            |run| data(run)[0] ^= 1,
            |run| data(run)[4] ^= 1,
            |run| data(run)[5] ^= 1,
            |run| data(run)[44] ^= 1,
            |run| run.return_data.as_mut().unwrap().0 = Pubkey::new_unique(),
            |run| run.failure = Some(Failure("SomethingNew".into())),
        ];
        assert_eq!(status(|_| ()), Status::Verified);
        assert_eq!(faults.map(status), [Status::Unknown; 10]);
    }
}
