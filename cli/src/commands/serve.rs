use std::{io::Read, net::Ipv4Addr, path::PathBuf, thread};

use anyhow::{Result, anyhow};
use clap::Args;
use observation_roots_sdk::{Endpoint, LocalSite, Status};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response, Server};

use super::page::nodes_left_out;
use crate::{
    context::Context,
    output::{self, Report},
};

/// A call carries one transaction at most.
const MAX_CALL_BYTES: u64 = 100_000;
const HEADERS: [(&str, &str); 5] = [
    // A page that was opened from disk has an origin of its own.
    ("Access-Control-Allow-Origin", "*"),
    ("Access-Control-Allow-Headers", "content-type"),
    ("Cache-Control", "no-cache"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
];

/// Serve the page, a public folder and a read-only view of its sandbox, on this machine only
#[derive(Args)]
#[command(after_help = "Example:\n  observation-roots serve public --deployment deployment.json")]
pub struct Serve {
    /// The public folder
    #[arg(default_value = "public")]
    folder: PathBuf,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, default_value_t = 8402)]
    port: u16,
}

impl Serve {
    /// Runs until the process is stopped.
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut deployment = context.named_deployment()?;
        deployment.rpc = context.named_endpoint()?.or(deployment.rpc);
        let server = Server::http((Ipv4Addr::LOCALHOST, self.port))
            .map_err(|error| anyhow!("port {}: {error}; name another with --port", self.port))?;
        let origin: Endpoint = format!("http://{}", server.server_addr()).parse()?;
        let site = LocalSite::open(&self.folder, deployment.clone(), &origin)?;
        deployment.rpc.take_if(|node| node.sandbox().is_some());
        output::warn(&nodes_left_out(&deployment));

        let mut report = Report::new(Status::Done, json!({ "url": format!("{origin}/") }));
        report.line(format_args!(
            "Open {origin}/ in a browser. Ctrl-C stops the server."
        ));
        report.print(context.json);
        thread::scope(|scope| {
            for request in server.incoming_requests() {
                scope.spawn(|| respond(&site, request));
            }
        });
        Err(anyhow!("the server can no longer accept connections"))
    }
}

fn respond(site: &LocalSite, mut request: Request) {
    let (status, kind, body) = match content(site, &mut request) {
        Some((kind, body)) => (200, kind, body),
        None => (404, "text/plain", b"not found\n".to_vec()),
    };
    let mut response = Response::from_data(body).with_status_code(status);
    for (name, value) in HEADERS.into_iter().chain([("Content-Type", kind)]) {
        response.add_header(Header::from_bytes(name, value).expect("they are ASCII"));
    }
    // The browser may have gone.
    request.respond(response).ok();
}

fn content(site: &LocalSite, request: &mut Request) -> Option<(&'static str, Vec<u8>)> {
    match request.method() {
        Method::Get | Method::Head => site.get(request.url().split('?').next()?),
        Method::Options => Some(("text/plain", Vec::new())),
        Method::Post => {
            let mut body = Vec::new();
            request
                .as_reader()
                .take(MAX_CALL_BYTES)
                .read_to_end(&mut body)
                .ok()?;
            Some((
                "application/json",
                site.call(&body)?.to_string().into_bytes(),
            ))
        }
        _ => None,
    }
}
