//! The checks that upstream makes of a test's files alone, in its order and with its reasons.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{
    ASSERTIONS_FILE, Contract, ERROR_FILE, Files, PATTERNS_FILE, Problem, WHOLE_TEXT_FILE, names,
    rules,
};
use crate::text;

/// The category whose tests may hold no host code.
pub(super) const PURE_KORU_CATEGORY: &str = "810_AOC_2015";

/// The problem for which upstream fails the test, whatever its stages would do.
pub(super) fn find_problem(files: &Files, contract: &Contract) -> Option<Problem> {
    find_host_code(files)
        .or_else(|| find_unread_expectation(files, contract))
        .or_else(|| find_must_error_problem(files))
        .or_else(|| find_missing_expectation(files, contract))
}

fn find_host_code(files: &Files) -> Option<Problem> {
    static HOST_CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)~proc\b|@(import|cImport|embedFile)\(").expect("the pattern is valid")
    });
    if !files.requires_pure_koru {
        return None;
    }
    let host_file = ["input.kz", "input.kjs"]
        .into_iter()
        .find(|name| files.has(name));
    let (file, line, cause) = match host_file {
        Some(name) => (name, None, "a host source file".to_owned()),
        None => (1..)
            .zip(text::lines(files.source()))
            .find_map(|(number, line)| {
                let code = text::display(HOST_CODE.find(line)?.as_bytes());
                Some(("input.k", Some(number), format!("`{code}` is host code")))
            })?,
    };
    let message = format!("{cause}; a test in {PURE_KORU_CATEGORY} must be pure Koru");
    Some(
        Problem::new(file, message)
            .at(line)
            .with_reason("aoc-not-pure-koru"),
    )
}

fn find_unread_expectation(files: &Files, contract: &Contract) -> Option<Problem> {
    if files.has(WHOLE_TEXT_FILE) && files.has(PATTERNS_FILE) {
        return Some(Problem::new(
            PATTERNS_FILE,
            "stands beside expected.txt; keep one",
        ));
    }
    let is_koru_without_run = files.is_koru && !files.has("MUST_RUN");
    if is_koru_without_run
        && !files.has("EXPECT")
        && let Some(file) = contract.find_expectation_file(&[WHOLE_TEXT_FILE, PATTERNS_FILE])
    {
        return Some(match contract.rejection {
            Some(_) => Problem::new(
                file,
                "needs an EXPECT file beside it; name the stage there, such as BACKEND_EXEC_ERROR",
            ),
            None => rules::describe_missing_run(file, files, contract),
        });
    }
    if files.has("expected_output.txt") {
        return names::find_misspelling(files, "expected_output.txt");
    }
    (is_koru_without_run && files.has("expected_comptime.txt"))
        .then(|| rules::describe_missing_run("expected_comptime.txt", files, contract))
}

fn find_must_error_problem(files: &Files) -> Option<Problem> {
    if !(files.is_koru && files.has("MUST_ERROR")) {
        return None;
    }
    if files.has("MUST_RUN") {
        return Some(Problem::new(
            "MUST_RUN",
            "MUST_RUN contradicts MUST_ERROR; keep one",
        ));
    }
    let is_nonempty = |name: &str| files.get(name).is_some_and(|content| !content.is_empty());
    // `STDOUT_CONTAINS:` counts here only with a space after it.
    let prefixes = [
        "CONTAINS ",
        "NOT_CONTAINS ",
        "STDOUT_CONTAINS: ",
        "ERROR_AT ",
    ];
    let has_assertion = text::lines(files.get("EXPECT").unwrap_or_default()).any(|line| {
        prefixes
            .iter()
            .any(|prefix| line.starts_with(prefix.as_bytes()))
    });
    let is_pinned = has_assertion
        || is_nonempty(ERROR_FILE)
        || is_nonempty(WHOLE_TEXT_FILE)
        || files.has(PATTERNS_FILE)
        || files.has("post.sh");
    (!is_pinned).then(rules::describe_unpinned_error)
}

fn find_missing_expectation(files: &Files, contract: &Contract) -> Option<Problem> {
    if files.is_koru && files.has("PARSER_TEST") {
        let problem = Problem::new("PARSER_TEST", "needs expected.json").with_reason("no-expected");
        return contract.ast.is_none().then_some(problem);
    }
    let output_files = [WHOLE_TEXT_FILE, PATTERNS_FILE, ASSERTIONS_FILE];
    let is_pinned =
        contract.has_post_script || contract.find_expectation_file(&output_files).is_some();
    (files.has("MUST_RUN") && files.has("EXPECT_TRAP") && !is_pinned)
        .then(rules::describe_unpinned_trap)
}
