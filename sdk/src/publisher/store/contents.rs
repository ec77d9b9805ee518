//! Checks a built day whole before it is anchored or published, and marks it once it is anchored.

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    host::{Reporter, Step},
    leaf::Leaf,
    primitives::{Count, Digest, RecordId, Result, Signature, Summary, iso_time},
    public::{DigestList, Item},
    record::AnchorStatus,
    tree::Tree,
};

use super::day::DayFolder;
use crate::io::{durable, sha256_of_file};

/// A day whose every record has been checked.
pub(crate) struct Contents {
    pub summary: Summary,
    pub network: String,
    /// They are left on disk if the day has a stamp.
    digests: Vec<Digest>,
    pub is_stamped: bool,
    /// The memo that the records name, if any does.
    pub memo: Option<Signature>,
    pub all_marked: bool,
}

impl DayFolder {
    /// Checks the day by its stamp or, failing that, in full.
    pub fn check(&self, reporter: &Reporter) -> Result<Contents> {
        self.refuse_preview()?;
        let Some(stamp) = self.valid_stamp() else {
            return self.check_in_full(reporter);
        };
        let memo = match self.manifest()? {
            Some(_) => self.settled_memo()?,
            None => stamp.memo,
        };
        Ok(Contents {
            summary: stamp.summary,
            network: self.claim()?.network,
            digests: Vec::new(),
            is_stamped: true,
            memo,
            all_marked: memo.is_some(),
        })
    }

    /// Stamps a day that has just been checked in full, so that the next check is quick.
    pub fn stamp_if_new(&self, contents: &Contents) -> Result<()> {
        let is_half_marked = contents.memo.is_some() && !contents.all_marked;
        if contents.is_stamped || is_half_marked {
            return Ok(());
        }
        let list = DigestList::new(&contents.summary, contents.digests.clone());
        durable::write_if_changed(&self.file(DigestList::FILE_NAME), &list.to_bytes())?;
        self.write_stamp(contents.summary, contents.memo, &[])
    }

    /// The digests of the day that `contents` came from.
    pub fn digests(&self, contents: Contents) -> Result<Vec<Digest>> {
        match contents.is_stamped {
            true => self.kept_digests(&contents.summary),
            false => Ok(contents.digests),
        }
    }

    /// Writes the memo into every record that has a file. It can be interrupted and repeated.
    /// A packed day's records take theirs from the journal.
    pub fn mark(&self, memo: Signature, time: Timestamp, reporter: &Reporter) -> Result<()> {
        let ids = self.ids()?;
        let unmarked = ids
            .first()
            .and_then(|_| self.valid_stamp())
            .filter(|stamp| stamp.memo.is_none());
        for (done, &id) in ids.iter().enumerate() {
            reporter.count(Step::MarkRecords, done, ids.len());
            let mut leaf = self.item(id)?.leaf;
            if let Some(anchor) = leaf.anchor_mut()
                && anchor.status == AnchorStatus::Pending
            {
                anchor.mark(memo.to_string(), Some(iso_time(time)));
                durable::replace(&self.record_path(id), &leaf.to_bytes())?;
            }
        }
        reporter.count(Step::MarkRecords, ids.len(), ids.len());
        durable::sync_folder(&self.path)?;
        match unmarked {
            Some(stamp) => self.write_stamp(stamp.summary, Some(memo), &[]),
            None => Ok(()),
        }
    }

    /// Checks every signature and proof, and rebuilds the root.
    fn check_in_full(&self, reporter: &Reporter) -> Result<Contents> {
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
            self.check_attachment(&item.leaf)?;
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
            is_stamped: false,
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

    fn check_attachment(&self, leaf: &Leaf) -> Result<()> {
        let Some(due) = leaf.file_sha256() else {
            return Ok(());
        };
        let path = self.file(&leaf.id().attachment_name());
        ensure!(
            !path.exists() || sha256_of_file(&path)? == due,
            Invalid,
            "the file beside it is not the one that it names"
        );
        Ok(())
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
