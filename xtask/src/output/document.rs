//! A report of headings, notes and tables, in each format. It holds raw text: rendering escapes it.

use super::{STRONG, Table, html_text, markdown_text, terminal_line};

#[derive(Default)]
pub struct Document {
    blocks: Vec<Block>,
}

enum Block {
    Heading(String),
    Notes(Vec<String>),
    Table(Table),
    Html(String),
}

impl Document {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Notes that follow each other form one list.
    pub fn note(&mut self, text: impl Into<String>) {
        match self.blocks.last_mut() {
            Some(Block::Notes(notes)) => notes.push(text.into()),
            _ => self.blocks.push(Block::Notes(vec![text.into()])),
        }
    }

    pub fn table(&mut self, table: Table) {
        if !table.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    /// Markup that is already escaped, and that only the HTML page shows.
    pub fn figure(&mut self, html: String) {
        self.blocks.push(Block::Html(html));
    }

    pub fn terminal(&self) -> String {
        self.render("\n", |block| match block {
            Block::Heading(text) => format!("{STRONG}{}{STRONG:#}\n", terminal_line(text)),
            Block::Notes(notes) => each(notes, |text| format!("{}\n", terminal_line(text))),
            Block::Table(table) => table.terminal(),
            Block::Html(_) => String::new(),
        })
    }

    pub fn markdown(&self) -> String {
        self.render("\n", |block| match block {
            Block::Heading(text) => format!("### {}\n", markdown_text(text)),
            Block::Notes(notes) => each(notes, |text| format!("- {}\n", markdown_text(text))),
            Block::Table(table) => table.markdown(),
            Block::Html(_) => String::new(),
        })
    }

    /// All but the tables become `#` comments.
    pub fn tsv(&self) -> String {
        let comment = |text: &str| format!("# {}\n", terminal_line(text));
        self.render("", |block| match block {
            Block::Heading(text) => comment(text),
            Block::Notes(notes) => each(notes, comment),
            Block::Table(table) => table.tsv(),
            Block::Html(_) => String::new(),
        })
    }

    /// The content of a page's body.
    pub fn html(&self) -> String {
        self.render("", |block| match block {
            Block::Heading(text) => format!("<h2>{}</h2>\n", html_text(text)),
            Block::Notes(notes) => {
                let items = each(notes, |text| format!("<li>{}</li>\n", html_text(text)));
                format!("<ul>\n{items}</ul>\n")
            }
            Block::Table(table) => table.html(),
            Block::Html(html) => html.clone(),
        })
    }

    fn render(&self, separator: &str, block: impl Fn(&Block) -> String) -> String {
        let parts = self.blocks.iter().map(block);
        let parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
        parts.join(separator)
    }
}

fn each(notes: &[String], line: impl Fn(&str) -> String) -> String {
    notes.iter().map(|text| line(text)).collect()
}
