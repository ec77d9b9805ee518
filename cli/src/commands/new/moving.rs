//! Opens a log on a cluster for a job that is in a sandbox, and moves the job there.

use anyhow::{Context as _, Result, ensure};
use observation_roots_sdk::{
    Client, Endpoint, JobPlaces, Observer, SandboxedJob, Signer, read_keypair,
};

use super::{
    New,
    identity::Identity,
    on_chain::{Opened, Opening},
    templates::{GRACE_MINUTES, is_sample},
};
use crate::{
    context::{Context, DEFAULT_CONFIG},
    output::Report,
};

impl New {
    pub(super) fn move_to(&self, endpoint: &Endpoint, context: &Context) -> Result<Report> {
        let config = self.dir.join(DEFAULT_CONFIG);
        let places = JobPlaces::read(&config)?;
        let is_there = Client::genesis_hash(context.node(endpoint))
            .is_ok_and(|hash| hash == places.deployment.genesis_hash);
        let sandboxed = (!is_there)
            .then(|| SandboxedJob::open(&config))
            .transpose()?;
        let Some(sandboxed) = sandboxed.flatten() else {
            let deployment = self.deployment_on(&places.deployment_file, endpoint, context)?;
            let payer = *deployment
                .memo_signers
                .first()
                .context("the deployment names no wallet")?;
            return self.describe(&deployment, payer, None, Vec::new());
        };
        self.program.look(&self.dir, endpoint, context)?;
        let job = &sandboxed.job;
        let name = self.name.as_ref().unwrap_or(&job.deployment.name);
        let observer = job
            .observer()
            .map(|observer| self.renamed(name, observer))
            .transpose()?;
        let payer = read_keypair(
            job.keypair
                .as_ref()
                .context("the config names no keypair")?,
        )?;
        ensure!(
            job.memo_keypair.is_none(),
            "a job that is moved has one wallet; take memo_keypair out of its config"
        );
        self.ignore_private_files()?;
        let kind = job.deployment.kind;
        let opening = Opening {
            folder: &self.dir,
            name,
            kind,
            payer: &payer,
            observer: observer.as_ref().map(|observer| observer.key.address()),
            contact: observer
                .as_ref()
                .map(|observer| observer.contact.as_str())
                .or(self.contact.as_deref()),
            send: self.send,
        };
        let (deployment, mut facts) = match opening.run(&self.program, endpoint, context)? {
            Opened::NotYet(report) => return Ok(report),
            Opened::Log(deployment, facts) => (*deployment, facts),
        };
        sandboxed.remove_rows(is_sample)?;
        sandboxed.move_to(deployment, observer.as_ref(), GRACE_MINUTES)?;
        facts.push((
            "sandbox",
            "what was made there is in sandbox/; the next run anchors the input anew".to_owned(),
        ));
        facts.push((
            "sellers",
            "letters from the sandbox no longer verify, and each failure waits for `notify` again"
                .to_owned(),
        ));
        self.describe(
            &self.deployment_on(&places.deployment_file, endpoint, context)?,
            payer.pubkey(),
            None,
            facts,
        )
    }

    /// A name that was made up for the sandbox cannot go to a cluster.
    fn renamed(&self, name: &str, observer: &Observer) -> Result<Observer> {
        let real = |text: &String| Some(text.clone()).filter(|text| !text.contains(".invalid"));
        let contact = self.contact.clone().or_else(|| real(&observer.contact));
        let id = self.observer_id.clone().or_else(|| real(&observer.id));
        let identity = Identity::settle(name, contact, id, false)?;
        let mut renamed = observer.clone();
        (renamed.id, renamed.contact) = (identity.observer_id, identity.contact);
        Ok(renamed)
    }
}
