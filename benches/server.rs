//! Servers on loopback that count what is asked of them.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    path::PathBuf,
    sync::{
        Arc,
        mpsc::{Receiver, channel},
    },
    thread,
};

use observation_roots_sdk::{Deployment, LocalSite, ReadFile};
use serde_json::{Value, json};

use crate::publisher::Publisher;

/// This is 1,232 bytes in base64.
const LONGEST_OLD_TRANSACTION: usize = 1_644;

/// Serves a folder, and gives the size of each answer.
pub fn serve_folder(folder: PathBuf) -> (String, Receiver<usize>) {
    serve(move |path, _| fs::read(folder.join(&path[1..])).ok())
}

/// Serves a publisher's sandbox as a node, in the same way.
pub fn serve_node(publisher: &Publisher, takes_version_1: bool) -> (String, Receiver<usize>) {
    let deployment = Deployment::read(publisher.path("deployment.json")).unwrap();
    let origin = "http://127.0.0.1".parse().unwrap();
    let site = LocalSite::open(&publisher.path("public"), deployment, &origin).unwrap();
    serve(move |_, body| {
        let call: Value = serde_json::from_slice(body).ok()?;
        let is_refused = !takes_version_1
            && call["params"][0]
                .as_str()
                .is_some_and(|text| text.len() > LONGEST_OLD_TRANSACTION);
        let reply = match is_refused {
            true => json!({"error": {"code": -32602, "message": "too large"}}),
            false => site.call(body)?,
        };
        Some(reply.to_string().into_bytes())
    })
}

/// `answer` gets a request's path and its body.
pub fn serve(
    answer: impl Fn(&str, &[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> (String, Receiver<usize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sizes, served) = channel();
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (answer, sizes) = (answer.clone(), sizes.clone());
            thread::spawn(move || {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let length = head
                    .iter()
                    .find_map(|line| line.strip_prefix("content-length: "));
                let mut request = vec![0; length.map_or(0, |length| length.parse().unwrap())];
                reader.read_exact(&mut request).unwrap();
                let found = answer(head[0].split(' ').nth(1).unwrap(), &request);
                let status = if found.is_some() { 200 } else { 404 };
                let body = found.unwrap_or_default();
                sizes.send(body.len()).unwrap();
                let head = format!(
                    "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                stream
                    .write_all(&[head.into_bytes(), body].concat())
                    .unwrap();
            });
        }
    });
    (url, served)
}
