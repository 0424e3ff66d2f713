//! Everything that reaches the user: the two streams, escaping, tables and units.

mod document;
mod escape;
mod job_summary;
mod table;
mod units;

use std::fmt::Arguments;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};

pub use document::Document;
pub use escape::{
    html_text, markdown_text, terminal_line, terminal_text, tsv_text, without_long_lines,
};
pub use job_summary::append_job_summary;
pub use table::{Cell, Table};
pub use units::{bytes, count, plural, quantity, ratio, seconds};

/// Write these as `{BAD}text{BAD:#}`. The macros drop them when the stream is no terminal.
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

/// `print!` for results.
macro_rules! out {
    ($($text:tt)*) => { $crate::output::write_result(format_args!($($text)*)) };
}

/// `println!` for results.
macro_rules! outln {
    () => { $crate::output::write_result(format_args!("\n")) };
    ($($text:tt)*) => {
        $crate::output::write_result(format_args!("{}\n", format_args!($($text)*)))
    };
}

/// `eprintln!` for progress, notes and warnings.
macro_rules! noteln {
    ($($text:tt)*) => {
        $crate::output::write_note(format_args!("{}\n", format_args!($($text)*)))
    };
}

pub(crate) use {noteln, out, outln};

static STDOUT_ERROR: OnceLock<String> = OnceLock::new();

pub fn write_result(text: Arguments) {
    remember(anstream::stdout().write_all(text.to_string().as_bytes()));
}

/// Writes to stdout byte for byte, as JSON and other data need.
pub fn write_data(data: &[u8]) {
    remember(io::stdout().write_all(data));
}

pub fn write_note(text: Arguments) {
    // There is nowhere left to report a failure of stderr.
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Fails if results were lost, as on a full disk. A reader that left early (`| head`) lost nothing.
pub fn finish() -> anyhow::Result<()> {
    remember(io::stdout().flush());
    match STDOUT_ERROR.get() {
        Some(error) => anyhow::bail!("cannot write to stdout: {error}"),
        None => Ok(()),
    }
}

fn remember(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != ErrorKind::BrokenPipe
    {
        STDOUT_ERROR.get_or_init(|| error.to_string());
    }
}
