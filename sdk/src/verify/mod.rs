//! Whether a record is genuine.

mod anchored;
mod did;
mod evm;
pub(crate) mod links;
mod offline;
mod payment;
mod question;
mod report;
mod simulate;
mod subject;
mod tempo;
mod trust;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

pub(crate) use self::question::Question;
pub use self::{
    links::Link, question::CallerArguments, report::*, simulate::Simulated, subject::Subject,
};
use self::{payment::PaymentChain, trust::Trust};
use crate::{
    Client, Deployment, Endpoint, Error, EthAddress, Location, Result, Status, client,
    index::Index, net::Limits, record::claims::Claims,
};

/// How long a node that gave no answer is not asked again, so that an outage costs one deadline.
const REST_AFTER_OUTAGE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// Independent nodes, which must all agree. With none, the deployment's is asked.
    pub nodes: Vec<Endpoint>,
    /// Asks no chain. The best result is then [`Status::Consistent`].
    pub offline: bool,
    pub skip: Vec<CheckName>,
    /// Observers to trust instead of the deployment's.
    pub signers: Vec<EthAddress>,
    /// A `did:web`, or the path or URL of its document, whose keys are trusted instead.
    pub did: Option<String>,
    /// The index that names the Tempo anchors.
    pub index: Option<Location>,
    /// Nodes of payment chains by CAIP-2 id, over the deployment's.
    pub payment_rpcs: BTreeMap<String, Endpoint>,
    /// For each call or download, with its retries.
    pub deadline: Duration,
    /// Calls to one node in ten seconds. The default suits Solana's public endpoints.
    pub rate: Option<usize>,
}

impl Default for VerifyOptions {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            offline: false,
            skip: Vec::new(),
            signers: Vec::new(),
            did: None,
            index: None,
            payment_rpcs: BTreeMap::new(),
            deadline: Client::DEADLINE,
            rate: None,
        }
    }
}

/// Verifies records and audits publishers, with no wallet.
pub struct Verifier {
    pub(crate) deployment: Deployment,
    pub(crate) options: VerifyOptions,
    pub(crate) trust: Trust,
    pub(crate) progress: Box<dyn Fn(&str) + Send + Sync>,
    nodes: Vec<Client>,
    confirmed: OnceLock<()>,
    payment_chains: BTreeMap<String, PaymentChain>,
    /// The last index that was read, since records tend to come from one place.
    index: Mutex<Option<(Location, Arc<Index>)>>,
}

/// Checks a record's bytes against themselves and the deployment's observers. At best the result
/// is [`Status::Consistent`]: only the chain can say that the record's root is the day's.
pub fn verify_offline(bytes: &[u8], deployment: &Deployment) -> Result<Verification> {
    let options = VerifyOptions {
        offline: true,
        ..VerifyOptions::default()
    };
    Verifier::new(deployment.clone(), options)?.verify(&Subject::parse(bytes)?)
}

impl Verifier {
    pub fn new(deployment: Deployment, mut options: VerifyOptions) -> Result<Self> {
        let limits = Limits {
            deadline: options.deadline,
            rate: options.rate,
            rest: REST_AFTER_OUTAGE,
        };
        let (mut nodes, mut payment_chains) = (Vec::new(), BTreeMap::new());
        if !options.offline {
            if options.nodes.is_empty() {
                options.nodes.extend(deployment.rpc.clone());
            }
            ensure!(!options.nodes.is_empty(), Input, "name a node with --url");
            for (position, node) in options.nodes.iter().enumerate() {
                ensure!(
                    !options.nodes[..position].contains(node),
                    Input,
                    "{node} is named twice"
                );
                nodes.push(Client::on(client::open(node, limits)?, deployment.clone()));
            }
            for (network, node) in deployment.payment_rpcs.iter().chain(&options.payment_rpcs) {
                payment_chains.insert(network.clone(), PaymentChain::open(network, node, limits)?);
            }
        }
        Self::asking(deployment, options, nodes, payment_chains)
    }

    /// With the one node that a publisher uses.
    pub(crate) fn through(node: Client) -> Result<Self> {
        Self::asking(
            node.deployment().clone(),
            VerifyOptions::default(),
            vec![node],
            BTreeMap::new(),
        )
    }

    fn asking(
        deployment: Deployment,
        options: VerifyOptions,
        nodes: Vec<Client>,
        payment_chains: BTreeMap<String, PaymentChain>,
    ) -> Result<Self> {
        Ok(Self {
            trust: Trust::new(&options)?,
            deployment,
            options,
            nodes,
            payment_chains,
            progress: Box::new(|_| ()),
            confirmed: OnceLock::new(),
            index: Mutex::default(),
        })
    }

