//! Whose records a check rests on: the job's own, those that its config lists, and one that the flags name.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use observation_roots_sdk::{
    Deployment, Job, JobPlaces, Location, OtherPublisher, Status, Testimony, Verifier,
    VerifyOptions, load_deployment, real_path,
};

use crate::{
    commands::checking::Checking,
    context::Context,
    output::{Trusted, progress},
};

#[derive(Default)]
pub struct Witnesses {
    pub testimonies: Vec<Testimony>,
    pub trusted: Vec<Trusted>,
}

impl Witnesses {
    /// `folder` is the public folder that `--in` names. A guard goes on with what it gets, so for that a
    /// mistake in the list of publishers must not cost the other evidence.
    pub fn hear(
        context: &Context,
        config: Option<&Path>,
        folder: Option<Location>,
        cache: Option<&Path>,
        is_for_guard: bool,
    ) -> Result<Self> {
        let mut witnesses = Self::default();
        let Some(config) = config else {
            witnesses.hear_named(context, folder, cache)?;
            return Ok(witnesses);
        };
        let (job, places) = (Job::read_without_keys(config)?, JobPlaces::read(config)?);
        let own_cache = places.publishers_cache();
        let cache = cache.or(Some(&own_cache));

        let names_another = context
            .deployment_of_flag()?
            .is_some_and(|named| !named.has_roots_of(&job.deployment));
        let is_own = |folder: &Location| {
            folder
                .path()
                .is_some_and(|path| real_path(path).ok() == real_path(&places.out).ok())
        };
        ensure!(
            names_another || folder.iter().all(is_own),
            "that is not the job's public folder, so say whose folder --in is, with their --deployment"
        );

        // A --url is the node of whichever publisher the flags are about.
        let node = match job.deployment.rpc.clone().filter(|_| names_another) {
            Some(own) => own,
            None => context.endpoint(job.deployment.rpc.as_ref())?,
        };
        witnesses
            .testimonies
            .push(job.testimony(&context.client_at(&node, job.deployment.clone())?)?);
        if names_another {
            witnesses.hear_named(context, folder, cache)?;
        }
        let (listed, mut mistakes) = match OtherPublisher::listed_in(config) {
            Ok(listed) => (listed, Vec::new()),
            Err(mistake) => (Vec::new(), vec![mistake.into()]),
        };
        for publisher in listed {
            mistakes.extend(
                witnesses
                    .hear_listed(publisher, context, config, cache)
                    .err(),
            );
        }
        for mistake in mistakes {
            if !is_for_guard {
                return Err(mistake);
            }
            witnesses.testimonies.push(Testimony::unheard(
                "a listed publisher",
                format!("{mistake:#}"),
            ));
        }
        Ok(witnesses)
    }

    fn hear_named(
        &mut self,
        context: &Context,
        folder: Option<Location>,
        cache: Option<&Path>,
    ) -> Result<()> {
        let setup = Checking::default().setup(context, None)?;
        let folder =
            folder_of(&setup.deployment, folder).context("name its public folder with --in")?;
        self.testimonies
            .push(setup.verifier()?.testimony(&folder, cache)?);
        self.trusted.push(setup.trusted);
        Ok(())
    }

    fn hear_listed(
        &mut self,
        publisher: OtherPublisher,
        context: &Context,
        config: &Path,
        cache: Option<&Path>,
    ) -> Result<()> {
        let name = publisher
            .deployment
            .as_ref()
            .map_or("vet402".to_owned(), Location::to_string);
        let deployment = match publisher
            .deployment
            .map(|file| load_deployment(&file, context.deadline()))
        {
            None => Deployment::vet402(),
            Some(Err(outage)) if outage.status() == Status::Unknown => {
                self.testimonies.push(Testimony::unheard(&name, outage));
                return Ok(());
            }
            Some(loaded) => loaded?,
        };
        if self
            .testimonies
            .iter()
            .any(|heard| heard.is_of(&deployment))
        {
            return Ok(());
        }
        let entry = format!("{name}, which {} lists", config.display());
        let folder = folder_of(&deployment, publisher.folder)
            .with_context(|| format!("{entry}, needs an `in`"))?;
        let mut options = VerifyOptions::default();
        options.nodes.extend(publisher.node);
        options.deadline = context.deadline();
        self.trusted.push(Trusted {
            deployment: deployment.name.clone(),
            fingerprint: deployment.fingerprint(),
            from: entry.clone(),
            keys: None,
        });
        ensure!(
            deployment.rpc.is_some() || !options.nodes.is_empty(),
            "{entry}, names no node, so it needs a `url`"
        );
        let verifier = Verifier::new(deployment, options)?.with_reporter(progress::reporter());
        self.testimonies
            .push(verifier.testimony(&folder, cache).context(entry)?);
        Ok(())
    }
}

/// Says so if a guard's recorder writes where its job does not read, since those purchases would get no record.
pub fn stray_recordings(config: Option<&Path>, recordings: Option<&Path>) -> Option<String> {
    let (job, folder) = (Job::read_without_keys(config?).ok()?, recordings?);
    let folder_name = folder.display();
    (!job.reads_from(folder))
        .then(|| format!("the job does not read {folder_name}, so make `dir` its input folder"))
}

fn folder_of(deployment: &Deployment, named: Option<Location>) -> Option<Location> {
    named.or_else(|| deployment.index.as_ref()?.parse().ok())
}
