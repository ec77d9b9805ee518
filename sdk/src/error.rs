use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{Hash, Pubkey, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. No message holds a key, or more of an RPC URL than its host.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// Unreadable input or bad usage.
    #[error("{0}")]
    Input(String),
    #[error(
        "wrong cluster: the node's genesis hash is {found}, and the deployment's is {expected}; \
         check --url and --deployment"
    )]
    WrongCluster { expected: Hash, found: Hash },
    #[error("{} is in use by another process; try again when that has ended", .0.display())]
    Locked(PathBuf),
    #[error("{payer} holds {balance} lamports and needs {needed}; fund it and run again")]
    Funds {
        payer: Pubkey,
        balance: u64,
        needed: u64,
    },
    /// The cluster would not run a transaction, so it was not signed.
    #[error("the transaction was refused in simulation: {0}")]
    Refused(String),
    /// A record is proven wrong.
    #[error("{0}")]
    Invalid(String),
    /// The chain and our files contradict each other. Nothing was changed.
    #[error("{0}")]
    Conflict(String),
    /// A node gave no usable answer.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    pub fn status(&self) -> Status {
        match self {
            Self::Invalid(_) => Status::Invalid,
            Self::Conflict(_) => Status::Conflict,
            Self::Unavailable(_) => Status::Unknown,
            _ => Status::Error,
        }
    }

    pub(crate) fn into_input(self) -> Self {
        match self {
            Self::Invalid(cause) => Self::Input(cause),
            other => other,
        }
    }

    /// Names the file or row that a fault was found in.
    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{place}: {cause}")),
            Self::Invalid(cause) => Self::Invalid(format!("{place}: {cause}")),
            Self::Conflict(cause) => Self::Conflict(format!("{place}: {cause}")),
            other => other,
        }
    }
}

pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File {
            path: path.to_owned(),
            cause,
        })
    }
}

impl<T> AtPath<T> for Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.within(path.display()))
    }
}