    /// Has an audit report how far it is, a line at a time.
    pub fn with_progress(mut self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.progress = Box::new(report);
        self
    }

    /// Runs all nine checks. A node that is down is a result, [`Status::Unknown`], not an error.
    pub fn verify(&self, subject: &Subject) -> Result<Verification> {
        let entry = match &subject.entry {
            Ok(entry) => entry,
            Err(cause) => return Ok(Verification::malformed(cause)),
        };
        let claim = Claim::of(entry, subject.digest(entry));
        let mut checks = self.offline_checks(entry, claim.digest, subject.document.is_some());
        if !self.options.offline {
            self.require_cluster()?;
            checks.extend(self.anchor_checks(entry, claim.digest));
            checks.push(self.unless_skipped(CheckName::Payment, || self.check_payment(entry)));
            checks.push(self.unless_skipped(CheckName::Tempo, || {
                self.check_tempo_of(entry, subject.origin.as_ref())
            }));
        }
        Ok(Verification::new(
            Some(claim),
            checks,
            "offline",
            self.links_of(entry),
        ))
    }

    /// As [`Verifier::verify`] for each, and fails a record whose payment an earlier one claims.
    pub fn verify_all(
        &self,
        subjects: impl IntoIterator<Item = Result<Subject>>,
    ) -> Vec<Result<Verification>> {
        let mut claimed = Claims::default();
        let verify = |subject: Result<Subject>| {
            let mut found = self.verify(&subject?)?;
            // A forgery must not discredit the record that it copies.
            let is_signed = [CheckName::Key, CheckName::Signature]
                .iter()
                .all(|&name| found.passed(name));
            if let Some(Claim {
                id,
                digest,
                payment: Some(payment),
                ..
            }) = &found.claim
                && is_signed
                && !self.options.skip.contains(&CheckName::Payment)
            {
                let rival = claimed.claim(payment.id(), (*id, *digest));
                if let Some((first, _)) = rival.filter(|(_, its_digest)| its_digest != digest) {
                    found.fail(
                        CheckName::Payment,
                        format!("{first} claims the same payment"),
                    );
                }
            }
            Ok(found)
        };
        subjects.into_iter().map(verify).collect()
    }

    pub(crate) fn runs(&self, name: CheckName) -> bool {
        !self.options.skip.contains(&name)
    }

    fn unless_skipped(&self, name: CheckName, run: impl FnOnce() -> Conclusion) -> Check {
        Check::new(
            name,
            if self.runs(name) {
                run()
            } else {
                skipped("skipped on request")
            },
        )
    }

    /// A node on another cluster, or a log that is not there, is the user's mistake. A node that is
    /// down is left to each check.
    pub(crate) fn require_cluster(&self) -> Result<()> {
        if self.confirmed.get().is_some() {
            return Ok(());
        }
        let confirm = |node: &Client| match self.deployment.log {
            Some(_) => node.head(0).map(drop),
            None => node.chain().map(drop),
        };
        let mistake = self
            .nodes
            .iter()
            .filter_map(|node| confirm(node).err())
            .find(|error| error.status() == Status::Error);
        match mistake {
            Some(mistake) => Err(mistake),
            None => {
                self.confirmed.get_or_init(|| ());
                Ok(())
            }
        }
    }

    /// Asks every node. Answers agree when they have the same `gist`, and errors when they have
    /// the same status.
    pub(crate) fn agreed<T, G: PartialEq>(
        &self,
        ask: impl Fn(&Client) -> Result<T>,
        gist: impl Fn(&T) -> G,
    ) -> Result<T> {
        let mut answers: Vec<_> = self.nodes.iter().map(ask).collect();
        let is_down = |answer: &Result<T>| {
            answer
                .as_ref()
                .is_err_and(|error| error.status() == Status::Unknown)
        };
        if let Some(down) = answers.iter().position(is_down) {
            return answers.swap_remove(down);
        }
        let gists: Vec<_> = answers
            .iter()
            .map(|answer| answer.as_ref().map(&gist).map_err(Error::status))
            .collect();
        match gists.iter().position(|other| *other != gists[0]) {
            Some(other) => fail!(
                Unavailable,
                "the nodes disagree: {} and {}",
                self.options.nodes[0],
                self.options.nodes[other]
            ),
            None => answers.swap_remove(0),
        }
    }

    /// [`Verifier::agreed`], for the outcome of a check.
    pub(crate) fn agreed_outcome(&self, ask: impl Fn(&Client) -> Conclusion) -> Conclusion {
        self.agreed(ask, |(outcome, _)| *outcome)
    }
}
