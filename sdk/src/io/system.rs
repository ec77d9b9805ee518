//! What the core asks of the world, answered by this machine.

use std::{fs, path::Path, time::Duration};

use observation_roots_core::{
    fail,
    host::{Files, Machine, Work, async_trait},
    os::random_bytes,
    primitives::{AtPath, Error, Hash32, Location, Result, parent_folder},
};
use rayon::prelude::*;

use super::{
    disk::{read_inside, sha256_of_file, sorted_names},
    durable,
    http::download,
    runtime::{in_background, off_thread},
};

/// The system's clock and randomness, and rayon's threads.
pub(crate) struct ThisMachine;

#[async_trait]
impl Machine for ThisMachine {
    fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second()
    }

    fn random_seed(&self) -> u64 {
        u64::from_le_bytes(*random_bytes().first_chunk().expect("there are 32"))
    }

    async fn spread(&self, count: usize, work: Work) {
        let run_all = move || (0..count).into_par_iter().for_each(|number| work(number));
        // A caller on one of rayon's own threads must lend it, or they could all end up waiting.
        match rayon::current_thread_index() {
            Some(_) => run_all(),
            None => off_thread(run_all).await,
        }
    }
}

/// Files on disk, and on the web within a deadline.
pub(crate) struct DiskAndWeb {
    pub deadline: Duration,
}

#[async_trait]
impl Files for DiskAndWeb {
    async fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        if let Some(url) = file.url() {
            let downloaded = download(url.clone(), file.stays_on_origin(), limit, self.deadline);
            return in_background(downloaded)
                .await
                .map_err(|cause| Error::Unavailable(format!("{file}: {cause}")));
        }
        let file = file.clone();
        off_thread(move || read_inside(path_of(&file), file.fence(), limit)).await
    }

    async fn list(&self, folder: &Location) -> Result<Option<Vec<String>>> {
        let Some(path) = folder.path().map(Path::to_owned) else {
            return Ok(None);
        };
        let is_fenced = folder.fence().is_some();
        off_thread(move || {
            let can_list = path.is_dir() && !(is_fenced && path.is_symlink());
            can_list
                .then(|| sorted_names(&path, |name| Some(name.to_owned())))
                .transpose()
        })
        .await
    }

    async fn sha256(&self, file: &Location) -> Option<Hash32> {
        let path = file.path()?.to_owned();
        let is_fenced = file.fence().is_some();
        off_thread(move || {
            let is_plain = path.is_file() && !(is_fenced && path.is_symlink());
            is_plain.then(|| sha256_of_file(&path).ok())?
        })
        .await
    }

    async fn write(&self, file: &Location, bytes: Vec<u8>) -> Result<()> {
        let Some(path) = file.path().map(Path::to_owned) else {
            fail!(Input, "{file} is not on disk, so it cannot be written");
        };
        off_thread(move || {
            let folder = parent_folder(&path);
            fs::create_dir_all(folder).at(folder)?;
            durable::write(&path, &bytes)
        })
        .await
    }

    fn folder_above(&self, record: &Location) -> Option<Location> {
        // A relative path may not name the folders that lie above it.
        let record = std::path::absolute(record.path()?).ok()?;
        Some(record.parent()?.parent()?.into())
    }
}

fn path_of(file: &Location) -> &Path {
    file.path().expect("what is not on the web is on disk")
}
