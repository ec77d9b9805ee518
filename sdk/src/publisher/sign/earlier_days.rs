//! Finds the earlier record that claims a payment, in the whole history. Each day's payments are
//! listed once in `private/payments/`, which is only a cache: a list that is unfit is made again.

use std::{collections::BTreeMap, path::Path};

use observation_roots_core::{
    leaf::Leaf,
    primitives::{Hash32, RecordId, Result, Summary, Version},
    public::Item,
    record::claims::{Claims, PaymentId},
};
use serde::{Deserialize, Serialize};
use serde_with::{base64::Base64, serde_as};

use super::row::identity_of;
use crate::{
    io::StateFile,
    publisher::{
        input::Place,
        store::{DayFolder, layout},
    },
};

#[serde_as]
#[derive(Serialize, Deserialize)]
struct PaymentList {
    version: Version<1>,
    summary: Summary,
    /// The ids of the payments, end to end.
    #[serde_as(as = "Base64")]
    payments: Vec<u8>,
    sha256: Hash32,
}

#[derive(Clone, Copy)]
pub(crate) struct EarlierDays<'a> {
    pub folder: &'a Path,
    /// Where the job also looks, for a day that the working folder has lost.
    pub public_folder: Option<&'a Path>,
    pub is_dry: bool,
}

impl StateFile for PaymentList {}

impl EarlierDays<'_> {
    /// The rows whose payment one of `days` claims, each with the name of the record that does.
    pub fn find_claimed(
        &self,
        rows: &mut Claims<Place>,
        days: &[Summary],
    ) -> Result<Vec<(Place, String)>> {
        let mut found = Vec::new();
        for day in days {
            let mut claimed = Vec::new();
            for payment in self.identities(day)? {
                while let Some(place) = rows.remove_rival(payment) {
                    claimed.push((place, payment));
                }
            }
            if claimed.is_empty() {
                continue;
            }
            let claimants = BTreeMap::from_iter(self.read_records(day)?);
            found.extend(claimed.into_iter().map(|(place, payment)| {
                let claimant = claimants.get(&payment).map(RecordId::to_string);
                (
                    place,
                    claimant.unwrap_or(format!("a record of {}", day.day)),
                )
            }));
        }
        Ok(found)
    }

    /// What each record of a day claims, as far as the records are left.
    pub fn identities(&self, day: &Summary) -> Result<Vec<PaymentId>> {
        let path = layout::PAYMENTS.of_day(self.folder, day.day);
        if let Some(list) = PaymentList::load_from(&path)?.sound()
            && list.summary == *day
            && list.sha256 == Hash32::sha256(&list.payments)
        {
            let listed = list.payments.as_chunks().0;
            // A list that was made from the public folder lacks what is withheld.
            if listed.len() == day.count as usize
                || !DayFolder::new(self.folder, day.day).path.exists()
            {
                return Ok(listed.to_vec());
            }
        }
        let identities = Vec::from_iter(
            self.read_records(day)?
                .into_iter()
                .map(|(identity, _)| identity),
        );
        if !self.is_dry {
            let list = PaymentList {
                version: Version,
                summary: *day,
                sha256: Hash32::sha256(identities.as_flattened()),
                payments: identities.concat(),
            };
            list.save_to(&path)?;
        }
        Ok(identities)
    }

    fn read_records(&self, day: &Summary) -> Result<Vec<(PaymentId, RecordId)>> {
        let identities = self.examine(day, identity_of)?.into_iter();
        Ok(identities.map(|(id, identity)| (identity, id)).collect())
    }

    /// What `examine` makes of each record of a day, as far as the records are left.
    pub fn examine<T: Send>(
        &self,
        day: &Summary,
        examine: impl Fn(&Leaf) -> T + Sync,
    ) -> Result<BTreeMap<RecordId, T>> {
        let examine = |item: Item| (item.leaf.id(), examine(&item.leaf));
        let mut found = BTreeMap::new();
        let Some(public) = self.public_folder else {
            DayFolder::new(self.folder, day.day).scan(
                |item| Ok(examine(item)),
                |(id, result)| {
                    found.insert(id, result);
                    Ok(())
                },
            )?;
            return Ok(found);
        };
        for folder in [self.folder, public] {
            if found.len() < day.count as usize {
                DayFolder::new(folder, day.day).salvage(
                    day.kind(),
                    |item| Some(examine(item)),
                    |(id, result)| {
                        found.entry(id).or_insert(result);
                        Ok(())
                    },
                )?;
            }
        }
        Ok(found)
    }
}
