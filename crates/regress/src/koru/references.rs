//! Scans a test's own sources and scripts for what they use outside its directory.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use regex::bytes::Regex;
use store::Kind;

use crate::discover::is_numbered;
use crate::inputs::reach::{self, HOME_DIRECTORIES};
use crate::{Test, text};

const MAX_SCANNED_SIZE: u64 = 1 << 20;
const SCRIPT_EXTENSIONS: [&str; 4] = ["sh", "py", "js", "mjs"];
/// A script with one of these can compute the root, and append any name to it.
const ROOT_EXPRESSIONS: [&str; 4] = ["../..", "--show-toplevel", "KORU_PATH", ".parents["];

#[derive(Default)]
pub(crate) struct SourceScan {
    /// Paths from the root that the test names, whether or not they exist.
    pub references: BTreeSet<Utf8PathBuf>,
    /// Words that have the form of a test's name. `std/todo` searches the suite for such a name.
    pub test_names: BTreeSet<String>,
    pub mentions_koruc: bool,
    /// Whether a script looks for a stack trace, which only the plain builds print.
    pub inspects_stack_traces: bool,
    /// Whether a script names the compiled program, whose debug information it could then see.
    pub uses_executable: bool,
}

impl SourceScan {
    /// Scans the files of `test` under `root`. An unreadable file is reported by a later step.
    pub fn read(root: &Utf8Path, test: &Test) -> Self {
        let mut scan = Self::default();
        for entry in &test.files {
            let extension = entry.path.extension().unwrap_or_default();
            let is_script = SCRIPT_EXTENSIONS.contains(&extension);
            let is_source = reach::is_module(&entry.path)
                || extension == "zig"
                || ["ARGS", "COMPILER_FLAGS", "STDIN"].contains(&entry.path.as_str());
            let is_large =
                matches!(entry.kind, Kind::File { stamp, .. } if stamp.size > MAX_SCANNED_SIZE);
            if (is_script || is_source) && !is_large {
                let path = root.join(&test.dir).join(&entry.path);
                let content = std::fs::read(path).unwrap_or_default();
                scan.add_file(&content, is_script, &test.dir, &|name| {
                    root.join(name).exists()
                });
            }
        }
        for name in &scan.test_names {
            let directories = test.suite_directories.find_by_name(name);
            let others = directories.filter(|directory| !test.dir.starts_with(directory));
            scan.references.extend(others.cloned());
        }
        scan
    }

    /// `is_in_root` says whether the root has an entry of the given name.
    fn add_file(
        &mut self,
        content: &[u8],
        is_script: bool,
        test_directory: &Utf8Path,
        is_in_root: &dyn Fn(&str) -> bool,
    ) {
        static PATH_TOKEN: LazyLock<Regex> =
            LazyLock::new(|| compile_pattern(r"(\$\{?\w+\}?)?([\w./+\-\x80-\xFF]+)"));
        static STACK_TRACE: LazyLock<Regex> = LazyLock::new(|| {
            compile_pattern(r"(?i)(stack|back|return)[ _-]?trac|build-info|\.zig:[\[\\\d]|: 0x")
        });
        let is_code = |line: &&[u8]| {
            let line = line.trim_ascii_start();
            !(line.starts_with(b"//") || (is_script && line.starts_with(b"#")))
        };
        let code = text::lines(content)
            .filter(is_code)
            .collect::<Vec<_>>()
            .join(&b'\n');
        self.mentions_koruc |= text::contains(&code, "koruc") || text::contains(&code, "KORUC");
        self.inspects_stack_traces |= is_script && STACK_TRACE.is_match(&code);
        let computes_root = is_script && ROOT_EXPRESSIONS.iter().any(|e| text::contains(&code, e));
        for token in PATH_TOKEN.captures_iter(&code) {
            let written = String::from_utf8_lossy(&token[2]);
            self.uses_executable |= is_script && written.rsplit('/').next() == Some("output");
            if is_test_name(&written) {
                self.test_names.insert(written.to_string());
            }
            // What follows a variable is relative to a directory that only the script knows.
            let relative = match written.strip_prefix('/') {
                Some(rest) if token.get(1).is_some() || computes_root => rest,
                Some(_) => continue,
                None => &written,
            };
            let path = store::normalize_path(relative.into());
            let reference = match path.iter().next() {
                Some("/") => continue,
                Some("..") => store::normalize_path(&test_directory.join(path)),
                Some(top) if (computes_root || top != path) && is_in_root(top) => path,
                _ => continue,
            };
            let is_related =
                reference.starts_with(test_directory) || test_directory.starts_with(&reference);
            if !is_related && !is_harness_path(&reference) && !reference.starts_with("..") {
                self.references.insert(reference);
            }
        }
    }
}

