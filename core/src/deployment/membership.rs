//! Whether a key, a record or a proof belongs to a deployment. One that does not is no forgery, so
//! none of these errors is `Invalid`.

use super::file::Deployment;
use crate::{
    document::Proof,
    leaf::Leaf,
    primitives::{Day, Error, EthAddress, Result},
};

impl Deployment {
    /// Checks that this deployment trusts `address` to sign the records of `day`.
    #[doc(hidden)]
    pub fn require_observer(&self, address: EthAddress, day: Day) -> Result<()> {
        let mut terms = self
            .observers
            .iter()
            .filter(|observer| observer.address == address)
            .peekable();
        if terms.peek().is_none() {
            return Err(Error::UnknownObserver {
                address,
                deployment: self.name.clone(),
            });
        }
        ensure!(
            terms.any(|observer| observer.covers(day)),
            Input,
            "deployment {} trusts {address} for other days than {day}",
            self.name
        );
        Ok(())
    }

    /// Checks that an `anchor` block names this deployment's cluster.
    #[doc(hidden)]
    pub fn require_network(&self, named: &str) -> Result<()> {
        let ours = self.network();
        if named == ours {
            return Ok(());
        }
        let name = &self.name;
        let cause =
            format!("wrong cluster: anchor.network is {named}, and deployment {name} is on {ours}");
        Err(Error::OtherDeployment { cause })
    }

    /// Checks that a document's proof names this deployment's log.
    pub(crate) fn require_log_of(&self, proof: &Proof) -> Result<()> {
        if proof.program == self.program && Some(proof.log) == self.log {
            return Ok(());
        }
        let cause = format!(
            "the proof is for log {} of program {}, which is not deployment {}",
            proof.log, proof.program, self.name
        );
        Err(Error::OtherDeployment { cause })
    }

    /// Checks that a leaf is of this deployment's kind and, for a document, of its log.
    #[doc(hidden)]
    pub fn require_target_of(&self, leaf: &Leaf) -> Result<()> {
        if let Leaf::Document(proof) = leaf {
            self.require_log_of(proof)?;
        }
        if leaf.kind() == self.kind {
            return Ok(());
        }
        Err(Error::OtherKind {
            expected: self.kind,
            cause: format!(
                "deployment {} holds {}, and this is not one",
                self.name, self.kind
            ),
        })
    }
}
