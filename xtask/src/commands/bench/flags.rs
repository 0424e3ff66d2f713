//! The flags that `bench` and `bench exec` share.

use std::time::Duration;

use anyhow::{Result, bail};
use bench::{Instructions, Options, Size};
use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sandbox::Limits;

use crate::root::Root;

const MOST_RUNS: i64 = 100_000;
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(clap::Args, Clone)]
pub struct Measuring {
    /// Timed runs of each item; with --bar, the most that may be taken [default: 10, or 200]
    #[arg(short, long, visible_alias = "repeat", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_RUNS))]
    pub runs: Option<u32>,
    /// Runs of each item before those, verified but not timed [default: 1]
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=MOST_RUNS))]
    pub warmup: Option<u32>,
    /// End a run that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_timeout)]
    pub timeout: Duration,
    /// Address space for each run, or 0 for no limit [default: 6G; none for exec]
    #[arg(long, value_name = "SIZE", value_parser = sandbox::parse_size)]
    pub cap: Option<u64>,
    /// Count instructions in one extra run; auto takes the hardware counter, else Valgrind
    /// [default: auto; off for exec and with --bar]
    #[arg(long, value_name = "HOW", value_parser = instructions_parser())]
    pub instructions: Option<Instructions>,
    /// Judge the second item's time over the first's against this: exit 0 under it, 1 over it,
    /// 3 if too noisy to tell
    #[arg(long, value_name = "RATIO", value_parser = parse_positive)]
    pub bar: Option<f64>,
    /// A name for this run, kept in its records
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// Append the records to this file [default: a new one under ROOT/target/xtask/]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<Utf8PathBuf>,
}

impl Measuring {
    /// One run of each item, to verify it.
    pub fn once() -> Self {
        Self {
            runs: Some(1),
            warmup: Some(0),
            timeout: Duration::from_secs(300),
            cap: None,
            instructions: Some(Instructions::Off),
            bar: None,
            label: None,
            output: None,
        }
    }

    /// `cap` and `instructions` are the command's defaults.
    pub fn options(&self, root: &Root, cap: u64, instructions: Instructions) -> Options {
        let address_space = Some(self.cap.unwrap_or(cap)).filter(|&cap| cap > 0);
        let usual = if self.bar.is_some() {
            Instructions::Off
        } else {
            instructions
        };
        Options {
            size: Size::Default,
            runs: self.runs,
            warmup: self.warmup,
            limits: Limits {
                address_space,
                ..Limits::timeout(self.timeout)
            },
            instructions: self.instructions.unwrap_or(usual),
            bar: self.bar,
            show_output: false,
            label: self.label.clone(),
            commit: bench::commit_of(&root.path),
        }
    }
}

fn instructions_parser() -> impl TypedValueParser<Value = Instructions> {
    PossibleValuesParser::new(["auto", "hardware", "simulated", "off"]).map(|name| match &*name {
        "auto" => Instructions::Auto,
        "hardware" => Instructions::Hardware,
        "simulated" => Instructions::Simulated,
        _ => Instructions::Off,
    })
}

fn parse_positive(text: &str) -> Result<f64> {
    match text.parse::<f64>() {
        Ok(number) if number > 0.0 && number.is_finite() => Ok(number),
        _ => bail!("write a number above 0, such as 1.05"),
    }
}

fn parse_timeout(text: &str) -> Result<Duration> {
    let seconds = parse_positive(text)?.min(LONGEST_TIMEOUT.as_secs_f64());
    Ok(Duration::from_secs_f64(seconds))
}
