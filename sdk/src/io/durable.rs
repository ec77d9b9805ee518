//! Changes to files that a crash leaves either whole or undone.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Error, Result, parent_folder},
};
use tempfile::TempPath;

use super::disk::create_private_file;

const LOCK_FILE: &str = ".lock";

/// Replaces a file, and returns once the new one is on disk.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes)?;
    sync_folder(parent_folder(path))
}

/// Writes as `write` does, but a file that is right already keeps its time of change.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    match fs::read(path) {
        Ok(present) if present == bytes => Ok(()),
        _ => write(path, bytes),
    }
}

/// Writes as `write_if_changed` does, unless the file would be over the `limit` that it is read with.
pub(crate) fn write_within(path: &Path, bytes: &[u8], limit: usize) -> Result<()> {
    ensure!(
        bytes.len() <= limit,
        Input,
        "{} is left as it was, because it would be over its limit of {} MB",
        path.display(),
        limit / 1_000_000
    );
    write_if_changed(path, bytes)
}

/// Replaces a file of the user's, which may hold a node's key and so keeps its permissions.
pub(crate) fn write_keeping_mode(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = &path.canonicalize().at(path)?;
    let permissions = path.metadata().at(path)?.permissions();
    let partial = partial(path);
    File::create(&partial)
        .and_then(|file| file.set_permissions(permissions))
        .at(path)?;
    write(path, bytes)
}

/// Writes as `write` does, into a file that is its owner's alone.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = partial(path);
    fs::remove_file(&partial).ok();
    // If this fails, so does the write, which names the file that was asked for.
    create_private_file(&partial).ok();
    write(path, bytes)
}

/// Replaces one of many files in a folder. The caller ends with `sync_folder`.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    put(path, bytes, |partial| fs::rename(partial, path))
}

/// Writes as `write` does, but fails if the file exists.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    put(path, bytes, |partial| {
        Ok(TempPath::try_from_path(partial)?.persist_noclobber(path)?)
    })?;
    sync_folder(parent_folder(path))
}

fn put(path: &Path, bytes: &[u8], name: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    // The name is fixed, so that the next run overwrites what a killed one left.
    let partial = partial(path);
    let written = File::create(&partial).and_then(|mut file| {
        file.write_all(bytes)?;
        interruption()?;
        file.sync_all()?;
        name(&partial)
    });
    if written.is_err() {
        fs::remove_file(&partial).ok();
    }
    written.at(path)
}

/// Adds whole lines to a file that is its owner's alone, and returns once they are on disk.
pub(crate) fn append_lines(path: &Path, lines: &[u8]) -> Result<()> {
    let append = || {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(path)?;
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        // A line that a crash has cut short must not swallow the next.
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        interruption()?;
        file.write_all(lines)?;
        file.sync_all()
    };
    append().at(path)?;
    sync_folder(parent_folder(path))
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    interruption()
        .and_then(|()| fs::rename(from, to))
        .at(from)?;
    sync_folder(parent_folder(to))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    interruption().and_then(|()| fs::remove_file(path)).at(path)
}

pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    interruption().at(folder)?;
    // Only Unix lets a folder be opened for this.
    if cfg!(unix) {
        File::open(folder)
            .and_then(|opened| opened.sync_all())
            .at(folder)?;
    }
    Ok(())
}

/// Where a file or a folder is put together before it takes its name.
pub(crate) fn partial(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.partial"))
}

pub(crate) fn is_partial(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(".partial")
}

/// A folder's lock, which the system also releases when its process dies.
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread is starting a process, which shares the file.
        self.0.unlock().ok();
    }
}

pub(crate) fn lock(folder: &Path) -> Result<Lock> {
    let file = lock_file(folder)?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => Err(Error::Locked(folder.to_owned())),
        Err(TryLockError::Error(cause)) => Err(cause).at(folder),
    }
}

/// Repeats `attempt` while it finds a folder locked, until `deadline`.
#[cfg(feature = "sandbox")]
pub(crate) fn when_unlocked<T>(
    deadline: std::time::Duration,
    attempt: impl Fn() -> Result<T>,
) -> Result<T> {
    let started = std::time::Instant::now();
    loop {
        match attempt() {
            Err(Error::Locked(_)) if started.elapsed() < deadline => {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            settled => return settled,
        }
    }
}

fn lock_file(folder: &Path) -> Result<File> {
    let mut options = File::options();
    options
        .create(true)
        .append(true)
        .open(folder.join(LOCK_FILE))
        .at(folder)
}

#[cfg(test)]
thread_local! {
    /// What the tests have put in the way of this thread's next write.
    pub(crate) static INTERRUPTION: std::cell::Cell<fn() -> io::Result<()>> = const { std::cell::Cell::new(|| Ok(())) };
}

/// This is where the tests fill the disk or end the process.
fn interruption() -> io::Result<()> {
    #[cfg(test)]
    INTERRUPTION.get()()?;
    Ok(())
}
