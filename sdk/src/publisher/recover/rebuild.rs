use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure,
    primitives::{Count, Error, EthAddress, Result, Summary},
    public::{Item, ListedDay},
};

use super::{
    journals::Traces,
    search::{Placement, Search},
    survivors::Survivors,
};
use crate::{
    io::sha256_of_file,
    publisher::{
        input::Input,
        sign::{Builder, Recipe, Sifted},
        store::{
            DayFolder, DayWriter, Decision, HashedInput, Layout, Origin, Private, Rules, replaced,
        },
    },
};

/// A day that the chain has, and all that may help to put it together again.
pub(crate) struct Rebuild<'a> {
    pub builder: &'a Builder<'a>,
    pub due: Summary,
    /// The Unix time at which its root was posted.
    pub posted_at: Option<i64>,
    pub has_input: bool,
    /// The file of decisions, if that has no line for this root.
    pub silent_decisions: Option<&'a Path>,
    /// The public folder, and that of the lists of digests.
    pub public_folders: [&'a Path; 2],
    pub entry: Option<&'a ListedDay>,
}

/// The parts of a day that are known to give its root.
struct Parts {
    survivors: Survivors,
    recipe: Recipe,
    sifted: Sifted,
    placement: Placement,
}

impl Rebuild<'_> {
    /// Returns warnings. A day that cannot be rebuilt is [`Error::DayLost`], and is left as it is.
    /// A dry run only finds out which. `recipes` are the ways in which it may have been built.
    pub fn run(&self, recipes: Result<Vec<Recipe>>) -> Result<Vec<String>> {
        let parts = self.find_parts(recipes)?;
        match self.builder.context.is_dry {
            true => Ok(Vec::new()),
            false => self.write(parts),
        }
    }

    /// The folders that may hold some of the day, the working ones first.
    fn former_folders(&self) -> Vec<DayFolder> {
        let day = self.due.day;
        let working = [
            DayFolder::new(self.builder.folder, day),
            replaced(self.builder.folder, day),
        ];
        let mut public = self.public_folders.to_vec();
        public.dedup();
        working
            .into_iter()
            .chain(public.into_iter().map(|folder| DayFolder::new(folder, day)))
            .collect()
    }

    fn find_parts(&self, recipes: Result<Vec<Recipe>>) -> Result<Parts> {
        let builder = self.builder;
        let survivors = Survivors::gather(
            &self.former_folders(),
            &self.due,
            builder.deployment,
            builder.new_spool()?,
        )?;
        let (recipes, mut unreadable) = match recipes {
            Ok(recipes) => (recipes, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        // The survivors may be enough without any row.
        let without_rows = Recipe {
            input: Input::open(&[], builder.deployment.kind)?,
            decision: Decision::new(self.due.day),
            rules: Rules::default(),
        };
        let mut tried = BTreeSet::new();
        let mut signer = None;
        for recipe in recipes.into_iter().chain([without_rows]) {
            let mut sifted = match builder.sift(&recipe) {
                Ok(sifted) => sifted,
                Err(fault @ (Error::Signer { .. } | Error::Unavailable(_))) => return Err(fault),
                Err(error) => {
                    unreadable = Some(error);
                    continue;
                }
            };
            signer = signer.or(sifted.stage.signer());
            if tried.insert(sifted.stage.fingerprint()?)
                && let Some(placement) =
                    Search::new(&mut sifted.stage, &survivors, &self.due)?.run(self.posted_at)?
            {
                return Ok(Parts {
                    survivors,
                    recipe,
                    sifted,
                    placement,
                });
            }
        }
        Err(self.lost(&survivors, signer, unreadable))
    }

    fn lost(
        &self,
        survivors: &Survivors,
        signer: Option<EthAddress>,
        unreadable: Option<Error>,
    ) -> Error {
        let why = match (unreadable, self.due.observer, self.silent_decisions) {
            (Some(error), ..) => format!("its input cannot be used: {error}"),
            (.., Some(file)) if !self.has_input => format!(
                "its input is missing, and {} says nothing of it",
                file.display()
            ),
            _ if !self.has_input => "its input is missing".to_owned(),
            (_, Some(observer), _) if signer.is_some_and(|signer| signer != observer) => {
                format!("the config lacks the key of {observer}, which signed it")
            }
            (.., Some(file)) => format!(
                "its input does not give the root {}, of which {} says nothing",
                self.due.root,
                file.display()
            ),
            _ => format!("its input does not give the root {}", self.due.root),
        };
        let left = survivors.records.len();
        Error::DayLost {
            day: self.due.day,
            cause: format!(
                "the folders hold {left} of {}, and {why}",
                Count(self.due.count, "record")
            ),
        }
    }

    fn write(&self, mut parts: Parts) -> Result<Vec<String>> {
        let builder = self.builder;
        let former = self.former_folders();
        let hashed = HashedInput::hash_all(&parts.recipe.input.named)?;
        let layout = Layout {
            is_preview: false,
            is_packed: self
                .entry
                .map_or(parts.survivors.was_packed, |entry| entry.packed.is_some()),
        };
        let mut writer = DayWriter::start(builder.folder, self.due.day, layout)?;
        let without_notes = self.write_records(&mut parts, &former, &mut writer)?;
        let reporter = &builder.options.reporter;
        let summary = writer.finish(self.due.observer, &builder.deployment.network(), reporter)?;
        ensure!(
            summary == self.due,
            Conflict,
            "the day was rebuilt as `{summary}`, and the chain has `{}`",
            self.due
        );
        let traces = Traces {
            former_folders: &former[..2],
            entry: self.entry,
            named_memo: parts.survivors.memo,
        };
        traces.restore(writer.folder(), &summary, builder.deployment, reporter)?;
        let bad_rows = parts.recipe.decision.bad_rows() + parts.sifted.bad.len() as u32;
        let origin = Origin {
            set_aside: self
                .entry
                .map_or(bad_rows, |entry| entry.set_aside.unwrap_or(0)),
            is_rebuilt: true,
        };
        writer.install(&hashed, origin)?;
        let warning = format!(
            "{}: the input is gone, and with it the seller keys and salts of {}",
            summary.day,
            Count(without_notes, "record")
        );
        Ok(Vec::from_iter((without_notes > 0).then_some(warning)))
    }

    /// Returns how many records have lost what was private about them.
    fn write_records(
        &self,
        parts: &mut Parts,
        former: &[DayFolder],
        writer: &mut DayWriter,
    ) -> Result<usize> {
        let mut kept_notes = BTreeMap::new();
        for private in former[..2]
            .iter()
            .rev()
            .flat_map(DayFolder::salvage_privates)
        {
            kept_notes.insert(private.sequence, private);
        }
        let mut without_notes = 0;
        for position in 0..self.due.count {
            let sequence = self.due.first() + u64::from(position);
            let survivor = parts.survivors.item(position, &self.due)?;
            let signatory = self
                .builder
                .signatory
                .as_ref()
                .filter(|_| survivor.is_none());
            let row = parts.placement.rows.get(&position).map(|&row| {
                parts
                    .sifted
                    .stage
                    .number(row, sequence, &parts.placement.params, signatory)
            });
            let row = row.transpose()?;
            let source = row.as_ref().filter(|row| self.builder.is_published(row));
            let source = source.map(|row| parts.recipe.input.path(row.place).to_owned());
            let (from_row, row_notes) = row.map(|row| (row.item, row.private)).unzip();
            let item = merge(survivor, from_row);
            let private: Option<Private> = row_notes.flatten().or(kept_notes.remove(&sequence));
            without_notes += usize::from(private.is_none() && self.due.kind().is_signed());
            if let Some(source) = surviving_attachment(&item, former).or(source) {
                writer.attach(&item.leaf, &source)?;
            }
            let digest = item.leaf.digest();
            writer.push(item.into_line(digest)?, private.as_ref())?;
        }
        Ok(without_notes)
    }
}

/// A survivor is taken as it is, with any corrections. Its row may still supply its document.
fn merge(survivor: Option<Item>, from_row: Option<Item>) -> Item {
    match (survivor, from_row) {
        (Some(survivor), Some(from_row)) => Item {
            document: survivor.document.or(from_row.document),
            leaf: survivor.leaf,
        },
        (survivor, from_row) => survivor
            .or(from_row)
            .expect("each position has one or the other"),
    }
}

fn surviving_attachment(item: &Item, folders: &[DayFolder]) -> Option<PathBuf> {
    let due = item.leaf.file_sha256()?;
    let mut copies = folders
        .iter()
        .map(|folder| folder.file(&item.leaf.id().attachment_name()));
    copies.find(|copy| sha256_of_file(copy).is_ok_and(|found| found == due))
}
