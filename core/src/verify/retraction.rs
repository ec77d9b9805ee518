//! The `retraction` check: the publisher has not taken the record back.

use super::{
    report::{Check, CheckName, failed, passed, skipped},
    session::Session,
};
use crate::{
    deployment::Retraction,
    leaf::Leaf,
    primitives::{Digest, Location, RecordId, Result},
    public::{Index, RetractionFile},
};

const NOT_LOOKED_FOR: &str = "none was looked for";

impl Session<'_> {
    /// `origin` is where the record was read from.
    pub(super) async fn check_retraction(
        &self,
        leaf: &Leaf,
        digest: Digest,
        origin: Option<&Location>,
    ) -> (Check, Option<Retraction>) {
        let mut found = None;
        let run = async {
            if self.options.offline {
                if let Some(origin) = origin {
                    self.require_no_retraction_file(&origin.parent(), leaf.id())
                        .await?;
                }
                return skipped(format_args!("offline, so {NOT_LOOKED_FOR}"));
            }
            let Some(retraction) = self.read_retraction(leaf, digest).await? else {
                return match self.lacks_retractions().await {
                    true => skipped(format_args!(
                        "the program has no retractions, so {NOT_LOOKED_FOR}"
                    )),
                    false => passed("the publisher has not retracted it"),
                };
            };
            let beside =
                origin.map(|record| record.parent().child(&retraction.id.retraction_name()));
            let retraction = found.insert(self.with_reason(retraction, beside).await);
            failed(format_args!("it {}", retraction.describe()))
        };
        (self.check(CheckName::Retraction, run).await, found)
    }

    /// A file proves no retraction, and without the chain nothing rules it out either.
    pub(crate) async fn require_no_retraction_file(
        &self,
        day_folder: &Location,
        id: RecordId,
    ) -> Result<()> {
        let file = day_folder.child(&id.retraction_name());
        let Some(stated) = RetractionFile::load(&file, self.files).await else {
            return Ok(());
        };
        fail!(
            Input,
            "{}; only the chain can confirm that",
            stated.describe()
        )
    }

    /// Every retraction whose digest is `wanted`, as all the nodes have it.
    pub(crate) async fn retractions(
        &self,
        wanted: impl Fn(&Digest) -> bool,
    ) -> Result<Vec<Retraction>> {
        self.ask_all(|node| node.retractions(&wanted), Vec::clone)
            .await
    }

    /// One node is enough, since this decides only what is said of a retraction that is not there.
    pub(crate) async fn lacks_retractions(&self) -> bool {
        self.nodes[0].lacks_retractions(None).await
    }

    /// Looks for the reason in `file`, in the retraction's memo, and in the public folders that the
    /// user and the deployment name. Its hash is on chain, so it may come from anywhere.
    pub(crate) async fn with_reason(
        &self,
        mut retraction: Retraction,
        file: Option<Location>,
    ) -> Retraction {
        if let Some(file) = &file {
            retraction.reason = self.reason_in(file, &retraction).await;
        }
        for node in &self.nodes {
            if retraction.reason.is_none() {
                retraction.reason = node.reason_in_memo(&retraction).await;
            }
        }
        let of_deployment = self
            .deployment
            .index
            .as_ref()
            .and_then(|url| url.parse().ok());
        let of_deployment = of_deployment.filter(Location::is_https);
        for index in [
            &self.options.reasons_in,
            &self.options.index,
            &of_deployment,
        ]
        .into_iter()
        .flatten()
        {
            if retraction.reason.is_none() {
                let file = Index::locate(index)
                    .0
                    .child(&retraction.id.retraction_file());
                retraction.reason = self.reason_in(&file, &retraction).await;
            }
        }
        retraction
    }

    async fn read_retraction(&self, leaf: &Leaf, digest: Digest) -> Result<Option<Retraction>> {
        self.deployment.require_target_of(leaf)?;
        if let Some(anchor) = leaf.anchor() {
            self.deployment.require_network(&anchor.network)?;
        }
        self.ask_all(|node| node.retraction(digest, 0), Option::clone)
            .await
    }

    async fn reason_in(&self, file: &Location, retraction: &Retraction) -> Option<String> {
        RetractionFile::load(file, self.files)
            .await?
            .reason_of(retraction)
    }
}
