//! Takes one day from its input to its folder.

use std::{collections::BTreeMap, path::Path};

use observation_roots_core::{
    deployment::Deployment,
    ensure,
    primitives::{AtPath, Day, Error, EthAddress, Pubkey, Result, Summary},
};

use serde::{Deserialize, Serialize};

use super::{
    earlier_days::EarlierDays,
    observer::Signatory,
    options::{BuildOptions, Built},
    row::RowReader,
    spool::Spool,
    stage::{Numbered, SigningParams, Stage, checked_first_sequence},
};
use crate::publisher::{
    input::{Input, Place, RowKey},
    secrets::OwnKeys,
    store::{DayWriter, Decision, HashedInput, Layout, Origin, Rules},
};

const MAX_NAMED_ROWS: usize = 10_000;

/// What is known around a build. The job knows more than a build by hand does.
#[derive(Clone, Copy, Default)]
pub(crate) struct BuildContext<'a> {
    /// The days before this one, oldest first.
    pub earlier: &'a [Summary],
    /// The wallets that the job signs with.
    pub wallets: &'a [Pubkey],
    pub public_folder: Option<&'a Path>,
    /// Whether the working folder must stay as it is.
    pub is_dry: bool,
}

pub(crate) struct Builder<'a> {
    pub folder: &'a Path,
    pub day: Day,
    pub deployment: &'a Deployment,
    pub options: &'a BuildOptions,
    pub context: BuildContext<'a>,
    pub signatory: Option<Signatory<'a>>,
    keys: OwnKeys,
}

/// The rows of one root, and all else that their records depend on.
pub(crate) struct Recipe {
    pub input: Input,
    pub decision: Decision,
    pub rules: Rules,
}

/// An input whose every row has been checked.
pub(crate) struct Sifted {
    pub stage: Stage,
    pub bad: BTreeMap<Place, BadRow>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BadRow {
    #[serde(skip)]
    pub key: Option<RowKey>,
    pub reason: String,
    /// Nobody can mend a purchase without a transaction of its own, or what the recorder wrote, much
    /// of which is the seller's text. So those never stop a day.
    pub is_mendable: bool,
}

impl BadRow {
    /// Gives the error back if it is not the row's fault.
    pub fn of(error: Error, key: Option<RowKey>, is_recorded: bool) -> Result<Self> {
        let (reason, is_mendable) = match error {
            Error::Input(reason) | Error::Invalid(reason) => (reason, !is_recorded),
            Error::NoTransaction { .. } => (error.to_string(), false),
            other => return Err(other),
        };
        Ok(Self {
            key,
            reason,
            is_mendable,
        })
    }
}

impl<'a> Builder<'a> {
    pub fn new(
        folder: &'a Path,
        day: Day,
        deployment: &'a Deployment,
        options: &'a BuildOptions,
        context: BuildContext<'a>,
    ) -> Result<Self> {
        let signatory = options.observer.as_ref().map(Signatory::new).transpose()?;
        ensure!(
            signatory.is_none() || deployment.kind.is_signed(),
            Input,
            "deployment {} holds documents, which take no observer key",
            deployment.name
        );
        let local_key = signatory.as_ref().and_then(Signatory::local_key);
        Ok(Self {
            keys: OwnKeys::new(deployment, local_key, context.wallets),
            folder,
            day,
            deployment,
            options,
            context,
            signatory,
        })
    }

    /// Writes the day's folder, which has no name yet. The caller holds the working folder's lock.
    pub fn sign(&self, sifted: Sifted, recipe: &Recipe) -> Result<Signed> {
        let input = &recipe.input;
        let warnings = self.approve(&sifted, input)?;
        let origin = Origin {
            set_aside: recipe.decision.bad_rows() + sifted.bad.len() as u32,
            is_rebuilt: false,
        };
        let signer = sifted.stage.signer();
        let first = self.first_sequence(signer)?;
        let params = SigningParams::issued_at(self.options.issued_at)?;
        let layout = Layout {
            is_preview: self.options.preview,
            is_packed: self.options.packed,
        };
        let mut writer = DayWriter::start(self.folder, self.day, layout)?;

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
                &params,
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
            .at(input.named.first().map_or(self.folder, |first| first))?;
        let summary = writer.finish(signer, &self.deployment.network(), reporter)?;
        Ok(Signed {
            summary,
            writer,
            origin,
            is_preview: self.options.preview,
            warnings,
        })
    }

