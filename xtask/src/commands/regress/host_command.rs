//! Runs one of the host's own commands, from `regress.units` or `regress.after_run`.

use std::time::Duration;

use anyhow::Result;
use sandbox::{Job, Limits, Outcome, Sandbox, Streams};

use super::host::Host;
use crate::{root, tools};

/// Runs in the root. Both streams are in the outcome's `stdout`.
pub fn run_host_command(
    host: &Host,
    program: &str,
    args: &[String],
    timeout: Duration,
) -> Result<Outcome> {
    let root_path = &host.root.path;
    let mut job = Job::new(program, root_path, Limits::timeout(timeout));
    job.args = args.into();
    job.streams = Streams::Merged;
    // It is the user's own command and is never cached, so it sees all that the user's shell would.
    job.env = sandbox::callers_environment();
    job.env.remove("KORU_XTASK_CACHE_TOKEN");
    if root::is_koru_checkout(root_path) {
        // What `run_regression.sh` exports.
        let variables = [
            ("KORU_PATH", root_path.to_string()),
            ("KORU_STDLIB", root_path.join("koru_std").into_string()),
            ("KORU_SUITE_PID", std::process::id().to_string()),
        ];
        job.env
            .extend(variables.map(|(name, value)| (name.to_owned(), value)));
        if let Some(zig) = tools::koru_zig(host.root, &tools::open_index(host.root)?)? {
            let path = job.env.entry("PATH".to_owned()).or_default();
            *path = format!("{}:{path}", zig.path.parent().unwrap_or(&zig.path));
        }
    }
    Ok(Sandbox::new(&root::own_executable()?).run(&job)?)
}
