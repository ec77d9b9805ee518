use std::path::PathBuf;

use observation_roots_core::{host::Reporter, primitives::RecordId};

/// What to publish, and where its parts are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// A file of seller keys, for records whose input had none.
    pub sellers: Option<PathBuf>,
    /// Where the lists of digests go, if not into the public folder.
    pub digests_dir: Option<PathBuf>,
    /// Where the days' inputs are, if not where they were at the build.
    pub sources_dir: Option<PathBuf>,
    /// The file of decisions, if it is not the working folder's name with `.decisions.jsonl` added.
    pub decisions: Option<PathBuf>,
    /// Records to keep private whatever their verdict. The file of decisions remembers them.
    pub withhold: Vec<RecordId>,
    /// Records that were withheld by name, and are to follow the usual rules again.
    pub release: Vec<RecordId>,
    /// Restores what is missing or altered in the public folder, instead of refusing it.
    pub mend: bool,
    /// Gives each day a listing of its own, even while the index is small.
    pub listings: bool,
    /// Where to say how far the run is.
    pub reporter: Reporter,
}
