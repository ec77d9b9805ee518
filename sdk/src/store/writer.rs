//! Puts a day together out of sight, so that it appears whole or not at all.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufRead, BufReader, BufWriter, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::{DayFolder, durable, sources::Input};
use crate::{
    Day, Digest, Hash32, Record, Result, Summary, Tree, VerdictCode, error::AtPath, json,
    record::Anchor,
};

const PRIVATE: &str = "private.jsonl";
/// A record grows when it is marked as anchored, and must still be readable then.
const ROOM_FOR_MEMO: usize = 256;

/// What the publisher knows of a record and does not put in it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Private {
    pub sequence: u64,
    pub seller: Option<String>,
    pub salt: Option<Hash32>,
}

pub(crate) struct DayWriter {
    partial: DayFolder,
    destination: PathBuf,
    is_preview: bool,
    private: BufWriter<File>,
    records: Vec<Record>,
    digests: Vec<Digest>,
}

impl DayWriter {
    /// A preview goes under a name that no other command takes for a day.
    pub fn start(folder: &Path, day: Day, is_preview: bool) -> Result<Self> {
        let name = if is_preview {
            "preview".to_owned()
        } else {
            day.to_string()
        };
        let destination = folder.join(name);
        let path = durable::partial(&destination);
        remove_if_present(&path)?;
        fs::create_dir(&path).at(&path)?;
        let partial = DayFolder { day, path };
        let mut options = File::options();
        let private = options
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(partial.file(PRIVATE));
        Ok(Self {
            private: BufWriter::new(private.at(&partial.path)?),
            partial,
            destination,
            is_preview,
            records: Vec::new(),
            digests: Vec::new(),
        })
    }

    /// Takes the records in sequence order.
    pub fn push(&mut self, record: Record, digest: Digest, private: &Private) -> Result<()> {
        writeln!(self.private, "{}", json!(private)).at(&self.partial.path)?;
        self.records.push(record);
        self.digests.push(digest);
        Ok(())
    }

    pub fn finish(mut self, network: &str, input: &Input) -> Result<(Summary, PathBuf)> {
        let Some(tree) = Tree::new(self.digests.iter().copied()) else {
            fail!(Input, "there are no rows, and an empty day has no root");
        };
        let (first, count) = (&self.records[0], self.records.len() as u32);
        let range = [first.id.sequence, first.id.sequence + u64::from(count) - 1];
        let summary = Summary::new(
            self.partial.day,
            tree.root(),
            count,
            range,
            first.observer_address(),
        );
        for (index, record) in self.records.iter_mut().enumerate() {
            let proof = tree.proof(index).expect("every record is a leaf");
            record.anchor =
                (!self.is_preview).then(|| Anchor::pending(&summary, network, index as u64, proof));
            let bytes = record.to_bytes();
            ensure!(
                bytes.len() + ROOM_FOR_MEMO <= json::MAX_BYTES,
                Input,
                "{} would be over 1 MB",
                record.id
            );
            durable::replace(&self.partial.record_path(record.id), &bytes)?;
        }
        durable::replace(&self.partial.file("index.json"), &self.listing(&summary))?;
        (self
            .private
            .flush()
            .and_then(|()| self.private.get_ref().sync_all()))
        .at(&self.partial.path)?;
        self.partial.save_sources(input, self.is_preview)?;
        durable::sync_folder(&self.partial.path)?;
        if self.is_preview {
            remove_if_present(&self.destination)?;
        }
        durable::rename(&self.partial.path, &self.destination)?;
        Ok((summary, self.destination.clone()))
    }

    fn listing(&self, summary: &Summary) -> Vec<u8> {
        let mut counts = BTreeMap::<&str, BTreeMap<VerdictCode, u32>>::new();
        let mut entries = Vec::new();
        for record in &self.records {
            let (network, verdict) = (&record.payment.network, record.verdict.code);
            *counts
                .entry(network)
                .or_default()
                .entry(verdict)
                .or_default() += 1;
            entries.push(json!({
                "id": record.id, "network": network, "verdict": verdict, "resourceUrl": record.resource_url,
            }));
        }
        json::published(&json!({
            "day": summary.day, "root": summary.root, "count": summary.count,
            "countsByNetwork": counts, "records": entries,
        }))
    }
}

impl Drop for DayWriter {
    fn drop(&mut self) {
        // If this fails, or the process is killed first, the next build clears it.
        fs::remove_dir_all(&self.partial.path).ok();
    }
}

impl DayFolder {
    /// The seller keys that came with the input, by sequence number.
    pub fn sellers(&self) -> Result<BTreeMap<u64, String>> {
        let path = self.file(PRIVATE);
        let mut sellers = BTreeMap::new();
        if path.exists() {
            for line in BufReader::new(File::open(&path).at(&path)?).lines() {
                let private: Private = json::parse(line.at(&path)?.as_bytes())
                    .and_then(|value| json::typed(&value))
                    .at(&path)?;
                sellers.extend(private.seller.map(|seller| (private.sequence, seller)));
            }
        }
        Ok(sellers)
    }
}

fn remove_if_present(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).at(folder)?;
    }
    Ok(())
}
