//! Sets a publisher up. Each step first looks whether it has been done, so the command resumes.

mod identity;
mod templates;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use observation_roots_core::primitives::Sol;
use observation_roots_sdk::{
    Client, Deployment, Endpoint, Error, Kind, NewLog, ObserverKey, PROGRAM_ID, Pubkey, ReadFile,
    RecordId, SendOptions, Signer, Status, WriteFile, create_sandbox, read_keypair, utc_today,
    write_keypair,
};
use serde_json::json;
use solana_keypair::Keypair;

use self::{
    identity::{Identity, name_of},
    templates::Template,
};
use super::{deployment_file::UNSAVED_NODE, signing};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::Report,
};

const DEPLOYMENT: &str = "deployment.json";
/// The rent and the fees of a year of days, in lamports.
const A_YEAR: u64 = 500_000_000;

/// Set the job up, in a sandbox unless --url names a cluster
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots new my-records
  observation-roots new my-records -u devnet --contact https://example.com/disputes --send")]
pub struct New {
    /// The folder to set up. No file in it is replaced
    dir: PathBuf,
    /// observations, or documents for any JSON or file
    #[arg(long, default_value_t = Kind::Observations)]
    kind: Kind,
    /// Where sellers can reach you, which every record and letter names [default: asked for on a terminal]
    #[arg(long, value_name = "URL|E-MAIL")]
    contact: Option<String>,
    /// The did:web under which records name their signer [default: that of the contact's site]
    #[arg(long, value_name = "DID")]
    observer_id: Option<String>,
    /// The publisher's name, of at most 32 bytes [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The program that is to hold the log
    #[arg(long, value_name = "PUBKEY", default_value_t = PROGRAM_ID)]
    program: Pubkey,
    /// Open the log on a cluster. A sandbox needs no leave
    #[arg(long)]
    send: bool,
}

impl New {
    pub fn run(self, context: &Context) -> Result<Report> {
        ensure!(
            context.keypair.is_none(),
            "`new` makes its own keypair; to use yours, copy it to payer.json in the folder first"
        );
        let endpoint = context
            .named_endpoint()?
            .unwrap_or_else(|| Endpoint::in_sandbox(self.dir.join("chain")));
        let is_sandbox = endpoint.sandbox().is_some();
        let is_first_time = !self.dir.join(DEFAULT_CONFIG).exists();
        let name = self.name.clone().unwrap_or_else(|| name_of(&self.dir));
        let identity = match is_first_time && self.kind.is_signed() {
            true => Some(Identity::settle(
                &name,
                self.contact.clone(),
                self.observer_id.clone(),
                is_sandbox,
            )?),
            false => None,
        };
        observation_roots_sdk::require_private_place(&self.dir)?;
        fs::create_dir_all(self.dir.join("input"))
            .with_context(|| self.dir.display().to_string())?;
        // The keys are ignored before they exist.
        for (name, text) in templates::IGNORE_FILES {
            add_lines(&self.dir.join(name), text)?;
        }
        let payer = self.payer()?;
        if !self.dir.join(DEPLOYMENT).exists()
            && let Some(unfinished) = self.open_log(&name, &endpoint, &payer, context)?
        {
            return Ok(unfinished);
        }
        let deployment = Deployment::read(self.dir.join(DEPLOYMENT))?;
        ensure!(
            deployment.kind == self.kind
                && deployment.genesis_hash == Client::genesis_hash(context.node(&endpoint))?,
            "{} is set up already, for another cluster or kind; name a new folder",
            self.dir.display()
        );
        let template = Template {
            kind: self.kind,
            identity,
            is_sandbox,
            today: utc_today(),
        };
        if is_first_time {
            write_new(&self.dir.join(template.sample_name()), &template.sample())?;
            write_new(&self.dir.join(DEFAULT_CONFIG), &template.config())?;
        }
        self.describe(&deployment, payer.pubkey(), &template, is_first_time)
    }

    fn payer(&self) -> Result<Keypair> {
        let path = self.dir.join("payer.json");
        if !path.exists() {
            write_keypair(&path, &Keypair::new())?;
        }
        Ok(read_keypair(path)?)
    }

    fn observer_key(&self) -> Result<ObserverKey> {
        let path = self.dir.join("observer.key");
        if !path.exists() {
            ObserverKey::generate().write(&path)?;
        }
        Ok(ObserverKey::read(path)?)
    }

