use std::{net::Ipv4Addr, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use clap::Args;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Body, Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use observation_roots_sdk::{Endpoint, LocalSite, Status};
use serde_json::json;
use tokio::{net::TcpListener, runtime, task::spawn_blocking, time};

use super::page::nodes_left_out;
use crate::{
    context::Context,
    output::{self, Report},
};

/// A call carries one transaction at most.
const MAX_CALL_BYTES: usize = 100_000;
/// A client that has sent nothing for this long gives its connection up to others.
const PATIENCE: Duration = Duration::from_secs(10);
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
    /// The public folder [default: the config's, or else public]
    folder: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, default_value_t = 8402)]
    port: u16,
}

impl Serve {
    /// Runs until the process is stopped.
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut deployment = context.named_deployment()?;
        deployment.rpc = context.named_endpoint()?.or(deployment.rpc);
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(8)
            .build()?;
        let listener = runtime
            .block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)))
            .map_err(|error| anyhow!("port {}: {error}; name another with --port", self.port))?;
        let origin: Endpoint = format!("http://{}", listener.local_addr()?).parse()?;
        let folder = match self.folder {
            Some(named) => named,
            None => context
                .places()?
                .map_or("public".into(), |places| places.out.clone()),
        };
        let site = LocalSite::open(&folder, deployment.clone(), &origin)?;
        deployment.rpc.take_if(|node| node.sandbox().is_some());
        output::warn(&nodes_left_out(&deployment));

        let mut report = Report::new(Status::Done, json!({ "url": format!("{origin}/") }));
        report.line(format_args!(
            "Open {origin}/ in a browser. Ctrl-C stops the server."
        ));
        report.print(context.json);
        runtime.block_on(serve(listener, Arc::new(site)))
    }
}

async fn serve(listener: TcpListener, site: Arc<LocalSite>) -> ! {
    loop {
        // Accepting fails while all file descriptors are in use, which passes.
        let Ok((stream, _)) = listener.accept().await else {
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let site = site.clone();
        let service = service_fn(move |request| respond(site.clone(), request));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
    }
}

async fn respond(
    site: Arc<LocalSite>,
    request: Request<Incoming>,
) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (status, (kind, body)) = match content(site, request).await {
        Ok(content) => (StatusCode::OK, content),
        Err(status) => (status, ("text/plain", format!("{status}\n").into_bytes())),
    };
    let mut response = Response::builder().status(status);
    for (name, value) in HEADERS.into_iter().chain([("Content-Type", kind)]) {
        response = response.header(name, value);
    }
    response.body(body.into())
}

/// The media type and the bytes of the answer.
async fn content(
    site: Arc<LocalSite>,
    request: Request<Incoming>,
) -> Result<(&'static str, Vec<u8>), StatusCode> {
    let found = match *request.method() {
        Method::GET | Method::HEAD => {
            let path = request.uri().path().to_owned();
            spawn_blocking(move || site.get(&path))
        }
        Method::POST => {
            let call = read_call(request.into_body()).await?;
            spawn_blocking(move || {
                Some((
                    "application/json",
                    site.call(&call)?.to_string().into_bytes(),
                ))
            })
        }
        Method::OPTIONS => return Ok(("text/plain", Vec::new())),
        _ => return Err(StatusCode::METHOD_NOT_ALLOWED),
    };
    found
        .await
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?
        .ok_or(StatusCode::NOT_FOUND)
}

async fn read_call(body: Incoming) -> Result<Bytes, StatusCode> {
    if body.size_hint().lower() > MAX_CALL_BYTES as u64 {
        return Err(StatusCode::PAYLOAD_TOO_LARGE);
    }
    match time::timeout(PATIENCE, Limited::new(body, MAX_CALL_BYTES).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(_)) => Err(StatusCode::BAD_REQUEST),
        Err(_) => Err(StatusCode::REQUEST_TIMEOUT),
    }
}
