//! Rules about a test's files taken together.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use super::expect::{BACKEND_KEYWORDS, FRONTEND_KEYWORD, Stated};
use super::files::is_list;
use super::{Contract, Files, Fix, Problem, Rejection, names};
use crate::text;

/// A problem that makes the rest of the files beside the point.
pub(super) fn unusable(files: &Files) -> Option<Problem> {
    if let Some(reason) = files.get("BROKEN") {
        return Some(Problem::new("BROKEN", text::last_lines(reason)).with_reason("broken-test"));
    }
    if files.entry.is_none() {
        return Some(Problem::new("", "the test has no source file").with_reason("no-input"));
    }
    names::KNOWN.iter().find_map(|name| {
        let message = wrongly_saved(name, files.get(name)?)?;
        Some(Problem::new(name, message))
    })
}

fn wrongly_saved(name: &str, content: &[u8]) -> Option<&'static str> {
    if matches!(content, [0xFF, 0xFE, _, 0, ..] | [0xFE, 0xFF, 0, _, ..]) {
        return Some("saved as UTF-16; save it as UTF-8");
    }
    // Read as one line, a comment would hide every check after it.
    (is_list(name) && text::trimmed_lines(content).any(|line| line.contains(&b'\r')))
        .then_some("a line ends in CR alone; save the file with LF or CRLF")
}

pub(super) fn rejection(files: &Files, stated: &Stated) -> Option<Rejection> {
    if stated.keywords.contains(&FRONTEND_KEYWORD) {
        return Some(Rejection::Frontend);
    }
    let by_file = ["MUST_FAIL", "MUST_ERROR", "expected_error.txt"]
        .iter()
        .any(|name| files.has(name));
    let by_keyword = stated
        .keywords
        .iter()
        .any(|keyword| BACKEND_KEYWORDS.contains(keyword));
    (by_file || by_keyword).then_some(Rejection::Backend)
}

pub(super) fn laziness(files: &Files) -> Option<&'static str> {
    static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
        let signs = [
            r"std\.debug\.print|std\.io:|std\.fs\.|~std\.(runtime|interpreter):|~\[comptime|~compiler:",
            r"(?-u)~[ \t]*proc[ \t]+\w",
            r"return([ \t]|\.\{)",
        ];
        RegexSet::new(signs).expect("these patterns are valid")
    });
    let excuses = [
        "MUST_RUN",
        "EXPECT",
        "post.sh",
        "COMPILE_ONLY",
        "PARSER_TEST",
    ];
    let is_host_source = files.is_koru && files.has("input.kz");
    if !is_host_source || excuses.iter().any(|name| files.has(name)) {
        return None;
    }
    let found = SIGNS.matches(files.source());
    if found.matched(0) {
        return Some("it does I/O");
    }
    (found.matched(1) && found.matched(2)).then_some("it has a proc that returns a value")
}

pub(super) fn contradictions(
    files: &Files,
    keywords: &[&str],
    contract: &Contract,
    problems: &mut Vec<Problem>,
) {
    let says = |word: &str| files.has(word) || keywords.contains(&word);
    let mut exclusive = |first: &str, second: &str, both_hold: bool| {
        if both_hold {
            let file = if files.has(first) { first } else { "EXPECT" };
            problems.push(Problem::new(
                file,
                format!("{first} contradicts {second}; keep one"),
            ));
        }
    };
    let rejects = contract.rejection.is_some();
    exclusive(
        "MUST_RUN",
        "the demand for a rejection",
        says("MUST_RUN") && rejects,
    );
    exclusive(
        "SUCCESS",
        "the demand for a rejection",
        says("SUCCESS") && rejects,
    );
    for (first, second) in [
        ("MUST_RUN", "COMPILE_ONLY"),
        ("EXPECT_TRAP", "EXPECT_TIMEOUT"),
        ("EXPECT_TRAP", "SUCCESS"),
    ] {
        exclusive(first, second, says(first) && says(second));
    }
    for keyword in BACKEND_KEYWORDS
        .iter()
        .filter(|keyword| keyword.starts_with("BACKEND"))
    {
        exclusive(
            keyword,
            FRONTEND_KEYWORD,
            says(keyword) && says(FRONTEND_KEYWORD),
        );
    }
    if files.has("PARSER_TEST") {
        return parser_test(files, contract, problems);
    }
    never_checked(files, contract, problems);
    if says("MUST_ERROR") && !contract.is_pinned() {
        problems.push(describe_unpinned_error());
    }
    if files.has("EXPECT_TRAP") && contract.run.is_some() && !contract.is_pinned() {
        problems.push(describe_unpinned_trap());
    }
}

pub(super) fn describe_unpinned_error() -> Problem {
    let message = "passes on any failure; give the expected message in expected_error.txt";
    Problem::new("MUST_ERROR", message)
}

pub(super) fn describe_unpinned_trap() -> Problem {
    let message =
        "requires an output expectation; add the expected message to expected_patterns.txt";
    Problem::new("EXPECT_TRAP", message).with_reason("trap-without-message-pin")
}

/// `file` is read only if the program runs, and there is no `MUST_RUN`.
pub(super) fn describe_missing_run(file: &str, files: &Files, contract: &Contract) -> Problem {
    let may_run = contract.rejection.is_none() && !files.has("COMPILE_ONLY");
    let message = "never used, because the program does not run; add MUST_RUN, or delete this";
    Problem::new(file, message).fixed_by(may_run.then_some(Fix::Create("MUST_RUN")))
}

fn never_checked(files: &Files, contract: &Contract, problems: &mut Vec<Problem>) {
    if files.has("expected.json") {
        problems.push(Problem::new(
            "expected.json",
            "never checked without PARSER_TEST; add that, or delete this",
        ));
    }
    if contract.run.is_some() {
        return;
    }
    let needs_run = |file: &str| describe_missing_run(file, files, contract);
    let run_files = ["ARGS", "STDIN", "EXPECT_TRAP", "EXPECT_TIMEOUT"];
    problems.extend(
        run_files
            .into_iter()
            .filter(|name| files.has(name))
            .map(needs_run),
    );
    if let Some(expectation) = contract
        .expectations
        .first()
        .filter(|_| contract.rejection.is_none())
    {
        problems.push(needs_run(expectation.file).at(expectation.line));
    }
}

fn parser_test(files: &Files, contract: &Contract, problems: &mut Vec<Problem>) {
    if !files.is_koru {
        return problems.push(Problem::new(
            "PARSER_TEST",
            "only koruc prints an AST; delete this",
        ));
    }
    let later = [
        "MUST_RUN",
        "ARGS",
        "STDIN",
        "EXPECT_TRAP",
        "EXPECT_TIMEOUT",
        "post.sh",
        "expected_comptime.txt",
    ];
    let mut unchecked: Vec<_> = later.into_iter().filter(|name| files.has(name)).collect();
    match contract.rejection {
        Some(Rejection::Frontend) => {}
        Some(Rejection::Backend) => unchecked.push("PARSER_TEST"),
        None => unchecked.extend(
            contract
                .expectations
                .first()
                .map(|expectation| expectation.file),
        ),
    }
    let message = "under PARSER_TEST only the parser runs, and only FRONTEND_COMPILE_ERROR can demand a rejection";
    problems.extend(
        unchecked
            .into_iter()
            .map(|file| Problem::new(file, message)),
    );
}
