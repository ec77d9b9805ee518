use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_sdk::{self as sdk, Deployment, Location, Status};
use serde_json::json;

use crate::{
    context::Context,
    output::{self, Report},
};

/// Write one self-contained page on which anyone can check a record
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots page --out verify.html
  observation-roots page --out verify.html --deployment deployment.json --in https://example.com/records")]
pub struct Page {
    /// The file to write
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,
    /// The public folder to search and audit [default: the deployment's index]
    #[arg(long = "in", value_name = "URL")]
    folder: Option<String>,
}

impl Page {
    pub fn run(self, context: &Context) -> Result<Report> {
        let folder: Option<Location> = self.folder.as_deref().map(str::parse).transpose()?;
        ensure!(
            folder.iter().all(|folder| folder.url().is_some()),
            "--in takes a URL, since a page cannot read a folder on disk; `serve` gives it one"
        );
        let mut deployment = context.deployment()?;
        deployment.rpc = context.named_endpoint()?.or(deployment.rpc);
        output::warn(&nodes_left_out(&deployment));

        let name = deployment.name.clone();
        let folder = folder.map(|folder| folder.to_string());
        sdk::Page::new(deployment, folder.as_deref()).write(&self.out)?;
        let file = self.out.display().to_string();
        let mut report = Report::new(Status::Done, json!({ "file": file, "deployment": name }));
        report.result(
            Status::Done,
            format_args!("{file} trusts {name}; open it in a browser"),
        );
        Ok(report)
    }
}

/// A warning for each node that a page is not given.
pub fn nodes_left_out(deployment: &Deployment) -> Vec<String> {
    let nodes = deployment
        .rpc
        .iter()
        .chain(deployment.payment_rpcs.values());
    nodes
        .filter(|node| !node.is_bare_origin())
        .map(|node| match node.sandbox() {
            Some(_) => {
                format!("a browser cannot reach {node}, so the page does not ask it; see `serve`")
            }
            None => format!("the URL of {node} may hold a key, so it is not written into the page"),
        })
        .collect()
}
