use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use observation_roots_sdk::{Kind, NewLog, Pubkey, Signer, Status, read_keypair};

use super::{
    deployment_file::{self, Trusting},
    signing::Signing,
};
use crate::{context::Context, output::Report};

#[derive(Subcommand)]
pub enum Log {
    Create(Box<Create>),
    /// Show a log's keys, and how far it has come
    #[command(after_help = "Example:\n  observation-roots log show --deployment reviews.json")]
    Show {
        /// [default: the deployment's log]
        #[arg(value_name = "PUBKEY")]
        address: Option<Pubkey>,
    },
}

/// Open a log on the deployment's program, for its rent alone. The keypair is its creator
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots log create purchases --observer 0x… --deployment deployment.json --out purchases.json --send
  observation-roots log create reviews --kind documents --deployment deployment.json --out reviews.json --send")]
pub struct Create {
    /// At most 32 bytes. With the creator, it gives the log's address
    name: String,
    /// observations, or documents for any JSON
    #[arg(long, default_value_t = Kind::Observations)]
    kind: Kind,
    /// The log's own deployment file, to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Who can change the log's keys [default: the creator]
    #[arg(long, value_name = "PUBKEY")]
    owner: Option<Pubkey>,
    /// The posting key [default: the creator]
    #[arg(long, value_name = "PUBKEY")]
    authority: Option<Pubkey>,
    /// Who pays the rent and the fee [default: the creator]
    #[arg(long, value_name = "FILE", conflicts_with = "unsigned")]
    payer_keypair: Option<PathBuf>,
    #[command(flatten)]
    trusting: Trusting,
    #[command(flatten)]
    signing: Signing,
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Report> {
        let log = match self {
            Self::Create(command) => return command.run(context),
            Self::Show { address } => context.client(context.deployment()?)?.log(address)?,
        };
        let mut report = Report::new(Status::Done, &log);
        report.line(format_args!("{} is a log of {}", log.name, log.kind));
        report.field("address", log.address);
        report.field("creator", log.creator);
        for (role, holder, proposed) in [
            ("owner", log.owner, log.proposed_owner),
            ("posting key", log.posting_key, log.proposed_posting_key),
        ] {
            report.field(
                role,
                format_args!(
                    "{holder}{}",
                    proposed
                        .map(|key| format!(", offered to {key}"))
                        .unwrap_or_default()
                ),
            );
        }
        report.field(
            "last day",
            log.last_day
                .map_or("none yet".to_owned(), |day| day.to_string()),
        );
        report.field("last sequence", log.last_sequence);
        Ok(report)
    }
}

impl Create {
    fn run(self, context: &Context) -> Result<Report> {
        let has_observer = !self.trusting.observer.is_empty();
        ensure!(
            has_observer == (self.kind == Kind::Observations),
            "a log of observations needs an --observer, which `keygen` makes, and a log of documents takes none"
        );
        let creator = self.signing.signer(context)?;
        let payer = self.payer_keypair.map(read_keypair).transpose()?;
        let payer = payer
            .as_ref()
            .map_or(&*creator, |payer| payer as &dyn Signer);
        let or_creator = |key: Option<Pubkey>| key.unwrap_or(creator.pubkey());
        let log = NewLog::new(
            &self.name,
            self.kind,
            or_creator(self.owner),
            or_creator(self.authority),
        );

        let mut program = context.named_deployment()?;
        program.rpc = Some(context.endpoint(program.rpc.as_ref())?);
        let deployment = self
            .trusting
            .complete(program.for_log(&log, creator.pubkey())?, &self.out)?;
        let result =
            context
                .client(program)?
                .create_log(&log, &*creator, payer, &self.signing.options())?;
        let mut report = self
            .signing
            .report(&result, &format!("log {} is open", self.name));
        deployment_file::save(&deployment, &self.out, &result, &mut report)?;
        Ok(report)
    }
}
