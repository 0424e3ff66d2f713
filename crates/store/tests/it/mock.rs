//! A loopback server that answers each request as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// What to do with the connection after the answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Then {
    KeepOpen,
    Close,
}

pub struct Mock {
    pub url: String,
    /// The number of its connection, and its head, for each request.
    requests: Arc<Mutex<Vec<(usize, String)>>>,
}

impl Mock {
    pub fn start(then: Then, answer: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mock = Self {
            url,
            requests: Arc::default(),
        };
        let (requests, answer) = (mock.requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let (requests, answer) = (requests.clone(), answer.clone());
                std::thread::spawn(move || {
                    let mut stream = BufReader::new(stream);
                    while let Some(head) = read_request(&mut stream) {
                        requests.lock().unwrap().push((number, head.clone()));
                        if stream.get_mut().write_all(&answer(&head)).is_err()
                            || then == Then::Close
                        {
                            break;
                        }
                    }
                });
            }
        });
        mock
    }

    pub fn heads(&self) -> Vec<String> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .map(|(_, head)| head.clone())
            .collect()
    }

    pub fn connections(&self) -> usize {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .map(|(number, _)| number + 1)
            .max()
            .unwrap_or(0)
    }
}

pub fn response(status: u16, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {status} Status\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

fn read_request(stream: &mut BufReader<TcpStream>) -> Option<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream
            .read_line(&mut head)
            .ok()
            .filter(|&count| count > 0)?;
    }
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.read_exact(&mut vec![0; length.unwrap_or(0)]).ok()?;
    Some(head)
}
