//! The steps of `new` that are on chain: the funds, the program and the log.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use observation_roots_core::primitives::Sol;
use observation_roots_sdk::{
    Client, Cost, Deployment, Endpoint, Error, EthAddress, Kind, NewLog, PROGRAM_ID, ProgramFile,
    ProgramRoles, ProgramStatus, Pubkey, SendOptions, Signer, Status, Submitted, UpgradeAuthority,
    create_sandbox, read_keypair,
};
use serde_json::json;
use solana_keypair::Keypair;

use crate::{
    commands::{
        signing::submitted,
        upgrade_keys::{KEY_FILE, Named, describe_role, handed_on, kept_keypair},
    },
    context::Context,
    output::{self, Report},
};

const PROGRAM_KEY: &str = "program.json";
/// The rent and the fees of a year of days, in lamports.
const A_YEAR: u64 = 500_000_000;
/// A sandbox always runs the program of the command that opens it, so no key needs to upgrade that.
const NOBODY: Pubkey = Pubkey::from_str_const("SandboxUpgradeAuthority11111111111111111111");

/// Which program is to hold the log.
#[derive(Args)]
#[group(id = "holder")]
pub struct Program {
    /// A program that is on the cluster [default: the address on mainnet]
    #[arg(long, value_name = "PUBKEY", conflicts_with = "deploy")]
    program: Option<Pubkey>,
    /// Deploy a program of your own first, for a little over one SOL
    #[arg(long)]
    deploy: bool,
    /// Who can replace that program: a keypair file, an address such as a multisig's vault, or none [default: a new key, in upgrade-authority.json]
    #[arg(long, value_name = "KEY", requires = "deploy")]
    upgrade_authority: Option<Named>,
}

impl Program {
    /// Fails if the cluster lacks the program, before any key is made or any money is asked for.
    pub fn look(&self, folder: &Path, endpoint: &Endpoint, context: &Context) -> Result<()> {
        if self.deploy || endpoint.sandbox().is_some() {
            return Ok(());
        }
        ensure!(
            self.program.is_some() || !folder.join(PROGRAM_KEY).exists(),
            "{} has begun to deploy a program of its own; add --deploy to go on",
            folder.display()
        );
        let client = client_for(
            "program",
            self.program.unwrap_or(PROGRAM_ID),
            None,
            endpoint,
            context,
        )?;
        Ok(client.require_logs()?)
    }

    /// Fails if a folder that is set up has another program than the one that is asked for.
    pub fn require_the_same(&self, folder: &Path, deployment: &Deployment) -> Result<()> {
        let own = read_keypair(folder.join(PROGRAM_KEY))
            .ok()
            .map(|key| key.pubkey());
        let is_same = match self.deploy {
            true => own == Some(deployment.program),
            false => self.program.is_none_or(|named| named == deployment.program),
        };
        ensure!(
            is_same,
            "{} is set up already, with the program at {}; name a new folder",
            folder.display(),
            deployment.program
        );
        Ok(())
    }
}

pub struct Opening<'a> {
    pub folder: &'a Path,
    pub name: &'a str,
    pub kind: Kind,
    pub payer: &'a Keypair,
    pub observer: Option<EthAddress>,
    pub contact: Option<&'a str>,
    pub send: bool,
}

