//! Takes the comments out of source text, and leaves its strings alone.

/// How a language writes comments and strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    C,
    Go,
    Koru,
    Python,
    Rust,
    Zig,
}

enum Token {
    Comment(usize),
    /// A string, a word or one byte, of this length.
    Code(usize),
}

impl Syntax {
    pub fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "c" | "h" | "cc" | "cpp" | "hpp" => Self::C,
            "go" => Self::Go,
            "k" | "kz" => Self::Koru,
            "py" => Self::Python,
            "rs" => Self::Rust,
            "zig" => Self::Zig,
            _ => return None,
        })
    }

    /// A line that held only a comment goes, and blank lines in a row shrink to one. Every line of
    /// `source` must end in LF.
    pub fn strip(self, source: &[u8]) -> Vec<u8> {
        let mut stripped = Vec::with_capacity(source.len());
        // A string that spans lines is all in one of these.
        let mut line = Vec::new();
        let (mut had_comment, mut owes_blank_line) = (false, false);
        let mut rest = source;
        while !rest.is_empty() {
            let token = self.token(rest, line.last().copied());
            let (Token::Comment(length) | Token::Code(length)) = token;
            let (text, after) = rest.split_at(length);
            rest = after;
            if let Token::Comment(_) = token {
                had_comment = true;
                // A comment between two words keeps them apart.
                line.extend(
                    line.last()
                        .filter(|byte| !byte.is_ascii_whitespace())
                        .and(Some(b' ')),
                );
            } else if text != b"\n" {
                line.extend(text);
            } else {
                if line.trim_ascii().is_empty() {
                    owes_blank_line |= !had_comment && !stripped.is_empty();
                } else {
                    stripped.extend(std::mem::take(&mut owes_blank_line).then_some(b'\n'));
                    stripped.extend(if had_comment {
                        line.trim_ascii_end()
                    } else {
                        &line
                    });
                    stripped.push(b'\n');
                }
                line.clear();
                had_comment = false;
            }
        }
        stripped.extend(line);
        stripped
    }

    /// `before` is the byte before `text` on its line.
    fn token(self, text: &[u8], before: Option<u8>) -> Token {
        use Syntax::{C, Go, Koru, Python, Rust, Zig};
        let to_line_end = || {
            text.iter()
                .position(|&byte| byte == b'\n')
                .unwrap_or(text.len())
        };
        let starts_word = before.is_none_or(|byte| byte.is_ascii_whitespace());
        match (self, text) {
            // These look like comments, and are read by the compiler or the system.
            (Go, [b'/', b'/', b'g', b'o', b':', ..]) | (Python, [b'#', b'!', b'/', ..])
                if before.is_none() =>
            {
                Token::Code(to_line_end())
            }
            (Python, [b'#', ..]) | (C | Go | Rust | Zig, [b'/', b'/', ..]) => {
                Token::Comment(to_line_end())
            }
            // Koru has text without quotes, in which `http://` is no comment.
            (Koru, [b'/', b'/', ..])
                if starts_word || before.is_some_and(|byte| b";,{}()".contains(&byte)) =>
            {
                Token::Comment(to_line_end())
            }
            (C | Go | Rust, [b'/', b'*', ..]) => Token::Comment(block_comment(text, self == Rust)),
            (Koru | Zig, [b'\\', b'\\', ..]) => Token::Code(to_line_end()),
            (Koru | Zig, [b'"', ..]) => Token::Code(quoted(&text[..to_line_end()], 1)),
            (Python, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => {
                Token::Code(quoted(text, 3))
            }
            (Python, [b'\'', ..]) | (_, [b'"', ..]) => Token::Code(quoted(text, 1)),
            (Go, [b'`', ..]) => Token::Code(through(text, 1, b"`")),
            (_, [b'\'', ..]) => Token::Code(character(&text[..to_line_end()])),
            _ => Token::Code(self.word_or_raw_string(text)),
        }
    }

    fn word_or_raw_string(self, text: &[u8]) -> usize {
        let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let (word, rest) = text.split_at(text.iter().take_while(is_letter).count());
        let count = |is_part: fn(&&u8) -> bool| rest.iter().take_while(is_part).count();
        let (opening, closing) = match (self, word) {
            (Self::Rust, b"r" | b"br" | b"cr") => match count(|&&byte| byte == b'#') {
                hashes if rest.get(hashes) == Some(&b'"') => {
                    (hashes, [b"\"", &rest[..hashes]].concat())
                }
                _ => return word.len(),
            },
            (Self::C, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") if rest.starts_with(b"\"") => {
                let opening = count(|&&byte| byte != b'(');
                (opening, [b")", &rest[1..opening], b"\""].concat())
            }
            _ => return word.len().max(1),
        };
        through(text, word.len() + opening + 1, &closing)
    }
}

