use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use observation_roots_core::primitives::{Count, Sol};
use observation_roots_sdk::{ProgramFile, Status};

use crate::{
    context::{Context, Sending},
    output::Report,
};

/// Compare a deployed program with this release, and run the whole cycle on it in throwaway logs
#[derive(Args)]
#[command(
    after_help = "Example:\n  observation-roots conformance --deployment deployment.json --send"
)]
pub struct Conformance {
    /// The .so that should be deployed [default: this release's own]
    file: Option<PathBuf>,
    #[command(flatten)]
    sending: Sending,
}

impl Conformance {
    pub fn run(self, context: &Context) -> Result<Report> {
        let file = self
            .file
            .map(ProgramFile::read)
            .transpose()?
            .unwrap_or_else(ProgramFile::embedded);
        let result = context.client(context.named_deployment()?)?.conformance(
            &file,
            &context.signer()?,
            &self.sending.options(),
        )?;
        let mut report = Report::new(result.status, &result);
        for step in &result.steps {
            match &step.error {
                Some(error) => report.result(step.status, format_args!("{}: {error}", step.name)),
                None => report.result(step.status, &step.name),
            }
        }
        report.field(
            "loan",
            format_args!(
                "{} to a second key, which returns what is left",
                Sol(result.loan)
            ),
        );
        let held = result
            .steps
            .iter()
            .filter(|step| step.status == Status::Done)
            .count();
        let cost = Sol(result.cost);
        let meaning = if self.sending.send {
            format!(
                "{held} of {} held, for about {cost}",
                Count(result.steps.len(), "step")
            )
        } else {
            format!("nothing was sent; --send runs the cycle, for about {cost}")
        };
        report.result(result.status, meaning);
        Ok(report)
    }
}
