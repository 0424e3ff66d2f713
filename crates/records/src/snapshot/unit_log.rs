//! Parses the log of `zig build test` or `cargo test`.

use std::collections::BTreeSet;

use super::naming::sort_key;
use super::units::{COMPILE_ERROR, CRASHED, FAILURE, SUCCESS, suite_of};
use super::{CrashedTest, UnitSuite, UnitSummary, UnitTests};

/// Stands for the failures of a command whose log names none.
const WHOLE_COMMAND: &str = "the unit-test command";
/// Precedes the name of the test that was running when a binary ended abnormally.
const EXECUTING_TEST_PREFIX: &str = "error: while executing test '";

impl UnitTests {
    /// `log` holds both of the command's streams. Its exit status, not the log, is the verdict.
    pub fn from_log(log: &[u8], succeeded: bool) -> Self {
        let text = String::from_utf8_lossy(log);
        let mut log = Log::default();
        text.lines().for_each(|line| log.read_line(line));
        log.suites.sort_by_cached_key(|suite| sort_key(&suite.name));
        Self {
            summary: log.compute_summary(succeeded),
            failed: if succeeded {
                Vec::new()
            } else {
                log.failures()
            },
            crashed_tests: find_crashed_tests(&text),
            suites: log.suites,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct TestCounts {
    passed: usize,
    failed: usize,
    skipped: usize,
    leaked: usize,
}

impl TestCounts {
    /// Parses `3/19 passed, 16 failed`, `9 passed 2 skipped` or `1 passed; 1 failed; 0 ignored`.
    /// `passed_label` follows the number of passes.
    fn parse(line: &str, passed_label: &str) -> Option<Self> {
        let (before, after) = line.split_once(passed_label)?;
        let passed = before.rsplit(' ').next()?.split('/').next()?;
        let find_count = |label| number_before(after, label);
        Some(Self {
            passed: passed.parse().ok()?,
            failed: find_count(" failed").unwrap_or(0),
            skipped: find_count(" skipped")
                .or(find_count(" ignored"))
                .unwrap_or(0),
            leaked: find_count(" leaked").unwrap_or(0),
        })
    }

    fn add(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
            leaked: self.leaked.saturating_add(other.leaked),
        }
    }

    fn compute_total(self) -> usize {
        self.passed
            .saturating_add(self.failed)
            .saturating_add(self.skipped)
    }
}

#[derive(Default)]
struct Log<'a> {
    /// The sum of the log's summary lines.
    reported_counts: Option<TestCounts>,
    /// The sum of the suites, for a log without a summary line.
    suite_counts: TestCounts,
    suites: Vec<UnitSuite>,
    /// The step whose errors Zig is printing.
    step: &'a str,
    failed_steps: BTreeSet<&'a str>,
    failed_tests: BTreeSet<String>,
}

impl<'a> Log<'a> {
    fn read_line(&mut self, line: &'a str) {
        if let Some(step) = line.trim_start_matches(['|', ' ']).strip_prefix("+- ") {
            self.read_zig_step(step);
        } else if let Some(test) = failed_zig_test(line) {
            self.failed_tests.insert(format!("{}: {test}", self.step));
        } else if let Some(test) = failed_cargo_test(line) {
            self.failed_tests.insert(test.to_owned());
        } else if line.starts_with("test result: ") {
            self.read_summary(line, " passed");
        } else if line.starts_with("Build Summary:") {
            self.read_summary(line, " tests passed");
        }
    }

    fn read_summary(&mut self, line: &str, passed_label: &str) {
        if let Some(counts) = TestCounts::parse(line, passed_label) {
            self.reported_counts = Some(self.reported_counts.unwrap_or_default().add(counts));
        }
    }

