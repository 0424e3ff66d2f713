//! Parses a JSON document of coordinates and prints their three means.
//! Argument: the document's file.

mod harness;

const SAMPLES: [&str; 2] = [
    r#"{"coordinates":[{"x":2.0,"y":0.5,"z":0.25}]}"#,
    r#"{"info":["\"]",null], "coordinates":[{"y":5e-1,"x":2,"z":0.25}]}"#,
];

fn main() {
    for sample in SAMPLES {
        let means = average(sample).map(|(means, _)| means);
        harness::require(means == Some([2.0, 0.5, 0.25]), "self-check failed");
    }
    let text = std::fs::read_to_string(harness::word(1))
        .unwrap_or_else(|_| harness::fail("cannot read the document"));

    harness::announce();
    let result = average(&text);
    harness::stop();

    let ([x, y, z], count) = result.unwrap_or_else(|| harness::fail("malformed JSON"));
    println!("x {x:.9e} y {y:.9e} z {z:.9e}");
    harness::report_steps(count);
}

/// Returns the means and the number of coordinates, or nothing if the text is malformed.
fn average(text: &str) -> Option<([f64; 3], u64)> {
    let mut parser = Parser { text, position: 0 };
    let (mut sums, mut count) = ([0.0; 3], 0);
    let mut more = parser.open(b'{', b'}')?;
    while more {
        if parser.key()? == b"coordinates" {
            let mut more = parser.open(b'[', b']')?;
            while more {
                parser.add_coordinate(&mut sums)?;
                count += 1;
                more = parser.next(b']')?;
            }
        } else {
            parser.skip_value()?;
        }
        more = parser.next(b'}')?;
    }
    Some((sums.map(|sum| sum / count as f64), count))
}

struct Parser<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Parser<'a> {
    fn add_coordinate(&mut self, sums: &mut [f64; 3]) -> Option<()> {
        let mut more = self.open(b'{', b'}')?;
        while more {
            match self.key()? {
                [axis @ b'x'..=b'z'] => sums[usize::from(axis - b'x')] += self.number()?,
                _ => self.skip_value()?,
            }
            more = self.next(b'}')?;
        }
        Some(())
    }

    fn skip_value(&mut self) -> Option<()> {
        match self.peek()? {
            opening @ (b'{' | b'[') => {
                let closing = if opening == b'{' { b'}' } else { b']' };
                let mut more = self.open(opening, closing)?;
                while more {
                    if opening == b'{' {
                        self.key()?;
                    }
                    self.skip_value()?;
                    more = self.next(closing)?;
                }
            }
            b'"' => _ = self.string()?,
            b't' => self.literal(b"true")?,
            b'f' => self.literal(b"false")?,
            b'n' => self.literal(b"null")?,
            _ => _ = self.number()?,
        }
        Some(())
    }

    /// Enters an object or array, and says whether it has an element.
    fn open(&mut self, opening: u8, closing: u8) -> Option<bool> {
        self.expect(opening)?;
        let empty = self.peek()? == closing;
        self.position += usize::from(empty);
        Some(!empty)
    }

    /// After an element, says whether another follows.
    fn next(&mut self, closing: u8) -> Option<bool> {
        let more = self.peek()? == b',';
        self.expect(if more { b',' } else { closing })?;
        Some(more)
    }

    fn key(&mut self) -> Option<&'a [u8]> {
        let key = self.string()?;
        self.expect(b':')?;
        Some(key)
    }

    /// The text between the quotes, with its escapes as written.
    fn string(&mut self) -> Option<&'a [u8]> {
        self.expect(b'"')?;
        let start = self.position;
        loop {
            match self.byte()? {
                b'"' => break,
                b'\\' => self.position += 2,
                _ => self.position += 1,
            }
        }
        self.position += 1;
        Some(&self.text.as_bytes()[start..self.position - 1])
    }

    fn number(&mut self) -> Option<f64> {
        self.peek()?;
        let start = self.position;
        while let b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E' = self.byte()? {
            self.position += 1;
        }
        self.text[start..self.position].parse().ok()
    }

    fn literal(&mut self, word: &[u8]) -> Option<()> {
        let found = self.text.as_bytes()[self.position..].starts_with(word);
        found.then(|| self.position += word.len())
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.position += 1)
    }

    /// Skips white space, and returns the byte after it.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\n' | b'\r' | b'\t' => self.position += 1,
                byte => return Some(byte),
            }
        }
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }
}
