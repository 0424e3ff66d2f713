//! `history serve`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use super::publish::{clone_of, publish, remote};
use super::{lines, night};
use crate::project::Project;

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = project.command(&[&["history", "serve"], args].concat());
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut url)
            .unwrap();
        let address = url.replace("http://", "").replace("/\n", "");
        Self { child, address }
    }

    fn get(&self, target: &str, host: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn serves_the_page_and_no_other_file() {
    let project = Project::new();
    project
        .run(&["history", "serve", "perf"])
        .exits(2)
        .says("no page here");
    project
        .write("new.jsonl", lines([night(1, 1.0)]))
        .write("private.js", "private");
    project.run(&["history", "perf", "new.jsonl"]).exits(0);
    let server = Server::start(&project, &["perf"]);
    assert!(server.address.starts_with("127.0.0.1:"));
    let _idle = TcpStream::connect(&server.address).unwrap();
    assert!(
        server
            .get("/?a=b", "localhost:80")
            .ends_with(&project.read("perf/index.html"))
    );
    for target in ["/../private.js", "/series/../../private.js", "/series/0.js"] {
        assert!(
            server
                .get(target, &server.address)
                .starts_with("HTTP/1.1 404")
        );
    }
    assert!(server.get("/", "other.example").starts_with("HTTP/1.1 403"));
}

#[test]
fn with_no_directory_it_serves_the_published_branch() {
    let remote = remote();
    let project = clone_of(&remote, &[]);
    project
        .run(&["history", "serve"])
        .exits(2)
        .says("no branch `perf-history` yet");
    publish(&clone_of(&remote, &[]), 1).exits(0);
    let server = Server::start(&project, &[]);
    assert!(
        server
            .get("/points.json", "localhost")
            .contains("c0ffee000001")
    );
}
