//! The two things that a run writes into test directories, and only when asked to.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use records::run::{Status, TestResult};

use crate::inputs::SuiteInputs;
use crate::logs::LogDir;
use crate::results::Results;
use crate::{Result, Test, Workspace, text};

pub struct Blessed {
    /// From the root.
    pub file: Utf8PathBuf,
    pub diff: String,
}

/// Makes what each test last printed its expectation, where the judge allowed that.
///
/// It goes by the cache, which holds a verdict only for today's inputs and never for a timeout or a kill.
pub fn bless(workspace: &Workspace, tests: &[&Test]) -> Result<Vec<Blessed>> {
    let results = Results::new(workspace);
    let mut blessed = Vec::new();
    for suite_tests in tests.chunk_by(|a, b| a.suite.name == b.suite.name) {
        let inputs = SuiteInputs::new(workspace, suite_tests[0])?;
        for test in suite_tests {
            let logs = LogDir::of(&workspace.state, test);
            let Ok(key) = inputs.key(test) else { continue };
            let Some(outcome) = results.find(key, &inputs.hasher)? else {
                continue;
            };
            let Some((name, log)) = outcome
                .failure
                .as_ref()
                .and_then(|failure| failure.blessing.as_ref())
            else {
                continue;
            };
            let is_expectation = ["expected.txt", "expected.json"].contains(&name.as_str());
            if !is_expectation || !results.restore_logs(&outcome, &logs)? {
                continue;
            }
            let Some(actual) = logs.read()?.0.remove(log) else {
                continue;
            };
            // Such an expectation would fail in every other checkout.
            if text::contains(&actual, workspace.state.as_str()) {
                continue;
            }
            let file = test.dir.join(name);
            let diff = text::format_diff(&fs_err::read(workspace.root.join(&file))?, &actual);
            // This replaces a link rather than writing through it, to another test's file.
            store::write_durably(&workspace.root.join(&file), &actual)?;
            blessed.push(Blessed { file, diff });
        }
    }
    Ok(blessed)
}

/// `SUCCESS` or `FAILURE` and the logs, for upstream's tools that read them.
pub fn write_markers(
    root: &Utf8Path,
    state: &Utf8Path,
    test: &Test,
    result: &TestResult,
) -> io::Result<()> {
    let marker = match result.status {
        Status::Pass => Some(("SUCCESS", "PASS")),
        Status::Fail => Some(("FAILURE", result.reason.as_str())),
        Status::Todo | Status::Skipped | Status::Benchmark => None,
    };
    let mut files = BTreeMap::new();
    if let Some((name, content)) = marker {
        files = LogDir::of(state, test).read()?.0;
        files.insert(name.to_owned(), format!("{content}\n").into());
    }
    let dir = root.join(&test.dir);
    let is_outdated = |name: &str| {
        let is_log = [".err", ".out", ".log"]
            .iter()
            .any(|end| name.ends_with(end))
            || ["actual.", "output_emitted."]
                .iter()
                .any(|start| name.starts_with(start));
        (is_log || ["SUCCESS", "FAILURE"].contains(&name))
            && test.suite.is_litter(name)
            && !files.contains_key(name)
    };
    for old in store::list_dir(&dir, is_outdated)? {
        fs_err::remove_file(dir.join(old.path))?;
    }
    for (name, content) in files.iter().filter(|(name, _)| test.suite.is_litter(name)) {
        if std::fs::read(dir.join(name)).ok().as_ref() != Some(content) {
            store::write_atomically(&dir.join(name), content)?;
        }
    }
    Ok(())
}