    /// Writes the deployment file once the log is open. Until then it returns what is missing.
    fn open_log(
        &self,
        name: &str,
        endpoint: &Endpoint,
        payer: &Keypair,
        context: &Context,
    ) -> Result<Option<Report>> {
        let address = payer.pubkey();
        if let Some(folder) = endpoint.sandbox() {
            create_sandbox(folder, address, &[])?;
        }
        let genesis_hash = Client::genesis_hash(context.node(endpoint))?;
        let mut program = Deployment::new(name, genesis_hash, self.program);
        program.rpc = Some(endpoint.clone());
        let log = NewLog::new(name, self.kind, address, address);
        let mut deployment = program.for_log(&log, address)?;
        if self.kind == Kind::Observations {
            deployment
                .observers
                .push(self.observer_key()?.address().into());
        }
        let mut options = SendOptions::default();
        options.send = self.send || endpoint.sandbox().is_some();
        let result = match context
            .client_at(endpoint, program)?
            .create_log(&log, payer, payer, &options)
        {
            Err(Error::Funds { needed, .. }) => return Ok(Some(ask_for_funds(address, needed))),
            result => result?,
        };
        if result.status != Status::Done {
            return Ok(Some(signing::submitted(
                &result,
                "the log is open",
                options.send,
            )));
        }
        deployment.write(self.dir.join(DEPLOYMENT))?;
        Ok(None)
    }

    fn describe(
        &self,
        deployment: &Deployment,
        payer: Pubkey,
        template: &Template,
        is_first_time: bool,
    ) -> Result<Report> {
        let quoted = |name: &str| {
            let path = self.dir.join(name).display().to_string();
            shlex::try_quote(&path).map(String::from)
        };
        let mut next = vec![format!(
            "observation-roots run --config {} --send",
            quoted(DEFAULT_CONFIG)?
        )];
        if template.is_sandbox && is_first_time {
            let day = template.first_day();
            let first = RecordId {
                kind: self.kind,
                day,
                sequence: 1,
            };
            let record = quoted(&format!("public/{day}/{first}.json"))?;
            next.push(format!(
                "observation-roots verify {record} --deployment {}",
                quoted(DEPLOYMENT)?
            ));
        }
        let folder = self.dir.display().to_string();
        let log = deployment.log.map(|log| log.to_string());
        let mut report = Report::new(
            Status::Done,
            json!({ "folder": folder, "payer": payer.to_string(), "log": log, "next": next }),
        );
        let place = if template.is_sandbox {
            "in a sandbox"
        } else {
            "on the cluster"
        };
        report.result(
            Status::Done,
            format_args!("{folder} is a publisher of {}, {place}", self.kind),
        );
        report.field("config", DEFAULT_CONFIG);
        if is_first_time {
            report.field("sample", template.sample_name());
        }
        report.field("name", &deployment.name);
        if template
            .identity
            .as_ref()
            .is_some_and(|identity| identity.is_made_up)
        {
            report.field(
                "contact",
                "none yet; set `contact` in the config before you write to a seller",
            );
        }
        report.field("payer", payer);
        let keys = if self.kind == Kind::Observations {
            "payer.json and observer.key"
        } else {
            "payer.json"
        };
        report.field(
            "back up",
            format_args!("{keys}, the input and work.decisions.jsonl, which git ignores"),
        );
        if deployment.rpc.is_none() {
            report.field("node", UNSAVED_NODE);
        }
        report.line("Next:");
        for command in next {
            report.line(format_args!("  {command}"));
        }
        Ok(report)
    }
}

fn ask_for_funds(payer: Pubkey, needed: u64) -> Report {
    let mut report = Report::new(
        Status::Pending,
        json!({ "payer": payer.to_string(), "neededLamports": needed }),
    );
    report.result(
        Status::Pending,
        format_args!("fund {payer}, and run this command again with --send"),
    );
    report.field("to start", Sol(needed));
    report.field("for a year", format_args!("about {}", Sol(A_YEAR)));
    report
}

/// Writes a file whole, unless there is one.
fn write_new(path: &Path, text: &str) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let partial = path.with_extension("partial");
    fs::write(&partial, text)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| path.display().to_string())
}

/// Appends those of our lines that a file lacks.
fn add_lines(path: &Path, text: &str) -> Result<()> {
    let add = || {
        let mut file = fs::File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        let present = std::io::read_to_string(&file)?;
        let missing = Vec::from_iter(
            text.lines()
                .filter(|line| !present.lines().any(|other| other == *line)),
        );
        let gap = if present.is_empty() || present.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        match missing.is_empty() {
            true => Ok(()),
            false => std::io::Write::write_all(
                &mut file,
                format!("{gap}{}\n", missing.join("\n")).as_bytes(),
            ),
        }
    };
    add().with_context(|| path.display().to_string())
}
