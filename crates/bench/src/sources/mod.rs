//! The text of programs' sources: its size, and its form without comments.

mod comments;
mod size;
mod staging;

use std::io;

use camino::Utf8Path;

use crate::program::{Item, Program, Recipe, SourceFile};
use comments::Syntax;
pub use size::{Language, Sizes};
pub use staging::{Staging, check_destination};

/// An item's files in its own language, less those that start an input generator or another variant.
fn sources_of<'a>(program: &'a Program, item: &'a Item) -> impl Iterator<Item = &'a SourceFile> {
    item.recipe.sources().filter(|file| {
        let starts = |recipe: &Recipe| recipe.source.as_ref() == Some(&file.name);
        let generator = program.input.iter().map(|input| &input.generator);
        let mut all = program
            .items
            .iter()
            .map(|item| &item.recipe)
            .chain(generator);
        starts(&item.recipe) || !all.any(starts)
    })
}

/// A source file, the same however it was saved: LF ends every line, and there is no byte-order mark.
struct Source {
    text: Vec<u8>,
    syntax: Option<Syntax>,
}

impl Source {
    fn read(path: &Utf8Path) -> io::Result<Self> {
        let saved = fs_err::read(path)?;
        let saved = records::without_bom(&saved);
        let mut text = Vec::with_capacity(saved.len() + 1);
        for line in saved.split_inclusive(|&byte| byte == b'\n') {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            text.extend(line.strip_suffix(b"\r").unwrap_or(line));
            text.push(b'\n');
        }
        let syntax = path.extension().and_then(Syntax::of_extension);
        Ok(Self { text, syntax })
    }

    /// `None` for a language whose comments we do not know.
    fn without_comments(&self) -> Option<Vec<u8>> {
        Some(self.syntax?.strip(&self.text))
    }
}
