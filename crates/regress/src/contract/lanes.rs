//! The `LANGUAGES` file, and the refusals that a test pins for its lanes.

use super::{Files, Problem};
use crate::text;

pub(crate) struct Lane {
    pub language: Language,
    /// The lines of its `_REFUSES` file, one of which the refusal must contain.
    pub refusal: Option<Vec<Vec<u8>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Language {
    Js,
    Cs,
    C,
}

impl Language {
    const ALL: [Self; 3] = [Self::Js, Self::Cs, Self::C];

    pub fn name(self) -> &'static str {
        ["js", "cs", "c"][self as usize]
    }

    /// Whether `languages`, the content of a `LANGUAGES` file, has its name as a word.
    pub fn is_listed_in(self, languages: &[u8]) -> bool {
        split_words(languages).any(|word| word == self.name())
    }

    fn get_refusal_marker(self) -> &'static str {
        ["JS_REFUSES", "CS_REFUSES", "C_REFUSES"][self as usize]
    }
}

pub(super) fn parse_lanes(files: &Files, problems: &mut Vec<Problem>) -> Vec<Lane> {
    let mut lanes = Vec::new();
    for language in Language::ALL {
        let marker = language.get_refusal_marker();
        let refusal = files.get(marker).map(|content| {
            let lines = text::lines(content).filter(|line| !line.is_empty());
            lines.map(Vec::from).collect()
        });
        if language.is_listed_in(files.get("LANGUAGES").unwrap_or_default()) {
            lanes.extend(files.is_koru.then_some(Lane { language, refusal }));
        } else if refusal.is_some() {
            let message = format!("never checked: add `{}` to LANGUAGES", language.name());
            problems.push(Problem::new(marker, message));
        }
    }
    lanes
}

/// The words of `LANGUAGES` for which `lanes` has no lane.
pub(super) fn find_unknown_languages(files: &Files, lanes: &[Lane]) -> Vec<String> {
    text::stated_lines(files.get("LANGUAGES").unwrap_or_default())
        .flat_map(|(_, line)| split_words(line))
        .filter(|word| word != "zig" && !lanes.iter().any(|lane| lane.language.name() == word))
        .collect()
}

/// Lowercase words, delimited as for `grep -w`.
fn split_words(content: &[u8]) -> impl Iterator<Item = String> {
    content
        .split(|&byte| !(byte.is_ascii_alphanumeric() || byte == b'_'))
        .filter(|word| !word.is_empty())
        .map(|word| text::display(&word.to_ascii_lowercase()))
}
