//! Takes one day from its input to its folder.

use std::{collections::BTreeMap, io::Write, path::Path};

use jiff::Timestamp;
use observation_roots_core::{
    deployment::Deployment,
    ensure, json,
    primitives::{AtPath, Count, Day, Error, EthAddress, Pubkey, Result, Summary},
    record::claims::PaymentId,
};

use super::{
    history::History,
    observer::Signatory,
    options::{BuildOptions, Built},
    row::RowReader,
    spool::Spool,
    stage::{Imprint, Numbered, Stage, checked_first_sequence},
};
use crate::{
    io::create_private_file,
    publisher::{
        input::{Input, Place, RawRow},
        secrets::OwnKeys,
        store::{DayFolder, DayWriter, HashedInput, Layout, LeftOutRow, Origin},
    },
};

const MAX_NAMED_ROWS: usize = 10_000;

/// What is known around a build. The job knows more than a build by hand does.
#[derive(Clone, Copy, Default)]
pub(crate) struct Circumstances<'a> {
    /// The days before this one, oldest first.
    pub earlier: &'a [Summary],
    /// The wallets that the job signs with.
    pub wallets: &'a [Pubkey],
    pub public_folder: Option<&'a Path>,
    /// Whether bad rows are left out, instead of stopping the build.
    pub sets_aside: bool,
    /// A row of this or a later day, in the input of a still later one, is late and not bad.
    pub late_from: Option<Day>,
    /// Whether the working folder must stay as it is.
    pub is_dry: bool,
    /// Whether to build as the releases did that only copied a receipt, in order to rebuild their days.
    pub leaves_receipts_unchecked: bool,
    /// The payments of the earlier days that a dry run has checked and not built.
    pub unbuilt: &'a [(Day, Vec<PaymentId>)],
}

pub(crate) struct Builder<'a> {
    pub folder: &'a Path,
    pub day: Day,
    pub deployment: &'a Deployment,
    pub options: &'a BuildOptions,
    pub circumstances: Circumstances<'a>,
    pub signatory: Option<Signatory<'a>>,
    pub(super) keys: OwnKeys,
}

/// An input whose every row has been checked.
pub(crate) struct Sifted {
    pub stage: Stage,
    /// Why each bad row is refused.
    pub bad: BTreeMap<Place, String>,
    /// How many of those nobody can mend, so that they never stop a day: purchases without a
    /// transaction, and what the recorder wrote, much of which is the seller's text.
    pub unrecordable: usize,
    pub late: usize,
    /// What the sound rows claim. Only a dry run keeps this.
    pub payments: Vec<PaymentId>,
}

impl<'a> Builder<'a> {
    pub fn new(
        folder: &'a Path,
        day: Day,
        deployment: &'a Deployment,
        options: &'a BuildOptions,
        circumstances: Circumstances<'a>,
    ) -> Result<Self> {
        let signatory =
            Signatory::choose(options.observer.as_ref(), options.remote_observer.as_ref())?;
        ensure!(
            signatory.is_none() || deployment.kind.is_signed(),
            Input,
            "deployment {} holds documents, which take no observer key",
            deployment.name
        );
        let local_key = signatory.as_ref().and_then(Signatory::local_key);
        Ok(Self {
            keys: OwnKeys::new(deployment, local_key, circumstances.wallets),
            folder,
            day,
            deployment,
            options,
            circumstances,
            signatory,
        })
    }

