//! Every stored format: benchmark records, snapshots, run JSON and history points.

pub mod benchmark;
pub mod either;
pub mod points;
pub mod run;
pub mod snapshot;

/// A file's content, without the byte-order mark that some editors put before it.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
