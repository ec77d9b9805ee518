//! An HTTP server on loopback, for injecting faults and replaying answers.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub struct Call {
    pub path: String,
    pub body: Value,
    pub user_agent: Option<String>,
}

impl Call {
    pub fn method(&self) -> &str {
        self.body["method"].as_str().unwrap_or_default()
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn body(body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            body: body.into(),
        }
    }

    pub fn result(result: Value) -> Self {
        Self::body(json!({"jsonrpc": "2.0", "id": 1, "result": result}).to_string())
    }

    pub fn error(code: i64, message: &str) -> Self {
        Self::body(
            json!({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": message}})
                .to_string(),
        )
    }

    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::body("")
        }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// What a web server for `folder` answers.
    pub fn file(folder: &Path, call: &Call) -> Self {
        std::fs::read(folder.join(&call.path[1..])).map_or(Self::status(404), Self::body)
    }

    /// Holds the connection for longer than any test's deadline.
    pub fn silence() -> Self {
        thread::sleep(Duration::from_secs(60));
        Self::status(504)
    }
}

pub struct Node {
    pub url: String,
    server: Arc<Server>,
    methods: Arc<Mutex<Vec<String>>>,
}

impl Node {
    pub fn start(answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let node = Self {
            url: format!("http://{}", server.server_addr()),
            server,
            methods: Arc::default(),
        };
        let server = node.server.clone();
        let methods = node.methods.clone();
        let answer = Arc::new(answer);
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let methods = methods.clone();
                let answer = answer.clone();
                thread::spawn(move || {
                    let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                    let call = Call {
                        path: request.url().to_owned(),
                        body,
                        user_agent: request
                            .headers()
                            .iter()
                            .find(|header| header.field.equiv("user-agent"))
                            .map(|header| header.value.to_string()),
                    };
                    methods.lock().unwrap().push(call.method().to_owned());
                    let reply = answer(&call);
                    let mut response =
                        Response::from_data(reply.body).with_status_code(reply.status);
                    for (name, value) in reply.headers {
                        response.add_header(Header::from_bytes(name, value).unwrap());
                    }
                    request.respond(response).ok();
                });
            }
        });
        node
    }

    /// A web server for a folder.
    pub fn serving(folder: PathBuf) -> Self {
        Self::start(move |call| Reply::file(&folder, call))
    }

    /// The JSON-RPC methods called so far.
    pub fn methods(&self) -> Vec<String> {
        self.methods.lock().unwrap().clone()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// The whole reply of the node at `url`, if it gives one.
pub fn forward(url: &str, body: &Value) -> Option<Value> {
    static CLIENT: std::sync::LazyLock<reqwest::blocking::Client> =
        std::sync::LazyLock::new(Default::default);
    let request = CLIENT
        .post(url)
        .header("content-type", "application/json")
        .body(body.to_string());
    serde_json::from_reader(request.send().ok()?).ok()
}