    /// A line of Zig's tree of steps, such as `run test lexer 3/4 passed, 1 failed`.
    fn read_zig_step(&mut self, step: &'a str) {
        let run_target = step.strip_prefix("run test ");
        let target = run_target.or(step.strip_prefix("compile test "));
        let suite_name = target.and_then(|rest| rest.split(' ').next());
        let parsed_counts = TestCounts::parse(step, " passed");
        let compile_errors = number_before(step, " errors");
        let has_failed = step.ends_with(" failure") && !step.ends_with(" transitive failure");
        let status = match parsed_counts {
            Some(counts) if counts.failed == 0 => SUCCESS,
            Some(_) => FAILURE,
            None if compile_errors.is_some() => COMPILE_ERROR,
            None if has_failed && run_target.is_some() => CRASHED,
            None if has_failed => FAILURE,
            None => return,
        };
        // Zig writes `PASSED/TOTAL` only for a step that failed, which includes a leak.
        if status != SUCCESS || step.contains('/') {
            self.step = suite_name.unwrap_or(step);
            self.failed_steps.insert(self.step);
        }
        let Some(name) = suite_name else { return };
        if self.suites.iter().any(|suite| suite.name == name) {
            return;
        }
        let mut counts = parsed_counts.unwrap_or_default();
        self.suite_counts = self.suite_counts.add(counts);
        counts.failed += usize::from(status == CRASHED);
        self.suites.push(UnitSuite {
            name: name.to_owned(),
            passed: counts.passed,
            failed: counts.failed,
            skipped: Some(counts.skipped),
            total: counts.compute_total(),
            compile_errors,
            status: status.to_owned(),
        });
    }

    fn compute_summary(&self, succeeded: bool) -> UnitSummary {
        let count_suites = |status| {
            self.suites
                .iter()
                .filter(|suite| suite.status == status)
                .count()
        };
        // Zig does not count the tests of a binary that crashed.
        let counts = self
            .reported_counts
            .unwrap_or(self.suite_counts)
            .add(TestCounts {
                failed: count_suites(CRASHED),
                ..TestCounts::default()
            });
        UnitSummary {
            passed: counts.passed,
            failed: counts.failed,
            skipped: Some(counts.skipped),
            leaked: Some(counts.leaked),
            compile_errors: count_suites(COMPILE_ERROR),
            total: counts.compute_total(),
            suite_count: self.suites.len(),
            status: if succeeded { SUCCESS } else { FAILURE }.to_owned(),
        }
    }

    fn failures(&self) -> Vec<String> {
        let mut failures = self.failed_tests.clone();
        let explained: BTreeSet<_> = self
            .failed_tests
            .iter()
            .map(|test| suite_of(test))
            .collect();
        failures.extend(
            self.failed_steps
                .difference(&explained)
                .map(|step| step.to_string()),
        );
        if failures.is_empty() {
            return vec![WHOLE_COMMAND.to_owned()];
        }
        failures.into_iter().collect()
    }
}

fn failed_zig_test(line: &str) -> Option<&str> {
    if let Some(crashed) = line.strip_prefix(EXECUTING_TEST_PREFIX) {
        // With "the following test command", Zig only names whichever test ran last.
        return Some(crashed.split_once("', the following command")?.0);
    }
    let quoted = line.strip_prefix("error: '")?;
    let endings = ["' failed", "' leaked", "' logged errors"];
    let end = endings
        .iter()
        .filter_map(|ending| quoted.find(ending))
        .min()?;
    Some(&quoted[..end])
}

fn failed_cargo_test(line: &str) -> Option<&str> {
    line.strip_prefix("test ")?.strip_suffix(" ... FAILED")
}

/// Each gets the log's first panic message as its reason.
fn find_crashed_tests(log: &str) -> Vec<CrashedTest> {
    let panic_message = log.lines().find_map(|line| {
        let (_, thread) = line.split_once("thread ")?;
        thread
            .trim_start_matches(|digit: char| digit.is_ascii_digit())
            .strip_prefix(" panic: ")
    });
    let parse_line = |line: &str| {
        let (name, _) = line
            .strip_prefix(EXECUTING_TEST_PREFIX)?
            .split_once("', ")?;
        Some(CrashedTest {
            name: name.to_owned(),
            reason: panic_message.unwrap_or("terminated by signal").to_owned(),
        })
    };
    log.lines().filter_map(parse_line).collect()
}

fn number_before(line: &str, word: &str) -> Option<usize> {
    line.split_once(word)?.0.rsplit(' ').next()?.parse().ok()
}
