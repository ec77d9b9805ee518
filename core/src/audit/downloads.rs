//! Reads the publisher's files, and stops asking a host that has stopped answering.

use std::sync::Mutex;

use futures_util::{StreamExt, stream};

use super::archive::Archive;
use crate::{
    host::Files,
    primitives::{Day, Error, Location, Result},
    public::Accident,
};

/// Each failure has had its retries, so a few are enough to tell.
const MAX_FAILURES_IN_A_ROW: u32 = 3;
const MAX_FAILURES: u32 = 10;
/// How many downloads are under way at once.
const AT_ONCE: usize = 4;

/// A file's contents, or what befell the file of that name.
pub(super) type Fetched<T> = Result<T, (String, Accident)>;

pub(super) struct Downloads<'a> {
    files: &'a dyn Files,
    /// It is shown every file that is asked for of a day in this folder.
    pub archive: Option<(&'a dyn Archive, Location)>,
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    in_a_row: u32,
    in_all: u32,
    /// The error that ended the asking.
    final_error: Option<String>,
}

impl<'a> Downloads<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            archive: None,
            failures: Mutex::default(),
        }
    }

    /// Gives `None` if there is no such file.
    pub async fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        let bytes = self.read_unless_given_up(file, limit).await?;
        if let Some((archive, folder)) = &self.archive
            && let Ok::<Day, _>(day) = file.parent().name().parse()
            && *file == folder.child(&format!("{day}/{}", file.name()))
            && bytes.as_ref().is_none_or(|bytes| bytes.len() <= limit)
        {
            archive.witness(day, &file.name(), bytes.as_deref());
        }
        Ok(bytes)
    }

    async fn read_unless_given_up(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        if file.path().is_some() {
            return self.files.read(file, limit).await;
        }
        if let Some(why) = self.why_given_up() {
            return Err(Error::Unavailable(why));
        }
        let read = self.files.read(file, limit).await;
        let mut failures = self.failures.lock().expect("no panic while it was held");
        match &read {
            Ok(_) => failures.in_a_row = 0,
            Err(error) => {
                failures.in_a_row += 1;
                failures.in_all += 1;
                if failures.in_a_row >= MAX_FAILURES_IN_A_ROW || failures.in_all >= MAX_FAILURES {
                    failures.final_error.get_or_insert(error.to_string());
                }
            }
        }
        read
    }

    pub fn why_given_up(&self) -> Option<String> {
        let failures = self.failures.lock().expect("no panic while it was held");
        let last = failures.final_error.as_ref()?;
        Some(format!(
            "the host is not asked again after {} failures, the last being {last}",
            failures.in_all
        ))
    }
}

/// Awaits downloads a few at a time, and keeps their order.
pub(super) async fn few_at_a_time<Download: Future>(
    downloads: Vec<Download>,
) -> Vec<Download::Output> {
    stream::iter(downloads).buffered(AT_ONCE).collect().await
}