pub enum Opened {
    /// It comes with what the user should know of a new program.
    Log(Box<Deployment>, Vec<(&'static str, String)>),
    NotYet(Report),
}

impl Opening<'_> {
    pub fn run(&self, program: &Program, endpoint: &Endpoint, context: &Context) -> Result<Opened> {
        let payer = self.payer.pubkey();
        if let Some(folder) = endpoint.sandbox() {
            create_sandbox(folder, NOBODY, &[payer])?;
        }
        let own = program.deploy.then(|| self.own_program()).transpose()?;
        let address = own
            .as_ref()
            .map(|(_, key)| key.pubkey())
            .or(program.program);
        let client = client_for(
            self.name,
            address.unwrap_or(PROGRAM_ID),
            Some(payer),
            endpoint,
            context,
        )?;
        let is_hot = |status: ProgramStatus| status.upgrade_authority == Some(payer);
        ensure!(
            program.deploy
                || endpoint.sandbox().is_some()
                || !client.program()?.is_some_and(is_hot),
            "the job's wallet {payer} can replace that program; finish it with --deploy if `new` has begun it, or else hand that power on with `authority program`"
        );
        let log = NewLog::new(self.name, self.kind, payer, payer);
        let mut deployment = client.deployment().for_log(&log, payer)?;
        deployment.observers.extend(self.observer.map(Into::into));

        let file = own.as_ref().map(|(file, _)| file);
        let cost = client.cost_to_start(file, deployment.target().head_address(), self.payer)?;
        if let Some(needed) = lack_after_airdrop(&client, payer, cost)? {
            let meaning = format!("fund {payer}, and run this command again with --send");
            return Ok(self.not_yet(meaning, cost, Some(needed)));
        }
        if !self.send {
            let steps = if program.deploy {
                "deploys the program and opens the log"
            } else {
                "opens the log"
            };
            return Ok(self.not_yet(format!("nothing was sent; --send {steps}"), cost, None));
        }

        let options = SendOptions::sending();
        let unfinished = |result: &Submitted| Opened::NotYet(submitted(result, "", true));
        let mut facts = Vec::new();
        if let Some((file, key)) = &own {
            let (upgrade_authority, made) = self.upgrade_authority(program, &client)?;
            let roles = ProgramRoles {
                posting_key: None,
                upgrade_authority,
            };
            let deployed = client.deploy(file, key, self.payer, roles, &options)?;
            if deployed.status != Status::Done {
                return Ok(unfinished(&deployed));
            }
            facts.push(("program", key.pubkey().to_string()));
            facts.push((
                "upgrades by",
                describe_role(upgrade_authority, made.then_some(Path::new(KEY_FILE))),
            ));
        }
        let opened = client.create_log(&log, self.payer, self.payer, &options)?;
        if opened.status != Status::Done {
            return Ok(unfinished(&opened));
        }
        if endpoint.sandbox().is_none() {
            facts.push(("cost", format!("about {}", Sol(cost.fee + cost.rent))));
        }
        Ok(Opened::Log(Box::new(deployment), facts))
    }

    fn own_program(&self) -> Result<(ProgramFile, Keypair)> {
        let contact = self
            .contact
            .context("give --contact, which the program names for reports of its faults")?;
        let file = ProgramFile::embedded().with_contact(contact)?;
        Ok((file, kept_keypair(&self.folder.join(PROGRAM_KEY))?))
    }

    /// Also says whether its key is one that `new` has made.
    fn upgrade_authority(
        &self,
        program: &Program,
        client: &Client,
    ) -> Result<(UpgradeAuthority, bool)> {
        if let Some(named) = &program.upgrade_authority {
            return Ok((named.role()?, false));
        }
        let path = self.folder.join(KEY_FILE);
        Ok(match handed_on(client, self.payer.pubkey())? {
            Some(heir) => (heir, path.exists()),
            None => (UpgradeAuthority::Key(kept_keypair(&path)?.pubkey()), true),
        })
    }

    fn not_yet(&self, meaning: String, cost: Cost, needed: Option<u64>) -> Opened {
        let payer = self.payer.pubkey().to_string();
        let mut report = Report::new(
            Status::Pending,
            json!({ "payer": payer, "cost": cost, "neededLamports": needed }),
        );
        report.result(Status::Pending, meaning);
        report.field("to start", Sol(needed.unwrap_or(cost.fee + cost.rent)));
        report.field("for a year", format_args!("about {} more", Sol(A_YEAR)));
        Opened::NotYet(report)
    }
}

/// What the wallet has to hold, if it still holds less once any faucet has been asked.
fn lack_after_airdrop(client: &Client, payer: Pubkey, cost: Cost) -> Result<Option<u64>> {
    let lack = || match client.require_funds(payer, cost) {
        Ok(()) => Ok(None),
        Err(Error::Funds {
            needed, balance, ..
        }) => Ok(Some((needed, balance))),
        Err(other) => Err(other),
    };
    let Some((needed, balance)) = lack()? else {
        return Ok(None);
    };
    let amount = needed - balance + A_YEAR;
    match client.airdrop(payer, amount) {
        Ok(true) => output::note(format_args!(
            "the cluster's faucet has given {}",
            Sol(amount)
        )),
        Ok(false) => {}
        Err(refusal) => output::warn(&[format!("there is no airdrop: {refusal}")]),
    }
    Ok(lack()?.map(|(needed, _)| needed))
}

fn client_for(
    name: &str,
    program: Pubkey,
    hot_key: Option<Pubkey>,
    endpoint: &Endpoint,
    context: &Context,
) -> Result<Client> {
    let genesis_hash = Client::genesis_hash(context.node(endpoint))?;
    let mut deployment = Deployment::new(name, genesis_hash, program);
    deployment.rpc = Some(endpoint.clone());
    deployment.memo_signers.extend(hot_key);
    context.client_at(endpoint, deployment)
}
