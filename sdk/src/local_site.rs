//! A publisher as a browser would meet it, on this machine: its page, its public folder and its node.

use std::path::{Path, PathBuf};

use observation_roots_core::{
    deployment::Deployment,
    ensure,
    primitives::{Day, Endpoint, Result},
    public::{INDEX, MAX_INDEX_BYTES},
};
use serde_json::{Value, json};

use crate::{
    io::read_inside,
    page::{FRONT_FILE, PAGE_FILE, Page},
    sandbox::SandboxView,
};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;

/// What to answer to each request. The caller has the socket.
#[doc(hidden)]
pub struct LocalSite {
    folder: PathBuf,
    page: Page,
    sandbox: Option<SandboxView>,
}

impl LocalSite {
    /// `origin` is where it is served. If the deployment's node is a sandbox, the page asks there.
    pub fn open(folder: &Path, mut deployment: Deployment, origin: &Endpoint) -> Result<Self> {
        // A working folder has day folders too, and those hold what is withheld.
        ensure!(
            folder.join(INDEX).is_file(),
            Input,
            "{} has no {INDEX}, so it is not a public folder; `publish` makes one",
            folder.display()
        );
        let sandbox = deployment.sandbox().map(SandboxView::open).transpose()?;
        if sandbox.is_some() {
            deployment.rpc = Some(origin.clone());
        }
        Ok(Self {
            folder: folder.to_owned(),
            page: Page::new(deployment, Some(".")),
            sandbox,
        })
    }

    /// The media type and the bytes of the file at a URL's path, if that is one to serve.
    pub fn get(&self, path: &str) -> Option<(&'static str, Vec<u8>)> {
        let name = path.strip_prefix('/')?;
        if ["", FRONT_FILE, PAGE_FILE].contains(&name) {
            return Some(("text/html; charset=utf-8", self.page.0.clone().into_bytes()));
        }
        let file = is_published(name).then(|| self.folder.join(name))?;
        let bytes = read_inside(&file, Some(&self.folder), MAX_INDEX_BYTES).ok()??;
        match name.ends_with(".json") {
            true => Some(("application/json", bytes)),
            false => Some(("application/octet-stream", bytes)),
        }
    }

    /// The reply to a JSON-RPC request, if there is a sandbox to ask.
    pub fn call(&self, body: &[u8]) -> Option<Value> {
        let sandbox = self.sandbox.as_ref()?;
        let request: Value = serde_json::from_slice(body).unwrap_or_default();
        let answer = match request["method"].as_str() {
            Some(method) => sandbox
                .answer(method, &request["params"])
                .map_err(|error| (INVALID_REQUEST, error.to_string())),
            None => Err((PARSE_ERROR, "expected one JSON-RPC request".to_owned())),
        };
        let mut reply = json!({ "jsonrpc": "2.0", "id": request["id"] });
        match answer {
            Ok(result) => reply["result"] = result,
            Err((code, message)) => reply["error"] = json!({ "code": code, "message": message }),
        }
        Some(reply)
    }
}

/// Any web page may read from this server, so it gives only the kinds of file that are published.
fn is_published(name: &str) -> bool {
    let is_plain = |file: &str| {
        let is_usual = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        !file.starts_with('.') && file.chars().all(is_usual)
    };
    match name.split_once('/') {
        None => [INDEX, "deployment.json", "did.json"].contains(&name),
        Some((".well-known", file)) => file == "did.json",
        Some((folder, file)) => {
            (folder == "lookup" || folder.parse::<Day>().is_ok()) && is_plain(file)
        }
    }
}