    /// Gives `None` if the input has no rows of this day. The caller holds the folder's lock.
    pub fn build(&self, input: &Input) -> Result<Option<Built>> {
        let hashed = HashedInput::hash_all(&input.named)?;
        let Some((sifted, mut warnings)) = self.check(input)? else {
            return Ok(None);
        };
        let origin = Origin {
            set_aside: sifted.bad.len() as u32,
            has_late_rows: sifted.late > 0,
            is_rebuilt: false,
        };
        let signer = sifted.stage.signer();
        let first = self.first_sequence(signer)?;
        let imprint = Imprint::issued_at(self.options.issued_at)?;
        let layout = Layout {
            is_preview: self.options.preview,
            is_packed: self.options.packed,
        };
        let mut writer = DayWriter::start(self.folder, self.day, layout)?;
        self.write_set_aside(input, &sifted.bad, writer.folder())?;

        // A signed preview would be a second genuine record under the same id.
        let signatory = self.signatory.as_ref().filter(|_| !self.options.preview);
        let into_line = |numbered: Numbered| {
            let file = self
                .is_published(&numbered)
                .then(|| (numbered.item.leaf.clone(), numbered.place));
            Ok((
                numbered.item.into_line(numbered.digest)?,
                numbered.private,
                file,
            ))
        };
        let reporter = &self.options.reporter;
        sifted
            .stage
            .sign(
                first,
                &imprint,
                signatory,
                reporter,
                into_line,
                |(line, private, file)| {
                    if let Some((leaf, place)) = file {
                        writer.attach(&leaf, input.path(place))?;
                    }
                    writer.push(line, private.as_ref())
                },
            )
            .at(&input.named[0])?;
        let summary = writer.finish(signer, &self.deployment.network(), reporter)?;
        let path = writer.install(&hashed, origin)?;
        if origin.set_aside > 0 {
            let file = DayFolder::new(self.folder, self.day).set_aside_path();
            let rows = Count(origin.set_aside, "bad row");
            warnings.push(format!(
                "{}: set {rows} aside, in {}",
                self.day,
                file.display()
            ));
        }
        Ok(Some(Built {
            summary,
            preview: self.options.preview,
            path,
            warnings,
        }))
    }

    /// Runs every check of a build, and returns its warnings. It gives `None` if the input has no
    /// rows of this day.
    pub fn check(&self, input: &Input) -> Result<Option<(Sifted, Vec<String>)>> {
        let sifted = self.sift(input)?;
        // When every row is bad, the fault is more likely in the file or in the config.
        let may_go_on = self.circumstances.sets_aside && !sifted.stage.is_empty();
        if sifted.bad.len() > sifted.unrecordable && !may_go_on {
            return Err(refusal(describe(&sifted.bad, input), sifted.bad.len()));
        }
        if sifted.stage.is_empty() {
            return Ok(None);
        }
        if let Some(signer) = sifted.stage.signer() {
            self.deployment.require_observer(signer, self.day)?;
        }
        let mut warnings = [&input.warnings[..], &sifted.stage.notes.warnings(input)].concat();
        warnings.extend(describe(&sifted.bad, input));
        Ok(Some((sifted, warnings)))
    }

    /// Parks the sound rows, and says what is wrong with the others.
    pub fn sift(&self, input: &Input) -> Result<Sifted> {
        let reader = self.row_reader();
        let mut sifted = Sifted {
            stage: Stage::new(self.new_spool()?, self.deployment.kind),
            bad: BTreeMap::new(),
            unrecordable: 0,
            late: 0,
            payments: Vec::new(),
        };
        input.scan(
            &self.options.reporter,
            |raw| reader.read(raw, input),
            |raw, row| {
                let name_rival = |rival| input.name_from(rival, raw.place);
                match row.and_then(|row| sifted.stage.add(raw.place, row, name_rival)) {
                    Err(Error::Input(_)) if self.is_late(&raw) => sifted.late += 1,
                    Err(Error::Input(reason) | Error::Invalid(reason)) => {
                        sifted.unrecordable += usize::from(input.is_from_recorder(raw.place));
                        sifted.bad.insert(raw.place, reason);
                    }
                    Err(reason @ Error::NoTransaction { .. }) => {
                        sifted.unrecordable += 1;
                        sifted.bad.insert(raw.place, reason.to_string());
                    }
                    added => added?,
                }
                Ok(())
            },
        )?;
        // They are not needed again, and on a large day they take much memory.
        let mut claims = std::mem::take(&mut sifted.stage.claims);
        if self.deployment.kind.is_signed() && !sifted.stage.is_empty() {
            let mut claimed = self
                .history()
                .find_claimed(&mut claims, self.circumstances.earlier)?;
            for (day, payments) in self.circumstances.unbuilt {
                let rivals = payments
                    .iter()
                    .filter_map(|&payment| claims.remove_rival(payment));
                claimed.extend(rivals.map(|place| (place, format!("a row of {day}"))));
            }
            if self.circumstances.is_dry {
                sifted.payments = claims.payments().collect();
            }
            for (place, claimant) in claimed {
                let reason = format!("payment.transaction: {claimant} claims the same payment");
                sifted.unrecordable += usize::from(input.is_from_recorder(place));
                sifted.bad.insert(place, reason);
            }
        }
        sifted
            .stage
            .sort_without(|place| sifted.bad.contains_key(&place));
        Ok(sifted)
    }

