//! Moves a job from its sandbox to a cluster. Its keys, its config and its input stay, and its next run
//! signs and anchors all that input anew.

use std::{
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    deployment::Deployment,
    ensure,
    primitives::{AtPath, Day, Endpoint, Result, parent_folder},
};
use toml_edit::value;

use super::{
    config::{Config, editable, resolve},
    settings::Job,
};
use crate::{
    io::{WriteFile, create_private_folder, durable},
    publisher::{
        publish::Withheld,
        sign::Observer,
        store::{Decisions, Retractions},
    },
};

/// Where all that belongs to the sandbox is put, beside the config.
const ARCHIVE: &str = "sandbox";

/// A job that is in a sandbox, and is kept from running for as long as this lives.
#[doc(hidden)]
pub struct SandboxedJob {
    pub job: Job,
    config: PathBuf,
    chain: PathBuf,
    _lock: Option<durable::Lock>,
}

impl SandboxedJob {
    /// Gives `None` for a job that is on a cluster.
    pub fn open(config: &Path) -> Result<Option<Self>> {
        let job = Job::read(config)?;
        let Some(chain) = job
            .trusted
            .rpc
            .as_ref()
            .and_then(Endpoint::sandbox)
            .map(Path::to_owned)
        else {
            return Ok(None);
        };
        let lock = job
            .folder
            .exists()
            .then(|| durable::lock(&job.folder))
            .transpose()?;
        require_nothing_held_back(&job)?;
        Ok(Some(Self {
            job,
            config: config.to_owned(),
            chain,
            _lock: lock,
        }))
    }

    pub fn first_day(&self) -> Day {
        self.job.first_day
    }

    /// Has the job trust `deployment`, and sign as `observer`. That file is written last, so a move that is
    /// interrupted is finished by another.
    pub fn move_to(
        self,
        mut deployment: Deployment,
        observer: Option<&Observer>,
        grace_minutes: i64,
    ) -> Result<()> {
        let base = parent_folder(&self.config);
        let job = &self.job;
        let archive = base.join(ARCHIVE);
        create_private_folder(&archive)?;
        let trusted = resolve(base, &Config::read(&self.config)?.deployment);
        fs::copy(&trusted, archive.join("deployment.json")).at(&trusted)?;
        // The sandbox goes first, since without it the job cannot run. One that lies elsewhere may be shared.
        let own_chain = Some(&self.chain).filter(|chain| is_below(chain, base));
        let folders = [&job.folder, &job.out, &job.decisions]
            .into_iter()
            .chain(&job.publish.digests_dir);
        for place in own_chain
            .into_iter()
            .chain(folders)
            .filter(|place| place.exists())
        {
            put_away(place, &archive)?;
        }

        let mut config = editable(&self.config)?;
        // These were about the sandbox's node and records.
        for key in [
            "url",
            "retired_observers",
            "release",
            "lost_days",
            "first_sequence",
        ] {
            config.remove(key);
        }
        if let Some(observer) = observer {
            config["observer_id"] = value(&observer.id);
            config["contact"] = value(&observer.contact);
        }
        if job.grace.is_zero() {
            config["grace_minutes"] = value(grace_minutes);
        }
        durable::write_keeping_mode(&self.config, config.to_string().as_bytes())?;

        deployment.index.clone_from(&job.trusted.index);
        deployment
            .payment_rpcs
            .clone_from(&job.trusted.payment_rpcs);
        deployment
            .payment_rpcs
            .retain(|_, node| node.sandbox().is_none());
        deployment
            .public_nodes
            .clone_from(&job.trusted.public_nodes);
        deployment.write(trusted)
    }
}

/// Records get other numbers on the cluster, so one that is held back by its id would be published.
fn require_nothing_held_back(job: &Job) -> Result<()> {
    let decisions = Decisions::open(&job.decisions, &job.folder, true)?;
    let withheld = Withheld::load(&job.folder, job.extras(), &decisions.choices)?;
    let retracted = Retractions::of(&job.folder).confirmed()?;
    let mut ids = Vec::from_iter(retracted.iter().map(|file| file.id));
    ids.extend(withheld.ids().iter().chain(&job.publish.withhold));
    ensure!(
        ids.is_empty(),
        Input,
        "{} is withheld by name or retracted, and its row would be published on the cluster; set a new folder \
         up there, and copy only the input that you want into it",
        ids[0]
    );
    Ok(())
}

fn is_below(path: &Path, folder: &Path) -> bool {
    let real = path.canonicalize().ok().zip(folder.canonicalize().ok());
    real.is_some_and(|(path, folder)| path.starts_with(folder))
}

/// Nothing in the archive is replaced, whatever has been made again since an interrupted move.
fn put_away(place: &Path, archive: &Path) -> Result<()> {
    let mut target = archive.join(place.file_name().unwrap_or_default());
    while target.exists() {
        target.as_mut_os_string().push("-again");
    }
    durable::rename(place, &target)
}
