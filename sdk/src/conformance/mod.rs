//! The whole cycle against a deployed program, from a fresh key and in logs that nobody will use.

mod cycle;

use anchor_lang::solana_program::system_instruction::transfer;
use observation_roots::{Log, LogDay};
use serde::Serialize;
use solana_keypair::Keypair;

use self::cycle::Cycle;
use crate::{
    Client, Error, Kind, ProgramFile, Result, SendOptions, Signer, Status,
    send::{Intent, USUAL_FEE},
    target::account_size,
};

const KINDS: [Kind; 2] = [Kind::Observations, Kind::Documents];
/// For each kind: the log, its day, and two for the change of owner.
const TRANSACTIONS: u64 = 4;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conformance {
    /// `Pending` after a dry run in which nothing failed.
    pub status: Status,
    /// What it spends, in lamports. Nearly all of it is rent, which never comes back.
    pub cost: u64,
    pub steps: Vec<ConformanceStep>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConformanceStep {
    pub name: String,
    pub status: Status,
    /// Why it did not hold.
    pub error: Option<String>,
}

impl Conformance {
    /// Whether the step held.
    fn note(&mut self, client: &Client, name: impl ToString, outcome: Result<()>) -> bool {
        let (name, status) = (
            name.to_string(),
            outcome
                .as_ref()
                .map_or_else(Error::status, |()| Status::Done),
        );
        client.report(format_args!("{name}: {status}"));
        self.status = self.status.max(status);
        self.steps.push(ConformanceStep {
            name,
            status,
            error: outcome.err().map(|error| error.to_string()),
        });
        status == Status::Done
    }
}

impl Client {
    /// Compares the deployed program with `file` and, with `send`, runs the cycle. It touches
    /// neither the original roots nor any other log.
    pub fn conformance(
        &self,
        file: &ProgramFile,
        payer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Conformance> {
        let (chain, program) = (self.chain()?, self.target().program);
        let Some(is_same) = self.runs(file, 0)? else {
            fail!(Input, "no upgradeable program is deployed at {program}");
        };
        self.require_logs(Some(payer.pubkey()))?;

        let rent = chain
            .rent(account_size::<Log>())?
            .saturating_add(chain.rent(account_size::<LogDay>())?);
        let for_logs = |fee: u64| {
            rent.saturating_add(fee.saturating_mul(TRANSACTIONS))
                .saturating_mul(KINDS.len() as u64)
        };
        let (cost, loan) = (
            for_logs(USUAL_FEE).saturating_add(3 * USUAL_FEE),
            for_logs(options.max_fee).saturating_add(chain.rent(0)?),
        );
        self.report(format_args!(
            "this costs about {cost} lamports; a fresh key gets {loan}, and returns what is left"
        ));

        let mut report = Conformance {
            status: if options.send {
                Status::Done
            } else {
                Status::Pending
            },
            cost,
            steps: Vec::new(),
        };
        report.note(
            self,
            "the deployed bytes are the file's",
            is_same
                .then_some(())
                .ok_or_else(|| Error::Invalid(format!("{program} holds other bytes"))),
        );
        if !options.send {
            return Ok(report);
        }

        let key = Keypair::new();
        if report.note(
            self,
            "fund a fresh key",
            self.set_balance(&key, loan, payer, options),
        ) {
            for kind in KINDS {
                let ran = Cycle::new(self, kind, &key, payer, options)
                    .map(|cycle| cycle.run(&mut report));
                if ran.is_err() {
                    report.note(self, kind, ran);
                }
            }
            report.note(
                self,
                "return what is left",
                self.set_balance(&key, 0, payer, options),
            );
        }
        Ok(report)
    }

    /// Moves lamports from or to `payer` until `key` holds `due`.
    fn set_balance(
        &self,
        key: &dyn Signer,
        due: u64,
        payer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<()> {
        let (address, fee_payer) = (key.pubkey(), payer.pubkey());
        let moved = self.submit(address, &[key, payer], options, |slot| {
            let held = self.balance(address, slot)?;
            Ok(match due {
                0 if held > 0 => Some(Intent::plain(
                    fee_payer,
                    transfer(&address, &fee_payer, held),
                )),
                _ if held < due => Some(Intent {
                    gives: due - held,
                    ..Intent::plain(fee_payer, transfer(&fee_payer, &address, due - held))
                }),
                _ => None,
            })
        })?;
        cycle::expect(moved.status, Status::Done)
    }
}
