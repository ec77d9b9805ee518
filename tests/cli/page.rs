//! Writing and serving the page. What it does in a browser is tested in `js/tests`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use crate::support::{
    node::forward,
    publisher::{Publisher, days_ago, observation, record},
};

fn settings(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="settings">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

struct Serving {
    process: Child,
    address: String,
}

impl Serving {
    fn start(publisher: &Publisher) -> Self {
        let mut command = publisher.command("serve --deployment deployment.json --port 0");
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        let address = line.unwrap().unwrap().split('/').nth(2).unwrap().to_owned();
        Self { process, address }
    }

    /// Sends the path as it is, where an HTTP client would resolve its dots.
    fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[test]
fn a_page_holds_its_deployment_and_no_credential() {
    let publisher = Publisher::in_sandbox();
    publisher.edit("deployment.json", |file| {
        file["index"] = "http://me:secret-5@127.0.0.1:5/index.json?secret-6".into();
        file["name"] = "</script><!--{{settings}}".into();
        file["paymentRpcs"] =
            json!({"eip155:1": "http://127.0.0.1:1/secret-1", "eip155:2": "http://127.0.0.1:2"});
    });
    let write = |more: &str| {
        publisher.run(&format!(
            "page --out verify.html --deployment deployment.json {more}"
        ))
    };
    write(
        "-u http://127.0.0.1:3/?key=secret-2 --in http://me:secret-3@127.0.0.1:4/records?secret-4",
    )
    .exits(0)
    .says("may hold a key")
    .omits("secret-");
    let page = publisher.read("verify.html");
    assert!(!page.contains("secret-"));
    let written = settings(&page);
    assert_eq!(written["deployment"]["name"], "</script><!--{{settings}}");
    assert_eq!(
        written["deployment"]["paymentRpcs"],
        json!({"eip155:2": "http://127.0.0.1:2"})
    );
    assert_eq!(written["deployment"]["rpc"], Value::Null);
    assert_eq!(written["folder"], "http://127.0.0.1:4/records");

    write("-u http://127.0.0.1:3").exits(0);
    assert_eq!(
        settings(&publisher.read("verify.html"))["deployment"]["rpc"],
        "http://127.0.0.1:3"
    );
    write("").exits(0).says("see `serve`");
    write("--in public").exits(2).says("takes a URL");
    let key = publisher.read("payer.json");
    publisher
        .run("page --out payer.json")
        .exits(2)
        .says("some other file");
    assert_eq!(publisher.read("payer.json"), key);
}

#[test]
fn the_job_keeps_the_page_in_step_with_the_deployment() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.write_input(day, [observation(day, 0)]);
    publisher.configure(day, "");
    publisher.run("run --send").exits(0);
    assert!(!publisher.path("public/verify.html").exists());

    publisher.configure(day, "page = true");
    publisher
        .run("run")
        .exits(3)
        .says("the page is to be published");
    publisher.run("run --send").exits(0);
    publisher.run("run").exits(0);
    let page = publisher.read("public/verify.html");
    assert_eq!(
        settings(&page),
        json!({"deployment": publisher.json("public/deployment.json"), "folder": "."})
    );
    publisher.ask("audit public").exits(0);

    for length in [0, 20, 5_000] {
        publisher.write("public/verify.html", &page[..length]);
        publisher.run("run --send").exits(0);
        assert!(publisher.read("public/verify.html") == page);
    }
    publisher.run("rotate").exits(0);
    publisher.run("run --send").exits(0);
    let observers =
        settings(&publisher.read("public/verify.html"))["deployment"]["observers"].take();
    assert_eq!(observers.as_array().unwrap().len(), 2);

    assert!(publisher.read("public/index.html") == publisher.read("public/verify.html"));

    publisher.write("public/index.html", "<p>our own front page</p>");
    publisher.run("run").exits(0);
    publisher.run("run --send").exits(0);
    assert_eq!(
        publisher.read("public/index.html"),
        "<p>our own front page</p>"
    );
    publisher.write("public/verify.html", "<p>our own page</p>");
    publisher.run("run --send").exits(2).says("move it away");
    assert_eq!(publisher.read("public/verify.html"), "<p>our own page</p>");
}

#[test]
fn serve_follows_the_sandbox_and_cannot_change_it() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(2), 1);
    let serving = Serving::start(&publisher);
    let url = format!("http://{}", serving.address);
    assert_eq!(settings(&serving.get("/"))["deployment"]["rpc"], url);
    let audit = format!("audit {url} -u {url} --deployment deployment.json");
    publisher.run(&audit).exits(0).says("days: 1");
    publisher.publish_day(days_ago(1), 1);
    publisher.run(&audit).exits(0).says("days: 2");

    let before = publisher.files("chain");
    let wire = publisher.json("chain/sandbox.json")["transactions"][0]["wire"].take();
    let reply = forward(
        &url,
        &json!({"id": 7, "method": "sendTransaction", "params": [wire]}),
    )
    .unwrap();
    assert_eq!(reply["id"], 7);
    assert!(
        reply["error"]["message"]
            .as_str()
            .unwrap()
            .contains("read-only")
    );
    assert_eq!(forward(&url, &json!([])).unwrap()["error"]["code"], -32700);
    assert_eq!(publisher.files("chain"), before);
}

#[test]
fn serve_gives_only_what_is_published() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.publish_day(day, 1);
    publisher
        .run("serve work --deployment deployment.json --port 0")
        .exits(2)
        .says("not a public folder");
    publisher.copy("payer.json", "public/payer.json");
    publisher.write("public/.git/config", "");
    let link = format!("public/{day}/link.json");
    std::os::unix::fs::symlink(publisher.path("payer.json"), publisher.path(link)).unwrap();

    let serving = Serving::start(&publisher);
    let published = record(day, 1);
    assert!(
        serving
            .get(&format!("/{published}?fresh"))
            .ends_with(&publisher.read(&format!("public/{published}")))
    );
    for path in [
        "/payer.json".to_owned(),
        "/../payer.json".to_owned(),
        "/.git/config".to_owned(),
        format!("/{day}/link.json"),
        format!("/{day}/../../payer.json"),
        format!("/{day}/..%2f..%2fpayer.json"),
        format!("/{day}/"),
        format!("/{}", publisher.path("payer.json").display()),
    ] {
        assert!(serving.get(&path).starts_with("HTTP/1.0 404"), "{path}");
    }
}