/// The length up to the end of the first `closing` that starts at or after `start`.
fn through(text: &[u8], start: usize, closing: &[u8]) -> usize {
    let found = (start..text.len()).find(|&at| text[at..].starts_with(closing));
    found.map_or(text.len(), |at| at + closing.len())
}

/// The length of a string with escapes, which the first `quote_length` bytes open and close.
fn quoted(text: &[u8], quote_length: usize) -> usize {
    let mut at = quote_length;
    while at < text.len() {
        if text[at..].starts_with(&text[..quote_length]) {
            return at + quote_length;
        }
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len()
}

/// The length of a character literal, or 1 for the quote of a lifetime or a digit separator. A
/// literal beyond ASCII holds nothing that could be taken for a comment or a quote.
fn character(line: &[u8]) -> usize {
    match line {
        [_, _, b'\'', ..] if line[1] != b'\\' => 3,
        [_, b'\\' | 0x80.., ..] => quoted(line, 1),
        _ => 1,
    }
}

fn block_comment(text: &[u8], nests: bool) -> usize {
    let (mut at, mut depth) = (2, 1);
    while at < text.len() && depth > 0 {
        let change = match &text[at..] {
            [b'*', b'/', ..] => -1,
            [b'/', b'*', ..] if nests => 1,
            _ => 0,
        };
        depth += change;
        at += if change == 0 { 1 } else { 2 };
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Syntax::{self, C, Go, Koru, Python, Rust, Zig};

    #[track_caller]
    fn check(syntax: Syntax, source: &str, expected: &str) {
        assert_eq!(
            String::from_utf8(syntax.strip(source.as_bytes())).unwrap(),
            expected
        );
    }

    #[track_caller]
    fn check_kept(syntax: Syntax, code: &str) {
        check(syntax, &format!("{code} // gone\n"), &format!("{code}\n"));
    }

    #[test]
    fn comments_go_and_blank_runs_shrink() {
        check(
            Zig,
            "//! top\n\na; // why\n  // alone\nb;\n\n \n// c\n\nd;\n\n",
            "a;\nb;\n\nd;\n",
        );
        check(C, "a/* x */b; /* y\n// z */\n/* /* */\nc\n", "a b;\nc\n");
        check(Rust, "/* /* */ \" */\nc\n", "c\n");
        check(Go, "//go:build linux\n// x\na\n", "//go:build linux\na\n");
        check(
            Python,
            "#!/bin/python\n# x\na = 7 // 2  # y\n",
            "#!/bin/python\na = 7 // 2\n",
        );
        check(
            Python,
            "s = '''it's\n# kept\n''' + '#' # x\n",
            "s = '''it's\n# kept\n''' + '#'\n",
        );
    }

    #[test]
    fn strings_survive() {
        for syntax in [C, Go, Koru, Rust, Zig] {
            check_kept(
                syntax,
                r#"f("a // b", "\" // c", "\\", '"', '\'', '\\', 'é', '"', " // d")"#,
            );
        }
        check_kept(Rust, "let s = \"one\n// two\n\n\n/* three \n\";");
        check_kept(Rust, "(r\"\\\", br##\"\"#\n// x\"##, r#type)");
        check_kept(Rust, "fn f<'a>(x: &'a str) -> &'static str { \"' // \" }");
        check_kept(C, "f(1'000, R\"x(\n// )\" \n)x\")");
        check_kept(Go, "s := `\\\n// x`");
        check_kept(Zig, "const s =\n    \\\\a // b \n    \\\\\"\n;");
        check_kept(Koru, "~print.blk { it's at http://example.org }");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_only_shrinks(source in "[a /*\"'`#\\\\rR()é\n]{0,60}\n") {
            for syntax in [C, Go, Koru, Python, Rust, Zig] {
                prop_assert!(syntax.strip(source.as_bytes()).len() <= source.len());
            }
        }
    }
}
