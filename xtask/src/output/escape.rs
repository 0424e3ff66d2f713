//! Keeps users' text text, wherever it is shown.

use std::borrow::Cow;

const KEPT_AT_EACH_END: usize = 1000;

/// Makes control characters visible, but keeps newlines and tabs.
pub fn terminal_text(text: &str) -> Cow<'_, str> {
    escape(
        text,
        |c| is_hidden(c) && c != '\n' && c != '\t',
        push_visible,
    )
}

/// Makes every control character visible, so that a name stays on its line.
pub fn terminal_line(text: &str) -> Cow<'_, str> {
    escape(text, is_hidden, push_visible)
}

/// Takes the middle out of each line that would fill a screen, as a parser's quotation of its input can.
pub fn without_long_lines(text: &str) -> String {
    let shorten = |line: &str| {
        let head = line.floor_char_boundary(KEPT_AT_EACH_END);
        let tail = line.ceil_char_boundary(line.len().saturating_sub(KEPT_AT_EACH_END));
        if head < tail {
            format!("{}…{}", &line[..head], &line[tail..])
        } else {
            line.to_owned()
        }
    };
    text.split('\n').map(shorten).collect::<Vec<_>>().join("\n")
}

/// One line of inline Markdown, safe in a table cell.
pub fn markdown_text(text: &str) -> Cow<'_, str> {
    let is_markup = |c| is_hidden(c) || r"\`*_[]<>&|~#$".contains(c);
    escape(text, is_markup, |out, c| match c {
        '<' | '>' | '&' => push_entity(out, c),
        _ if is_hidden(c) => push_visible(out, c),
        _ => out.extend(['\\', c]),
    })
}

/// One line of HTML or SVG text, or a quoted attribute's value.
pub fn html_text(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_hidden(c) || "<>&\"'".contains(c), push_entity)
}

/// One TSV field, which a spreadsheet will take neither for a formula nor for a quotation.
pub fn tsv_text(text: &str) -> Cow<'_, str> {
    let field = escape(text, |c| is_hidden(c) || c == '\\', push_visible);
    let is_active = field
        .trim_start()
        .starts_with(['=', '+', '-', '@', '"', '#']);
    if is_active && field.parse::<f64>().is_err() {
        return format!("'{field}").into();
    }
    field
}

fn escape(
    text: &str,
    is_special: impl Fn(char) -> bool,
    push_special: impl Fn(&mut String, char),
) -> Cow<'_, str> {
    if !text.contains(&is_special) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_special(c) {
            push_special(&mut out, c);
        } else {
            out.push(c);
        }
    }
    out.into()
}

/// Control characters, and those that break lines or reorder the text around them.
fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_visible(out: &mut String, c: char) {
    out.extend(c.escape_default());
}

fn push_entity(out: &mut String, c: char) {
    match c {
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '&' => out.push_str("&amp;"),
        '"' => out.push_str("&quot;"),
        '\'' => out.push_str("&#39;"),
        _ => push_visible(out, c),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let name = "Vec<T>|a\nb\x1b[0m\0";
        assert_eq!(terminal_text(name), "Vec<T>|a\nb\\u{1b}[0m\\u{0}");
        assert_eq!(terminal_line(name), r"Vec<T>|a\nb\u{1b}[0m\u{0}");
        assert_eq!(markdown_text(name), r"Vec&lt;T&gt;\|a\nb\u{1b}\[0m\u{0}");
        assert_eq!(html_text("</script>\"]]>"), "&lt;/script&gt;&quot;]]&gt;");
        assert_eq!(tsv_text("a\tb\\"), r"a\tb\\");
    }

    #[test]
    fn a_formula_is_quoted_but_a_number_is_not() {
        assert_eq!(tsv_text("=1+1"), "'=1+1");
        assert_eq!(tsv_text("-2+cmd"), "'-2+cmd");
        assert_eq!(tsv_text("-2.5"), "-2.5");
    }
}
