//! A snapshot's `loc`: the tracked files and lines of each language in a Koru checkout.

use std::collections::BTreeMap;

use camino::Utf8Path;
use git::Repository;
use records::snapshot::LineCount;
use regex::bytes::Regex;
use store::parallel;

const LANGUAGES_BY_EXTENSION: [(&str, &str); 6] = [
    ("js", "JavaScript"),
    ("kz", "Koru"),
    ("md", "Markdown"),
    ("py", "Python"),
    ("sh", "Shell"),
    ("zig", "Zig"),
];
/// A file whose header matches is generated, and is not counted.
const GENERATED_PATTERN: &str = r"(?i-u)\b((generated|emitted) by|auto-generated|do not edit)\b";
const HEADER_LINE_COUNT: usize = 20;

/// A tracked file that cannot be read, as in a sparse checkout, is not counted.
pub(super) fn count_lines(root: &Utf8Path) -> git::Result<BTreeMap<String, LineCount>> {
    let generated_pattern = Regex::new(GENERATED_PATTERN).expect("the pattern is valid");
    let paths = Repository::new(root).list_tracked_files()?;
    let counted_files = parallel::map(&paths, parallel::cores(), |path| {
        let extension = path.extension()?;
        let (_, language) = LANGUAGES_BY_EXTENSION
            .into_iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(extension))?;
        let content = std::fs::read(root.join(path)).ok()?;
        let lines = content.split_inclusive(|&byte| byte == b'\n');
        let mut header = lines.clone().take(HEADER_LINE_COUNT);
        let is_generated = header.any(|line| generated_pattern.is_match(line));
        (!is_generated).then(|| (language, lines.count()))
    });
    let mut counts = BTreeMap::<_, LineCount>::new();
    for (language, line_count) in counted_files.into_iter().flatten() {
        let count = counts.entry(language.to_owned()).or_default();
        count.files += 1;
        count.lines += line_count;
    }
    Ok(counts)
}
