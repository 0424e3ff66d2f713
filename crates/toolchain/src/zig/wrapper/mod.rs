//! The `zig` that koruc and its backends call: this binary under that name, with its settings
//! in a file beside it. It forces a benchmark's mode, and skips work that was done before.

mod build_runner;
mod release;
mod service_client;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use build_runner::BuildRunnerCache;
pub(crate) use release::Release;

const SETTINGS_FILE: &str = "zig-wrapper.json";
/// Starts the line that says Zig did not exit by itself; the signal's number follows. A backend
/// reports any failure of Zig as a compile error, so only this line tells the two apart.
pub const ZIG_SIGNALLED: &str = "koru-xtask: zig was ended by signal ";

#[derive(Serialize, Deserialize)]
pub(crate) struct Wrapper {
    /// The real Zig.
    pub zig: Utf8PathBuf,
    pub release: Option<Release>,
    pub build_runners: Option<BuildRunnerCache>,
    /// Replaces `lib_dir` in the output of `zig env`.
    pub reported_library: Option<Utf8PathBuf>,
}

/// Does the wrapper's job, if this process was started under the name `zig`.
pub fn run_as_wrapper() -> Option<ExitCode> {
    let called_as = std::env::args_os().next()?;
    if Path::new(&called_as).file_name()? != "zig" {
        return None;
    }
    let code = match wrap(&called_as) {
        Ok(status) => status.code().unwrap_or_else(|| {
            let signal = status.signal().unwrap_or_default();
            let _ = writeln!(io::stderr(), "{ZIG_SIGNALLED}{signal}");
            128 + signal
        }),
        Err(error) => {
            let _ = writeln!(io::stderr(), "{WRAPPER_FAILED}{error}");
            2
        }
    };
    Some(ExitCode::from(code as u8))
}

/// Starts the line that says the wrapper itself failed, which is no verdict on the program.
pub const WRAPPER_FAILED: &str = "koru-xtask: the zig wrapper failed: ";

impl Wrapper {
    /// Makes `bin_dir/zig`, a link to `helper`, and returns its path.
    pub fn install(&self, helper: &Utf8Path, bin_dir: &Utf8Path) -> io::Result<Utf8PathBuf> {
        store::write_atomically(&bin_dir.join(SETTINGS_FILE), &serde_json::to_vec(self)?)?;
        let link = bin_dir.join("zig");
        if link.is_symlink() {
            fs_err::remove_file(&link)?;
        }
        fs_err::os::unix::fs::symlink(helper, &link)?;
        Ok(link)
    }

    fn run(&self, mut args: Vec<String>, bin_dir: &Utf8Path) -> io::Result<ExitStatus> {
        if let Some(release) = &self.release {
            release.force(&mut args)?;
        }
        let status = match (args.split_first(), &self.build_runners) {
            (Some((verb, rest)), Some(runners)) if verb == "build" => {
                match runners.run_build(&self.zig, rest, bin_dir)? {
                    Ok(status) => Some(status),
                    Err(reason) => service_client::report_unmanaged_build(reason).map(|()| None)?,
                }
            }
            (Some((verb, rest)), _) if verb == "build-exe" => {
                Some(service_client::compile_executable(&self.zig, rest)?)
            }
            (Some((verb, [])), _) if verb == "env" => self.print_environment()?,
            _ => None,
        };
        status.map_or_else(|| Command::new(&self.zig).args(&args).status(), Ok)
    }

    /// Prints the output of `zig env` with `reported_library`, if there is one, as `lib_dir`.
    fn print_environment(&self) -> io::Result<Option<ExitStatus>> {
        let Some(library) = &self.reported_library else {
            return Ok(None);
        };
        let output = Command::new(&self.zig).arg("env").output()?;
        let mut stdout = io::stdout().lock();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match line.split_once(".lib_dir = ") {
                Some((indent, _)) => writeln!(stdout, "{indent}.lib_dir = \"{library}\",")?,
                None => writeln!(stdout, "{line}")?,
            }
        }
        io::stderr().write_all(&output.stderr)?;
        Ok(Some(output.status))
    }
}

fn wrap(called_as: &OsStr) -> io::Result<ExitStatus> {
    let bin_dir = find_bin_dir(Path::new(called_as))?;
    let wrapper: Wrapper = serde_json::from_slice(&fs_err::read(bin_dir.join(SETTINGS_FILE))?)?;
    match std::env::args_os()
        .skip(1)
        .map(|arg| arg.into_string())
        .collect()
    {
        Ok(args) => wrapper.run(args, &bin_dir),
        Err(_) => Err(Command::new(&wrapper.zig)
            .args(std::env::args_os().skip(1))
            .exec()),
    }
}

fn find_bin_dir(called_as: &Path) -> io::Result<Utf8PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let named = called_as.parent().filter(|dir| !dir.as_os_str().is_empty());
    let dir = (named.map(Path::to_path_buf).into_iter())
        .chain(std::env::split_paths(&path))
        .find(|dir| dir.join(SETTINGS_FILE).is_file())
        .ok_or_else(|| io::Error::other(format!("no {SETTINGS_FILE} beside it")))?;
    Utf8PathBuf::try_from(dir).map_err(io::Error::other)
}
