//! One table for the terminal, Markdown, TSV and HTML. Cells hold raw text: rendering escapes it.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{STRONG, html_text, markdown_text, terminal_line, tsv_text};

/// A longer cell pushes the rest of its own row aside, and leaves the other rows narrow.
const WIDEST_COLUMN: usize = 64;

pub struct Table {
    /// The heading comes first.
    rows: Vec<Vec<Cell>>,
    right_aligned: Vec<bool>,
}

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    /// The style shows on a terminal only.
    pub fn styled(text: impl Into<String>, style: Style) -> Self {
        let text = text.into();
        Self { text, style }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(text, Style::new())
    }
}

impl Table {
    /// A heading that starts with `>` makes its column right-aligned, as numbers want.
    pub fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let column = |heading: &str| match heading.strip_prefix('>') {
            Some(rest) => (Cell::styled(rest, STRONG), true),
            None => (Cell::styled(heading, STRONG), false),
        };
        let (heading, right_aligned) = headings.into_iter().map(|h| column(h.as_ref())).unzip();
        let rows = vec![heading];
        Self {
            rows,
            right_aligned,
        }
    }

    /// A short row is filled with empty cells.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        let mut row: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        row.resize_with(self.right_aligned.len(), Cell::default);
        self.rows.push(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }

    /// Drops the columns that no row fills.
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.right_aligned.len()).rev() {
            if self.rows[1..].iter().all(|row| row[column].text.is_empty()) {
                self.right_aligned.remove(column);
                self.rows
                    .iter_mut()
                    .for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    /// Aligned columns with styles, for `out!`.
    pub fn terminal(&self) -> String {
        let mut widths = vec![0; self.right_aligned.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = terminal_line(&cell.text)
                    .width()
                    .clamp(*width, WIDEST_COLUMN);
            }
        }
        let mut out = String::new();
        for row in &self.rows {
            let mut owed_spaces = 0;
            for ((cell, width), &right) in row.iter().zip(&widths).zip(&self.right_aligned) {
                let text = terminal_line(&cell.text);
                let padding = width.saturating_sub(text.width());
                let (before, after) = if right { (padding, 0) } else { (0, padding) };
                owed_spaces += before;
                if !text.is_empty() {
                    out.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed_spaces)));
                    let _ = write!(out, "{0}{text}{0:#}", cell.style);
                }
                owed_spaces += after + 2;
            }
            out.push('\n');
        }
        out
    }

    pub fn markdown(&self) -> String {
        let line = |row: &Vec<Cell>| format!("| {} |\n", join(row, markdown_text, " | "));
        let rule = |&right: &bool| if right { " ---: |" } else { " --- |" };
        let rules: String = self.right_aligned.iter().map(rule).collect();
        let body: String = self.rows[1..].iter().map(line).collect();
        format!("{}|{rules}\n{body}", line(&self.rows[0]))
    }

    pub fn tsv(&self) -> String {
        let line = |row: &Vec<Cell>| join(row, tsv_text, "\t") + "\n";
        self.rows.iter().map(line).collect()
    }

    /// Right-aligned cells have the class `number`.
    pub fn html(&self) -> String {
        let mut out = String::from("<table>\n");
        for (index, row) in self.rows.iter().enumerate() {
            let tag = if index == 0 { "th" } else { "td" };
            out.push_str("<tr>");
            for (cell, &right) in row.iter().zip(&self.right_aligned) {
                let class = if right { " class=\"number\"" } else { "" };
                let _ = write!(out, "<{tag}{class}>{}</{tag}>", html_text(&cell.text));
            }
            out.push_str("</tr>\n");
        }
        out + "</table>\n"
    }
}

fn join(row: &[Cell], escape: fn(&str) -> Cow<'_, str>, separator: &str) -> String {
    let fields: Vec<_> = row.iter().map(|cell| escape(&cell.text)).collect();
    fields.join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renders_each_format() {
        let mut table = Table::new(["name", ">time", "note"]);
        table.row(["日本|語", "1 s"]);
        table.row(["=a\nb", "12.5 s"]);
        let table = table.without_empty_columns();
        assert_eq!(
            anstream::adapter::strip_str(&table.terminal()).to_string(),
            "name       time\n日本|語     1 s\n=a\\nb    12.5 s\n"
        );
        assert_eq!(
            table.markdown(),
            "| name | time |\n| --- | ---: |\n| 日本\\|語 | 1 s |\n| =a\\nb | 12.5 s |\n"
        );
        assert_eq!(table.tsv(), "name\ttime\n日本|語\t1 s\n'=a\\nb\t12.5 s\n");
    }
}
