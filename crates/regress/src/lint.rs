//! Finds what is wrong or weak in a test's files, without compiling anything.

use std::collections::{BTreeSet, HashSet};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use store::Entry;

use crate::contract::{Contract, ERROR_FILE, Fix, Problem, Rejection, RunEnd};
use crate::{Suite, Test, text};

/// Only a test has a use for one of these.
const DEMANDS: [&str; 6] = [
    "EXPECT",
    "MUST_ERROR",
    "MUST_FAIL",
    "MUST_RUN",
    "expected.txt",
    "expected_error.txt",
];

#[derive(Default)]
pub struct Findings {
    /// Each of these fails the test.
    pub errors: Vec<Problem>,
    /// Why it could pass for the wrong reason.
    pub weakness: Option<&'static str>,
}

pub fn lint(root: &Utf8Path, test: &Test) -> Findings {
    let contract = match Contract::read(root, test) {
        Ok(contract) => contract,
        Err(errors) => {
            return Findings {
                errors,
                weakness: None,
            };
        }
    };
    let says_nothing = contract.expectations.is_empty()
        && contract.comptime_lines.is_empty()
        && !contract.has_post_script;
    let weakness = if contract.ast.is_some() {
        None
    } else if let Some(rejection) = contract.rejection {
        find_rejection_weakness(&contract, rejection, test.suite.is_koru())
    } else if let Some(run) = &contract.run {
        (says_nothing && run.end == RunEnd::Clean)
            .then_some("passes whatever it prints; add expected.txt")
    } else {
        contract
            .laziness
            .map(|_| "will fail as compile-only-lazy; add MUST_RUN or COMPILE_ONLY")
    };
    Findings {
        errors: Vec::new(),
        weakness,
    }
}

fn find_rejection_weakness(
    contract: &Contract,
    rejection: Rejection,
    is_koru: bool,
) -> Option<&'static str> {
    let is_read_upstream = rejection == Rejection::Frontend
        || contract.has_must_error
        || contract.allows_host_error
        || contract.find_expectation_file(&[ERROR_FILE]).is_some();
    match (is_koru, contract.is_pinned()) {
        (true, _) if !is_read_upstream => {
            Some("will fail as backend-exec; add a MUST_ERROR file or expected_error.txt")
        }
        (_, true) => None,
        (true, false) => {
            Some("passes on any rejection without a KORU code; say which in expected_error.txt")
        }
        (false, false) => Some("passes on any rejection; say which in expected_error.txt"),
    }
}

/// Directories that look like tests but never run, for want of the right source file or name.
pub fn strays(root: &Utf8Path, suite: &Suite, tests: &[Test]) -> io::Result<BTreeSet<Utf8PathBuf>> {
    let keep = |name: &str| name != "_archive" && !suite.is_litter(name);
    let test_dirs: HashSet<_> = tests.iter().map(|test| test.dir.as_path()).collect();
    let dir_of_demand = |entry: Entry| {
        let dir = suite.dir.join(entry.path.parent()?);
        let is_stray = DEMANDS.contains(&entry.path.file_name()?)
            && !dir.ancestors().any(|dir| test_dirs.contains(dir));
        is_stray.then_some(dir)
    };
    let entries = Entry::walk(&root.join(&suite.dir), &keep)?;
    Ok(entries.into_iter().filter_map(dir_of_demand).collect())
}

/// Mends one problem, and says how. Look again before mending the next.
pub fn apply_fix(root: &Utf8Path, test: &Test, problem: &Problem) -> io::Result<Option<String>> {
    let dir = root.join(&test.dir);
    let file = dir.join(&problem.file);
    Ok(match &problem.fix {
        None => None,
        Some(Fix::RenameTo(name)) => {
            fs_err::rename(file, dir.join(name))?;
            Some(format!("renamed {} to {name}", problem.file))
        }
        Some(Fix::Create(name)) => {
            fs_err::File::create_new(dir.join(name))?;
            Some(format!("added {name}"))
        }
        Some(Fix::ReplaceLine(mended)) => {
            let content = fs_err::read(&file)?;
            let mut numbered = (1..).zip(text::lines(&content));
            let Some((_, line)) = numbered.find(|&(number, _)| problem.line == Some(number)) else {
                return Ok(None);
            };
            // Every other byte stays, line endings included.
            let start = line.as_ptr().addr() - content.as_ptr().addr();
            let parts = [&content[..start], mended, &content[start + line.len()..]];
            store::write_durably(&file, &parts.concat())?;
            Some(format!(
                "{}:{} is now `{}`",
                problem.file,
                problem.line.unwrap_or_default(),
                text::display_line(mended)
            ))
        }
    })
}
