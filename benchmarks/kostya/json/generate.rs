//! Writes a JSON document of coordinates. Arguments: objects, seed.

mod harness;

use std::io::{self, BufWriter, Write};

const EIGHT_DIGITS: u64 = 100_000_000;

fn main() -> io::Result<()> {
    let objects = harness::number(1);
    let mut random = harness::Random(harness::number(2) as u64);
    let mut below = |bound| random.below(bound);
    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, r#"{{"coordinates": ["#)?;
    for index in 0..objects {
        // Digits drawn as integers let the means be worked out exactly.
        let [x, y, z] = [(); 3].map(|()| below(EIGHT_DIGITS) * EIGHT_DIGITS + below(EIGHT_DIGITS));
        let letters = [(); 6].map(|()| char::from(b'a' + below(26) as u8));
        let name = format!("{} {}", String::from_iter(letters), below(10_000));
        let axes = format!(r#""x": -0.{x:016}e-29, "y": 0.{y:016}e31, "z": 0.{z:016}"#);
        let opts = r#""opts": {"1": [1, true]}"#;
        let comma = if index + 1 < objects { "," } else { "" };
        writeln!(out, r#"  {{{axes}, "name": "{name}", {opts}}}{comma}"#)?;
    }
    writeln!(out, r#"], "info": "some info"}}"#)?;
    out.flush()
}
