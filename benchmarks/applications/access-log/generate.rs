//! Writes an access log with the fields client, method, path, status and bytes.
//! Arguments: lines, seed.

mod harness;

use std::io::{self, BufWriter, Write};

fn main() -> io::Result<()> {
    let mut random = harness::Random(harness::number(2) as u64);
    let mut below = |bound| random.below(bound);
    let mut out = BufWriter::new(io::stdout().lock());
    for _ in 0..harness::number(1) {
        let client = format!("10.0.{}.{}", below(64), below(256));
        let method = if below(8) == 0 { "POST" } else { "GET" };
        // A product of two draws makes some pages far busier than others.
        let page = (1 + below(100)) * (1 + below(100));
        let status = [200, 200, 200, 200, 200, 304, 404, 500][below(8) as usize];
        let bytes = below(50_000);
        writeln!(out, "{client} {method} /articles/{page} {status} {bytes}")?;
    }
    out.flush()
}
