use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use observation_roots_core::primitives::{AtPath, Result};

/// Where checked rows wait for their numbers. They are all added before any is read.
pub(crate) enum Spool {
    /// A nameless file in the working folder, so that a day need not fit in memory.
    Disk {
        file: BufWriter<File>,
        folder: PathBuf,
        length: u64,
    },
    Memory(Vec<u8>),
}

impl Spool {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Ok(Self::Disk {
            file: BufWriter::new(tempfile::tempfile_in(folder).at(folder)?),
            folder: folder.to_owned(),
            length: 0,
        })
    }

    /// Returns where the bytes are.
    pub fn add(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        let end = match self {
            Self::Disk {
                file,
                folder,
                length,
            } => {
                file.write_all(bytes).at(folder)?;
                *length += bytes.len() as u64;
                *length
            }
            Self::Memory(all) => {
                all.extend_from_slice(bytes);
                all.len() as u64
            }
        };
        Ok(end - bytes.len() as u64..end)
    }

    pub fn read(&mut self, place: &Range<u64>) -> Result<Vec<u8>> {
        match self {
            Self::Disk { file, folder, .. } => read_range(file, place).at(folder),
            Self::Memory(all) => Ok(all[place.start as usize..place.end as usize].to_vec()),
        }
    }
}

fn read_range(file: &mut BufWriter<File>, place: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (place.end - place.start) as usize];
    // Seeking also writes out what is still buffered.
    file.seek(SeekFrom::Start(place.start))?;
    file.get_mut().read_exact(&mut bytes)?;
    Ok(bytes)
}
