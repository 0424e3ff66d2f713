//! Upstream's environment variables. A flag overrides a variable, and a variable overrides a setting.

use std::time::Duration;

use anyhow::{Context, Result};
use regress::LaneOptions;

use super::Args;
use super::host::{in_range, seconds};
use crate::settings::regress::RegressSettings;

pub fn resolve_lanes(args: &Args) -> LaneOptions {
    let is_enabled_by_variable = std::env::var("KORU_CROSS_TARGETS")
        .is_ok_and(|value| ["1", "true", "on", "yes"].contains(&value.as_str()));
    LaneOptions {
        cross_targets: args.cross_targets || (is_enabled_by_variable && !args.no_cross_targets),
        compcert: args.compcert,
    }
}

/// Returns the timeout of a test's program, and that of each of its other stages.
pub fn resolve_timeouts(args: &Args, settings: &RegressSettings) -> Result<(Duration, Duration)> {
    let mut program_timeout = seconds("timeout", settings.timeout)?;
    let mut build_timeout = seconds("build_timeout", settings.build_timeout)?;
    if let Some(timeout) = read_timeout("REGRESSION_TEST_TIMEOUT")? {
        program_timeout = timeout;
    }
    // Upstream's watchdog ends any stage, the program included.
    if let Some(timeout) = read_timeout("KORU_TEST_TIMEOUT")? {
        build_timeout = timeout;
        program_timeout = program_timeout.min(timeout);
    }
    if let Some(timeout) = args.timeout {
        program_timeout = in_range(timeout).context("--timeout")?;
    }
    Ok((program_timeout, build_timeout))
}

/// `None` if the variable `name` is unset or empty.
fn read_timeout(name: &str) -> Result<Option<Duration>> {
    let value = std::env::var_os(name).unwrap_or_default();
    if value.is_empty() {
        return Ok(None);
    }
    let value = value.to_string_lossy();
    let second_count = value
        .parse()
        .with_context(|| format!("{name}: `{value}` is not a number of seconds"))?;
    in_range(second_count).context(name.to_owned()).map(Some)
}
