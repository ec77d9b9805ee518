use std::time::Duration;

use async_trait::async_trait;

use super::shared::Shared;
use crate::primitives::{Error, Hash32, Location, Result, sha256_hex};

/// A way to read a publisher's files, on disk or on the web. Only [`Files::read`] is required.
#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
pub trait Files: Shared {
    /// The file's bytes, or `None` if there is no such file.
    ///
    /// It stops after `limit + 1` bytes, which is enough to tell that a file is too large. It keeps
    /// to [`Location::fence`] and [`Location::stays_on_origin`]. A host that gives no usable answer
    /// is [`Error::Unavailable`].
    async fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>>;

    /// Reads as [`Files::read`] does, and refuses what a cache has kept for longer than `max_age`. A
    /// watch asks this way before it accuses anybody.
    async fn read_fresh(
        &self,
        file: &Location,
        limit: usize,
        _max_age: Duration,
    ) -> Result<Option<Vec<u8>>> {
        self.read(file, limit).await
    }

    /// The names in a folder, in order. It is `None` for what cannot be listed, such as a URL, a
    /// plain file or a link out of its fence.
    async fn list(&self, _folder: &Location) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// The SHA-256 of a plain file on disk, which may be too large to read whole. It is `None` if
    /// the file cannot be hashed.
    async fn sha256(&self, file: &Location) -> Option<Hash32> {
        const LARGEST_FILE: usize = 200_000_000;
        self.read(file, LARGEST_FILE)
            .await
            .ok()?
            .filter(|bytes| bytes.len() <= LARGEST_FILE)
            .map(Hash32::sha256)
    }

    /// Replaces a file of an audit's cache, whole or not at all, and makes its folder if need be.
    async fn write(&self, file: &Location, _bytes: Vec<u8>) -> Result<()> {
        fail!(
            Input,
            "{file} cannot be written here, so audit without a cache"
        )
    }

    /// The public folder that holds a record's file on disk, which is two levels above it.
    fn folder_above(&self, record: &Location) -> Option<Location> {
        Some(record.path()?.parent()?.parent()?.into())
    }
}

impl dyn Files + '_ {
    /// Reads a file that has to be there.
    #[doc(hidden)]
    pub async fn require(&self, file: &Location, limit: usize) -> Result<Vec<u8>> {
        let bytes = self.read(file, limit).await?;
        bytes.ok_or_else(|| Error::NotFound {
            location: file.to_string(),
        })
    }

    /// Whether this file's host also answers for a file that cannot exist, in which case what it
    /// gave for this one may be its page for missing files.
    pub(crate) async fn answers_any_name(&self, file: &Location) -> bool {
        let name = format!("{:.32}.json", sha256_hex(file.to_string().as_bytes()));
        let nothing = file.parent().child(&name);
        file.path().is_none()
            && self
                .read(&nothing, 0)
                .await
                .is_ok_and(|found| found.is_some())
    }
}
