//! Checks a built day whole, before it is anchored or published.

use observation_roots_core::{
    ensure, fail,
    host::{Reporter, Step},
    primitives::{Count, Digest, RecordId, Result, Signature, Summary},
    public::Item,
    tree::Tree,
};

use super::day::DayFolder;

/// A day whose every record has been checked.
pub(crate) struct Contents {
    pub summary: Summary,
    pub network: String,
    pub digests: Vec<Digest>,
    /// The memo that the records name, if any does.
    pub memo: Option<Signature>,
    pub all_marked: bool,
}

impl DayFolder {
    /// Checks every signature and proof, and rebuilds the root.
    pub fn check(&self, reporter: &Reporter) -> Result<Contents> {
        self.refuse_preview()?;
        let claim = self.claim()?;
        let is_packed = self.manifest()?.is_some();
        let summary = claim.summary();
        let examine = |item: Item| {
            let id = item.leaf.id();
            let digest = item.check(&summary)?;
            ensure!(
                id.day == self.day && summary.day == self.day,
                Invalid,
                "it belongs to another day"
            );
            let anchor = if is_packed {
                &claim
            } else {
                item.leaf.check_inclusion(digest)?
            };
            ensure!(
                is_packed || (anchor.summary() == summary && anchor.network == claim.network),
                Invalid,
                "its anchor block differs from that of the day's first record"
            );
            let Ok(memo) = anchor.tx.as_deref().map(str::parse).transpose() else {
                fail!(Invalid, "anchor.tx is not a transaction signature");
            };
            Ok((id, digest, memo))
        };
        let mut contents = Contents {
            summary,
            network: claim.network.clone(),
            digests: Vec::new(),
            memo: None,
            all_marked: true,
        };
        let count = summary.count as usize;
        reporter.count(Step::CheckRecords, 0, count);
        self.scan(examine, |(id, digest, memo)| {
            contents.add(id, digest, memo)?;
            reporter.count(Step::CheckRecords, contents.digests.len(), count);
            Ok(())
        })?;

        let found = contents.digests.len();
        let root =
            Tree::of(summary.kind(), summary.first(), &contents.digests).map(|tree| tree.root());
        ensure!(
            root == Some(summary.root) && found == summary.count as usize,
            Invalid,
            "{}: the root is of {}, and cannot be made from the {found} that the folder holds",
            self.path.display(),
            Count(summary.count, "record")
        );
        Ok(contents)
    }
}

impl Contents {
    fn add(&mut self, id: RecordId, digest: Digest, memo: Option<Signature>) -> Result<()> {
        let due = self
            .summary
            .first()
            .saturating_add(self.digests.len() as u64);
        ensure!(
            id.sequence == due,
            Invalid,
            "record number {due} is missing before it"
        );
        self.digests.push(digest);
        self.all_marked &= memo.is_some();
        if let Some(named) = memo {
            let first = *self.memo.get_or_insert(named);
            ensure!(
                first == named,
                Conflict,
                "it names memo {named}, and others name {first}"
            );
        }
        Ok(())
    }
}
