//! Summarises the access log on standard input, whose fields are client, method, path, status and
//! bytes.

mod harness;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io;

#[derive(Default)]
struct Summary<'a> {
    requests: u64,
    errors: u64,
    bytes: u64,
    clients: HashSet<&'a str>,
    hits: HashMap<&'a str, u64>,
}

fn main() -> io::Result<()> {
    let log = io::read_to_string(io::stdin())?;
    let mut summary = Summary::default();
    for line in log.lines().filter(|line| !line.is_empty()) {
        harness::require(summary.add(line).is_some(), "malformed line");
    }
    let (busiest, most) = summary.busiest().unwrap_or_default();
    println!(
        "requests {} errors {} clients {} bytes {}",
        summary.requests,
        summary.errors,
        summary.clients.len(),
        summary.bytes
    );
    println!("busiest {busiest} {most}");
    harness::report_steps(summary.requests);
    Ok(())
}

impl<'a> Summary<'a> {
    fn add(&mut self, line: &'a str) -> Option<()> {
        let mut fields = line.split_ascii_whitespace();
        self.clients.insert(fields.next()?);
        let _method = fields.next()?;
        *self.hits.entry(fields.next()?).or_default() += 1;
        self.errors += u64::from(fields.next()?.parse::<u16>().ok()? >= 400);
        self.bytes += fields.next()?.parse::<u64>().ok()?;
        self.requests += 1;
        Some(())
    }

    /// Of paths with equally many hits, the first in byte order.
    fn busiest(&self) -> Option<(&'a str, u64)> {
        let paths = self.hits.iter().map(|(&path, &hits)| (path, hits));
        paths.min_by_key(|&(path, hits)| (Reverse(hits), path))
    }
}
