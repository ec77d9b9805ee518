use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use super::{
    day::Day,
    hash::EthAddress,
    kind::Kind,
    quantity::Sol,
    remedy::Remedy,
    solana::{Hash, Pubkey},
    status::Status,
};

/// A result whose error is ours.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. No message holds a key, or more of an RPC URL than its host.
///
/// The variants with fields are those that a caller may act on. [`Error::status`] sorts all of them
/// into four kinds, and [`Error::remedy`] says what a user can change.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input cannot be read, or the call makes no sense.
    #[error("{0}")]
    Input(String),
    /// A record is proven wrong.
    #[error("{0}")]
    Invalid(String),
    /// The chain and our files contradict each other. Nothing was changed.
    #[error("{0}")]
    Conflict(String),
    /// A node or a host gave no usable answer. A later try may do better.
    #[error("{0}")]
    Unavailable(String),
    /// A transaction may hold a payment, in a shape that does not show whose it is.
    #[error("the transaction cannot be tied to this purchase: {cause}")]
    Untied {
        /// What hides the payment.
        cause: String,
    },

    /// The cluster would not run a transaction, so it was not signed.
    #[error("the transaction was refused in simulation: {0}")]
    Refused(String),

    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or its folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A record, a proof or an index is not where it was said to be.
    #[error("{location}: No such file")]
    NotFound {
        /// The path, or the URL without its password and query.
        location: String,
    },
    /// Another process is working in this folder.
    #[error("{} is in use by another process; try again when that has ended", .0.display())]
    Locked(PathBuf),

    /// No node was given for a chain that has to be asked.
    #[error("no node is known for {}", network.as_deref().unwrap_or("the deployment's cluster"))]
    NoNode {
        /// The CAIP-2 id of a payment's chain, or `None` for the deployment's cluster.
        network: Option<String>,
    },
    /// A node will not serve this client, which no wait mends.
    #[error("{cause}")]
    AccessDenied {
        /// The call, the node and the node's own reason.
        cause: String,
    },
    /// The node is not on the deployment's cluster.
    #[error(
        "wrong cluster: the node's genesis hash is {found}, and the deployment's is {expected}"
    )]
    WrongCluster {
        /// The deployment's genesis hash.
        expected: Hash,
        /// The node's genesis hash.
        found: Hash,
    },
    /// A proof, an index, a memo or a day belongs to another cluster, program, log or publisher.
    #[error("{cause}")]
    OtherDeployment {
        /// What differs.
        cause: String,
    },
    /// A record was given to a deployment of documents, or a document to one of records.
    #[error("{cause}")]
    OtherKind {
        /// What the deployment holds.
        expected: Kind,
        /// What was given.
        cause: String,
    },
    /// The deployment does not list this key. That proves nothing against the record.
    #[error("{address} is not an observer of deployment {deployment}")]
    UnknownObserver {
        /// The key that signed, or that is to sign.
        address: EthAddress,
        /// The deployment's name.
        deployment: String,
    },

    /// The day cannot be signed until it is over.
    #[error("{day} has not ended in UTC")]
    DayStillOpen {
        /// The day that was asked for.
        day: Day,
    },
    /// The working folder holds the day, and a day is built only once.
    #[error("{day} is already built")]
    AlreadyBuilt {
        /// The day that was asked for.
        day: Day,
    },
    /// Several rows of an input are refused. One alone is [`Error::Input`].
    #[error("{count} rows are refused:\n{}", reasons.join("\n"))]
    BadRows {
        /// How many there are.
        count: usize,
        /// For each of the first 10,000, its file, its line and what is wrong with it.
        reasons: Vec<String>,
    },
    /// A purchase has no transaction of its own, so no record can name its payment. A build sets such
    /// a row aside.
    #[error("the purchase has no transaction of its own: {cause}")]
    NoTransaction {
        /// Why it has none.
        cause: String,
    },
    /// An observer's signer failed, or gave a signature or a salt that cannot be used.
    #[error("the observer's signer failed: {cause}")]
    Signer {
        /// The signer's own error, or what was wrong with its answer.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },

    /// A wallet cannot pay for the next transaction.
    #[error("{payer} holds {} and needs {}; fund it and run again", Sol(*balance), Sol(*needed))]
    Funds {
        /// The wallet.
        payer: Pubkey,
        /// What it holds, in lamports.
        balance: u64,
        /// What it must hold, in lamports.
        needed: u64,
    },
    /// Any other error that a user can get past, whose status is that of its cause.
    #[error("{cause}")]
    Mendable {
        /// What went wrong.
        cause: Box<Error>,
        /// What the user can change.
        remedy: Remedy,
    },
    /// A day is on chain, and what is left of it does not give its root.
    #[error("{day} is anchored and cannot be rebuilt: {cause}")]
    DayLost {
        /// The day.
        day: Day,
        /// What is missing.
        cause: String,
    },
}

impl Error {
    /// How a command that ends with this error has ended.
    pub fn status(&self) -> Status {
        match self {
            Self::Invalid(_) => Status::Invalid,
            Self::Mendable { cause, .. } => cause.status(),
            Self::Conflict(_) | Self::DayLost { .. } => Status::Conflict,
            Self::Unavailable(_) | Self::Untied { .. } | Self::AccessDenied { .. } => {
                Status::Unknown
            }
            _ => Status::Error,
        }
    }

    /// What the user can change, where the message does not say so itself.
    pub fn remedy(&self) -> Option<Remedy> {
        Some(match *self {
            Self::Mendable { remedy, .. } => remedy,
            Self::NoNode { network: None } => Remedy::NameNode,
            Self::NoNode { network: Some(_) } => Remedy::NamePaymentNode,
            Self::WrongCluster { .. } => Remedy::CheckCluster,
            Self::OtherDeployment { .. } | Self::UnknownObserver { .. } => Remedy::CheckDeployment,
            Self::OtherKind { .. } => Remedy::CheckKind,
            Self::DayStillOpen { .. } => Remedy::Preview,
            Self::DayLost { day, .. } => Remedy::GiveUp(day),
            _ => return None,
        })
    }

    /// Says what the user can change to get past it.
    #[doc(hidden)]
    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self::Mendable {
            cause: self.into(),
            remedy,
        }
    }

    /// Blames the input for what would be a fault in a published record.
    #[doc(hidden)]
    pub fn into_input(self) -> Self {
        match self {
            Self::Invalid(cause) => Self::Input(cause),
            other => other,
        }
    }

    /// Names the file or row that a fault was found in.
    #[doc(hidden)]
    pub fn within(mut self, place: impl Display) -> Self {
        if let Self::Input(cause)
        | Self::Invalid(cause)
        | Self::Conflict(cause)
        | Self::OtherDeployment { cause }
        | Self::OtherKind { cause, .. } = &mut self
        {
            *cause = format!("{place}: {cause}");
        }
        self
    }
}

/// Names the path that an error is about.
#[doc(hidden)]
pub trait AtPath<T> {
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
