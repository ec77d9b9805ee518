use std::{fs, path::Path, time::Duration};

use observation_roots_core::{
    fail,
    host::{Files, async_trait},
    primitives::{AtPath, Hash32, Location, Result, parent_folder},
    web::download,
};

use super::{
    disk::{read_inside, sha256_of_file, sorted_names},
    durable,
    http::Reqwest,
    runtime::off_thread,
};

/// Files on disk, and on the web within a deadline.
pub(crate) struct DiskAndWeb {
    pub deadline: Duration,
}

#[async_trait]
impl Files for DiskAndWeb {
    async fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        if file.url().is_some() {
            return download(&Reqwest, file, limit, self.deadline, None).await;
        }
        let file = file.clone();
        off_thread(move || read_inside(path_of(&file), file.fence(), limit)).await
    }

    async fn read_fresh(
        &self,
        file: &Location,
        limit: usize,
        max_age: Duration,
    ) -> Result<Option<Vec<u8>>> {
        match file.url() {
            Some(_) => download(&Reqwest, file, limit, self.deadline, Some(max_age)).await,
            None => self.read(file, limit).await,
        }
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
