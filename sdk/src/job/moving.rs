//! Moves a job from its sandbox to a cluster. Its keys, its config and its input stay, and its next run
//! signs and anchors all that input anew.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    deployment::Deployment,
    ensure, fail,
    primitives::{AtPath, Day, Endpoint, Result, parent_folder},
    public::{INDEX, LOOKUP_FOLDER},
};
use pollster::block_on;
use toml_edit::value;

use super::{
    config::{Config, editable, resolve},
    settings::Job,
};
use crate::{
    client::Client,
    io::{WriteFile, create_private_folder, durable, is_below, sorted_names},
    publisher::{
        publish::{Catalog, DEPLOYMENT, DID_DOCUMENTS, NOTIFIED, WITHHELD, Withheld},
        sign::Observer,
        store::{Decisions, Retractions},
    },
};

/// Where all that belongs to the sandbox is put, beside the config.
const ARCHIVE: &str = "sandbox";
/// What a public folder has of its records, beside the days.
const PUBLISHED: [&str; 5] = [INDEX, DEPLOYMENT, LOOKUP_FOLDER, NOTIFIED, WITHHELD];
const OTHER_WAY: &str =
    "set a new folder up on the cluster instead, and copy the input that you want into it";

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
        let Some(chain) = job.trusted.sandbox().map(Path::to_owned) else {
            return Ok(None);
        };
        let lock = job
            .folder
            .exists()
            .then(|| durable::lock(&job.folder))
            .transpose()?;
        require_nothing_held_back(&job, &chain)?;
        require_movable_folders(&job, parent_folder(config))?;
        Ok(Some(Self {
            job,
            config: config.to_owned(),
            chain,
            _lock: lock,
        }))
    }

    /// Takes the lines of a sample out of the input, so that no cluster gets them. They go with the sandbox,
    /// since a user may have made rows of their own from them.
    pub fn remove_rows(&self, is_sample: impl Fn(&str) -> bool) -> Result<()> {
        let archive = parent_folder(&self.config).join(ARCHIVE);
        create_private_folder(&archive)?;
        for files in self.job.input.find_all()?.values() {
            for path in files.iter().filter(|path| path.is_file()) {
                let lines = BufReader::new(File::open(path).at(path)?).lines();
                if !lines.map_while(Result::ok).any(|line| is_sample(&line)) {
                    continue;
                }
                let text = fs::read_to_string(path).at(path)?;
                let (sample, rest): (String, String) =
                    text.split_inclusive('\n').partition(|line| is_sample(line));
                durable::append_lines(
                    &archive.join("sample.jsonl"),
                    format!("{}\n", sample.trim_end()).as_bytes(),
                )?;
                match rest.trim() {
                    "" => durable::remove(path)?,
                    _ => durable::write_keeping_mode(path, rest.as_bytes())?,
                }
            }
        }
        Ok(())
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
        fs::copy(&trusted, archive.join(DEPLOYMENT)).at(&trusted)?;
        // The sandbox goes first, since without it the job cannot run. One that lies elsewhere may be shared.
        let own_chain = is_below(&self.chain, base)?.then_some(&self.chain);
        for place in own_chain.into_iter().chain([&job.folder, &job.decisions]) {
            put_away(place, &archive)?;
        }
        // A public folder may be a web site, so it stays, with all that is not ours.
        for folder in [&job.out]
            .into_iter()
            .chain(&job.publish.digests_dir)
            .filter(|folder| folder.is_dir())
        {
            let is_ours = |name: &str| {
                (PUBLISHED.contains(&name) || name.parse::<Day>().is_ok())
                    .then(|| folder.join(name))
            };
            let kept = archive.join(folder.file_name().unwrap_or_default());
            create_private_folder(&kept)?;
            sorted_names(folder, is_ours)?
                .iter()
                .try_for_each(|place| put_away(place, &kept))?;
            // The job never replaces the document of another DID.
            if observer.map(|new| &new.id) != job.observer().map(|old| &old.id) {
                DID_DOCUMENTS
                    .iter()
                    .try_for_each(|name| put_away(&folder.join(name), &kept))?;
            }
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
fn require_nothing_held_back(job: &Job, chain: &Path) -> Result<()> {
    let decisions = Decisions::open(&job.decisions, &job.folder, true)?;
    let withheld = Withheld::load(&job.folder, job.extras(), &decisions.choices)?;
    let mut ids = Vec::from_iter(withheld.ids().iter().chain(&job.publish.withhold).copied());
    // The sandbox may have been deleted, so the two folders are asked too.
    ids.extend(Retractions::of(&job.folder).begun()?);
    ids.extend(Catalog::open(&job.out, true)?.retracted());
    if chain.exists() {
        let sandbox = Client::new(&Endpoint::in_sandbox(chain), job.trusted.clone())?;
        ids.extend(
            block_on(sandbox.0.reader.retractions(|_| true))?
                .iter()
                .map(|retraction| retraction.id),
        );
    }
    if let Some(id) = ids.first() {
        fail!(
            Input,
            "{id} is withheld by name or retracted, and its row would be published on the cluster; {OTHER_WAY}"
        );
    }
    if let Some(file) = &job.publish.sellers {
        ensure!(
            !fs::read_to_string(file).at(file)?.contains("\"obs_"),
            Input,
            "{} names records by their ids, which change on the cluster; name them by their URLs, or {OTHER_WAY}",
            file.display()
        );
    }
    Ok(())
}

/// This comes before anything is paid for, since a move that has begun must be able to end.
fn require_movable_folders(job: &Job, base: &Path) -> Result<()> {
    for input in job.input.find_all()?.values().flatten() {
        ensure!(
            !is_below(input, &job.folder)?,
            Input,
            "the input is inside the working folder, which stays with the sandbox; {OTHER_WAY}"
        );
    }
    #[cfg(unix)]
    for place in [&job.folder, &job.out, &job.decisions]
        .into_iter()
        .chain(&job.publish.digests_dir)
    {
        let device = |path: &Path| {
            path.metadata()
                .map(|file| std::os::unix::fs::MetadataExt::dev(&file))
                .ok()
        };
        ensure!(
            device(place).is_none_or(|own| Some(own) == device(base)),
            Input,
            "{} is on another disk than the config, so it cannot be put away; {OTHER_WAY}",
            place.display()
        );
    }
    Ok(())
}

/// Nothing in the archive is replaced, whatever has been made again since an interrupted move.
fn put_away(place: &Path, archive: &Path) -> Result<()> {
    if !place.exists() {
        return Ok(());
    }
    let mut target = archive.join(place.file_name().unwrap_or_default());
    while target.exists() {
        target.as_mut_os_string().push("-again");
    }
    durable::rename(place, &target)
}
