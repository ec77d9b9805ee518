//! `serve` answers a browser's connections, and outlives bad clients.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    process::Command,
    time::Duration,
};

use super::published;
use crate::support::served::Served;

fn send(served: &Served, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(served.url.trim_start_matches("http://")).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

fn status_of(stream: &TcpStream) -> String {
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().to_owned()
}

const GET: &str = "GET /index.json HTTP/1.1\r\nHost: localhost\r\n\r\n";

#[test]
fn it_answers_each_of_many_connections_that_stay_open() {
    let (publisher, _) = published(1);
    let served = publisher.serve();
    let streams = [GET; 20].map(|request| send(&served, request));
    assert_eq!(streams.each_ref().map(status_of), ["200"; 20]);
}

#[test]
fn it_outlives_a_huge_length_nonsense_and_more_idle_clients_than_it_has_files() {
    let (publisher, _) = published(1);
    let served = publisher.serve();
    let limit = Command::new("prlimit")
        .args(["--nofile=128", "--pid", &served.process.id().to_string()])
        .status();
    assert!(limit.unwrap().success());
    let huge = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000000000\r\n\r\n";
    assert_eq!(status_of(&send(&served, huge)), "413");
    assert_eq!(status_of(&send(&served, "\0\0\r\n\r\n")), "400");
    let _idle = [""; 150].map(|nothing| send(&served, nothing));
    assert_eq!(
        status_of(&send(&served, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")),
        "200"
    );
}
