use super::{day::Day, id::RecordId};

/// What the user can change to get past an error, or past a check that could not be run.
///
/// The libraries name no flag or command, so each application says these in its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Use the deployment that the record, the index or the key belongs to.
    CheckDeployment,
    /// Give a document's proof, or use a deployment of the record's kind.
    CheckKind,
    /// Use a node and a deployment that are on the same cluster.
    CheckCluster,
    /// Name a node of the deployment's cluster.
    NameNode,
    /// Name a node of the chain that the payment was made on.
    NamePaymentNode,
    /// Name a funded wallet for the simulation.
    NameFeePayer,
    /// Name the index that lists the Tempo anchors.
    NameIndex,
    /// Name the day's memo, which the node cannot find.
    NameMemo,
    /// Sign the memo with a key that the deployment lists.
    NameMemoSigner,
    /// Give the observer who is to sign.
    NameObserver,
    /// Say where the day's inputs are.
    NameSources,
    /// Build a preview, which is all that an open day allows.
    Preview,
    /// Build the day again from another sequence number.
    Renumber {
        /// The number that is due, where the chain says which.
        first: Option<u64>,
    },
    /// Withhold this record, so that the rest can be published.
    Withhold(RecordId),
    /// Resume the anchoring of this day.
    Resume(Day),
    /// Start anchoring, since nothing is there to resume.
    Anchor,
    /// Have the public folder mended from the working folder.
    Mend,
    /// Restore this day's input, or else declare the day lost.
    GiveUp(Day),
    /// Deploy the program, or name one that is deployed.
    Deploy,
    /// Initialize the program, or start the sandbox.
    Initialize,
    /// Have the upgrade authority upgrade the program.
    Upgrade,
    /// Open the log.
    CreateLog,
    /// Offer the role to the key first.
    Propose,
}
