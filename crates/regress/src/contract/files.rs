//! Reads the files in which a test states something.

use std::collections::BTreeMap;

use camino::Utf8Path;
use store::Kind;

use super::{Problem, TEXT_LIMIT, names, upstream};
use crate::Test;

/// Whether a file of this name is a marker or an expectation.
fn is_known_file(name: &str) -> bool {
    names::KNOWN.contains(&name)
}

/// A list's every line becomes a check, an argument or a message.
pub(super) fn is_list(name: &str) -> bool {
    matches!(
        name,
        "ARGS"
            | "COMPILER_FLAGS"
            | "EXPECT"
            | "EXPECT_TRAP"
            | "LANGUAGES"
            | "expected_patterns.txt"
    )
}

/// In bytes, and in words.
fn size_limit(name: &str) -> (u64, &'static str) {
    match is_list(name) {
        true => (64 << 10, "64 KiB"),
        false => (TEXT_LIMIT, "16 MiB"),
    }
}

/// The files directly in a test's directory. Only those that state something have their content.
#[derive(Default)]
pub(crate) struct Files {
    pub contents: BTreeMap<String, Vec<u8>>,
    pub entry: Option<String>,
    pub is_koru: bool,
    pub requires_pure_koru: bool,
}

impl Files {
    pub(super) fn read(root: &Utf8Path, test: &Test) -> Result<Self, Problem> {
        let dir = root.join(&test.dir);
        let entry = test.entry().map(String::from);
        let mut files = Self {
            entry,
            is_koru: test.suite.is_koru(),
            requires_pure_koru: test.suite.is_koru()
                && test.dir.as_str().contains(upstream::PURE_KORU_CATEGORY),
            ..Self::default()
        };
        for found in test
            .files
            .iter()
            .filter(|found| !found.path.as_str().contains('/'))
        {
            let name = found.path.as_str();
            let is_stated = is_known_file(name) && name != "STDIN";
            let (limit, shown) = size_limit(name);
            let content = match found.kind {
                Kind::File { stamp, .. } if is_stated && stamp.size > limit => {
                    return Err(Problem::new(
                        name,
                        format!("larger than the limit of {shown}"),
                    ));
                }
                _ if is_stated || Some(name) == test.entry() => std::fs::read(dir.join(name))
                    .map_err(|error| Problem::new(name, format!("cannot be read: {error}")))?,
                Kind::Directory => continue,
                _ => Vec::new(),
            };
            files.contents.insert(name.to_owned(), content);
        }
        Ok(files)
    }

    pub(super) fn get(&self, name: &str) -> Option<&[u8]> {
        self.contents.get(name).map(Vec::as_slice)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.contents.contains_key(name)
    }

    pub(super) fn source(&self) -> &[u8] {
        self.entry
            .as_ref()
            .and_then(|entry| self.get(entry))
            .unwrap_or_default()
    }
}
