//! Follows the files that recorders write, and hands on each line once it is whole.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use observation_roots_core::advice::DAYS_OF_EVIDENCE;
use observation_roots_sdk::{Day, utc_today};

pub struct Recordings {
    folder: PathBuf,
    /// How many days before today the next reading goes back.
    days: i32,
    /// How far each file has been read.
    offsets: BTreeMap<PathBuf, u64>,
}

impl Recordings {
    /// A job speaks for all but the newest calls. Without one, the recordings are all that is known.
    pub fn new(folder: &Path, has_job: bool) -> Self {
        Self {
            folder: folder.to_owned(),
            days: if has_job { 1 } else { DAYS_OF_EVIDENCE },
            offsets: BTreeMap::new(),
        }
    }

    pub fn read_news(&mut self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        // A call that began before midnight ends in yesterday's file.
        let since = utc_today().offset(-std::mem::replace(&mut self.days, 1));
        let files = match fs::read_dir(&self.folder) {
            // The first purchase makes the folder.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            listed => listed?,
        };
        for file in files {
            let file = file?;
            let name = file.file_name();
            let name = name.to_str().filter(|name| name.ends_with(".jsonl"));
            let day = name.and_then(|name| name.get(..10)?.parse::<Day>().ok());
            if day.is_some() && day >= since {
                let offset = self.offsets.entry(file.path()).or_default();
                if file.metadata()?.len() > *offset {
                    read_on(&file.path(), offset, &mut take)?;
                }
            }
        }
        Ok(())
    }
}

fn read_on(path: &Path, offset: &mut u64, take: &mut impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::new(File::open(path)?);
    reader.seek(SeekFrom::Start(*offset))?;
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        take(&line);
        *offset += line.len() as u64;
        line.clear();
    }
    Ok(())
}
