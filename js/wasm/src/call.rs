//! What JavaScript can ask for. Results are what the command prints with `--json`.

use std::sync::Arc;

use observation_roots_core::{
    audit::{Audit, AuditOptions},
    deployment::Deployment,
    find::{History, HistoryQuery},
    json,
    primitives::{Day, Endpoint, Error, Result},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    caller::{StringEncoding, caller_arguments},
    host::Host,
    options::{Context, Source},
    page::PageCall,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum Call {
    Verify {
        input: Source,
        proof: Option<Source>,
        body: Option<Source>,
    },
    Find {
        query: String,
        folder: Option<String>,
    },
    History(HistoryCall),
    Audit(AuditCall),
    Testimony {
        folder: Option<String>,
        earlier: Option<Source>,
    },
    CallerArguments {
        record: Source,
        encoding: Option<StringEncoding>,
    },
    Deployment {},
    CheckOptions {},
    Page(PageCall),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HistoryCall {
    folder: Option<String>,
    seller: Option<String>,
    payer: Option<String>,
    from: Option<Day>,
    until: Option<Day>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AuditCall {
    folder: Option<String>,
    /// A number, or `all`.
    simulate: Option<Value>,
    #[serde(default)]
    payments: bool,
    digests: Option<String>,
}

/// Runs `{"call": …, "options": …}`. An error is a result too.
pub async fn run(request: String, attachments: Vec<Vec<u8>>, host: Arc<Host>) -> Value {
    let result = async {
        let request = json::parse(request.as_bytes())?;
        let call: Call = json::typed(&request["call"])?;
        let context = Context::new(json::typed(&request["options"])?, attachments, host).await?;
        call.run(&context).await
    };
    result.await.unwrap_or_else(|error| failure(&error))
}

pub fn failure(error: &Error) -> Value {
    json!({ "status": error.status(), "error": error.to_string() })
}

impl Call {
    async fn run(self, context: &Context) -> Result<Value> {
        Ok(match self {
            Self::Verify { input, proof, body } => {
                let verifier = context.verifier()?;
                let mut subject = context.subject(&input, proof.as_ref()).await?;
                if let Some(body) = &body {
                    subject = context.with_body(subject, body)?;
                }
                json!(verifier.verify(&subject).await?)
            }
            Self::Find { query, folder } => {
                let folder = context.folder(folder.as_deref())?;
                json!(context.verifier()?.find(&folder, &query).await?)
            }
            Self::History(call) => json!(call.run(context).await?),
            Self::Audit(call) => json!(call.run(context).await?),
            Self::Testimony { folder, earlier } => {
                let earlier = match earlier {
                    Some(earlier) => serde_json::from_slice(&context.read(&earlier).await?).ok(),
                    None => None,
                };
                let folder = context.folder(folder.as_deref())?;
                let testimony = context.verifier()?.testimony(&folder, earlier).await?;
                // JavaScript only keeps it and hands it back, so it need not be parsed there.
                json!({ "text": serde_json::to_string(&testimony).expect("it is plain JSON") })
            }
            Self::CallerArguments { record, encoding } => {
                let record = context.read(&record).await?;
                caller_arguments(&context.deployment, &record, encoding.unwrap_or_default())?
            }
            Self::Deployment {} => with_whole_urls(&context.deployment),
            Self::CheckOptions {} => context.verifier().map(|_| json!({}))?,
            Self::Page(call) => call.run(context).await,
        })
    }
}

impl HistoryCall {
    async fn run(self, context: &Context) -> Result<History> {
        let mut query = HistoryQuery::default();
        query.seller = self.seller;
        query.payer = self.payer;
        query.from = self.from;
        query.until = self.until;
        let folder = context.folder(self.folder.as_deref())?;
        context.verifier()?.history(&folder, &query).await
    }
}

impl AuditCall {
    pub async fn run(self, context: &Context) -> Result<Audit> {
        let mut options = AuditOptions::default();
        options.simulate = match self.simulate {
            None => options.simulate,
            Some(all) if all == "all" => usize::MAX,
            Some(count) => json::typed(&count).map_err(|error| error.within("simulate"))?,
        };
        options.payments = self.payments;
        options.digests = self.digests.as_deref().map(str::parse).transpose()?;
        let folder = context.folder(self.folder.as_deref())?;
        context.verifier()?.audit(&folder, &options).await
    }
}

/// A deployment is written with its nodes' origins only. Its caller will want to ask those nodes.
pub fn with_whole_urls(deployment: &Deployment) -> Value {
    let whole = |node: &Endpoint| node.url().map_or(node.to_string(), ToString::to_string);
    let mut file = json!(deployment);
    if let Some(node) = &deployment.rpc {
        file["rpc"] = whole(node).into();
    }
    for (network, node) in &deployment.payment_rpcs {
        file["paymentRpcs"][network] = whole(node).into();
    }
    file
}
