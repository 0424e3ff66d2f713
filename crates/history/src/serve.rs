//! Serves a history's files on loopback, and nothing else.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use crate::directory::{PAGE, POINTS};
use crate::index::SERIES;
use crate::{Error, Result};

const LONGEST_REQUEST: u64 = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Server {
    dir: Utf8PathBuf,
    listener: TcpListener,
}

impl Server {
    /// Port 0 picks a free one.
    pub fn bind(dir: &Utf8Path, port: u16) -> Result<Self> {
        if !dir.join(PAGE).is_file() {
            return Err(Error::at(
                dir,
                "there is no page here; `history DIR FILE...` makes one",
            ));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let explain = |error: io::Error| {
            io::Error::new(
                error.kind(),
                format!("cannot listen on port {port}: {error}"),
            )
        };
        let (dir, listener) = (dir.to_owned(), listener.map_err(explain)?);
        Ok(Self { dir, listener })
    }

    pub fn url(&self) -> Result<String> {
        Ok(format!("http://{}/", self.listener.local_addr()?))
    }

    /// Runs until the process ends.
    pub fn run(&self) {
        std::thread::scope(|scope| {
            for stream in self.listener.incoming().flatten() {
                // A browser that hangs up is no fault of the server's.
                scope.spawn(move || drop(self.answer(&stream)));
            }
        });
    }

    fn answer(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        let lines = BufReader::new(stream.take(LONGEST_REQUEST)).lines();
        let head = lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
        let head: Vec<_> = head.collect::<io::Result<_>>()?;
        let (status, kind, body) = match self.file_for(&head) {
            Ok((kind, body)) => ("200 OK", kind, body),
            Err(status) => (status, "text/plain", status.into()),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\n\
             Cache-Control: no-cache\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.into_bytes(), body].concat())
    }

    /// The file's type and content, or the status to answer with.
    fn file_for(&self, head: &[String]) -> Result<(&'static str, Vec<u8>), &'static str> {
        let target = head.first().and_then(|line| line.strip_prefix("GET /"));
        let target = target.ok_or("405 Method Not Allowed")?;
        if !head.iter().any(|line| names_loopback(line)) {
            return Err("403 Forbidden");
        }
        let name = target.split([' ', '?']).next().unwrap_or_default();
        let script = name
            .strip_prefix(SERIES)
            .and_then(|rest| rest.strip_prefix('/')?.strip_suffix(".js"));
        let (name, kind) = match name {
            "" | PAGE => (PAGE, "text/html"),
            POINTS => (POINTS, "application/json"),
            _ if script.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) => {
                (name, "text/javascript")
            }
            _ => return Err("404 Not Found"),
        };
        Ok((
            kind,
            fs_err::read(self.dir.join(name)).or(Err("404 Not Found"))?,
        ))
    }
}

/// A web site can point a name of its own at loopback, and would then be let read the history.
fn names_loopback(header: &str) -> bool {
    let header = header.to_ascii_lowercase();
    let host = header
        .strip_prefix("host:")
        .and_then(|host| host.trim().split(':').next());
    matches!(host, Some("127.0.0.1" | "localhost"))
}
