//! The options that every call takes, and the verifier that they describe.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    sync::{Arc, Mutex},
    time::Duration,
};

use observation_roots_core::{
    Engine,
    deployment::Deployment,
    ensure, fail,
    host::{Files, Reporter, Transport},
    json,
    primitives::{Endpoint, EthAddress, Location, Result},
    verify::{CheckName, Subject, VerifyOptions},
    web::{HttpTransport, Pace},
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    host::{Host, Web},
    message::Message,
};

const MAX_TIMEOUT_MS: u64 = 3_600_000;

#[derive(Default, Deserialize)]
// A misspelt `offline` or `deployment` must not pass for the default.
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Options {
    deployment: Option<Source>,
    nodes: Vec<Endpoint>,
    /// It is read apart, since an error about its shape would quote a URL.
    payment_nodes: Value,
    offline: bool,
    skip: Vec<CheckName>,
    signers: Vec<EthAddress>,
    did: Option<String>,
    resolve_seller: bool,
    index: Option<String>,
    reasons_in: Option<String>,
    timeout_ms: Option<u64>,
    rate: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(Endpoint),
    Many(Vec<Endpoint>),
}

/// Where a file is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    Url(String),
    Attachment(usize),
}

/// What one call has to work with.
pub struct Context {
    pub host: Arc<Host>,
    pub deployment: Deployment,
    pub options: VerifyOptions,
    attachments: Vec<Vec<u8>>,
    files: Arc<dyn Files>,
}

impl Context {
    pub async fn new(given: Options, attachments: Vec<Vec<u8>>, host: Arc<Host>) -> Result<Self> {
        let mut options = VerifyOptions::default();
        options.nodes = given.nodes;
        let Ok::<Option<BTreeMap<String, OneOrMany>>, _>(payment_nodes) =
            json::typed(&given.payment_nodes)
        else {
            fail!(
                Input,
                "paymentNodes must be an object, with a node's URL or a list of them for each chain's CAIP-2 id"
            );
        };
        for (network, nodes) in payment_nodes.unwrap_or_default() {
            let nodes = match nodes {
                OneOrMany::One(node) => vec![node],
                OneOrMany::Many(nodes) => nodes,
            };
            for node in nodes {
                options.payment_rpcs.insert(network.clone(), node);
            }
        }
        options.offline = given.offline;
        options.skip = given.skip;
        options.signers = given.signers;
        options.did = given.did;
        options.resolve_seller = given.resolve_seller;
        options.index = given.index.as_deref().map(str::parse).transpose()?;
        // It is only a place to look, so one that cannot be read must not stop a check.
        options.reasons_in = given.reasons_in.and_then(|folder| folder.parse().ok());
        options.rate = given.rate.map(Into::into);
        if let Some(timeout) = given.timeout_ms {
            ensure!(
                (1..=MAX_TIMEOUT_MS).contains(&timeout),
                Input,
                "timeoutMs must be from 1 to {MAX_TIMEOUT_MS}"
            );
            options.deadline = Duration::from_millis(timeout);
        }
        let files = Arc::new(Web {
            host: host.clone(),
            deadline: options.deadline,
        });
        let deployment = match given.deployment {
            None => Deployment::vet402(),
            Some(Source::Url(url)) => Deployment::fetch(&url.parse()?, &*files).await?,
            Some(Source::Attachment(number)) => Deployment::parse(&attachments[number])
                .map_err(|error| error.within("the deployment"))?,
        };
        Ok(Self {
            host,
            deployment,
            options,
            attachments,
            files,
        })
    }

    pub fn verifier(&self) -> Result<Engine> {
        self.verifier_with(self.options.clone())
    }

    pub fn offline_verifier(&self) -> Result<Engine> {
        let mut options = self.options.clone();
        options.offline = true;
        self.verifier_with(options)
    }

    fn verifier_with(&self, options: VerifyOptions) -> Result<Engine> {
        let nodes = options.nodes_of(&self.deployment)?;
        let host = self.host.clone();
        let reporter = Reporter::default().on_progress(move |progress| {
            host.tell(Message::Progress {
                done: progress.done,
                total: progress.total,
            });
        });
        Engine::new(
            self.deployment.clone(),
            options,
            self.files.clone(),
            self.host.clone(),
        )?
        .with_reporter(reporter)
        .connect(&nodes, |node| self.transport_to(node))
    }

    fn transport_to(&self, node: &Endpoint) -> Result<Arc<dyn Transport>> {
        // A node counts the calls of all tasks together, so they share its pace.
        type NodeAndRate = (String, Option<usize>);
        static PACES: Mutex<BTreeMap<NodeAndRate, Arc<Mutex<Pace>>>> = Mutex::new(BTreeMap::new());

        let Some(url) = node.url() else {
            fail!(
                Input,
                "{node} is a folder, so `serve` it, and name that URL as the node"
            );
        };
        let rate = self.options.rate;
        let mut paces = PACES.lock().expect("there is only one thread");
        let pace = paces
            .entry((node.to_string(), rate))
            .or_insert_with(|| Arc::new(Mutex::new(Pace::of_node(url, rate))));
        Ok(Arc::new(HttpTransport {
            client: self.host.clone(),
            url: url.clone(),
            deadline: self.options.deadline,
            pace: pace.clone(),
        }))
    }

    /// The public folder that was named, or else the deployment's.
    pub fn folder(&self, named: Option<&str>) -> Result<Location> {
        match named.or(self.deployment.index.as_deref()) {
            Some(url) => url.trim().parse(),
            None => fail!(
                Input,
                "deployment {} names no public folder, so give its URL",
                self.deployment.name
            ),
        }
    }

    pub async fn subject(&self, input: &Source, proof: Option<&Source>) -> Result<Subject> {
        match (input, proof) {
            (Source::Attachment(record), None) => Subject::parse(&self.attachments[*record]),
            (Source::Attachment(document), Some(proof)) => {
                Subject::document(&self.attachments[*document], &self.read(proof).await?)
            }
            (Source::Url(url), None) => Subject::load(&url.parse()?, None, &*self.files).await,
            (Source::Url(url), Some(Source::Url(proof))) => {
                Subject::load(&url.parse()?, Some(&proof.parse()?), &*self.files).await
            }
            (Source::Url(_), Some(_)) => {
                fail!(Input, "a document at a URL needs its proof at a URL too")
            }
        }
    }

    /// Has `subject` also held to `body` being its response.
    pub fn with_body(&self, subject: Subject, body: &Source) -> Result<Subject> {
        match body {
            Source::Attachment(number) => Ok(subject
                .with_body(&self.attachments[*number][..])
                .expect("it is in memory")),
            Source::Url(_) => fail!(
                Input,
                "give a body as text or bytes, since a URL may answer otherwise each time"
            ),
        }
    }

    /// Reads a file no larger than a record.
    pub async fn read(&self, source: &Source) -> Result<Vec<u8>> {
        match source {
            Source::Attachment(number) => Ok(self.attachments[*number].clone()),
            Source::Url(url) => self.files.require(&url.parse()?, json::MAX_BYTES).await,
        }
    }
}
