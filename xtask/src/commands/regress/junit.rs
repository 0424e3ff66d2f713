//! A run as JUnit XML.

use records::run::{Run, Status, TestResult};

use crate::output::html_text;

pub fn render(run: &Run) -> String {
    let failed_units = run.units.iter().flat_map(|units| &units.failed);
    let units: Vec<_> = failed_units
        .map(|name| TestResult::new(&format!("unit tests/{name}"), Status::Fail, "unit-test"))
        .collect();
    let tests: Vec<_> = run.tests.iter().map(with_violation).collect();
    let results = || tests.iter().chain(&units);
    let count = |status| results().filter(|result| result.status == status).count();
    let (tests, failures) = (results().count(), count(Status::Fail));
    let skipped = tests - failures - count(Status::Pass);
    let totals = format!(
        r#"name="regress" tests="{tests}" failures="{failures}" errors="0" time="{}""#,
        seconds(results())
    );
    let cases: String = results().map(case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals} skipped=\"{skipped}\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

/// A cache that was wrong fails the run, though the test itself may pass.
fn with_violation(result: &TestResult) -> TestResult {
    match &result.parity_violation {
        Some(cached) if result.status != Status::Fail => TestResult {
            detail: format!("the cache held {cached}"),
            ..TestResult::new(&result.id, Status::Fail, "parity-violation")
        },
        _ => result.clone(),
    }
}

fn case(result: &TestResult) -> String {
    let (category, name) = result
        .id
        .rsplit_once('/')
        .unwrap_or(("regress", &result.id));
    let reason = xml(&result.reason);
    let body = match result.status {
        Status::Pass => String::new(),
        Status::Fail => format!(
            r#"<failure type="{reason}" message="{reason}">{}</failure>"#,
            result
                .detail
                .lines()
                .map(xml)
                .collect::<Vec<_>>()
                .join("\n")
        ),
        Status::Todo | Status::Skipped | Status::Benchmark => {
            format!(r#"<skipped message="{reason}"/>"#)
        }
    };
    let time = seconds([result].into_iter());
    format!(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{time}\">{body}</testcase>\n",
        xml(category),
        xml(name)
    )
}

fn seconds<'a>(results: impl Iterator<Item = &'a TestResult>) -> f64 {
    results.filter_map(|result| result.duration_ms).sum::<u64>() as f64 / 1000.0
}

/// XML has no way to write most control characters, nor the last two of Unicode's first plane.
fn xml(text: &str) -> String {
    html_text(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
