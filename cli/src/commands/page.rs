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

        let index = deployment
            .index
            .as_deref()
            .and_then(|index| index.parse().ok());
        for shortened in folder.iter().chain(&index) {
            if shortened
                .url()
                .is_some_and(|url| url.as_str() != shortened.to_string())
            {
                output::warn(&[format!(
                    "the login and the query of {shortened} may hold a key, so they are left out"
                )]);
            }
        }

        let name = deployment.name.clone();
        let fingerprint = deployment.fingerprint();
        let folder = folder.map(|folder| folder.to_string());
        sdk::Page::new(deployment, folder.as_deref()).write(&self.out)?;
        let file = self.out.display().to_string();
        let mut report = Report::new(
            Status::Done,
            json!({ "file": file, "deployment": name, "fingerprint": fingerprint }),
        );
        report.result(
            Status::Done,
            format_args!("{file} trusts {name} ({fingerprint}); open it in a browser"),
        );
        Ok(report)
    }
}

/// A warning for each node that a page is not given.
pub fn nodes_left_out(deployment: &Deployment) -> Vec<String> {
    deployment.nodes().filter(|node| !deployment.may_show(node))
        .map(|node| match node.sandbox() {
            Some(_) => {
                "a browser cannot reach a sandbox, so the page has no node; see `serve`".to_owned()
            }
            None => format!("the URL of {node} may hold a key, so it is not written into the page; if it is public, list it under publicNodes in the deployment file"),
        })
        .collect()
}
