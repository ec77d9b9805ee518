use std::{
    fmt,
    io::ErrorKind,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::download::download;
use crate::{Error, Result, error::AtPath, json};

/// Where a record, an index or a public folder is: a path, an https URL, or http on loopback.
#[derive(Clone, PartialEq, Eq)]
pub struct Location(Place);

/// What a user names is free. What is found from there is fenced into its folder or its origin.
#[derive(Clone, PartialEq, Eq)]
enum Place {
    Disk {
        path: PathBuf,
        fence: Option<PathBuf>,
    },
    Web {
        url: Url,
        is_fenced: bool,
    },
}

impl Location {
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::Disk { path, .. } => Some(path),
            Place::Web { .. } => None,
        }
    }

    pub(crate) fn is_https(&self) -> bool {
        matches!(&self.0, Place::Web { url, .. } if url.scheme() == "https")
    }

    pub(crate) fn name(&self) -> String {
        match &self.0 {
            Place::Disk { path, .. } => path.file_name().unwrap_or_default().display().to_string(),
            Place::Web { url, .. } => url.path().rsplit('/').next().unwrap_or_default().to_owned(),
        }
    }

    pub(crate) fn decoded_name(&self) -> String {
        percent_decode_str(&self.name())
            .decode_utf8_lossy()
            .into_owned()
    }

    /// The part that says which file is wanted: a file's name, or a URL's path and query.
    pub(crate) fn request(&self) -> String {
        match &self.0 {
            Place::Disk { .. } => self.name(),
            Place::Web { url, .. } => {
                let request = &url[Position::BeforePath..Position::AfterQuery];
                percent_decode_str(request).decode_utf8_lossy().into_owned()
            }
        }
    }

    /// Whether this file's host also answers for a file that cannot exist, in which case what it
    /// gave for this one may be its page for missing files.
    pub(crate) fn host_answers_any_name(&self, deadline: Duration) -> bool {
        let nothing = self
            .parent()
            .child(&format!("{:032x}.json", fastrand::u128(..)));
        self.path().is_none() && nothing.read(0, deadline).is_ok_and(|found| found.is_some())
    }

    /// A file below this folder. `relative` is a name that we made, never text from an index.
    pub(crate) fn child(&self, relative: &str) -> Self {
        Self(match &self.0 {
            Place::Disk { path, .. } => Place::Disk {
                path: path.join(relative),
                fence: Some(path.clone()),
            },
            Place::Web { url, .. } => {
                let mut below = url.clone();
                below.set_path(&format!("{}/{relative}", url.path().trim_end_matches('/')));
                Place::Web {
                    url: below,
                    is_fenced: true,
                }
            }
        })
    }

    pub(crate) fn parent(&self) -> Self {
        match &self.0 {
            Place::Disk { path, .. } => crate::store::durable::parent(path).into(),
            Place::Web { url, .. } => {
                let mut above = url.clone();
                above.set_path(url.path().rsplit_once('/').map_or("", |(folder, _)| folder));
                Self(Place::Web {
                    url: above,
                    is_fenced: false,
                })
            }
        }
    }

    /// `None` if there is no such file. Reads just enough to tell that it is over `limit`.
    pub(crate) fn read(&self, limit: usize, deadline: Duration) -> Result<Option<Vec<u8>>> {
        match &self.0 {
            Place::Disk { path, fence } => match read_inside(path, fence.as_deref(), limit) {
                Err(Error::File { cause, .. }) if cause.kind() == ErrorKind::NotFound => Ok(None),
                read => read.map(Some),
            },
            Place::Web { url, is_fenced } => download(url, *is_fenced, limit, deadline)
                .map_err(|cause| Error::Unavailable(format!("{self}: {cause}"))),
        }
    }

    pub(crate) fn require(&self, limit: usize, deadline: Duration) -> Result<Vec<u8>> {
        self.read(limit, deadline)?
            .ok_or_else(|| Error::Input(format!("{self}: No such file")))
    }
}

fn read_inside(path: &Path, fence: Option<&Path>, limit: usize) -> Result<Vec<u8>> {
    if let Some(fence) = fence {
        for step in path.ancestors().take_while(|step| *step != fence) {
            // A link could lead out of the folder, and a pipe would never end.
            let found = step.symlink_metadata().at(path)?;
            let is_plain = if step == path {
                found.is_file()
            } else {
                found.is_dir()
            };
            ensure!(
                is_plain,
                Invalid,
                "{} is a link or a special file, so it is not read",
                step.display()
            );
        }
    }
    json::read_file(path, limit)
}

impl From<&Path> for Location {
    fn from(path: &Path) -> Self {
        Self(Place::Disk {
            path: path.to_owned(),
            fence: None,
        })
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !text.contains("://") {
            return Ok(Path::new(text).into());
        }
        match Url::parse(text) {
            Ok(url)
                if url.scheme() == "https"
                    || (url.scheme() == "http" && super::is_loopback(&url)) =>
            {
                Ok(Self(Place::Web {
                    url,
                    is_fenced: false,
                }))
            }
            _ => fail!(Input, "a URL must be https, or http on loopback"),
        }
    }
}

/// Without a URL's password or query.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Disk { path, .. } => path.display().fmt(f),
            Place::Web { url, .. } => {
                write!(f, "{}{}", url.origin().ascii_serialization(), url.path())
            }
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
