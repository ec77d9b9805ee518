//! Takes a record back. The program allows that once for each, so no journal is needed: only the
//! reason is on disk before its hash leaves.

use std::path::Path;

use observation_roots_core::{
    chain::reason_memo,
    deployment::Retraction,
    ensure, fail,
    leaf::Leaf,
    primitives::{Digest, Error, Pubkey, RecordId, Remedy, Result, Status},
    public::{INDEX, MAX_REASON_BYTES, MAX_RETRACTION_FILE_BYTES, RetractionFile},
};
use observation_roots_interface::account::{self, Layout, RetractionList};
use pollster::block_on;
use serde::Serialize;
use solana_signer::Signer;

use super::{
    apply_retractions::apply_retractions, export::working_leaves, secrets::OwnKeys,
    store::Retractions,
};
use crate::{
    io::{durable, load_json},
    send::{Connection, Intent, SendOptions, Submitted, memo_instruction, submit},
};

/// Rent is also paid on this many bytes for each account, beside its data.
const ACCOUNT_OVERHEAD_BYTES: usize = 128;

/// How a request to retract a record ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Retracted {
    /// What became of the transaction.
    #[serde(flatten)]
    pub submitted: Submitted,
    /// What the chain holds, once it does.
    pub retraction: Option<Retraction>,
    /// Why programs that ask may still be told that the record holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

pub(crate) fn retract(
    connection: &Connection,
    id: RecordId,
    folder: &Path,
    reason: &str,
    posting_key: &dyn Signer,
    options: &SendOptions,
) -> Result<Retracted> {
    ensure!(
        !folder.join(INDEX).exists(),
        Input,
        "{} has an {INDEX}, so it is not the working folder",
        folder.display()
    );
    let leaf = working_leaves(folder, &[id])?.remove(0);
    let request = Request {
        connection,
        digest: leaf.digest(),
        leaf,
        reason: reason.trim(),
        posting_key: posting_key.pubkey(),
    };
    request.check()?;
    let is_dry = !options.send && !options.unsigned;
    let _lock = (!is_dry).then(|| durable::lock(folder)).transpose()?;
    let store = Retractions::of(folder);
    let address = connection.target().retraction_address(request.digest);
    let landed = std::cell::RefCell::new(None);
    let submitted = submit(connection, address, &[posting_key], options, |slot| {
        landed.replace(block_on(
            connection.reader.retraction(request.digest, slot),
        )?);
        if landed.borrow().is_some() {
            return Ok(None);
        }
        let intent = request.intent(slot)?;
        if !is_dry {
            store.keep_reason(id, request.reason)?;
        }
        Ok(Some(intent))
    })?;
    let Some(mut retraction) = landed
        .into_inner()
        .filter(|_| submitted.status == Status::Done)
    else {
        return Ok(Retracted {
            submitted,
            retraction: None,
            warning: None,
        });
    };
    let is_ours = retraction.has_reason(request.reason);
    if is_ours {
        retraction.reason = Some(request.reason.to_owned());
    } else {
        retraction = recover_reason(connection, &store, None, retraction);
    }
    if !is_dry && retraction.reason.is_some() {
        store.confirm(&retraction)?;
    }
    // Whoever has retracted it may have named another day that holds its digest.
    let retracted = [(id.day, request.digest)].into();
    let warning = match apply_retractions(connection, retracted, Some(folder), posting_key, options)
    {
        Ok(applied) if applied.status == Status::Done => None,
        Ok(_) => Some(format!(
            "a day of the program still passes {id}; send this again"
        )),
        Err(error) => Some(error.to_string()),
    };
    ensure!(
        is_ours,
        Conflict,
        "a retraction cannot be changed, and {id} {}",
        retraction.describe()
    );
    Ok(Retracted {
        submitted,
        retraction: Some(retraction),
        warning,
    })
}

/// Looks for a retraction's reason in the working folder, in the public one and in its memo.
pub(crate) fn recover_reason(
    connection: &Connection,
    store: &Retractions,
    out: Option<&Path>,
    mut retraction: Retraction,
) -> Retraction {
    let published = || {
        let path = out?.join(retraction.id.retraction_file());
        load_json::<RetractionFile>(&path, MAX_RETRACTION_FILE_BYTES)
            .ok()?
            .reason_of(&retraction)
    };
    let reason = store
        .kept_reason(&retraction)
        .or_else(published)
        .or_else(|| block_on(connection.reader.reason_in_memo(&retraction)));
    retraction.reason = reason;
    retraction
}

struct Request<'a> {
    connection: &'a Connection,
    leaf: Leaf,
    digest: Digest,
    reason: &'a str,
    posting_key: Pubkey,
}

impl Request<'_> {
    /// Checks what needs no chain.
    fn check(&self) -> Result<()> {
        let length = self.reason.len();
        ensure!(
            (1..=MAX_REASON_BYTES).contains(&length),
            Input,
            "a reason takes 1 to {MAX_REASON_BYTES} bytes, and this one has {length}"
        );
        let deployment = self.connection.deployment();
        deployment.require_target_of(&self.leaf)?;
        let payer = self
            .leaf
            .record()
            .map_or("", |record| &record.payment.payer);
        OwnKeys::new(deployment, None, &[self.posting_key]).check_reason(self.reason, payer)
    }

    fn intent(&self, slot: u64) -> Result<Intent> {
        let connection = self.connection;
        let target = connection.target();
        let id = self.leaf.id();
        let anchor = self.leaf.check_inclusion(self.digest)?;
        connection.deployment().require_network(&anchor.network)?;
        if connection.posted_as(&anchor.summary(), slot)?.is_none() {
            fail!(
                Input,
                "{} has no account, so the program cannot find {id} in its root; anchor the day first",
                id.day
            );
        }
        connection.require_posting_key(self.posting_key)?;
        if block_on(connection.reader.lacks_retractions(Some(self.posting_key))) {
            return Err(Error::Input(format!(
                "the program at {} is a build without retractions",
                target.program
            ))
            .with_remedy(Remedy::Upgrade));
        }
        let list = connection.account(target.retraction_list_address(), slot)?;
        let has_list = list.is_some_and(|list| list.owner == target.program);
        let new_list = if has_list {
            0
        } else {
            ACCOUNT_OVERHEAD_BYTES + RetractionList::SIZE
        };
        // The list and the day's account each gain the digest.
        let size = account::Retraction::SIZE + 2 * size_of::<Digest>() + new_list;
        let retract = target.retract(
            id,
            self.digest,
            &anchor.steps(),
            self.reason,
            self.posting_key,
        );
        let mut intent = Intent::creating(self.posting_key, retract, size);
        // The folder has the reason in any case, so the memo gives way to a long proof.
        intent
            .instructions
            .push(memo_instruction(&reason_memo(id, self.reason)));
        if !intent.fits() {
            intent.instructions.pop();
        }
        Ok(intent)
    }
}
