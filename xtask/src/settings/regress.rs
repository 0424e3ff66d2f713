//! The `[regress]` table.

use std::fmt;

use camino::Utf8PathBuf;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RegressSettings {
    pub suite: Vec<SuiteSettings>,
    /// The host's unit-test command.
    pub units: Vec<String>,
    /// The host's commands that follow a full run.
    pub after_run: Vec<HostCommand>,
    /// Seconds.
    pub timeout: f64,
    pub build_timeout: f64,
    pub units_timeout: f64,
    pub after_run_timeout: f64,
    /// Sizes, such as `6G`.
    pub cap: String,
    pub cache_size: String,
    pub shared_cache: Option<String>,
    pub resident: bool,
    pub trace: bool,
    pub write_markers: bool,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct HostCommand {
    pub program: String,
    pub args: Vec<String>,
}

impl TryFrom<Vec<String>> for HostCommand {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        let (program, args) = words.split_first().ok_or("a command must name a program")?;
        Ok(Self {
            program: program.clone(),
            args: args.into(),
        })
    }
}

impl fmt::Display for HostCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.program)?;
        self.args
            .iter()
            .try_for_each(|arg| write!(formatter, " {arg}"))
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteSettings {
    pub name: String,
    pub dir: Utf8PathBuf,
    pub entry: Option<String>,
    pub build: Option<Vec<String>>,
    #[serde(default)]
    pub inputs: Vec<String>,
    #[serde(default)]
    pub env: Vec<String>,
}

impl Default for RegressSettings {
    fn default() -> Self {
        Self {
            suite: Vec::new(),
            units: Vec::new(),
            after_run: Vec::new(),
            timeout: 30.0,
            build_timeout: 300.0,
            units_timeout: 1800.0,
            after_run_timeout: 7200.0,
            cap: "0".to_owned(),
            cache_size: "2G".to_owned(),
            shared_cache: None,
            resident: true,
            trace: true,
            write_markers: false,
        }
    }
}
