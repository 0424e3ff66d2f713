//! `--lint`, and `--lint --fix`.

use anyhow::Result;
use regress::Test;

use super::host::Host;
use super::selection::Selection;
use crate::exit::Exit;
use crate::output::{BAD, DOUBTFUL, GOOD, outln, plural, terminal_line};

pub fn run(host: &Host) -> Result<Exit> {
    while host.args.fix && mend_one_in_each(host)? {}
    let (mut errors, mut mendable, mut weak) = (0, 0, 0);
    let selection = Selection::new(host)?;
    for suite in selection.suites.iter().filter(|_| !host.args.is_filtered()) {
        for dir in regress::strays(&host.root.path, suite, &selection.all)? {
            outln!(
                "{DOUBTFUL}stray{DOUBTFUL:#} {}: never run; check its name, and that of its source file",
                terminal_line(dir.as_str())
            );
        }
    }
    for test in selection.tests().into_iter().filter(is_in_use) {
        let findings = regress::lint(&host.root.path, test);
        let dir = terminal_line(test.dir.as_str());
        for problem in &findings.errors {
            outln!(
                "{BAD}error{BAD:#} {dir}/{}",
                terminal_line(&problem.to_string())
            );
            errors += 1;
            mendable += usize::from(problem.fix.is_some());
        }
        if let Some(weakness) = findings.weakness {
            outln!("{DOUBTFUL}weak{DOUBTFUL:#}  {dir}: {weakness}");
            weak += 1;
        }
    }
    let advice = if mendable > 0 {
        format!("; --lint --fix mends {mendable}")
    } else {
        String::new()
    };
    outln!(
        "{}, {}{advice}",
        plural(errors, "error"),
        plural(weak, "weak test")
    );
    Ok(if errors == 0 { Exit::Ok } else { Exit::Failed })
}

/// `BROKEN` is a statement, not a mistake.
fn is_in_use(test: &&Test) -> bool {
    test.parked.is_none() && !test.has("BROKEN")
}

/// One cure can end or reveal another problem, so the tests are read again after each.
fn mend_one_in_each(host: &Host) -> Result<bool> {
    let mut mended = false;
    for test in Selection::new(host)?.tests().into_iter().filter(is_in_use) {
        let mut problems = regress::lint(&host.root.path, test).errors;
        // A marker that is only misspelt must be back before a missing one is added.
        problems.sort_by_key(|problem| matches!(problem.fix, Some(regress::Fix::Create(_))));
        if let Some(problem) = problems.iter().find(|problem| problem.fix.is_some())
            && let Some(done) = regress::apply_fix(&host.root.path, test, problem)?
        {
            outln!(
                "{GOOD}fixed{GOOD:#} {}: {}",
                terminal_line(test.dir.as_str()),
                terminal_line(&done)
            );
            mended = true;
        }
    }
    Ok(mended)
}
