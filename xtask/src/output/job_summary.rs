//! The summary of a GitHub Actions job.

use std::io::{self, Write};

/// Does nothing outside a job.
pub fn append_job_summary(markdown: &str) -> io::Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let mut options = fs_err::OpenOptions::new();
    writeln!(options.create(true).append(true).open(path)?, "{markdown}")
}
