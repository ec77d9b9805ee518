use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::{
    endpoint::is_loopback,
    error::{Error, Result},
};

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
    /// The path, if this is on disk.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::Disk { path, .. } => Some(path),
            Place::Web { .. } => None,
        }
    }

    /// The whole URL, if this is on the web. It may hold a credential, so never print it.
    pub fn url(&self) -> Option<&Url> {
        match &self.0 {
            Place::Web { url, .. } => Some(url),
            Place::Disk { .. } => None,
        }
    }

    /// The folder on disk that a read must not leave, as it would by following a link.
    pub fn fence(&self) -> Option<&Path> {
        match &self.0 {
            Place::Disk { fence, .. } => fence.as_deref(),
            Place::Web { .. } => None,
        }
    }

    /// Whether a download must refuse a redirect to another origin.
    pub fn stays_on_origin(&self) -> bool {
        matches!(
            self.0,
            Place::Web {
                is_fenced: true,
                ..
            }
        )
    }

    /// A URL that a record has chosen, and so one that must not lead to another origin.
    pub(crate) fn fenced(url: Url) -> Self {
        Self(Place::Web {
            url,
            is_fenced: true,
        })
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

    /// A file below this folder. `relative` is a name that we made, never text from an index.
    #[doc(hidden)]
    pub fn child(&self, relative: &str) -> Self {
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
            Place::Disk { path, .. } => parent_folder(path).into(),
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
}

/// The folder that holds `path`, which is `.` for a bare name.
#[doc(hidden)]
pub fn parent_folder(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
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
            Ok(url) if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) => {
                Ok(Self(Place::Web {
                    url,
                    is_fenced: false,
                }))
            }
            _ => fail!(Input, "a URL must be https, or http on loopback"),
        }
    }
}

/// A URL is shown without its password or query.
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
