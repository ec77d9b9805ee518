//! The index by day, held to itself and to the deployment.

use std::collections::{BTreeMap, BTreeSet};

use super::{findings::Findings, report::Issue};
use crate::{
    deployment::Deployment,
    primitives::{Count, Day, Error, EthAddress, RecordId, Result, Signature},
    public::{DayListing, DigestList, Index, ListedDay, ListedRecord},
    record::AnchorStatus,
};

pub(super) struct Listing<'a> {
    pub days: BTreeMap<Day, Listed<'a>>,
}

/// One day of the index, with its records.
pub(super) struct Listed<'a> {
    pub day: &'a ListedDay,
    pub records: BTreeMap<RecordId, &'a ListedRecord>,
}

impl<'a> Listing<'a> {
    pub fn new(index: &'a Index, findings: &mut Findings) -> Self {
        let mut days = BTreeMap::new();
        for day in &index.days {
            let [first, last] = day.sequence_range;
            if days.contains_key(&day.day) {
                findings.add(
                    Issue::IndexInvalid,
                    day.day,
                    "the index lists the day twice",
                );
            } else if day.in_root == 0
                || last.checked_sub(first) != Some(u64::from(day.in_root) - 1)
            {
                findings.add(
                    Issue::IndexInvalid,
                    day.day,
                    format_args!(
                        "the range {first}-{last} does not hold {}",
                        Count(day.in_root, "record")
                    ),
                );
            }
            days.entry(day.day).or_insert(Listed {
                day,
                records: BTreeMap::new(),
            });
        }
        for record in &index.records {
            let id = record.id;
            let Some(listed) = days.get_mut(&id.day) else {
                findings.add(
                    Issue::DayDropped,
                    id,
                    "the index lists the record and not its day",
                );
                continue;
            };
            listed.add(record, findings);
        }
        Self { days }
    }

    /// Auditing against the wrong deployment would accuse a publisher of everything.
    pub fn require_deployment(&self, deployment: &Deployment) -> Result<()> {
        let Some(first) = self.days.values().next().map(|listed| listed.day) else {
            return Ok(());
        };
        let is_ours = |listed: &Listed| {
            let account = deployment.target().day_address(listed.day.day).to_string();
            listed.day.summary().kind() == deployment.kind
                && listed.day.anchor.network == deployment.network()
                && listed
                    .day
                    .program_root
                    .iter()
                    .all(|named| named.account == account)
        };
        // One day that fits shows that it is the others which are wrong.
        let fits = |listed: &Listed| {
            is_ours(listed) && (listed.day.program_root.is_some() || listed.day.day == first.day)
        };
        if !self.days.values().any(fits) {
            deployment.require_network(&first.anchor.network)?;
            let name = &deployment.name;
            let cause =
                format!("the index is of another program, log or kind than deployment {name}");
            return Err(Error::OtherDeployment { cause });
        }
        Ok(())
    }
}

/// Checks the fields of a day's entry that need no chain.
pub(super) fn check_entry(listed: &ListedDay, deployment: &Deployment, findings: &mut Findings) {
    let network = deployment.network();
    let account = deployment.target().day_address(listed.day).to_string();
    let is_signature = |text: &String| text.parse::<Signature>().is_ok();
    let is_address = |text: &String| text.parse::<EthAddress>().is_ok();
    let memo = &listed.anchor;
    let root = listed.program_root.as_ref();
    let [first, last] = listed.sequence_range;
    let mut chunk_numbers = BTreeSet::new();
    #[rustfmt::skip]
        let rules = [
            ("anchor.network", memo.network == network, "the deployment's cluster"),
            ("anchor.status", memo.tx.is_some() == (memo.status == AnchorStatus::Anchored), "anchored exactly when there is a tx"),
            ("anchor.tx", memo.tx.iter().all(is_signature), "a transaction signature"),
            ("observerAddress", listed.observer_address.as_ref().map(is_address) == deployment.kind.is_signed().then_some(true), "an address for records, and absent for documents"),
            ("programRoot.network", root.is_none_or(|root| root.network == network), "the deployment's cluster"),
            ("programRoot.program", root.is_none_or(|root| root.program == deployment.program.to_string()), "the deployment's program"),
            ("programRoot.account", root.is_none_or(|root| root.account == account), "the day's account"),
            ("programRoot.tx", root.is_none_or(|root| is_signature(&root.tx)), "a transaction signature"),
            ("tempoAnchor.memo", listed.tempo_anchor.iter().all(|copy| copy.memo == listed.root), "the day's root"),
            ("each chunk's number", listed.chunks().iter().all(|chunk| chunk_numbers.insert(chunk.number)), "its own"),
            ("each chunk's sequenceRange", listed.chunks().iter().flat_map(|chunk| chunk.sequence_range).all(|end| (first..=last).contains(&end)), "within the day's"),
        ];
    for (field, _, expected) in rules.into_iter().filter(|(_, holds, _)| !holds) {
        findings.add(
            Issue::IndexInvalid,
            listed.day,
            format_args!("{field} must be {expected}"),
        );
    }
}

impl<'a> Listed<'a> {
    /// A day as its own listing has it.
    pub fn of(listing: &'a DayListing, findings: &mut Findings) -> Self {
        let mut listed = Self {
            day: &listing.day,
            records: BTreeMap::new(),
        };
        for record in &listing.records {
            listed.add(record, findings);
        }
        listed
    }

    fn add(&mut self, record: &'a ListedRecord, findings: &mut Findings) {
        let id = record.id;
        if self.day.packed.is_some() {
            let detail = "the index lists it singly, and its day is packed";
            return findings.add(Issue::IndexInvalid, id, detail);
        }
        if self.records.contains_key(&id) {
            findings.add(Issue::RecordDoubled, id, "the index lists it twice");
        } else if record.file != id.public_file() {
            findings.add(
                Issue::IndexInvalid,
                id,
                format_args!("its file is given as {:?}, which is not read", record.file),
            );
        }
        self.records.entry(id).or_insert(record);
    }

    /// How many records the index lists, singly or in chunks, or says that the day's own listing
    /// does.
    pub fn count(&self) -> usize {
        if self.day.listing.is_some() {
            return self.day.published as usize;
        }
        self.records.len()
            + self
                .day
                .chunks()
                .iter()
                .map(|chunk| chunk.count as usize)
                .sum::<usize>()
    }

    /// Every file that the day's folder may hold.
    pub fn files(&self) -> BTreeSet<String> {
        let documents = self
            .records
            .values()
            .filter_map(|listed| listed.document.clone());
        let records = self.records.keys().map(|id| id.public_file());
        let chunks = self
            .day
            .chunks()
            .iter()
            .map(|chunk| chunk.file(self.day.day));
        records
            .chain(documents)
            .chain(chunks)
            .chain([
                DigestList::file(self.day.day),
                DayListing::file(self.day.day),
            ])
            .collect()
    }
}
