//! Sets a publisher up. Each step first looks whether it has been done, so the command resumes.

mod files;
mod identity;
mod moving;
mod on_chain;
mod templates;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use observation_roots_sdk::{
    Client, Deployment, Endpoint, Error, Kind, ObserverKey, Pubkey, ReadFile, RecordId, Signer,
    Status, WriteFile, require_private_place, utc_today,
};
use serde_json::json;

use self::{
    files::{add_lines, write_new},
    identity::{Identity, name_of},
    on_chain::{Opened, Opening, Program},
    templates::{Template, sample},
};
use super::{deployment_file::UNSAVED_NODE, upgrade_keys::kept_keypair};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::Report,
};

const DEPLOYMENT: &str = "deployment.json";

/// Set the job up, in a sandbox unless --url names a cluster
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots new my-records
  observation-roots new my-records -u devnet --contact https://example.com/disputes --deploy --send
  observation-roots new my-records -u devnet --contact https://example.com/disputes --deploy --move --send")]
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
    /// Move the folder's job from its sandbox to the cluster, with its keys, its config and its input
    #[arg(long = "move", conflicts_with = "kind")]
    moves: bool,
    #[command(flatten)]
    program: Program,
    /// Pay on a cluster. A sandbox needs no leave
    #[arg(long)]
    send: bool,
}

impl New {
    pub fn run(self, context: &Context) -> Result<Report> {
        ensure!(
            context.keypair.is_none(),
            "`new` makes its own keypair; to use yours, copy it to payer.json in the folder first"
        );
        require_private_place(&self.dir)?;
        let endpoint = context.named_endpoint()?;
        if self.moves {
            return self.move_to(
                &endpoint.context("name the cluster to move to with --url")?,
                context,
            );
        }
        self.set_up(
            &endpoint.unwrap_or_else(|| Endpoint::in_sandbox(self.dir.join("chain"))),
            context,
        )
    }

    fn set_up(&self, endpoint: &Endpoint, context: &Context) -> Result<Report> {
        let is_sandbox = endpoint.sandbox().is_some();
        let is_first_time = !self.dir.join(DEFAULT_CONFIG).exists();
        let is_open = self.dir.join(DEPLOYMENT).exists();
        let name = self.name.clone().unwrap_or_else(|| name_of(&self.dir));
        // A missing program is said first, and a node that is down only after what is typed wrongly.
        let is_down = |error: &anyhow::Error| {
            error.downcast_ref().map(Error::status) == Some(Status::Unknown)
        };
        let looked = match (!is_open)
            .then(|| self.program.look(&self.dir, endpoint, context))
            .transpose()
        {
            Err(missing) if !is_down(&missing) => return Err(missing),
            looked => looked,
        };
        let identity = (is_first_time && self.kind.is_signed())
            .then(|| {
                Identity::settle(
                    &name,
                    self.contact.clone(),
                    self.observer_id.clone(),
                    is_sandbox,
                )
            })
            .transpose()?;
        looked?;
        fs::create_dir_all(self.dir.join("input"))
            .with_context(|| self.dir.display().to_string())?;
        self.ignore_private_files()?;

        let payer = kept_keypair(&self.dir.join("payer.json"))?;
        let mut facts = Vec::new();
        if !is_open {
            let observer = self
                .kind
                .is_signed()
                .then(|| self.observer_key())
                .transpose()?;
            let opening = Opening {
                folder: &self.dir,
                name: &name,
                kind: self.kind,
                payer: &payer,
                observer: observer.map(|key| key.address()),
                contact: identity
                    .as_ref()
                    .map(|identity| identity.contact.as_str())
                    .or(self.contact.as_deref()),
                send: self.send || is_sandbox,
            };
            match opening.run(&self.program, endpoint, context)? {
                Opened::NotYet(report) => return Ok(report),
                Opened::Log(deployment, about_program) => {
                    deployment.write(self.dir.join(DEPLOYMENT))?;
                    facts = about_program;
                }
            }
        }
        let deployment = self.deployment_on(DEPLOYMENT.as_ref(), endpoint, context)?;
        ensure!(
            deployment.kind == self.kind,
            "{} is set up already, for another kind; name a new folder",
            self.dir.display()
        );
        let template = Template {
            identity,
            is_sandbox,
            today: utc_today(),
        };
        if is_first_time {
            write_new(
                &self.dir.join(template.sample_name()),
                &sample(self.kind, template.first_day()),
            )?;
            write_new(&self.dir.join(DEFAULT_CONFIG), &template.config())?;
        }
        self.describe(
            &deployment,
            payer.pubkey(),
            is_first_time.then_some(&template),
            facts,
        )
    }

