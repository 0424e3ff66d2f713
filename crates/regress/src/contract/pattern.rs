//! POSIX extended regular expressions, as `grep -E` reads them.

use std::iter::Peekable;
use std::str::Chars;

use regex::bytes::Regex;

pub(super) fn compile(line: &[u8]) -> Result<Regex, String> {
    let written = str::from_utf8(line).map_err(|_| "the pattern is not UTF-8".to_owned())?;
    Regex::new(&translate(written)).map_err(|error| {
        let error = error.to_string();
        let cause = error
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        format!("not a usable regular expression: {cause}")
    })
}

/// Into the `regex` crate's syntax, which gives more characters a meaning.
fn translate(written: &str) -> String {
    let mut translated = String::new();
    let mut rest = written.chars().peekable();
    let mut open_groups = 0_usize;
    while let Some(next) = rest.next() {
        match next {
            '\\' => match rest.next() {
                Some(class @ ('w' | 'W' | 's' | 'S' | 'b' | 'B' | '<' | '>' | '1'..='9')) => {
                    translated.extend(['\\', class]);
                }
                Some(literal) => push_literal(&mut translated, literal),
                None => translated.push('\\'),
            },
            '[' => translate_brackets(&mut rest, &mut translated),
            '{' => match repetition(rest.clone()).filter(|_| !translated.is_empty()) {
                Some(counts) => {
                    rest.nth(counts.len());
                    let floor = if counts.starts_with(',') { "0" } else { "" };
                    translated.push_str(&format!("{{{floor}{counts}}}"));
                }
                None => push_literal(&mut translated, '{'),
            },
            ')' if open_groups == 0 => push_literal(&mut translated, ')'),
            other => {
                open_groups = open_groups + usize::from(other == '(') - usize::from(other == ')');
                translated.push(other);
            }
        }
    }
    translated
}

/// The `2,5` of `{2,5}`. Any other brace is itself.
fn repetition(mut rest: Peekable<Chars>) -> Option<String> {
    let counts: String =
        std::iter::from_fn(|| rest.next_if(|next| next.is_ascii_digit() || *next == ',')).collect();
    (rest.next() == Some('}') && !counts.is_empty()).then_some(counts)
}

/// Between brackets a backslash is itself, and so is a `]` that comes first.
fn translate_brackets(rest: &mut Peekable<Chars>, translated: &mut String) {
    translated.push('[');
    translated.extend(rest.next_if_eq(&'^'));
    let start = translated.len();
    while let Some(next) = rest.next() {
        match next {
            ']' if translated.len() > start => return translated.push(']'),
            '[' if rest.peek() == Some(&':') => {
                translated.push('[');
                translated.extend(rest.by_ref().take_while(|&letter| letter != ']'));
                translated.push(']');
            }
            '-' if translated.len() > start && rest.peek() != Some(&']') => translated.push('-'),
            literal => push_literal(translated, literal),
        }
    }
}

fn push_literal(translated: &mut String, literal: char) {
    translated.push_str(&regex::escape(literal.encode_utf8(&mut [0; 4])));
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn patterns_mean_what_they_mean_to_grep() {
        let cases = [
            (r"error\[KORU[0-9]{3}\]", "error[KORU025]: no", true),
            (r"^a{,2}$", "aaa", false),
            (r"fn main\(\) {", "fn main() {", true),
            (r".{ .x }", ".{ .x }", true),
            (r"[\d]", "\\", true),
            (r"\d", "7", false),
            (r"[]x]", "]", true),
            (r"[^]x]", "]", false),
            (r"[[]", "[", true),
            (r"[a&&b]", "&", true),
            (r"[[:space:]]+[a-c-]$", "x  -", true),
            (r"\<café\>", "un café noir", true),
            (r"^.$", "é", true),
            (r"smile :)", "smile :)", true),
        ];
        for (pattern, line, matches) in cases {
            assert_eq!(
                compile(pattern.as_bytes())
                    .unwrap()
                    .is_match(line.as_bytes()),
                matches,
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_pattern_that_cannot_be_honoured_says_why() {
        assert!(compile(br"(a)\1").unwrap_err().contains("backreferences"));
        assert!(compile(b"(a").unwrap_err().contains("unclosed group"));
        assert!(
            compile(b"[a")
                .unwrap_err()
                .contains("unclosed character class")
        );
    }
}
