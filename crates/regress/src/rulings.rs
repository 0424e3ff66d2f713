//! `NEEDS_RULING` markers, which change no verdict and which snapshots record.

use std::io;

use camino::Utf8Path;
use records::run::TestResult;

use crate::Test;

/// Sets the `ruling_question` of each of `results`, which are sorted by id.
pub fn attach_ruling_questions(
    root: &Utf8Path,
    tests: &[&Test],
    results: &mut [TestResult],
) -> io::Result<()> {
    for test in tests {
        if let Some(question) = test.label(root, "NEEDS_RULING")?
            && let Ok(index) = results.binary_search_by(|result| result.id.cmp(&test.id))
        {
            results[index].ruling_question = Some(question.into());
        }
    }
    Ok(())
}
