//! Asks the program a question by simulating it, which takes no key and no fee.

use observation_roots_interface::{RootsError, instruction};
use solana_instruction::Instruction;

use super::{answers::Simulation, formats::for_simulation, reader::RootsReader};
use crate::{
    deployment::VerifyCall,
    primitives::{Day, Error, Pubkey, Remedy, Result, Status},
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
        let node = self.node().await?;
        let recent_slot = match slot {
            0 => node.tip().await?.slot,
            known => known,
        };
        let mut validators = node.validators(recent_slot).await?;
        validators.dedup();
        validators.truncate(MAX_VALIDATORS);
        let answer = self.ask_as(&validators, call, slot).await?;
        Ok(answer.unwrap_or_else(|| ProgramAnswer::without_fee_payer("found no funded fee payer")))
    }

    /// Asks about as many of the first `calls` as one transaction holds, and says how many the
    /// program has confirmed. With 0, the first has to be asked about alone.
    pub(crate) async fn confirm_together(&self, calls: &[VerifyCall], slot: u64) -> Result<usize> {
        let Some(payer) = self.fee_payer.get() else {
            return Ok(0);
        };
        let instructions = Vec::from_iter(calls.iter().map(|call| call.instruction.clone()));
        let pack = |count: usize| for_simulation(&instructions[..count], payer);
        let mut count = (1..=calls.len())
            .take_while(|&count| pack(count).is_some())
            .count();
        while let Some(transaction) = pack(count).filter(|_| count > 1) {
            let Some(run) = self
                .node()
                .await?
                .simulate_if_known(&transaction, None, slot)
                .await?
            else {
                break;
            };
            // A transaction succeeds only if all its instructions do, and returns the last one's data.
            if judge(&run, &calls[count - 1]).0 == Status::Verified {
                return Ok(count);
            }
            count = run
                .failed_instruction()
                .filter(|&failed| failed < count)
                .unwrap_or(0);
        }
        Ok(0)
    }

    /// Whether `confirm_together` is worth trying.
    pub(crate) async fn takes_version_1(&self) -> bool {
        self.node()
            .await
            .is_ok_and(|node| !node.has_refused_version_1())
    }

    pub async fn require_logs(&self, fee_payer: Option<Pubkey>) -> Result<()> {
        let program = self.target().program;
        let cause = if self
            .account(program, 0)
            .await?
            .is_none_or(|account| account.data.is_empty())
        {
            format!("this cluster has no program at {program}")
        } else if self
            .lacks_instruction(instruction::VERIFY_DOCUMENT, fee_payer)
            .await?
        {
            format!(
                "this deployment has no logs: the program at {program} holds only the original roots"
            )
        } else {
            return Ok(());
        };
        Err(Error::Input(cause).with_remedy(Remedy::Deploy))
    }

    /// Whether the program says that it has no such instruction, as an older build does.
    pub(super) async fn lacks_instruction(
        &self,
        discriminator: &[u8],
        fee_payer: Option<Pubkey>,
    ) -> Result<bool> {
        let program = self.target().program;
        let call = VerifyCall {
            instruction: Instruction::new_with_bytes(program, discriminator, Vec::new()),
            expected: Vec::new(),
        };
        let fee_payer = self.fee_payer.get().copied().or(fee_payer);
        let answer = self.ask_program(&call, fee_payer, 0).await?;
        Ok(answer.run.and_then(|(_, run)| run.program_code()) == Some(UNKNOWN_INSTRUCTION))
    }

    /// Simulates as the first of `payers` that can pay, or gives `None`.
    async fn ask_as(
        &self,
        payers: &[Pubkey],
        call: &VerifyCall,
        slot: u64,
    ) -> Result<Option<ProgramAnswer>> {
        let not_run = |detail| Ok(Some(ProgramAnswer::without_run(Status::Unknown, detail)));
        for payer in payers {
            let Some(transaction) = for_simulation(std::slice::from_ref(&call.instruction), payer)
            else {
                return not_run("the proof is too long for a transaction");
            };
            let Some(run) = self
                .node()
                .await?
                .simulate_if_known(&transaction, None, slot)
                .await?
            else {
                return not_run("the proof needs a version 1 transaction, which the node refuses");
            };
            if !run.lacks_fee_payer() {
                self.fee_payer.get_or_init(|| *payer);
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
            Some(RootsError::Retracted) => (
                Status::Retracted,
                "the program found the record in the day's root, and refuses it as retracted"
                    .to_owned(),
            ),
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
