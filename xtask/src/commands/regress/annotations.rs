//! GitHub Actions' workflow commands, which put a failure beside the test's source.

use std::sync::LazyLock;

use records::run::TestResult;

use crate::output::terminal_text;

pub fn are_read() -> bool {
    static IN_ACTIONS: LazyLock<bool> =
        LazyLock::new(|| std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true"));
    *IN_ACTIONS
}

pub fn error(result: &TestResult) -> String {
    let title = format!("{} ({})", result.id, result.reason);
    format!(
        "::error file={},title={}::{}\n",
        property(&result.file),
        property(&title),
        message(&result.detail)
    )
}

/// The runner obeys `::` at the start of a line, and an old form of command anywhere.
pub fn defuse(text: &str) -> String {
    if !are_read() {
        return text.to_owned();
    }
    let defuse_line = |line: &str| {
        let commands = usize::from(line.trim_start().starts_with("::"));
        line.replacen("::", ": :", commands).replace("##[", "## [")
    };
    text.split_inclusive('\n').map(defuse_line).collect()
}

fn message(text: &str) -> String {
    terminal_text(text)
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
