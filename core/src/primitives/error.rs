use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use super::{
    day::Day,
    hash::EthAddress,
    id::RecordId,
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
    /// A folder that was named as a sandbox holds none.
    #[error("there is no sandbox in {}", folder.display())]
    NoSandbox {
        /// The folder that was named.
        folder: PathBuf,
    },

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
    /// The program has no posting key yet.
    #[error("program {program} is not initialized on this cluster")]
    NotInitialized {
        /// The program's address.
        program: Pubkey,
    },
    /// The deployed program is a build from before retractions.
    #[error("the program at {program} is a build without retractions")]
    NoRetractions {
        /// The program's address.
        program: Pubkey,
    },
    /// The deployed program is a build whose `verify` passes a retracted record.
    #[error(
        "the program at {program} is a build that still passes retracted records, until it is upgraded"
    )]
    PassesRetracted {
        /// The program's address.
        program: Pubkey,
    },
    /// No log has been opened at this address.
    #[error("there is no log at {address} on this cluster")]
    NoLog {
        /// The address that was named.
        address: Pubkey,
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
    /// The rows are not signed, and no observer was given to sign them.
    #[error("observations must be signed by an observer")]
    NoObserver,
    /// An observer's signer failed, or gave a signature or a salt that cannot be used.
    #[error("the observer's signer failed: {cause}")]
    Signer {
        /// The signer's own error, or what was wrong with its answer.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A day's inputs must be hashed again, and it is not known where they are.
    #[error("{} names input files", listing.display())]
    SourcesUnknown {
        /// The file that lists them.
        listing: PathBuf,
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
    /// The key that is to sign the memo is not one whose memos count.
    #[error("{key} is not a memo signer of this deployment")]
    NotMemoSigner {
        /// The key that was given.
        key: Pubkey,
    },
    /// A key tried to take up a role that it has not been offered.
    #[error("{key} has not been proposed as the {role}")]
    NotProposed {
        /// The key that signed.
        key: Pubkey,
        /// The role's name.
        role: String,
    },
    /// A day's sequence numbers clash with those on chain, or do not follow on from them.
    #[error("{cause}; restore the working folder, or delete this day and build it again")]
    SequenceBreak {
        /// The number that the day must start at, where the chain says which.
        due: Option<u64>,
        /// The numbers on each side.
        cause: String,
    },
    /// The day may have a memo that the node cannot show, so no other is sent.
    #[error("{cause}; use a node with full history")]
    MemoInDoubt {
        /// What the node could not show.
        cause: String,
        /// Whether naming the memo would settle it, as when only the search has failed.
        can_be_named: bool,
    },
    /// A day that another tool built has had nothing sent for it.
    #[error("nothing to resume: there is no journal and no memo")]
    NothingToResume,
    /// The day's memo has landed, and some of its records do not say so yet.
    #[error("not every record of {day} names the journal's memo")]
    Unmarked {
        /// The day whose anchoring was interrupted.
        day: Day,
    },
    /// The public folder does not hold what its index says, and the working folder may.
    #[error(transparent)]
    PublicDamage(Box<Error>),
    /// A day is on chain, and what is left of it does not give its root.
    #[error("{day} is anchored and cannot be rebuilt: {cause}")]
    DayLost {
        /// The day.
        day: Day,
        /// What is missing.
        cause: String,
    },
    /// An anchored record holds what must not become public.
    #[error("nothing was published, because of {id}: {cause}")]
    Secret {
        /// The record.
        id: RecordId,
        /// The kind of secret, which is never quoted.
        cause: String,
    },
}

impl Error {
    /// How a command that ends with this error has ended.
    pub fn status(&self) -> Status {
        match self {
            Self::Invalid(_) => Status::Invalid,
            Self::PublicDamage(damage) => damage.status(),
            Self::Conflict(_)
            | Self::SequenceBreak { .. }
            | Self::Unmarked { .. }
            | Self::DayLost { .. } => Status::Conflict,
            Self::Unavailable(_)
            | Self::Untied { .. }
            | Self::AccessDenied { .. }
            | Self::MemoInDoubt { .. } => Status::Unknown,
            _ => Status::Error,
        }
    }

    /// What the user can change, where the message does not say so itself.
    pub fn remedy(&self) -> Option<Remedy> {
        Some(match *self {
            Self::NoSandbox { .. } | Self::NotInitialized { .. } => Remedy::Initialize,
            Self::NoNode { network: None } => Remedy::NameNode,
            Self::NoNode { network: Some(_) } => Remedy::NamePaymentNode,
            Self::WrongCluster { .. } => Remedy::CheckCluster,
            Self::OtherDeployment { .. } | Self::UnknownObserver { .. } => Remedy::CheckDeployment,
            Self::OtherKind { .. } => Remedy::CheckKind,
            Self::NoRetractions { .. } | Self::PassesRetracted { .. } => Remedy::Upgrade,
            Self::NoLog { .. } => Remedy::CreateLog,
            Self::DayStillOpen { .. } => Remedy::Preview,
            Self::NoObserver => Remedy::NameObserver,
            Self::SourcesUnknown { .. } => Remedy::NameSources,
            Self::NotMemoSigner { .. } => Remedy::NameMemoSigner,
            Self::NotProposed { .. } => Remedy::Propose,
            Self::SequenceBreak { due, .. } => Remedy::Renumber { first: due },
            Self::MemoInDoubt {
                can_be_named: true, ..
            } => Remedy::NameMemo,
            Self::NothingToResume => Remedy::Anchor,
            Self::PublicDamage(_) => Remedy::Mend,
            Self::DayLost { day, .. } => Remedy::GiveUp(day),
            Self::Unmarked { day } => Remedy::Resume(day),
            Self::Secret { id, .. } => Remedy::Withhold(id),
            _ => return None,
        })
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
