//! Has each day that holds a retracted record refuse it. `retract` does that for the day that it names,
//! but an earlier build of the program did not, and a log may hold one document on several days.

use std::{collections::BTreeSet, path::Path};

use observation_roots_core::{
    chain::MAX_ACCOUNTS_PER_READ,
    deployment::Account,
    primitives::{Day, Digest, Error, Remedy, Result, Status},
};
use pollster::block_on;
use serde::Serialize;
use solana_signer::Signer;

use super::{
    sign::{EarlierDays, identity_of_document},
    store::built_days,
};
use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

/// How a request to apply the retractions ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Applied {
    /// It is `Done` once the program refuses every retracted record.
    pub status: Status,
    /// One for each retraction that a day lacked.
    pub transactions: Vec<Submitted>,
}

/// `retracted` has each digest with the day that its retraction names. The other days of a document are
/// looked for in the working `folder`, if there is one.
pub(crate) fn apply_retractions(
    connection: &Connection,
    mut retracted: BTreeSet<(Day, Digest)>,
    folder: Option<&Path>,
    payer: &dyn Signer,
    options: &SendOptions,
) -> Result<Applied> {
    let target = connection.target();
    if let Some(folder) = folder.filter(|_| !target.kind.is_signed() && !retracted.is_empty()) {
        retracted.extend(copies_of(&retracted, folder)?);
    }
    let lacking = lacking(connection, &Vec::from_iter(retracted), 0)?;
    if !lacking.is_empty() && block_on(connection.reader.passes_retracted(payer.pubkey()))? {
        return Err(Error::Input(format!("the program at {} is a build that still passes retracted records, until it is upgraded", target.program)).with_remedy(Remedy::Upgrade));
    }
    let apply = |(day, digest, _): (Day, Digest, Account)| {
        submit(
            connection,
            target.day_address(day),
            &[payer],
            options,
            |slot| {
                let Some((.., account)) = self::lacking(connection, &[(day, digest)], slot)?.pop()
                else {
                    return Ok(None);
                };
                let rent = connection.rent(account.data.len() + size_of::<Digest>())?;
                Ok(Some(Intent {
                    gives: rent.saturating_sub(account.lamports),
                    ..Intent::plain(
                        payer.pubkey(),
                        target.apply_retraction(day, digest, payer.pubkey()),
                    )
                }))
            },
        )
    };
    let transactions: Vec<_> = lacking.into_iter().map(apply).collect::<Result<_>>()?;
    let statuses = transactions.iter().map(|sent| sent.status);
    Ok(Applied {
        status: statuses.fold(Status::Done, Status::max),
        transactions,
    })
}

/// Those whose day has an account which does not refuse them, each with that account.
fn lacking(
    connection: &Connection,
    retracted: &[(Day, Digest)],
    slot: u64,
) -> Result<Vec<(Day, Digest, Account)>> {
    let target = connection.target();
    let days = Vec::from_iter(retracted.chunk_by(|a, b| a.0 == b.0));
    let mut lacking = Vec::new();
    for days in days.chunks(MAX_ACCOUNTS_PER_READ) {
        let addresses = Vec::from_iter(days.iter().map(|of_day| target.day_address(of_day[0].0)));
        for (of_day, account) in days.iter().zip(connection.accounts(&addresses, slot)?) {
            let Some(account) = account.filter(|account| account.owner == target.program) else {
                continue;
            };
            let passed = of_day
                .iter()
                .filter(|(_, digest)| !target.refuses(&account, *digest));
            lacking.extend(passed.map(|&(day, digest)| (day, digest, account.clone())));
        }
    }
    Ok(lacking)
}

/// Each day of the working folder that holds one of these documents.
fn copies_of(retracted: &BTreeSet<(Day, Digest)>, folder: &Path) -> Result<Vec<(Day, Digest)>> {
    let history = EarlierDays {
        folder,
        public_folder: None,
        is_dry: true,
    };
    let mut copies = Vec::new();
    for built in built_days(folder)? {
        let held = BTreeSet::from_iter(history.identities(&built.summary()?)?);
        let found = retracted
            .iter()
            .filter(|(_, digest)| held.contains(&identity_of_document(*digest)));
        copies.extend(found.map(|&(_, digest)| (built.day, digest)));
    }
    Ok(copies)
}
