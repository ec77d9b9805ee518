//! `serve`, which makes a sandbox a node on loopback that runs the real program.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use serde_json::Value;

use super::{
    node::{Call, Node, Reply, forward},
    publisher::Publisher,
};

pub struct Served {
    pub url: String,
    pub process: Child,
}

impl Publisher {
    pub fn serve(&self) -> Served {
        let mut command = self.command("serve public --deployment deployment.json --port 0");
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap())
            .lines()
            .next();
        let url = line
            .unwrap()
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .trim_end_matches('/')
            .to_owned();
        Served { url, process }
    }
}

impl Served {
    /// A node with the same answers, which `fault` may change or replace.
    pub fn proxy(
        &self,
        fault: impl Fn(&Call, &mut Value) -> Option<Reply> + Send + Sync + 'static,
    ) -> Node {
        let url = self.url.clone();
        Node::start(move |call| {
            let mut reply = forward(&url, &call.body).unwrap();
            fault(call, &mut reply).unwrap_or_else(|| Reply::body(reply.to_string()))
        })
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
