//! The summary's lines about fast paths: those that were taken, and those that were declined.

use regress::FastPathReport;

use super::annotations::defuse;
use crate::output::{DOUBTFUL, outln, plural, terminal_text};

pub fn print_report(report: &FastPathReport) {
    let counts = [
        (report.optimized_koruc_count, "used the optimised koruc"),
        (report.optimized_backend_count, "used an optimised backend"),
        (report.stopped_after_frontend_count, "stopped after stage A"),
        (report.stopped_after_backend_count, "stopped after stage C"),
        (report.confirmed_count, "confirmed on the plain path"),
    ];
    let parts: Vec<_> = (counts.iter())
        .filter(|(count, _)| *count > 0)
        .map(|(count, description)| format!("{count} {description}"))
        .collect();
    if !parts.is_empty() {
        outln!("Fast paths: {}", parts.join(", "));
    }
    for (declined, &count) in &report.decline_counts {
        let (fast_path, reason) = (declined.fast_path, terminal_text(&declined.reason));
        let frequency = match count {
            1 => String::new(),
            _ => format!(" ({})", plural(count, "time")),
        };
        outln!(
            "{DOUBTFUL}Declined{DOUBTFUL:#} {fast_path}{frequency}: {}",
            defuse(&reason)
        );
    }
}