    pub fn new_spool(&self) -> Result<Spool> {
        match self.circumstances.is_dry {
            true => Spool::in_folder(&std::env::temp_dir()),
            false => Spool::in_folder(self.folder),
        }
    }

    /// Whether the file that this is the proof of is to be published with it.
    pub fn is_published(&self, numbered: &Numbered) -> bool {
        self.options.publish_files && numbered.item.leaf.file_sha256().is_some()
    }

    pub fn write_set_aside(
        &self,
        input: &Input,
        bad: &BTreeMap<Place, String>,
        day: &DayFolder,
    ) -> Result<()> {
        if bad.is_empty() {
            return Ok(());
        }
        let path = day.set_aside_path();
        let mut file = create_private_file(&path)?;
        input.each_row(|raw| match bad.get(&raw.place) {
            Some(reason) => {
                let row = LeftOutRow::new(&raw, input, reason.clone(), &self.keys);
                file.write_all(&row.to_line()).at(&path)
            }
            None => Ok(()),
        })?;
        file.sync_all().at(&path)
    }

    pub(super) fn row_reader(&self) -> RowReader<'_> {
        RowReader {
            day: self.day,
            deployment: self.deployment,
            signatory: self.signatory.as_ref(),
            keys: &self.keys,
            publishes_files: self.options.publish_files,
            checks_receipts: !self.circumstances.leaves_receipts_unchecked,
        }
    }

    pub(super) fn history(&self) -> History<'_> {
        History {
            folder: self.folder,
            public_folder: self.circumstances.public_folder,
            is_dry: self.circumstances.is_dry,
        }
    }

    fn is_late(&self, raw: &RawRow) -> bool {
        let day_of_row = || {
            let row = json::parse(raw.content.text()).ok()?;
            Day::containing(row["time"].as_str()?.parse::<Timestamp>().ok()?)
        };
        let late_from = self
            .circumstances
            .late_from
            .filter(|_| self.deployment.kind.is_signed());
        late_from
            .is_some_and(|from| day_of_row().is_some_and(|day| (from..self.day).contains(&day)))
    }

    /// The number that follows the earlier days. Each observer has a sequence of its own, except in
    /// a log, which has one for all.
    pub fn sequence_after_earlier(&self, signer: Option<EthAddress>) -> Option<u64> {
        let mut earlier = self.circumstances.earlier.iter();
        let previous =
            earlier.rfind(|day| day.observer == signer || self.deployment.log.is_some())?;
        Some(previous.last() + 1)
    }

    fn first_sequence(&self, signer: Option<EthAddress>) -> Result<u64> {
        let given = self.options.first_sequence;
        let Some(next) = self.sequence_after_earlier(signer) else {
            return checked_first_sequence(given);
        };
        ensure!(
            given.is_none_or(|given| given == next),
            Input,
            "the sequence must go on from the earlier days at {next}"
        );
        Ok(next)
    }
}

fn describe(bad: &BTreeMap<Place, String>, input: &Input) -> Vec<String> {
    let named = bad.iter().take(MAX_NAMED_ROWS);
    named
        .map(|(&place, reason)| format!("{}: {reason}", input.name(place)))
        .collect()
}

fn refusal(mut reasons: Vec<String>, count: usize) -> Error {
    match count {
        1 => Error::Input(reasons.remove(0)),
        _ => Error::BadRows { count, reasons },
    }
}
