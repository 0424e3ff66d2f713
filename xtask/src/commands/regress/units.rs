//! The host's own unit-test command.

use anyhow::{Context, Result};
use records::snapshot::UnitTests;
use sandbox::Ending;

use super::host::{self, Host};
use super::host_command::run_host_command;
use crate::output::noteln;

/// `None` when the host has no such command.
pub fn run(host: &Host) -> Result<Option<UnitTests>> {
    let settings = &host.root.settings.regress;
    let Some((program, args)) = settings.units.split_first() else {
        return Ok(None);
    };
    noteln!("unit tests: {}", settings.units.join(" "));
    let timeout = host::seconds("units_timeout", settings.units_timeout)?;
    let outcome =
        run_host_command(host, program, args, timeout).context("the setting regress.units")?;
    let log = host.state.join("units.log");
    store::write_atomically(&log, &outcome.stdout)?;
    let mut units = UnitTests::from_log(&outcome.stdout, outcome.succeeded());
    if !matches!(outcome.ending, Ending::Exited(_)) {
        // No baseline can vouch for the tests that it never reached.
        units.failed.push(format!("the command {}", outcome.ending));
    }
    if !outcome.succeeded() {
        noteln!("the unit tests {}; their log is {log}", outcome.ending);
    }
    Ok(Some(units))
}
