//! Asks the program a question by simulating it, which takes no key and no fee.

use observation_roots_interface::{RootsError, instruction::DocumentResult};
use solana_message::{Message, VersionedMessage};
use solana_transaction::versioned::VersionedTransaction;

use super::{
    answers::{MAX_TRANSACTION_BYTES, Simulation, encode_transaction},
    reader::RootsReader,
};
use crate::{
    deployment::VerifyCall,
    primitives::{Day, Pubkey, Remedy, Result, Signature, Status},
};

/// The errors by which the program says that a record is not in the root.
const REFUSALS: [RootsError; 4] = [
    RootsError::ProofTooLong,
    RootsError::SequenceOutsideRoot,
    RootsError::ProofLengthMismatch,
    RootsError::NotInRoot,
];

/// Anchor's error for an instruction that the program does not have.
const UNKNOWN_INSTRUCTION: u32 = 101;
/// How many validators are tried as the fee payer.
const MAX_VALIDATORS: usize = 4;

/// What came of asking the program.
pub struct ProgramAnswer {
    pub status: Status,
    pub detail: String,
    pub remedy: Option<Remedy>,
    /// The fee payer and the simulation, if the program was run.
    pub run: Option<(Pubkey, Simulation)>,
}

impl ProgramAnswer {
    pub fn without_run(status: Status, detail: impl ToString) -> Self {
        Self {
            status,
            detail: detail.to_string(),
            remedy: None,
            run: None,
        }
    }

    fn without_fee_payer(detail: impl ToString) -> Self {
        Self {
            remedy: Some(Remedy::NameFeePayer),
            ..Self::without_run(Status::Unknown, detail)
        }
    }
}

impl RootsReader {
    /// Asks about a leaf of `day`, if that day has an account. `fee_payer` is the only one tried.
    pub(crate) async fn ask_about_day(
        &self,
        day: Day,
        call: &VerifyCall,
        fee_payer: Option<Pubkey>,
    ) -> Result<ProgramAnswer> {
        let accounts = self.day_accounts(day, 0).await?;
        let Some(head) = &accounts.head else {
            return Err(self.why_not_set_up().await);
        };
        if accounts.posted_unless_passed(day)?.is_none() {
            let detail = format!("{day} has no account yet");
            return Ok(ProgramAnswer::without_run(Status::Pending, detail));
        }
        let Some(payer) = fee_payer else {
            return self
                .ask_program(call, Some(head.posting_key()), accounts.slot)
                .await;
        };
        let answer = self.ask_as(&[payer], call, accounts.slot).await?;
        Ok(answer.unwrap_or_else(|| {
            ProgramAnswer::without_fee_payer(format!("{payer} cannot pay a fee"))
        }))
    }

    /// Simulates with the first funded fee payer that it can find.
    pub(crate) async fn ask_program(
        &self,
        call: &VerifyCall,
        preferred: Option<Pubkey>,
        slot: u64,
    ) -> Result<ProgramAnswer> {
        let publishers = [preferred.as_slice(), &self.deployment().memo_signers].concat();
        if let Some(answer) = self.ask_as(&publishers, call, slot).await? {
            return Ok(answer);
        }
        let mut validators = self.node().await?.validators(slot).await?;
        validators.dedup();
        validators.truncate(MAX_VALIDATORS);
        let answer = self.ask_as(&validators, call, slot).await?;
        Ok(answer.unwrap_or_else(|| ProgramAnswer::without_fee_payer("found no funded fee payer")))
    }

    /// Asks the program about a document, which a build without logs does not know how to answer.
    pub async fn require_logs(&self, fee_payer: Option<Pubkey>) -> Result<()> {
        let target = self.target();
        let slot = self.node().await?.tip().await?.slot;
        let any_document = DocumentResult {
            day: 0,
            sequence: 0,
            digest: [0; 32],
        };
        let call = VerifyCall {
            instruction: target.verify_document(&any_document, &[]),
            expected: Vec::new(),
        };
        let answer = self.ask_program(&call, fee_payer, slot).await?;
        ensure!(
            answer.run.and_then(|(_, run)| run.program_code()) != Some(UNKNOWN_INSTRUCTION),
            Input,
            "this deployment has no logs: the program at {} holds only the original roots",
            target.program
        );
        Ok(())
    }

    /// Simulates as the first of `payers` that can pay, or gives `None`.
    async fn ask_as(
        &self,
        payers: &[Pubkey],
        call: &VerifyCall,
        slot: u64,
    ) -> Result<Option<ProgramAnswer>> {
        for payer in payers {
            // A legacy message is two bytes shorter than version 0.
            let message = Message::new(std::slice::from_ref(&call.instruction), Some(payer));
            let transaction = VersionedTransaction {
                signatures: vec![Signature::default()],
                message: VersionedMessage::Legacy(message),
            };
            if call.instruction.data.len() > MAX_TRANSACTION_BYTES
                || encode_transaction(&transaction).len() > MAX_TRANSACTION_BYTES
            {
                let detail = "the proof is too long for a transaction";
                return Ok(Some(ProgramAnswer::without_run(Status::Unknown, detail)));
            }
            let run = self
                .node()
                .await?
                .simulate(&transaction, None, slot)
                .await?;
            if !run.lacks_fee_payer() {
                let (status, detail) = judge(&run, call);
                return Ok(Some(ProgramAnswer {
                    status,
                    detail,
                    remedy: None,
                    run: Some((*payer, run)),
                }));
            }
        }
        Ok(None)
    }
}

fn judge(run: &Simulation, call: &VerifyCall) -> (Status, String) {
    // Return data can come with a failure, so the failure is looked at first.
    if let Some(reason) = run.refusal() {
        return match run.program_code().and_then(RootsError::from_code) {
            Some(error) if REFUSALS.contains(&error) => {
                (Status::Invalid, format!("the program refused: {reason}"))
            }
            _ => (Status::Unknown, format!("the simulation failed: {reason}")),
        };
    }
    match &run.return_data {
        Some((program, data))
            if *program == call.instruction.program_id && *data == call.expected =>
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