/// Whether `path`, from the root, is one that every scratch tree has, or one that runs write to.
pub(crate) fn is_harness_path(path: &Utf8Path) -> bool {
    let top = path.iter().next().unwrap_or_default();
    let output_directories = [".git", ".zig-cache", "target", "test-results"];
    HOME_DIRECTORIES.contains(&top)
        || output_directories.contains(&top)
        || top.starts_with("zig-out")
}

/// Excludes paths, and number literals such as `1_000`.
fn is_test_name(word: &str) -> bool {
    is_numbered(word) && !word.contains('/') && word.contains(char::is_alphabetic)
}

fn compile_pattern(pattern: &str) -> Regex {
    let regex = regex::bytes::RegexBuilder::new(pattern)
        .unicode(false)
        .build();
    regex.expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan_text(content: &str, is_script: bool) -> SourceScan {
        let mut scan = SourceScan::default();
        let is_in_root = |name: &str| ["/", "tests", "scripts", "src", "docs"].contains(&name);
        scan.add_file(
            content.as_bytes(),
            is_script,
            "tests/a/1_t".into(),
            &is_in_root,
        );
        scan
    }

    #[test]
    fn references_resolve_from_root_or_test_directory() {
        let cases: [(&str, bool, &[&str]); 9] = [
            (
                r#"read(path: "tests/b/2_t/input.txt")"#,
                false,
                &["tests/b/2_t/input.txt"],
            ),
            (
                r#"cp "$here/../2_t/input.k" ."#,
                true,
                &["tests/a/2_t/input.k"],
            ),
            (
                "root=$(cd ../../.. && pwd)\nls \"$root/scripts\"",
                true,
                &["scripts"],
            ),
            ("cd ../../..\npython3 -c 'root / \"docs\"'", true, &["docs"]),
            ("echo docs /usr/docs", true, &[]),
            ("cd ../../..\ngrep '^ *//' //docs", true, &[]),
            ("# see docs/a.md", true, &[]),
            ("// see docs/a.md\nimport std/io", false, &[]),
            ("cat tests/a/1_t/own src/a.zig ../../../../above", true, &[]),
        ];
        for (content, is_script, expected) in cases {
            let references = scan_text(content, is_script).references;
            assert!(references.iter().eq(expected), "{content}: {references:?}");
        }
    }

    #[test]
    fn executable_is_distinguished_from_emitted_source() {
        assert!(scan_text("nm \"$root/output\"", true).uses_executable);
        assert!(!scan_text("grep x output_emitted.zig", true).uses_executable);
    }

    #[test]
    fn only_script_code_counts_as_inspecting_stack_traces() {
        assert!(scan_text(r"! grep 'main.zig:[0-9]' log", true).inspects_stack_traces);
        assert!(scan_text("grep -c 'error return trace' log", true).inspects_stack_traces);
        assert!(!scan_text("# no stack trace\n./output > trace", true).inspects_stack_traces);
        assert!(!scan_text("print(\"stack trace\")", false).inspects_stack_traces);
    }
}