    /// The folder's deployment, which must be on that cluster.
    fn deployment_on(
        &self,
        file: &Path,
        endpoint: &Endpoint,
        context: &Context,
    ) -> Result<Deployment> {
        let deployment = Deployment::read(self.dir.join(file))?;
        if deployment.genesis_hash == Client::genesis_hash(context.node(endpoint))? {
            self.program.require_the_same(&self.dir, &deployment)?;
            return Ok(deployment);
        }
        let folder = self.dir.display();
        match deployment.sandbox() {
            Some(_) => bail!(
                "{folder} is set up already, in a sandbox; add --move to take it to this cluster"
            ),
            None => bail!("{folder} is set up already, for another cluster; name a new folder"),
        }
    }

    /// The keys are ignored before they exist.
    fn ignore_private_files(&self) -> Result<()> {
        let mut files = templates::IGNORE_FILES.iter();
        files.try_for_each(|(name, text)| add_lines(&self.dir.join(name), text))
    }

    fn observer_key(&self) -> Result<ObserverKey> {
        let path = self.dir.join("observer.key");
        if !path.exists() {
            ObserverKey::generate().write(&path)?;
        }
        Ok(ObserverKey::read(path)?)
    }

    /// `written` is what this run has made the config from, if it has.
    fn describe(
        &self,
        deployment: &Deployment,
        payer: Pubkey,
        written: Option<&Template>,
        facts: Vec<(&str, String)>,
    ) -> Result<Report> {
        let quoted = |name: &str| {
            let path = self.dir.join(name).display().to_string();
            shlex::try_quote(&path).map(String::from)
        };
        let mut next = vec![format!(
            "observation-roots run --config {} --send",
            quoted(DEFAULT_CONFIG)?
        )];
        if let Some(template) = written.filter(|template| template.is_sandbox) {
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
            json!({ "folder": folder, "payer": payer.to_string(), "program": deployment.program.to_string(), "log": log, "next": next }),
        );
        let is_sandbox = deployment.sandbox().is_some();
        let place = if is_sandbox {
            "in a sandbox"
        } else {
            "on the cluster"
        };
        report.result(
            Status::Done,
            format_args!("{folder} is a publisher of {}, {place}", deployment.kind),
        );
        report.field("config", DEFAULT_CONFIG);
        if let Some(template) = written {
            report.field("sample", template.sample_name());
        }
        report.field("name", &deployment.name);
        if written
            .and_then(|template| template.identity.as_ref())
            .is_some_and(|identity| identity.is_made_up)
        {
            report.field(
                "contact",
                "none yet; set `contact` in the config before you write to a seller",
            );
        }
        report.field("payer", payer);
        for (name, fact) in facts {
            report.field(name, fact);
        }
        let keys = if deployment.kind.is_signed() {
            "payer.json and observer.key"
        } else {
            "payer.json"
        };
        let chain = if is_sandbox {
            "; and chain, which is the sandbox"
        } else {
            ""
        };
        report.field(
            "back up",
            format_args!("{keys}, the input and work.decisions.jsonl, which git ignores{chain}"),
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
