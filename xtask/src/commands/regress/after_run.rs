//! `regress.after_run`: the host's checks that follow a full run.

use anyhow::{Context, Result};

use super::annotations::defuse;
use super::host::{self, Host};
use super::host_command::run_host_command;
use super::report::quoted;
use crate::output::{BAD, noteln, out, terminal_line};

/// Runs every command, even after one has failed, and returns the number that failed.
pub fn run_commands(host: &Host) -> Result<usize> {
    let settings = &host.root.settings.regress;
    let timeout = host::seconds("after_run_timeout", settings.after_run_timeout)?;
    let mut failure_count = 0;
    for command in &settings.after_run {
        let command_line = terminal_line(&command.to_string()).into_owned();
        noteln!("after_run: {command_line}");
        let outcome = run_host_command(host, &command.program, &command.args, timeout)
            .context("the setting regress.after_run")?;
        if sandbox::interrupted() {
            break;
        }
        if !outcome.succeeded() {
            failure_count += 1;
            let description = defuse(&format!("after_run: `{command_line}` {}", outcome.ending));
            out!("{BAD}FAIL{BAD:#} {description}\n");
        }
        if !outcome.succeeded() || host.args.verbose {
            // Scripts print colours even to a pipe.
            let output = String::from_utf8_lossy(&outcome.stdout);
            let output = anstream::adapter::strip_str(&output).to_string();
            out!("{}", defuse(&quoted(&output)));
        }
    }
    Ok(failure_count)
}
