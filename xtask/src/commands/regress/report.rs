//! The terminal's view of a run while it goes on: a progress bar, and each failure as it happens.

use std::collections::HashMap;
use std::fmt::Write;

use indicatif::{ProgressBar, ProgressStyle};
use records::run::{Change, Status, TestResult};
use records::snapshot::format_current_time;
use regress::{Baseline, Blessed, Event};

use super::annotations;
use super::host::Host;
use crate::output::{
    BAD, DOUBTFUL, FAINT, GOOD, STRONG, noteln, out, outln, terminal_line, terminal_text,
};

/// The bar, which appears only on a terminal and only once a test has to run.
#[derive(Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// Returns the event's result, if it carries one.
    pub fn follow(&mut self, event: Event) -> Option<TestResult> {
        match event {
            Event::Running(count) => {
                let style =
                    ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}");
                self.0 = style
                    .ok()
                    .map(|style| ProgressBar::new(count as u64).with_style(style));
            }
            Event::BuildingCompiler(command) => self.around(|| {
                noteln!(
                    "Building an optimised koruc: {}",
                    terminal_line(&command.join(" "))
                );
            }),
            Event::Started(id) => self
                .0
                .iter()
                .for_each(|bar| bar.set_message(terminal_line(id).into_owned())),
            Event::Note(note) => self.around(|| noteln!("warning: {}", terminal_text(&note))),
            Event::Finished(result) => {
                self.0.iter().for_each(|bar| bar.inc(1));
                return Some(result);
            }
        }
        None
    }

    fn around(&self, print: impl FnOnce()) {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}

pub struct Reporter<'a> {
    host: &'a Host<'a>,
    baseline: Option<&'a Baseline<'a>>,
    progress: Progress,
    /// By id, for the tests that are running.
    start_times: HashMap<String, String>,
    results: Vec<TestResult>,
}

impl<'a> Reporter<'a> {
    pub fn new(host: &'a Host<'a>, baseline: Option<&'a Baseline<'a>>) -> Self {
        Self {
            host,
            baseline,
            progress: Progress::default(),
            start_times: HashMap::new(),
            results: Vec::new(),
        }
    }

    pub fn tell(&mut self, event: Event) {
        if let Event::Started(id) = event {
            self.start_times
                .insert(id.to_owned(), format_current_time());
        }
        let Some(mut result) = self.progress.follow(event) else {
            return;
        };
        // A merged result keeps its shard's time.
        if self.host.args.merge.is_empty() {
            let start_time = self.start_times.remove(&result.id);
            result.started_at = Some(start_time.unwrap_or_else(format_current_time).into());
        }
        let is_new = (result.status == Status::Fail).then_some(Change::New);
        result.change = self
            .baseline
            .map_or(is_new, |baseline| baseline.change(&result));
        let mut text = self.describe(&result);
        if annotations::are_read() {
            text = annotations::defuse(&text);
            // Each shard has annotated its own.
            let is_news = result.status == Status::Fail
                && !self.is_forgiven(&result)
                && self.host.args.merge.is_empty();
            text.extend(is_news.then(|| annotations::error(&result)));
        }
        if !text.is_empty() {
            self.progress.around(|| out!("{text}"));
        }
        self.results.push(result);
    }

    /// Sorted by id.
    pub fn finish(mut self) -> Vec<TestResult> {
        self.results.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        self.results
    }

    fn is_forgiven(&self, result: &TestResult) -> bool {
        self.host.args.baseline.is_some() && result.change != Some(Change::New)
    }

    fn describe(&self, result: &TestResult) -> String {
        let verbose = self.host.args.verbose;
        let (id, reason) = (terminal_line(&result.id), terminal_line(&result.reason));
        let mut text = String::new();
        if let Some(cached) = &result.parity_violation {
            let fresh = if result.status == Status::Pass {
                "pass".to_owned()
            } else {
                format!("fail ({reason})")
            };
            let cached = terminal_line(cached);
            let _ = writeln!(
                text,
                "{BAD}PARITY VIOLATION{BAD:#} {id}: the cache held {cached}, a clean run gives {fresh}"
            );
        }
        let _ = match result.status {
            Status::Fail => writeln!(
                text,
                "{BAD}FAIL{BAD:#} {STRONG}{id}{STRONG:#} ({reason}){}",
                tags(result)
            ),
            Status::Pass if verbose => writeln!(text, "{GOOD}PASS{GOOD:#} {id}{}", tags(result)),
            Status::Todo if verbose => writeln!(text, "{DOUBTFUL}TODO{DOUBTFUL:#} {id}: {reason}"),
            Status::Skipped | Status::Benchmark if verbose => {
                writeln!(text, "{FAINT}SKIP {id}: {reason}{FAINT:#}")
            }
            _ => Ok(()),
        };
        if result.status == Status::Fail && (verbose || !self.is_forgiven(result)) {
            text.push_str(&quoted(&result.detail));
            if verbose && !result.logs.is_empty() {
                text.push_str(&self.whole_logs(result));
            }
        }
        let shows_logs = (result.status == Status::Fail && !self.is_forgiven(result))
            || self.host.args.keep_artifacts;
        if shows_logs && !result.logs.is_empty() {
            let _ = writeln!(
                text,
                "  {FAINT}logs: {}{FAINT:#}",
                terminal_line(&result.logs)
            );
        }
        text
    }

    fn whole_logs(&self, result: &TestResult) -> String {
        let logs = regress::logs(&self.host.state, &result.id).unwrap_or_default();
        let wanted = logs
            .iter()
            .filter(|(name, content)| !content.is_empty() && !name.starts_with("output_emitted"));
        wanted
            .map(|(name, content)| format!("  {STRONG}{name}{STRONG:#}\n{}", quoted(content)))
            .collect()
    }
}

pub fn blessed(files: &[Blessed]) {
    for Blessed { file, diff } in files {
        outln!("{GOOD}BLESSED{GOOD:#} {}", terminal_line(file.as_str()));
        out!("{}", annotations::defuse(&quoted(diff)));
    }
}

fn tags(result: &TestResult) -> String {
    let change = match result.change {
        Some(Change::New) => Some("new"),
        Some(Change::Changed) => Some("changed"),
        Some(Change::Standing) => Some("standing"),
        Some(Change::Fixed) => Some("fixed"),
        Some(Change::Stricter) | None => None,
    };
    let tags = [
        change,
        result.stricter.then_some("stricter rule"),
        result.cached.then_some("cached"),
    ];
    let tags: Vec<_> = tags.into_iter().flatten().collect();
    if tags.is_empty() {
        String::new()
    } else {
        format!(" {FAINT}[{}]{FAINT:#}", tags.join(", "))
    }
}

/// Behind a bar, so that no line of a test's output can pass for one of ours.
pub fn quoted(text: &str) -> String {
    let is_diff = text.contains("(- expected, + actual)");
    let quote = |line: &str| {
        let style = match line.chars().next().filter(|_| is_diff) {
            Some('-') => BAD,
            Some('+') => GOOD,
            _ => anstyle::Style::new(),
        };
        format!("  | {style}{line}{style:#}\n")
    };
    terminal_text(text).lines().map(quote).collect()
}