    /// Holds the day's observer to the deployment, and returns the warnings of its build.
    pub fn approve(&self, sifted: &Sifted, input: &Input) -> Result<Vec<String>> {
        if let Some(signer) = sifted.stage.signer() {
            self.deployment.require_observer(signer, self.day)?;
        }
        let notes = sifted.stage.notes.warnings(input);
        Ok([input.warnings.clone(), notes, sifted.describe_bad(input)].concat())
    }

    /// Parks the sound rows, and says what is wrong with the others.
    pub fn sift(&self, recipe: &Recipe) -> Result<Sifted> {
        let input = &recipe.input;
        let reader = RowReader {
            decision: &recipe.decision,
            deployment: self.deployment,
            signatory: self.signatory.as_ref(),
            keys: &self.keys,
            publishes_files: self.options.publish_files,
            rules: recipe.rules,
        };
        let mut stage = Stage::new(self.new_spool()?, self.deployment.kind);
        let mut bad = BTreeMap::new();
        input.scan(
            &self.options.reporter,
            |raw| reader.read(raw, input),
            |raw, row| {
                let name_rival = |rival| input.name_from(rival, raw.place);
                if let Err(error) =
                    row.and_then(|row| stage.add(raw.place, raw.key, row, name_rival))
                {
                    bad.insert(
                        raw.place,
                        BadRow::of(error, raw.key, input.is_from_recorder(raw.place))?,
                    );
                }
                Ok(())
            },
        )?;
        // They are not needed again, and on a large day they take much memory.
        let mut claims = std::mem::take(&mut stage.claims);
        if self.deployment.kind.is_signed() && !stage.is_empty() {
            let history = EarlierDays {
                folder: self.folder,
                public_folder: self.context.public_folder,
                is_dry: self.context.is_dry,
            };
            let claimants =
                BTreeMap::from_iter(history.find_claimed(&mut claims, self.context.earlier)?);
            for (place, key) in stage.keys() {
                if let Some(claimant) = claimants.get(&place) {
                    let reason = format!("payment.transaction: {claimant} claims the same payment");
                    bad.insert(
                        place,
                        BadRow::of(Error::Input(reason), key, input.is_from_recorder(place))?,
                    );
                }
            }
        }
        stage.sort_without(|place| bad.contains_key(&place));
        Ok(Sifted { stage, bad })
    }

    pub fn new_spool(&self) -> Result<Spool> {
        match self.context.is_dry {
            true => Spool::in_folder(&std::env::temp_dir()),
            false => Spool::in_folder(self.folder),
        }
    }

    /// Whether the file that this is the proof of is to be published with it.
    pub fn is_published(&self, numbered: &Numbered) -> bool {
        self.options.publish_files && numbered.item.leaf.file_sha256().is_some()
    }

    /// The number that follows the earlier days. Each observer has a sequence of its own, except in
    /// a log, which has one for all.
    pub fn sequence_after_earlier(&self, signer: Option<EthAddress>) -> Option<u64> {
        let mut earlier = self.context.earlier.iter();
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

/// A day that is complete, and out of sight.
pub(crate) struct Signed {
    pub summary: Summary,
    writer: DayWriter,
    origin: Origin,
    is_preview: bool,
    warnings: Vec<String>,
}

impl Signed {
    /// Gives the folder its name. `hashed` is the input from before it was sifted.
    pub fn install(self, hashed: &[HashedInput]) -> Result<Built> {
        Ok(Built {
            summary: self.summary,
            preview: self.is_preview,
            path: self.writer.install(hashed, self.origin)?,
            warnings: self.warnings,
        })
    }
}

impl Sifted {
    pub fn describe_bad(&self, input: &Input) -> Vec<String> {
        let named = self.bad.iter().take(MAX_NAMED_ROWS);
        named
            .map(|(&place, bad)| format!("{}: {}", input.name(place), bad.reason))
            .collect()
    }
}

/// The error of a day that stops at `count` bad rows. Each reason names its row.
pub(crate) fn refusal(reasons: impl IntoIterator<Item = String>, count: usize) -> Error {
    let mut reasons = Vec::from_iter(reasons.into_iter().take(MAX_NAMED_ROWS));
    match count {
        1 => Error::Input(reasons.remove(0)),
        _ => Error::BadRows { count, reasons },
    }
}
